import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from runtime_support import answers_to, assert_forecasts_as_batch, records, refusal, with_card

from fc_runtime import Forecaster, InputError, Stream
from fc_runtime.stream import live, state


@pytest.fixture(scope="module")
def model(monthly):
    return Forecaster.load(monthly.model)


def test_each_row_is_answered_at_once_and_survives_a_kill(model, monthly, tmp_path):
    header, *rows = monthly.frame[96:101].to_csv(index=False).splitlines(keepends=True)
    arguments = [monthly.model, monthly.data, "--state", tmp_path / "state"]
    command = [sys.executable, "-c", "from fc_runtime.cli import main; main()", *arguments, "--stream"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        process.stdin.write(header)
        for row in rows[:4]:
            process.stdin.write(row)
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["time"] == row[:10]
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
    restarted = Stream(model, state=tmp_path / "state")
    expected = Stream(model, monthly.data).push_many(records(frame))[10:]
    found, wanted = (
        pd.DataFrame([detail for answer in answers for detail in answer["details"]])
        for answers in (restarted.push_many(records(frame[10:])), expected)
    )
    pd.testing.assert_frame_equal(found, wanted, atol=0.02)
    assert "shift" in set(found["kind"])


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


def test_torn_last_row_is_dropped(model, monthly, tmp_path):
    path = tmp_path / "state"
    Stream(model, monthly.data, state=path).push_many(records(monthly.frame[96:99]))
    path.write_bytes(path.read_bytes()[:-9])
    assert Stream(monthly.model, state=path).push({})["time"] == "2023-02-01"


def test_file_is_seldom_rewritten_and_stays_small(model, monthly, tmp_path, monkeypatch):
    path, rewrites, write = tmp_path / "state", [], state.write_atomically
    monkeypatch.setattr(live, "SNAPSHOT_ROWS", 1)
    monkeypatch.setattr(state, "write_atomically", lambda *arguments: rewrites.append(write(*arguments)))
    stream, context = Stream(model, state=path), model.card.context
    stream.push_many({"date": str(np.datetime64("2000-01") + month), "north": 1} for month in range(3 * context))
    assert 3 <= len(rewrites) <= 4
    assert path.read_bytes().count(b"\n") <= context + 2


def test_failing_disk_does_not_stop_the_stream(model, monthly, tmp_path):
    (folder := tmp_path / "card").mkdir()
    stream = Stream(model, monthly.data, state=folder / "state")
    folder.rename(tmp_path / "away")
    assert stream.push(monthly.frame.loc[96])["status"] == "ok"
    (tmp_path / "away").rename(folder)
    stream.push_many(records(monthly.frame[97:131]))
    assert_forecasts_as_batch(Stream(model, state=folder / "state").push(monthly.frame.loc[131]), model, monthly.frame)


def test_foreign_or_damaged_state_is_refused_and_left_alone(model, monthly, hourly, tmp_path):
    path = tmp_path / "state"
    Stream(model, monthly.data, state=path)
    whole = path.read_bytes()
    assert "state of another stream" in refusal(hourly.model, "--stream", "--state", path)
    for data in (b"my notes\n", whole[:200] + b"x" + whole[201:]):
        path.write_bytes(data)
        with pytest.raises(InputError, match="is damaged, or is not a stream's state"):
            Stream(model, state=path)
        assert path.read_bytes() == data
