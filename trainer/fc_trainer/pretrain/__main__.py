"""python -m fc_trainer.pretrain: make the prior."""

import logging
from pathlib import Path
from typing import Any

import click

from fc_runtime.commands import SETTINGS, plain_speaking
from fc_runtime.files import check_output
from fc_trainer.devices import cores, start_tensorflow
from fc_trainer.pretrain.corpus.build import build
from fc_trainer.pretrain.corpus.store import load
from fc_trainer.pretrain.development import Development, Score
from fc_trainer.pretrain.recipe import Recipe
from fc_trainer.prior import save_prior

log = logging.getLogger("fc_trainer")
USUAL = Recipe()


@click.command(context_settings=SETTINGS | {"show_default": True})
@click.option("--out", type=Path, default="models/gru-prior.npz", help="Where the weights go.")
@click.option("--data", type=Path, default="build/corpus", help="The folder that the real series are fetched to.")
@click.option("--rounds", type=click.IntRange(1), default=USUAL.rounds)
@click.option("--batches", type=click.IntRange(1), default=USUAL.batches, help="The training steps in a round.")
@click.option("--draws", type=click.IntRange(1), default=USUAL.draws, help="Of fresh series, in a round.")
@click.option("--groups", type=click.IntRange(1), default=USUAL.groups, help="Of 8 windows, from each draw in a batch.")
@click.option("--real-share", type=click.FloatRange(0, 1), default=USUAL.real_share, help="Of the draws.")
@click.option("--everyday-share", type=click.FloatRange(0, 1), default=USUAL.everyday_share, help="Of the other draws.")
@click.option("--plain-rounds", type=click.IntRange(0), default=USUAL.plain_rounds, help="Before that share applies.")
@click.option("--surprise-share", type=click.FloatRange(0, 1), default=USUAL.surprise_share, help="Likewise.")
@click.option("--calm-rounds", type=click.IntRange(0), default=USUAL.calm_rounds, help="Before that one does.")
@click.option("--hidden", type=click.IntRange(32), default=USUAL.hidden, help="The encoder's width.")
@click.option("--units", type=click.IntRange(4), default=USUAL.units, help="The GRU's width.")
@click.option("--rate", type=click.FloatRange(0), default=USUAL.rate)
@click.option("--seed", type=click.IntRange(0), default=USUAL.seed)
@click.option("--without", multiple=True, help="A kind of series, peers, context, or part of some features' names.")
@plain_speaking
def main(out: Path, data: Path, **settings: Any) -> None:
    """Pre-train on real and synthetic series. Run it again after a stop, and it carries on from its checkpoint."""
    check_output(out, [])
    recipe, corpus, checkpoint = Recipe(**settings), build(data), out.with_suffix(".checkpoint.npz")
    start_tensorflow(notify=log.warning, threads=cores())
    from fc_trainer.pipeline.features.inputs import NAMES
    from fc_trainer.pretrain import programs
    from fc_trainer.pretrain.run import pretrain

    weights = pretrain(
        recipe, corpus, checkpoint, lambda done, loss: log.info("Round %d of %d: %.4f", done, recipe.rounds, loss)
    ).weights
    save_prior(out, programs.as_prior(weights), NAMES)
    checkpoint.unlink()
    keep = programs.kept(recipe)
    scores = Development(load(corpus)).score(lambda each: programs.forecast(weights, each, keep).numpy(), recipe.draws)
    for name, score in (scores | {"All the held-out sets": Score.overall(list(scores.values()))}).items():
        click.echo("{}: MASE {:.3f}, quantile loss {:.3f}, coverage {:.2f}".format(name, *score))


if __name__ == "__main__":
    main()
