"""The answers that the other runtimes must match are themselves right."""

import numpy as np
import pandas as pd
import pytest
from conformance import answered, scenarios, weekend

from cases import MODELS
from fc_runtime import Forecaster

SCENARIOS = {scenario.name: scenario for scenario in scenarios()}
# The first letter of each checked answer's status, where they are not all "ok".
STATUSES = {
    "late and repeated rows": "oooooooossoso",
    "a wrong clock": "oooooooooososooooo",
    "the mean of finer rows": "po" + "pppo" * 4 + "pp" + "pppo" + "pppo" + "ppo" + "pppo" * 3,
    "covariates ahead": "ooaaaaaaoo",
    "categories": "oo" + "a" * 13 + "o" * 10,
}
STATUSES["the sum of finer rows"] = STATUSES["the mean of finer rows"]
# Each alarm's series, kind, hour and first hour.
ALARMS = [
    ("humidity", "spike", 160, 160),
    ("flow", "spike", 170, 170),
    ("flow", "shift", 175, 170),
    ("temperature", "stuck", 188, 180),
    *((name, "silent", 212, 205) for name in ("temperature", "humidity", "flow")),
]


@pytest.mark.parametrize("name", SCENARIOS)
def test_stream_ends_with_the_batch_forecast_of_the_rows_it_should_believe(name):
    scenario = SCENARIOS[name]
    answers = [step["answer"] for step in answered(scenario)["steps"] if "answer" in step]
    assert "".join(answer["status"][0] for answer in answers) == STATUSES.get(name, "o" * len(answers))
    options = {option: value for option, value in scenario.options.items() if option != "alarm_every"}
    expected = Forecaster.load(MODELS / f"{scenario.model}.onnx").predict(scenario.table, **options)
    assert list(answers[-1]["forecast"]) == expected["series"].unique().tolist()
    for column in ("forecast", "q0.1", "q0.9", "mean"):
        found = np.ravel(list(answers[-1][column].values()))
        np.testing.assert_allclose(found, expected[column], rtol=1e-4, atol=1e-3)
    if name.startswith(("clocks", "month ends")):
        assert [pd.Timestamp(answer["time"]) for answer in answers] == scenario.table.iloc[:, 0].tolist()
    if name in ("alarms", "a restart"):
        hour = {time.isoformat(): row for row, time in enumerate(pd.date_range("2024-01-01", periods=230, freq="h"))}
        details = [each for answer in answers for each in answer["details"]]
        found = [(each["series"], each["kind"], hour[each["time"]], hour[each["since"]]) for each in details]
        # A frozen sensor also departs from its forecast, as it does once more when it thaws.
        assert [each for each in found if each[0] != "temperature" or each[1] in ("stuck", "silent")] == ALARMS


def test_weekend_readings_are_taken_and_later_left_behind(tmp_path):
    scenario = weekend(tmp_path)
    steps = [step for step in answered(scenario, tmp_path)["steps"] if "answer" in step]
    assert [(step["answer"]["status"], step["answer"]["time"]) for step in steps] == [
        ("ok", step["time"][:10]) for step in steps
    ]
    expected = Forecaster.load(tmp_path / f"{scenario.model}.onnx").predict(scenario.table, horizon=3)
    np.testing.assert_allclose(
        np.ravel(list(steps[-1]["answer"]["forecast"].values())), expected["forecast"], rtol=1e-4
    )
