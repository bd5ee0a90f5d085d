"""Code that runs the model, with every name quoted as its language requires."""

import json
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from fc_runtime import Card

FUTURE_FILE = "future.csv"
MOST_NAMES = 6


class Snippet(NamedTuple):
    language: str
    title: str
    note: str
    code: str


def snippets(card: Card, model_name: str, data_name: str) -> list[Snippet]:
    files = f"{data_name} is laid out like the training data."
    files += f" {FUTURE_FILE} has a row for each step to forecast." * bool(card.known)
    library = "The library is in runtime/{} of fc-edge, with an example program that reads a CSV file."
    return [
        Snippet("shell", "Command line", files, _shell(card, model_name, data_name)),
        Snippet(
            "python",
            "Python",
            "A DataFrame may stand for a file. A long one is answered under its own column names.",
            _python(card, model_name, data_name),
        ),
        Snippet("java", "Java", library.format("java"), _java(card, model_name)),
        Snippet("csharp", "C#", library.format("csharp"), _csharp(card, model_name)),
    ]


def _shell(card: Card, model_name: str, data_name: str) -> str:
    files = [f"./{name}" if name.startswith("-") else name for name in (model_name, data_name)]
    return shlex.join(["fc-predict", *files, *["--future", FUTURE_FILE] * bool(card.known)])


def _python(card: Card, model_name: str, data_name: str) -> str:
    future = f", future={FUTURE_FILE!r}" * bool(card.known)
    return f"""\
from fc_runtime import Forecaster

model = Forecaster.load({model_name!r})
forecast = model.predict({data_name!r}{future})
print(forecast[forecast['series'] == {card.series[0]!r}])"""


def _java(card: Card, model_name: str) -> str:
    declared, passed = (", double[][] future", ", future") if card.known else ("", "")
    return f"""\
import fcedge.Forecaster;
import java.io.IOException;
import java.nio.file.Path;

public class Forecasts {{
{_inputs_comment(card, "card().columns()", "card().known()")}
    public static void print(double[][] history{declared}) throws IOException {{
        try (Forecaster model = Forecaster.load(Path.of({_literal(model_name)}))) {{
            int series = model.card().series().indexOf({_literal(card.series[0])});
            for (double[] step : model.predict(history{passed}).median()) {{
                System.out.println(step[series]);
            }}
        }}
    }}
}}"""


def _csharp(card: Card, model_name: str) -> str:
    declared, passed = (", double[][] future", ", future") if card.known else ("", "")
    return f"""\
using FcEdge;

public static class Forecasts
{{
{_inputs_comment(card, "Card.Columns", "Card.Known")}
    public static void Print(double[][] history{declared})
    {{
        using var model = Forecaster.Load({_literal(model_name)});
        var series = model.Card.Series.ToList().IndexOf({_literal(card.series[0])});
        foreach (var step in model.Predict(history{passed}).Median)
            Console.WriteLine(step[series]);
    }}
}}"""


def _inputs_comment(card: Card, all_columns: str, all_known: str) -> str:
    lines = [
        f"history[row][column]: evenly spaced rows ({card.frequency}), oldest first, with NaN for a gap.",
        f"Its columns: {_listing(card.columns, all_columns)}",
    ]
    if card.known:
        lines.append(f"future[step][column]: a row for each step to forecast, of {_listing(card.known, all_known)}")
    return "\n".join(f"    // {line}" for line in lines)


def _listing(names: Sequence[str], where: str) -> str:
    return ", ".join(map(_literal, names[:MOST_NAMES])) + f" and the rest of {where}" * (len(names) > MOST_NAMES)


def _literal(text: str) -> str:
    """A string in Java or C#. JSON's escapes mean the same in both, and being ASCII it cannot end a comment."""
    return json.dumps(text)
