"""Small models that many tests share. Each is trained once, when a test first asks for it."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from fc_trainer import train
from fc_trainer.devices import start_tensorflow


class Case(NamedTuple):
    """A model, the CSV file that it was trained on, and the same data with the rows that followed."""

    model: Path
    data: Path
    frame: pd.DataFrame
    rows: int


def pytest_configure(config):
    config.addinivalue_line("markers", "gpu: needs an NVIDIA GPU, and skips without one")
    start_tensorflow()  # Before a test module imports it, so that it has the product's thread settings.


def trained_case(folder, frame, rows, **options):
    frame[:rows].to_csv(folder / "data.csv", index=False)
    train(folder / "data.csv", out=folder / "model.onnx", **options)
    return Case(folder / "model.onnx", folder / "data.csv", frame, rows)


@pytest.fixture(scope="session")
def monthly(tmp_path_factory):
    """Three seasonal series with trends and a few gaps: 96 months to learn from, and 12 ahead."""
    rng, month = np.random.default_rng(1), np.arange(132)[:, None]
    values = [100, 50, 2000] + month * [0.5, 0.1, -3] + np.sin(2 * np.pi * month / 12 + [0, 1, 2]) * [20, 8, 300]
    values += rng.standard_normal(values.shape) * [2, 1, 30]
    values[[5, 40, 41, 77], [0, 1, 1, 2]] = np.nan
    frame = pd.DataFrame(values.round(3), columns=["north", "south", "online"])
    frame.insert(0, "date", pd.date_range("2015-01-01", periods=len(frame), freq="MS"))
    return trained_case(tmp_path_factory.mktemp("monthly"), frame, 96, horizon=12, trials=2)


@pytest.fixture(scope="session")
def promotions(tmp_path_factory):
    """Daily sales that rise by 40 in a `promotion` (known) and follow `visits` (past) by 3 days: 400 rows, 7 ahead."""
    rng, day = np.random.default_rng(2), np.arange(460)
    promotion, visits = (rng.random(460) < 0.1) * 1.0, 50 + 5 * rng.standard_normal(460)
    sales = 100 + 10 * np.sin(2 * np.pi * day / 7) + 40 * promotion + 2 * np.roll(visits, 3) + rng.standard_normal(460)
    frame = pd.DataFrame({"promotion": promotion, "sales": sales.round(3), "visits": visits.round(3)})
    frame.insert(0, "date", pd.date_range("2023-01-01", periods=len(frame)))
    folder = tmp_path_factory.mktemp("promotions")
    return trained_case(folder, frame, 400, horizon=7, trials=0, known=["promotion"], past=["visits"])


@pytest.fixture(scope="session")
def hourly(tmp_path_factory):
    """Three sensors with a daily season and noise of standard deviation 1: 1,500 hours, 12 ahead, 3,000 to follow."""
    rng, hour = np.random.default_rng(3), np.arange(4500)[:, None]
    values = [20, 60, 0] + np.sin(2 * np.pi * hour / 24 + [0, 2, 4]) * [5, 10, 8] + rng.standard_normal((4500, 3))
    frame = pd.DataFrame(values.round(3), columns=["temperature", "humidity", "flow"])
    frame.insert(0, "time", pd.date_range("2024-01-01", periods=len(frame), freq="h"))
    return trained_case(tmp_path_factory.mktemp("hourly"), frame, 1500, horizon=12, trials=0)
