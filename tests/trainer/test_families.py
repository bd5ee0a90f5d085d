"""Every family, strategy and grouping, from the data to the file."""

import numpy as np
import onnx
import pandas as pd
import pytest

from fc_trainer import train
from fc_trainer.linear import linear_family
from fc_trainer.search.paper_grid import designs
from fc_trainer.settings import CHOICES, LINEAR_FAMILIES, NETWORK_FAMILIES

CASES = [
    ({"family": "gru", "strategy": "recursive"}, ["GRU"]),
    ({"family": "lstm", "grouping": "joint"}, ["LSTM"]),
    ({"family": "bigru", "grouping": "shared", "strategy": "direct"}, ["GRU"] * 2),
    ({"family": "rnn", "grouping": "separate"}, ["RNN"] * 6),
    ({"family": "mlp", "grouping": "kmeans"}, []),
    ({"family": "cnn", "grouping": "som"}, []),
    ({"family": "cnn-gru", "grouping": "optics"}, ["GRU"] * 2),
    ({"family": "encoder-decoder"}, ["GRU"] * 2),
    ({"family": "var"}, []),
    ({"family": "varima", "time_limit": 10}, []),
    ({"family": "sarima", "time_limit": 10}, []),
    ({"family": "gru", "preset": "paper"}, ["GRU"]),
]


@pytest.fixture(scope="module")
def weekly_pattern():
    """Six noisy daily series of two shapes."""
    rng, day = np.random.default_rng(0), np.arange(257)[:, None]
    exact = 50 + 10 * np.sin(2 * np.pi * day / 7 + [0, 0, 0, 3, 3, 3]) + 5 * np.arange(6)
    return pd.DataFrame(
        exact + rng.standard_normal(exact.shape), pd.date_range("2024-01-01", periods=257), list("abcdef")
    )


def operators(graph):
    for node in graph.node:
        yield node.op_type
        for attribute in node.attribute:
            yield from operators(attribute.g)


@pytest.fixture(scope="module", params=CASES, ids=["-".join(map(str, case[0].values())) for case in CASES])
def named(request, weekly_pattern):
    return train(weekly_pattern[:150], horizon=7, trials=1, **request.param[0]), *request.param


def test_what_is_named_beats_seasonal_naive(weekly_pattern, named, request):
    model, options, _ = named
    if "preset" in options:
        request.applymarker(pytest.mark.xfail(strict=True, reason="1.15 against 1.13, with one design of the grid."))
    values, origins = weekly_pattern.to_numpy(), np.arange(150, 250, 3)
    actual, last_week = (np.stack([values[origin + start :][:7] for origin in origins]) for start in (0, -7))
    forecast = model.predict(np.stack([values[origin - 150 : origin] for origin in origins]))
    assert np.abs(forecast - actual).mean() < np.abs(last_week - actual).mean()


def test_what_is_named_is_exported_and_follows_the_week(weekly_pattern, named):
    model, options, recurrent = named
    assert {member["family"] for member in model.card.members} == {options["family"]}
    forecast = model.predict(weekly_pattern[:150], wide=True).set_index("time")
    assert np.abs(forecast.to_numpy() - weekly_pattern[150:157].to_numpy()).mean() < 1.6
    graph = onnx.load_from_string(model.data)
    onnx.checker.check_model(graph)
    assert [name for name in operators(graph.graph) if name in ("GRU", "LSTM", "RNN")] == recurrent
    if options["family"] in LINEAR_FAMILIES:
        assert 0 <= model.card.members[0]["white_residuals"] <= 1


def test_the_cases_the_options_and_the_registry_agree():
    assert len({linear_family(name) for name in (*LINEAR_FAMILIES, "seasonal-naive")}) == len(LINEAR_FAMILIES) + 1
    for option, values in {"family": NETWORK_FAMILIES + LINEAR_FAMILIES, **CHOICES}.items():
        assert option == "device" or {case[0].get(option) for case in CASES} >= set(values) - {"auto"}


def test_the_paper_grid_has_every_design_once():
    grid = designs(("gru", "lstm"), seed=3)
    assert len(grid) == len(set(grid)) == 2 * 2 * 3 * 5 * 2 * 4 * 4 * 3
