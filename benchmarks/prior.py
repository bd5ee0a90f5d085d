"""What each part of the prior is worth on its development set, for models/gru-prior.md.

python benchmarks/prior.py features | data [--corpus FOLDER]

`features` switches each off in the shipped prior. `data` trains a short run on each mixture.
"""

import tempfile
from pathlib import Path

from fc_trainer.devices import cores, start_tensorflow
from fc_trainer.pretrain.corpus.build import build
from fc_trainer.pretrain.corpus.store import load
from fc_trainer.pretrain.development import Development, Score
from fc_trainer.pretrain.recipe import Recipe
from harness import parser_for, show

FEATURES = {
    "Nothing": (),
    "The peers": ("peers",),
    "The encoder's summary of the series": ("context",),
    "The other profiles": ("aligned", "robust", "raw", "first estimate"),
    "The smoothed anchor": ("smoothed",),
    "The other levels": ("level ",),
    "The slopes": ("slope",),
    "Zero and the extremes": ("zero", "highest", "lowest"),
    "The encoder's own departures": ("encoder's",),
    "The lags' disagreement and support": ("of the lags",),
}
SHORT = Recipe(rounds=3, rate=3e-3)
MIXTURES = {
    "Half real, half synthetic": SHORT,
    "Synthetic only": SHORT._replace(real_share=0),
    "Real only": SHORT._replace(real_share=1),
}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("part", choices=["features", "data"])
    parser.add_argument("--corpus", type=Path, default="build/corpus", help="where `make prior` fetched it to")
    arguments = parser.parse_args()
    start_tensorflow(threads=cores())
    from fc_trainer.pipeline.features.inputs import NAMES
    from fc_trainer.pretrain import programs
    from fc_trainer.pretrain.run import pretrain
    from fc_trainer.prior import load_prior

    development = Development(load(corpus := build(arguments.corpus)))

    def cells(weights: dict, without: tuple[str, ...] = ()) -> list[str]:
        keep = programs.kept(Recipe(without=without))
        scores = development.score(lambda each: programs.forecast(weights, each, keep).numpy(), 8)
        return "{:.3f} {:.3f} {:.2f}".format(*Score.overall(list(scores.values()))).split()

    def trained(recipe: Recipe) -> dict:
        with tempfile.TemporaryDirectory() as folder:
            return pretrain(recipe, corpus, Path(folder, "checkpoint.npz"), lambda *_: None).weights

    columns = ["MASE", "Quantile loss", "80% coverage"]
    if arguments.part == "features":
        weights = programs.as_weights(load_prior(NAMES))
        show(["Switched off", *columns], ([name, *cells(weights, words)] for name, words in FEATURES.items()))
    else:
        show(["Data", *columns], ([name, *cells(trained(recipe))] for name, recipe in MIXTURES.items()))


if __name__ == "__main__":
    main()
