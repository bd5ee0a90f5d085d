"""Seeded streams of rows that are late, repeated, partial or wrongly dated, for conformance.py."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import pandas as pd

import cases
from fc_runtime.model_file import read_model
from fc_runtime.tables import DAY, HOUR, Calendar
from fc_trainer.export.sign import sign

ROWS = 70


def variant(folder: Path, name: str, source: str, calendar: Calendar, **schema: Any) -> str:
    """A test model's graph under a card with another schema."""
    data, card = read_model(cases.MODELS / f"{source}.onnx")
    spacing = {"calendar": calendar.to_dict()}
    card = replace(card, schema=card.schema | spacing | schema, calendar=spacing["calendar"])
    (folder / f"{name}.onnx").write_bytes(sign(onnx.load_from_string(data), card)[0])
    return name


def unruly_steps(table: pd.DataFrame, times: pd.DatetimeIndex, seed: int) -> list[dict[str, Any]]:
    """Rows from the middle of `times` on. Now and then the clock skips, steps back, or is far out for a while."""
    rng, place, steps = np.random.default_rng(seed), len(times) // 2, []
    while len(steps) < ROWS:
        place += rng.choice([1, 0, 3, -2, 9], p=[0.76, 0.1, 0.06, 0.05, 0.03])
        wrong = rng.choice([0, -len(times) // 3, len(times) // 3], p=[0.92, 0.04, 0.04])
        for row in range(rng.integers(1, 4) if wrong else 1):
            values = table.iloc[len(steps), 1:]
            kept = values[rng.random(len(values)) < rng.choice([1, 0.5], p=[0.8, 0.2])]
            kept = kept if len(kept) else values
            steps.append({"time": times[place + wrong + row].isoformat(), "values": kept.astype(float).to_dict()})
    return steps


def unruly(folder: Path) -> Iterator[tuple[str, str, list[dict[str, Any]], pd.DataFrame, dict[str, Any]]]:
    """Each stream's name, model, steps, table and options. Models of other calendars are written into `folder`."""
    months, days, short = cases.monthly().ffill(), cases.promotions(), {"horizon": 2}
    options = read_model(cases.MODELS / "promotions.onnx")[1].schema["options"] | {"aggregate": "sum"}
    log = variant(folder, "log", "promotions", Calendar("microsecond", DAY, early=0), sales_log=True, options=options)
    weekdays = variant(folder, "weekdays", "monthly", Calendar("microsecond", DAY, 4 * DAY, open=((0, 5),)))
    quarters = variant(folder, "quarters", "monthly", Calendar("month", 3, 2, days=(31,)))
    daily = variant(folder, "daily", "monthly", Calendar("microsecond", DAY))
    office = Calendar("microsecond", 3 * HOUR, 4 * DAY, open=tuple((8 * day + 2, 8 * day + 7) for day in range(5)))
    streams = [
        ("covariates", "promotions", days, "D", {}),
        ("a sales log", log, days, "8h", {}),
        ("weekdays", weekdays, months, "B", {}),
        ("quarter ends", quarters, months, "QE", {}),
        ("sums", daily, months, "6h", {"aggregate": "sum"}),
        ("the last of finer rows", daily, months, "8h", {"aggregate": "last"}),
        ("every day for a model of weekdays", weekdays, months, "D", {}),
        (
            "sums at all hours for a model of opening hours",
            variant(folder, "office", "monthly", office),
            months,
            "h",
            {"aggregate": "sum"},
        ),
    ]
    for seed, (name, model, table, freq, given) in enumerate(streams):
        times = pd.date_range("1990-01-01", periods=900 if freq == "QE" else 12_000, freq=freq)
        yield f"unruly rows: {name}", model, unruly_steps(table, times, seed), table, short | given
