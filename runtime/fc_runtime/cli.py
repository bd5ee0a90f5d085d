"""The fc-predict command."""

import atexit
import gc
import importlib.util
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import click

from fc_runtime.commands import READING, SETTINGS, listed, plain_speaking, reading_options
from fc_runtime.errors import InputError
from fc_runtime.files import check_output, write_atomically
from fc_runtime.forecaster import Forecaster
from fc_runtime.model_file import read_model
from fc_runtime.session import DEVICES

EXAMPLES = """\b
Examples:
  fc-predict model.onnx sales.csv
  fc-predict model.onnx sales.csv --horizon 6 --quantiles 0.05,0.95 --out forecast.xlsx
  fc-predict model.onnx sales.csv --compare --plot forecast.png
  fc-predict model.onnx sales.csv --future promotions.csv --explain
  fc-predict model.onnx stores.csv --total steps,region
  fc-predict model.onnx sales.csv --backtest 3
  fc-predict model.onnx sensors.csv --anomalies
  read-sensors | fc-predict model.onnx sensors.csv --stream --state sensors.state
  fc-predict model.onnx --info
"""
# The flags that choose what the command does, each with the flags that it takes. The last is the default.
READING_FLAGS = {name.replace("-", "_") for name in READING}
TASKS = {
    "info": {"format"},
    "stream": {"alarm_every", "horizon", "quantiles", "compare", "explain", "label", "state", "format", *READING_FLAGS},
    "backtest": {"horizon", "quantiles", "compare", "label", "total", "out", "format", *READING_FLAGS},
    "anomalies": {"alarm_every", "label", "out", "format", *READING_FLAGS},
    "forecast": {"horizon", "quantiles", "compare", "future", "label", "total", "explain", "wide", "plot", "out"}
    | {"format", *READING_FLAGS},
}


@click.command(context_settings=SETTINGS, epilog=EXAMPLES)
@click.argument("model")
@click.argument("data", required=False)
@click.option("--horizon", type=int, metavar="N", help="Steps to forecast. The default is the trained number.")
@click.option("--quantiles", metavar="A,B", callback=listed, help="Levels from 0.025 to 0.975.  [default: 0.1,0.9]")
@click.option("--future", metavar="FILE", help="The plan: labels, dates and values of the known covariates.")
@click.option(
    "--label",
    metavar="NAME",
    help="Whose rows DATA holds; or in a long table, the one label to forecast, without the others' help.",
)
@click.option(
    "--total", metavar="OVER", callback=listed, help="Sum over steps, series, a label column, or two of these."
)
@click.option(
    "--explain",
    is_flag=True,
    help="Split a forecast into a base, from recent readings, and what each covariate and part of the calendar adds.",
)
@click.option("--compare", is_flag=True, help="Add the VAR forecast.")
@click.option("--wide", is_flag=True, help="A row for each step and a column for each series.")
@click.option("--out", metavar="FILE", help="Write to this .csv, .json or .xlsx file, not to stdout.")
@click.option(
    "--format", type=click.Choice(["csv", "json", "xlsx"]), help="The default is CSV, or a table in a terminal."
)
@click.option("--plot", metavar="FILE", help="Also draw the forecast in this .png or .svg file.")
@click.option("--backtest", type=int, metavar="WINDOWS", help="Measure the errors on so many last horizons of DATA.")
@click.option("--anomalies", is_flag=True, help="List DATA's alarms: spikes, shifts, stuck and silent series.")
@click.option("--alarm-every", metavar="N|TIME", help="How often a normal series may raise one.  [default: 1000 rows]")
@click.option("--stream", is_flag=True, help="Answer each CSV or JSON row on stdin with a JSON line. DATA is optional.")
@click.option("--state", metavar="FILE", help="Keep the stream's place in this file, to carry on after a restart.")
@click.option("--device", type=click.Choice(DEVICES), default="auto", help="Where the model runs.")
@click.option("--info", is_flag=True, help="Print the model's card as JSON.")
@reading_options
@plain_speaking
def main(model: str, device: str, data: str | None = None, **flags: Any) -> None:
    """Forecast the rows that follow DATA (a file, or - for stdin) with a MODEL from fc-train."""
    options = {name: value for name, value in flags.items() if value is not False}
    task = _task(options)
    if data and data.lower().endswith(".onnx") and not model.lower().endswith(".onnx"):
        raise InputError(f"The model comes first: fc-predict {data} {model}")
    if task == "info":
        click.echo(read_model(model)[1].to_json(indent=2))
        return
    _check_paths(task, model, data, options)
    if "quantiles" in options:
        options["quantiles"] = _levels(options["quantiles"])
    out, format = options.pop("out", None), options.pop("format", None)
    atexit.register(gc.freeze)  # Spares the exit a search for garbage among all that the libraries hold.
    with ThreadPoolExecutor(1) as pool:  # ONNX Runtime loads a model without Python's lock, so imports can go on.
        loading = pool.submit(Forecaster.load, model, device=device)
        importlib.import_module("fc_runtime.stream" if task == "stream" else "fc_runtime.prediction")
    forecaster = loading.result()
    if task == "stream":
        # The first process of a container has no default action for this signal. The state is whole at any moment.
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        from fc_runtime.stream import Stream, serve

        with Stream(forecaster, None if data == "-" else data, **options) as stream:
            serve(stream, sys.stdin.buffer, sys.stdout)
    else:
        _show(_result(task, forecaster, str(data), options), forecaster, out, format)


def _task(options: dict[str, Any]) -> str:
    """What the flags ask for. A flag that only chooses the task is taken out of `options`."""
    task = next(name for name in TASKS if name in options or name == "forecast")
    if task == "stream":
        options.pop("anomalies", None)  # A stream always reports them.
    for name in sorted(options.keys() - TASKS[task] - {task}):
        if name == "state":
            raise InputError("--state keeps the place of a stream, so it needs --stream.")
        advice = {"future": " Give known covariates as rows of the data.", "out": " Redirect stdout instead."}
        raise InputError(f"--{name.replace('_', '-')} cannot be used with --{task}.{advice.get(name, '')}")
    if task in ("info", "stream") and options.get("format", "json") != "json":
        raise InputError(f"--{task} writes JSON, so it cannot be used with --format {options['format']}.")
    if task != "backtest":
        options.pop(task, None)
    return task


def _check_paths(task: str, model: str, data: str | None, options: dict[str, Any]) -> None:
    if data is None and task != "stream":
        raise InputError("Name the file that holds the history: fc-predict MODEL DATA, with - for stdin.")
    if data == options.get("future") == "-":
        raise InputError("DATA and --future cannot both come from stdin.")
    taken = [model, data, options.get("future")]
    for path in (options[name] for name in ("out", "plot", "state") if name in options):
        check_output(path, taken)
        taken.append(path)


def _result(task: str, forecaster: Forecaster, data: str, options: dict[str, Any]) -> Any:
    if task == "backtest":
        options.pop("compare", None)  # A backtest always has VAR.
        return forecaster.backtest(data, options.pop("backtest"), **options)
    if task == "anomalies":
        return forecaster.anomalies(data, **options)
    from fc_runtime.prediction import predict_table

    wide, picture = options.pop("wide", False), options.pop("plot", None)
    format = None if picture is None else _picture_format(picture)
    if format and "steps" in options.get("total", ()):
        raise InputError("--plot draws forecasts over time, so it cannot be used with --total steps.")
    prediction = predict_table(forecaster, data, **options)
    if format:
        from fc_runtime.drawing import render
        from fc_runtime.plot import draw_prediction

        write_atomically(picture, render(draw_prediction(prediction), format))
    return prediction.wide(bands="quantiles" in options) if wide else prediction.long()


def _picture_format(path: str) -> str:
    """The format that a file's name asks for. Refuses, before any work is done, what cannot be drawn."""
    format = Path(path).suffix.lower().lstrip(".")
    if format not in ("png", "svg"):
        raise InputError(f"--plot needs a file name that ends in .png or .svg, not {path!r}.")
    if importlib.util.find_spec("matplotlib") is None:
        raise InputError('--plot needs an extra: pip install "fc-edge[plot]".')
    return format


def _show(frame: Any, forecaster: Forecaster, out: str | None, format: str | None) -> None:
    from fc_runtime.tables import Calendar, write_table
    from fc_runtime.terminal import readable

    calendar = Calendar.from_dict(forecaster.card.calendar)
    if out is None and format is None and sys.stdout.isatty():
        click.echo(readable(frame, calendar))
    else:
        write_table(frame, out, format, calendar=calendar)


def _levels(words: tuple[str, ...]) -> list[float]:
    try:
        return [float(word) for word in words]
    except ValueError as error:
        raise InputError(f"--quantiles takes numbers such as 0.1,0.9, not {','.join(words)}.") from error
