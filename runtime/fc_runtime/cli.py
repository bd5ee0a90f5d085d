"""The fc-predict command."""

from typing import Any

import click

from fc_runtime.commands import SETTINGS, listed, plain_speaking, reading_options
from fc_runtime.errors import InputError
from fc_runtime.files import check_output
from fc_runtime.forecaster import Forecaster
from fc_runtime.model_file import read_model
from fc_runtime.session import DEVICES

EXAMPLES = """\b
Examples:
  fc-predict model.onnx sales.csv
  fc-predict model.onnx sales.csv --horizon 6 --quantiles 0.05,0.95 --out forecast.xlsx
  fc-predict model.onnx --info
"""


@click.command(context_settings=SETTINGS, epilog=EXAMPLES)
@click.argument("model")
@click.argument("data", required=False)
@click.option("--horizon", type=int, metavar="N", help="Steps to forecast. The default is the trained number.")
@click.option("--quantiles", metavar="A,B", callback=listed, help="Levels from 0.025 to 0.975.  [default: 0.1,0.9]")
@click.option("--future", metavar="FILE", help="The coming values of the known covariates.")
@click.option("--compare", is_flag=True, help="Add the VAR forecast.")
@click.option("--wide", is_flag=True, help="A row for each step and a column for each series.")
@click.option("--out", metavar="FILE", help="Write to this .csv, .json or .xlsx file, not to stdout.")
@click.option("--format", type=click.Choice(["csv", "json", "xlsx"]), help="The format of the result.")
@click.option("--device", type=click.Choice(DEVICES), default="auto", help="Where the model runs.")
@click.option("--info", is_flag=True, help="Print the model's card as JSON.")
@reading_options
@plain_speaking
def main(
    model: str,
    device: str,
    info: bool,
    data: str | None = None,
    out: str | None = None,
    format: str | None = None,
    quantiles: tuple[str, ...] | None = None,
    **options: Any,
) -> None:
    """Forecast the rows that follow DATA (a file, or - for stdin) with a MODEL from fc-train."""
    if info:
        click.echo(read_model(model)[1].to_json(indent=2))
        return
    if data is None:
        raise InputError("Name the file that holds the history: fc-predict MODEL DATA, with - for stdin.")
    if out is not None:
        check_output(out, [model, data, options.get("future")])
    forecaster = Forecaster.load(model, device=device)
    from fc_runtime.tables import Calendar, write_table

    calendar = Calendar.from_dict(forecaster.card.calendar)
    write_table(forecaster.predict(data, quantiles=_levels(quantiles), **options), out, format, calendar=calendar)


def _levels(words: tuple[str, ...] | None) -> list[float] | None:
    try:
        return None if words is None else [float(word) for word in words]
    except ValueError as error:
        raise InputError(f"--quantiles takes numbers such as 0.1,0.9, not {','.join(words or ())}.") from error
