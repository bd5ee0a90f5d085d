"""python -m fc_trainer.pretrain: make the prior."""

import functools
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
from fc_trainer.pretrain.recipe import STAGES
from fc_trainer.prior import rounded, save_prior

log = logging.getLogger("fc_trainer")


@click.command(context_settings=SETTINGS)
@click.option("--out", type=Path, default="models/gru-prior.npz", show_default=True, help="Where the weights go.")
@click.option("--data", type=Path, default="build/corpus", show_default=True, help="For the real series.")
@click.option("--rounds", type=click.IntRange(1))
@click.option("--batches", type=click.IntRange(1), help="The training steps in a round.")
@click.option("--draws", type=click.IntRange(1), help="Of fresh series, in a round.")
@click.option("--groups", type=click.IntRange(1), help="Of 8 windows, from each draw in a batch.")
@click.option("--real-share", type=click.FloatRange(0, 1), help="Of the draws.")
@click.option("--hidden", type=click.IntRange(32), help="The encoder's width.")
@click.option("--units", type=click.IntRange(4), help="The GRU's width.")
@click.option("--without", multiple=True, help="A kind of series, peers, context, or part of some features' names.")
@plain_speaking
def main(out: Path, data: Path, **settings: Any) -> None:
    """Pre-train on real and synthetic series. Run it again after a stop, and it carries on from its checkpoints.

    An option changes every stage of recipe.py.
    """
    check_output(out, [])
    recipes, corpus = [stage._replace(**settings) for stage in STAGES], build(data)
    checkpoints = [out.with_suffix(f".{number + 1}.checkpoint.npz") for number in range(len(recipes))]
    start_tensorflow(notify=log.warning, threads=cores())
    from fc_trainer.pipeline.features.inputs import NAMES
    from fc_trainer.pretrain import programs
    from fc_trainer.pretrain.run import pretrain

    weights: dict[str, Any] = {}
    for recipe, checkpoint in zip(recipes, checkpoints, strict=True):
        report = functools.partial(log.info, f"Round %d of {recipe.rounds}: %.4f")
        prior = rounded(programs.as_prior(pretrain(recipe, corpus, checkpoint, report, weights).weights))
        weights = programs.as_weights(prior)
    save_prior(out, prior, NAMES)
    for checkpoint in checkpoints:
        checkpoint.unlink()
    keep = programs.kept(recipe)
    scores = Development(load(corpus)).score(lambda each: programs.forecast(weights, each, keep).numpy(), recipe.draws)
    for name, score in (scores | {"All the held-out sets": Score.overall(list(scores.values()))}).items():
        click.echo("{}: MASE {:.3f}, quantile loss {:.3f}, coverage {:.2f}".format(name, *score))


if __name__ == "__main__":
    main()
