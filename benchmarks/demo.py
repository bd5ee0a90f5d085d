"""The backtest of `make demo`: the last 13 weeks of daily bike hires, with the weather and the holidays known.

python benchmarks/demo.py
"""

import pandas as pd

from harness import ROOT, least_in_bold, model_of, show

WEEKS = 13


def main() -> None:
    table = pd.read_csv(ROOT / "examples" / "bikes.csv")
    model = model_of("demo", table[:639], 7, known="weather,temperature,humidity,wind", holidays="US-DC")
    scores = model.backtest(table, WEEKS)
    mase, coverage = least_in_bold(list(scores["mase"]), ".2f"), scores["coverage"].map("{:.2f}".format)
    show(["Model", "MASE", "80% coverage"], zip(["fc-edge", "VAR", "Seasonal naive"], mase, coverage, strict=True))


if __name__ == "__main__":
    main()
