import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from runtime_support import answers_to, assert_forecasts_as_batch, on_calendar, records, refusal, with_card

from cases import MODELS
from fc_runtime import Forecaster, InputError, Stream
from fc_runtime.stream import live, state
from fc_runtime.tables import DAY, Calendar

COMMAND = [sys.executable, "-c", "from fc_runtime.cli import main; main()", "--stream"]


@pytest.fixture(scope="module")
def model(monthly):
    return Forecaster.load(monthly.model)


def test_each_row_is_answered_at_once_and_the_state_is_held_until_a_kill(model, monthly, tmp_path):
    header, *rows = monthly.frame[96:101].to_csv(index=False).splitlines(keepends=True)
    arguments = [monthly.model, monthly.data, "--state", tmp_path / "state"]
    with subprocess.Popen([*COMMAND, *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        process.stdin.write(header)
        for row in rows[:4]:
            process.stdin.write(row)
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["time"] == row[:10]
        assert "in use by another stream" in refusal(*arguments, "--stream")
        process.kill()
    answers = answers_to(header + "".join(rows[2:]), *arguments)
    assert [answer["status"] for answer in answers] == ["skipped", "skipped", "ok"]
    assert_forecasts_as_batch(answers[-1], model, monthly.frame[:101])


@pytest.mark.parametrize("closed", [False, True])
def test_restart_in_the_middle_of_a_shift_changes_no_answer(model, monthly, tmp_path, closed):
    frame = monthly.frame[96:116].copy()
    frame.loc[104:, "south"] += 20
    stream = Stream(model, monthly.data, state=tmp_path / "state")
    for row in records(frame[:10]):
        stream.push(row)
    if closed:
        stream.close()
    del stream
    restarted = Stream(model, state=tmp_path / "state")
    expected = Stream(model, monthly.data).push_many(records(frame))[10:]
    found, wanted = (
        pd.DataFrame([detail for answer in answers for detail in answer["details"]])
        for answers in (restarted.push_many(records(frame[10:])), expected)
    )
    pd.testing.assert_frame_equal(found, wanted, atol=0.02)
    assert "shift" in set(found["kind"])


def test_kill_long_after_a_snapshot_loses_nothing_that_the_alarms_had_learnt(model, monthly, tmp_path):
    rows = records(monthly.frame.assign(north=monthly.frame["north"] + 60 * (monthly.frame.index == 125)))
    Stream(model, state=tmp_path / "state").push_many(rows[:125])
    restarted, steady = Stream(model, state=tmp_path / "state").push(rows[125]), Stream(model).push_many(rows)[125]
    assert restarted["anomalies"] == ["north"]
    (found,), (wanted,) = restarted["details"], steady["details"]
    assert found["score"] == pytest.approx(wanted["score"], abs=0.011)


def test_threads_may_share_a_stream(model, monthly, tmp_path):
    stream = Stream(model, monthly.data, state=tmp_path / "state")
    with ThreadPoolExecutor(3) as pool:
        for row in records(monthly.frame[96:104]):
            parts = [{"date": row["date"], name: row[name]} for name in model.card.series]
            assert [answer["status"] for answer in pool.map(stream.push, parts)] == ["ok"] * 3
    assert_forecasts_as_batch(stream.push({}), model, monthly.frame[:104])


@pytest.mark.parametrize("hours", [[((0, 5),), ()], [(), ((0, 5),)]])
def test_refitted_model_with_other_opening_days_takes_over_the_rows(monthly, tmp_path, hours):
    old, new = (
        Forecaster.load(
            on_calendar(monthly, tmp_path / "m.onnx", Calendar("microsecond", DAY, 4 * DAY * len(days), open=days))
        )
        for days in hours
    )
    frame = monthly.frame[:31].assign(date=pd.date_range("2024-01-01", periods=31, freq="B"))
    Stream(old, frame[:30], state=tmp_path / "state").close()
    answer = Stream(new, state=tmp_path / "state").push(frame.loc[30])
    rows = frame if hours[1] else frame.set_index("date").asfreq("D")
    assert_forecasts_as_batch(answer, new, rows)


@pytest.mark.parametrize("zone", ["", "+02:00"])
def test_stream_of_ordinary_rows_never_loads_pandas(hourly, rooms, tmp_path, zone):
    script = """
import sys
from fc_runtime import Stream, cli
hourly, data, rooms, state, zone = sys.argv[1:]
cli.main([hourly, *[data] * (not zone), "--stream", "--state", state], standalone_mode=False)
assert Stream(hourly, state=state).push({"time": f"2024-03-03T15:00{zone}", "flow": 1})["status"] == "ok"
assert Stream(rooms).push({"time": 1709474400, "room": "lab", "co2": 700, "temperature": None})["status"] == "ok"
assert "pandas" not in sys.modules
"""
    lines = [f"2024-03-03 {hour}:00:00{zone},20.5,,1.234" for hour in (12, 14, 13)]
    command = [sys.executable, "-c", script, hourly.model, hourly.data, rooms.model, tmp_path / "state", zone]
    text = "\n".join(["time,temperature,humidity,flow", *lines])
    result = subprocess.run(command, input=text, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert [json.loads(line)["status"] for line in result.stdout.splitlines()] == ["ok", "ok", "skipped"]


def test_refitted_model_with_other_columns_and_context_carries_on(model, monthly, tmp_path):
    with Stream(model, monthly.data, state=tmp_path / "state") as stream:
        stream.push(monthly.frame.loc[96])
    Stream(model, state=tmp_path / "state").push(monthly.frame.loc[97])
    names = ["south", "north", "west"]
    context = model.card.context + 12
    refitted = Forecaster.load(with_card(monthly, tmp_path / "new.onnx", columns=names, series=names, context=context))
    frame = monthly.frame[:99].assign(west=np.nan)
    assert_forecasts_as_batch(Stream(refitted, state=tmp_path / "state").push(frame.loc[98]), refitted, frame)


def test_newer_history_extends_the_state(model, monthly, tmp_path):
    Stream(model, monthly.data, state=tmp_path / "state")
    answer = Stream(model, monthly.frame[100:110], state=tmp_path / "state").push(monthly.frame.loc[110])
    assert_forecasts_as_batch(answer, model, monthly.frame[:111].drop(range(96, 100)))


def test_way_back_from_a_wrong_clock_survives_a_restart(model, monthly, tmp_path):
    with Stream(model, monthly.data, state=tmp_path / "state") as stream:
        assert stream.push_many({"date": f"2036-0{month}-01", "north": 1} for month in (1, 2))[1]["status"] == "ok"
    answers = Stream(model, state=tmp_path / "state").push_many(records(monthly.frame[96:98]))
    assert_forecasts_as_batch(answers[1], model, monthly.frame[:98])


def test_program_may_change_its_folder(model, monthly, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stream = Stream(model, state="state")
    monkeypatch.chdir(tmp_path.parent)
    stream.push(monthly.frame.loc[96])
    del stream
    assert Stream(model, state=tmp_path / "state").push({})["time"] == "2023-01-01"


def test_torn_last_row_is_dropped(model, monthly, tmp_path):
    path = tmp_path / "state"
    Stream(model, monthly.data, state=path).push_many(records(monthly.frame[96:99]))
    path.write_bytes(path.read_bytes()[:-9])
    assert Stream(monthly.model, state=path).push({})["time"] == "2023-02-01"


def test_file_is_seldom_rewritten_and_stays_small(model, monthly, tmp_path, monkeypatch):
    path, rewrites, write = tmp_path / "state", [], state.write_atomically
    monkeypatch.setattr(live, "SNAPSHOT_BATCHES", 2)
    monkeypatch.setattr(state, "write_atomically", lambda *arguments: rewrites.append(write(*arguments)))
    stream = Stream(model, state=path)
    stream.push_many(
        {"date": str(np.datetime64("2000-01") + np.timedelta64(month, "M")), "north": 1}
        for month in range(7 * stream.batch)
    )
    assert len(rewrites) == 1 + 3
    assert path.read_bytes().count(b"\n") == 3 + stream.batch


def test_failing_disk_does_not_stop_the_stream(model, monthly, tmp_path):
    (folder := tmp_path / "card").mkdir()
    stream = Stream(model, monthly.data, state=folder / "state")
    folder.rename(tmp_path / "away")
    assert stream.push(monthly.frame.loc[96])["status"] == "ok"
    (tmp_path / "away").rename(folder)
    stream.push_many(records(monthly.frame[97:131]))
    del stream
    assert_forecasts_as_batch(Stream(model, state=folder / "state").push(monthly.frame.loc[131]), model, monthly.frame)


def test_foreign_or_damaged_state_is_refused_and_left_alone(model, monthly, hourly, tmp_path):
    path = tmp_path / "state"
    Stream(model, monthly.data, state=path)
    whole = path.read_bytes()
    assert "state of another stream" in refusal(hourly.model, "--stream", "--state", path)
    for data in (b"my notes\n", whole[:60] + b"!" + whole[61:], whole[:-60] + b"!" + whole[-59:]):
        path.write_bytes(data)
        with pytest.raises(InputError, match="is damaged, or is not a stream's state"):
            Stream(model, state=path)
        assert path.read_bytes() == data


def test_state_in_use_is_refused_under_any_name_until_it_is_closed(model, monthly, tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "state")
    with Stream(model, monthly.data, state=tmp_path / "state") as stream:
        stream.push(monthly.frame.loc[96])
        whole = (tmp_path / "state").read_bytes()
        for name in ("state", "link"):
            with pytest.raises(InputError, match="in use by another stream"):
                Stream(model, state=tmp_path / name)
        assert (tmp_path / "state").read_bytes() == whole
    with pytest.raises(InputError, match="closed"):
        stream.push(monthly.frame.loc[97])
    assert Stream(model, state=tmp_path / "link").push({})["time"] == "2023-01-01"


@pytest.mark.parametrize("rows", [96, 99])
def test_history_wins_over_the_state_which_fills_its_gaps(model, monthly, tmp_path, rows):
    wrong = monthly.frame[:99].copy()
    wrong.loc[90:95, "north"] *= 3
    with Stream(model, wrong[:96], state=tmp_path / "state") as stream:
        stream.push_many(records(wrong[96:]))
    history = monthly.frame[:rows].drop(85)
    answer = Stream(model, history, state=tmp_path / "state").push(monthly.frame.loc[99])
    assert_forecasts_as_batch(answer, model, monthly.frame[:100])


def test_history_wins_for_covariates_given_ahead(promotions, tmp_path):
    model, frame = Forecaster.load(promotions.model), promotions.frame[:408].copy()
    frame.loc[401:, ["sales", "visits"]] = np.nan
    Stream(model, frame.drop(400).assign(promotion=1 - frame["promotion"]), state=tmp_path / "state").close()
    answer = Stream(model, frame.drop(400), state=tmp_path / "state").push(frame.loc[400])
    assert_forecasts_as_batch(answer, model, frame)


@pytest.mark.parametrize("place", [0, 20, -1])
def test_damaged_line_costs_that_row_alone(model, monthly, tmp_path, place):
    path = tmp_path / "state"
    Stream(model, monthly.data, state=path).push_many(records(monthly.frame[96:102]))
    lines = [bytearray(line) for line in path.read_bytes().splitlines(keepends=True)]
    lines[-4][place] = ord("x")
    path.write_bytes(b"".join(lines))
    answer = Stream(model, state=path).push(monthly.frame.loc[102])
    assert_forecasts_as_batch(answer, model, monthly.frame[:103].drop(98))


def test_state_in_format_1_opens_whole_and_gives_its_numbers(tmp_path):
    """It has a snapshot taken in the middle of a day, a plan ahead, and rows appended after it."""
    folder = MODELS / "format_1"
    rows = records(pd.read_csv(folder / "shops.csv")[-4:])
    expected = [json.loads(line) for line in (folder / "shops_stream.jsonl").read_text().splitlines()]
    for reopened in (False, True):
        shutil.copy(folder / "shops.state", tmp_path / "state")
        if reopened:
            Stream(folder / "shops.onnx", state=tmp_path / "state").close()
        answers = Stream(folder / "shops.onnx", state=tmp_path / "state").push_many(rows)
        for answer, released in zip(answers, expected, strict=True):
            for name, part in released.items():
                wanted = {k: pytest.approx(v, rel=1e-5) for k, v in part.items()} if isinstance(part, dict) else part
                assert answer[name] == wanted


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_sigterm_has_a_handler_as_a_containers_first_process_needs(model, monthly, tmp_path):
    command = [*COMMAND, monthly.model, "-q", "--state", tmp_path / "state"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, **pipes) as process:
        process.stdin.write(b'{"date": "2023-01-01", "north": 1}\n')
        process.stdin.flush()
        process.stdout.readline()
        process.terminate()
        # The default action, which such a process lacks, would show as -SIGTERM.
        assert (process.wait(), process.stderr.read()) == (128 + signal.SIGTERM, b"")
    assert Stream(model, state=tmp_path / "state").push({})["time"] == "2023-01-01"


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_full_stdout_ends_in_one_line_and_keeps_the_rows(model, monthly, tmp_path):
    command = [*COMMAND, monthly.model, "-q", "--state", tmp_path / "state"]
    with open("/dev/full", "w") as full:
        text = monthly.frame[:3].to_csv(index=False)
        result = subprocess.run(command, input=text, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (result.returncode, result.stderr) == (1, "Error: Cannot write the output: No space left on device.\n")
    assert Stream(model, state=tmp_path / "state").push({})["time"] == "2015-03-01"
