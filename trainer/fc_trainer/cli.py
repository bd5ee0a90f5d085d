"""The fc-train command."""

import gc
import logging
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fc_runtime.commands import SETTINGS, listed, plain_speaking, reading_options
from fc_trainer.api import train
from fc_trainer.settings import CHOICES, LINEAR_FAMILIES, NETWORK_FAMILIES

if TYPE_CHECKING:
    from fc_trainer.trained import Trained

log = logging.getLogger("fc_trainer")
SHOWN_NETWORKS = 8
EXAMPLES = """\b
Examples:
  fc-train sales.csv --horizon 12
  fc-train sales.csv --horizon 28 --known promotion --holidays DE --report sales.html
  fc-train newer.csv --refit sales.onnx
"""


@click.command(context_settings=SETTINGS, epilog=EXAMPLES)
@click.argument("data")
@click.option("--horizon", type=int, metavar="N", help="How many steps to forecast.")
@click.option("--out", metavar="MODEL", help="The file to write.  [default: DATA's name with .onnx, in this folder]")
@click.option("--time-limit", type=float, metavar="SECONDS", help="For the whole command.  [default: 60]")
@click.option("--trials", type=int, metavar="N", help="Try this many networks, with no default time limit.")
@click.option("--seed", type=int, metavar="N", help="With --trials, the same seed gives the same model.  [default: 0]")
@click.option("--report", metavar="FILE.html", help="Write a page that shows how far to trust the model.")
@click.option(
    "--refit", metavar="MODEL", help="Update this model with its own settings, in place unless --out is given."
)
@click.option("--season", metavar="N[,N]", help="The rows in a season, if the dates do not tell; 1 for none.")
@click.option("--targets", metavar="A,B", callback=listed, help="The columns to forecast.  [default: all]")
@click.option("--known", metavar="A,B", callback=listed, help="Covariates whose future is known, such as promotions.")
@click.option("--past", metavar="A,B", callback=listed, help="Covariates that are only observed.")
@click.option("--holidays", metavar="REGION", help="Learn the effect of public holidays, as of DE, US or AU-VIC.")
@click.option("--future", metavar="FILE", help="The coming values of --known, for the forecast in the report.")
@click.option("--preset", type=click.Choice(CHOICES["preset"]), help="paper: the grid search of the main paper.")
@click.option("--family", metavar="A,B", help=f"Export only these: {', '.join(NETWORK_FAMILIES + LINEAR_FAMILIES)}.")
@click.option("--strategy", type=click.Choice(CHOICES["strategy"]), help="One step at a time, or a block at once.")
@click.option("--grouping", type=click.Choice(CHOICES["grouping"]), help="Which series share a network.")
@click.option("--device", type=click.Choice(CHOICES["device"]), help="Where to train.  [default: auto]")
@click.option("--scheduler", metavar="ADDRESS", help="Train on the workers of this Dask scheduler.")
@reading_options
@plain_speaking
def main(data: str, out: str | None = None, **options: Any) -> None:
    """Search for the best forecaster of DATA (a file, or - for stdin), and write it as one ONNX file."""
    started = time.monotonic() - time.process_time()
    named = out or options.get("refit")
    out = named or ("model.onnx" if data == "-" else f"{Path(data).stem}.onnx")
    trained = train(data, out=out, replace=bool(named), started=started, **options)
    gc.freeze()  # Or the exit would spend seconds walking TensorFlow's objects.
    if log.isEnabledFor(logging.INFO):
        _print_leaderboard(trained)
    log.info(
        "Wrote %s (%.0f KB) in %.0f s. Next: fc-predict %s %s%s",
        out,
        len(trained.data) / 1024,
        time.monotonic() - started,
        out,
        data,
        " --future PLAN, a table of the coming dates and their known columns" * bool(trained.card.known),
    )


def _print_leaderboard(trained: Trained) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    scores, board = trained.card.validation, trained.leaderboard
    caption = (
        f"MASE is the scaled error of {scores['windows']} forecasts within the last {scores['rows']} rows, which were "
        "held back. Lower is better. Share is the weight in the exported model. A lead on few rows is often luck, so "
        "it earns little. --report FILE.html says how far to trust the result."
    )
    if trained.card.training["intermittent"]:
        caption += " Series that are mostly zero count by the squared error of their mean."
    table = Table("Model", "MASE", "Share", "Seconds", "", box=box.SIMPLE_HEAD, caption=caption, caption_justify="left")
    shown = (board.index < SHOWN_NETWORKS) | (board["share"] > 0) | board["model"].isin(["var", "seasonal-naive"])
    for row in board[shown].to_dict("records"):
        name = {"var": "VAR", "seasonal-naive": "seasonal naive"}.get(row["model"], row["model"])
        figures = [
            format(row[key], style) if row[key] else ""
            for key, style in (("mase", ".3f"), ("share", ".0%"), ("seconds", ".1f"))
        ]
        table.add_row(name, *(text.replace("nan", "") for text in figures), row["status"].replace("done", ""))
    Console(markup=False, highlight=False, width=None if sys.stdout.isatty() else 120).print(table)
