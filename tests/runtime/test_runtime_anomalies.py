import numpy as np
import pandas as pd
import pytest
from runtime_support import fc_predict, printed, records, refusal

from fc_runtime import Forecaster, Stream


def streamed(model, history, rows):
    return Stream(model, history).push_many(records(rows))


def test_spikes_are_found_with_few_false_alarms(hourly):
    model, live, planted = Forecaster.load(hourly.model), hourly.frame[1500:2100].copy(), np.zeros((600, 3))
    rng = np.random.default_rng(0)
    for column in range(3):
        planted[10 + 7 * column :: 25, column] = 6 * rng.choice([-1, 1], 24)
    live.iloc[:, 1:] += planted
    answers = streamed(model, hourly.data, live)
    flagged = np.array([[name in answer["anomalies"] for name in model.card.series] for answer in answers])
    assert flagged[planted != 0].mean() >= 0.9
    assert flagged[planted == 0].mean() < 0.005
    assert not any(answer["stale"] for answer in answers)


def test_lasting_shift_is_reported_once_and_a_spike_is_no_shift(hourly):
    live = hourly.frame[1500:1600].copy()
    live.loc[1540:, "flow"] += 8
    live.loc[1520, "humidity"] -= 30
    details = [
        each for answer in streamed(Forecaster.load(hourly.model), hourly.data, live) for each in answer["details"]
    ]
    (shift,) = [each for each in details if each["kind"] == "shift"]
    (spike,) = [each for each in details if each["series"] == "humidity"]
    assert (shift["series"], pd.Timestamp(shift["since"])) == ("flow", live["time"][1540])
    assert shift["value"] - shift["expected"] == pytest.approx(8, abs=3)
    assert (spike["kind"], pd.Timestamp(spike["time"])) == ("spike", live["time"][1520])
    assert spike["score"] == pytest.approx(30, rel=0.4)


@pytest.mark.parametrize(("name", "series"), [("monthly", "north"), ("promotions", "sales")])
def test_whole_file_reports_what_the_stream_does(request, name, series):
    case = request.getfixturevalue(name)
    frame = case.frame[:132].copy()
    frame.loc[60, series] += 60
    frame.loc[100:, series] += 50
    frame = frame.drop([57, 58, 103])
    whole = printed(case.model, "-", "--anomalies", stdin=frame.to_csv(index=False))
    model = Forecaster.load(case.model)
    announced = records(frame[["date", *model.card.known]]) if model.card.known else []
    answers = Stream(model).push_many(announced + records(frame))
    live = pd.DataFrame([detail for answer in answers for detail in answer["details"]])
    assert list(whole) == ["time", "series", "kind", "value", "expected", "score", "since"]
    pd.testing.assert_frame_equal(whole, live, atol=0.02)
    assert {f"{frame['date'][row]:%F}" for row in (60, 100)} <= set(whole["time"])
    if name == "promotions":
        reason = "So soon after a first spike, the shift is reported only as a spike."
        request.applymarker(pytest.mark.xfail(strict=True, reason=reason))
    assert {"spike", "shift"} == set(whole["kind"])


def test_each_label_has_the_alarms_that_it_has_alone(rooms):
    model = Forecaster.load(rooms.model)
    frame = rooms.frame[:360].query("room != 'hall' or index > 60").sample(frac=0.9, random_state=0).sort_index()
    together = model.anomalies(frame, alarm_every=20)
    assert together["time"].is_monotonic_increasing
    for room in model.card.labels:
        alone = model.anomalies(frame, alarm_every=20, label=room)
        own = together[together["series"].str.startswith(f"{room}/")].reset_index(drop=True)
        assert len(alone) > 0
        pd.testing.assert_frame_equal(own, alone, atol=0.02)


def test_promotion_is_no_anomaly_even_when_it_was_not_announced(promotions):
    live = promotions.frame[400:]
    answers = streamed(Forecaster.load(promotions.model), promotions.data, live)
    flagged = [bool(answer["anomalies"]) for answer, on in zip(answers, live["promotion"], strict=True) if on]
    assert len(flagged) >= 3
    assert sum(flagged) <= 1


def test_short_file_says_that_nothing_was_judged(monthly):
    result = fc_predict(monthly.model, "-", "--anomalies", "-q", stdin=monthly.frame[:10].to_csv(index=False))
    assert result.stdout == "time,series,kind,value,expected,score,since\n"
    assert "No reading could be judged" in result.stderr


def test_model_goes_stale_when_a_refit_would_help_and_not_when_noise_grows(hourly, caplog):
    live = hourly.frame[1500:1700].copy()
    live["flow"] += 25 * np.sin(np.arange(200) / 2.7)  # A cycle that training never saw.
    live["humidity"] += 4 * np.random.default_rng(0).standard_normal(200)
    stale = [answer["stale"] for answer in streamed(Forecaster.load(hourly.model), hourly.data, live)]
    assert (stale[20], list(stale[-1])) == ({}, ["flow"])
    assert not any("humidity" in each for each in stale)


def test_frozen_and_dead_sensors_are_reported_once_by_a_stream_and_a_file_alike(hourly):
    frame = hourly.frame[1300:1640].copy()
    frame.loc[1520:1560, "flow"], frame.loc[1530:1570, "humidity"] = 3.5, np.nan
    frame = frame.drop(range(1600, 1630))
    model = Forecaster.load(hourly.model)
    details = pd.DataFrame([each for answer in streamed(model, None, frame) for each in answer["details"]])
    faults = details.query("kind in ('stuck', 'silent')")
    hours = hourly.frame["time"].dt.strftime("%Y-%m-%dT%H:%M:%S")
    assert faults[["series", "kind", "since", "time"]].to_numpy().tolist() == [
        ["flow", "stuck", hours[1520], hours[1528]],
        ["humidity", "silent", hours[1530], hours[1537]],
        ["temperature", "silent", hours[1600], hours[1607]],
        ["flow", "silent", hours[1600], hours[1607]],
    ]
    whole = model.anomalies(frame)
    pd.testing.assert_frame_equal(whole, details.astype(whole.dtypes), atol=0.02)


def test_rate_of_alarms_is_the_users_to_set(hourly):
    text = hourly.frame[1200:1600].to_csv(index=False)
    often, seldom = (
        len(printed(hourly.model, "-", "--anomalies", "--alarm-every", every, stdin=text))
        for every in ("day", "1 year")
    )
    assert often > 10
    assert seldom <= 1
    assert "--alarm-every takes" in refusal(hourly.model, "--stream", "--alarm-every", "seldom")
