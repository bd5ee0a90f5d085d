"""What a stream reads without pandas is what pandas would have made of it."""

import numpy as np
import pandas as pd
import pytest

from fc_runtime.tables import DAY, HOUR, Calendar, ReadOptions, RowReader, format_times, read_plain, read_table

CALENDARS = [
    Calendar("microsecond", HOUR // 4),
    Calendar("microsecond", HOUR, early=0, timezone="Europe/Berlin", absolute=True),
    Calendar("microsecond", HOUR // 2, timezone="Australia/Lord_Howe", absolute=True),
    Calendar("microsecond", HOUR, 4 * DAY, open=((9, 17), (33, 41))),
    Calendar("microsecond", DAY, timezone="America/Santiago"),  # Its clocks skip midnight.
    Calendar("month", 1, days=(31,), business=True, time_of_day=16 * HOUR),
    Calendar("month", 3, 2),
]


@pytest.mark.parametrize("calendar", CALENDARS)
@pytest.mark.parametrize("day", ["1969-12-30", "2024-03-30", "2024-09-07", "2024-10-05", "2024-10-26"])
def test_one_time_is_placed_and_written_as_many_are(calendar, day):
    local = pd.date_range(day, periods=50, freq="55min")
    for times in (local, local.tz_localize("UTC").tz_convert("-03:00")):
        ticks = calendar.ticks(times)
        slots, is_open = calendar.locate(ticks)
        assert [calendar.tick(time) for time in times.to_pydatetime()] == ticks.tolist()
        assert [calendar.place(tick) for tick in ticks.tolist()] == list(zip(slots, is_open, strict=True))
    starts = calendar.times_at(slots)
    assert list(map(calendar.label, slots)) == [format_times([start], calendar)[0] for start in starts]
    if calendar.absolute:
        assert calendar.wall_seconds(slots).tolist() == starts.tz_localize(None).as_unit("s").asi8.tolist()


@pytest.mark.parametrize("day", ["2024-03-31", "2024-10-27"])
def test_times_that_the_clocks_skip_or_repeat_are_those_of_a_file(day):
    frame = pd.DataFrame({"time": pd.date_range(day, periods=9, freq="30min"), "a": 1.0})
    schema = read_table(frame).schema
    calendar = Calendar("microsecond", HOUR // 2, timezone="Europe/Berlin", absolute=True)
    reader = RowReader(schema, ReadOptions(timezone="Europe/Berlin"))
    rows = [reader.read(record)[0] for record in frame.to_dict("records")]
    assert [calendar.tick(row.time) for row in rows] == calendar.ticks(frame["time"]).tolist()
    again = [row.again.isoformat()[11:] for row in rows if row.again]
    assert again == ["02:00:00+01:00", "02:30:00+01:00"] * (day == "2024-10-27")


def sensors(rng, freq, zone=None):
    times = pd.date_range("2021-01-04", periods=80, freq=freq, tz=zone)
    values = rng.standard_normal((80, 2)) * 10.0 ** rng.integers(-6, 7, 2)
    return pd.DataFrame({"when": times, "a": values[:, 0], "b": values[:, 1].round(3)})


@pytest.mark.parametrize(("seed", "freq"), list(enumerate(["h", "10s", "D", "B", "W", "MS", "QE"] * 2)))
def test_plain_file_gives_the_table_of_the_whole_reader(tmp_path, seed, freq):
    frame, path = sensors(rng := np.random.default_rng(seed), freq, "UTC" if seed > 6 else None), tmp_path / "a.csv"
    frame.to_csv(path, index=False)
    schema = read_table(path).schema
    frame.loc[rng.integers(1, 79, 9), "a"] = np.nan
    frame.drop(rng.integers(1, 79, 4)).to_csv(path, index=False, lineterminator=rng.choice(["\n", "\r\n"]))
    plain, whole = read_plain(path, schema), read_table(path, schema=schema)
    assert (plain.names, plain.times) == (whole.names, list(whole.times.tz_localize(None)))
    np.testing.assert_allclose(plain.values, whole.values, rtol=1e-11)


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame[::-1],
        lambda frame: frame[::2],
        lambda frame: pd.concat([frame, frame[-1:]]),
        lambda frame: frame[["when", "b", "a"]],
        lambda frame: frame.assign(when=frame["when"] + pd.Timedelta(minutes=20)),
        lambda frame: frame.assign(when=frame["when"].dt.tz_localize("UTC")),
        lambda frame: frame.assign(a=frame["a"].mask(frame.index == 7, -99999999)),
        lambda frame: frame.assign(a="1,5"),
    ],
)
def test_file_with_anything_to_infer_is_left_to_the_whole_reader(tmp_path, change):
    frame = sensors(np.random.default_rng(0), "h")
    change(frame).to_csv(tmp_path / "a.csv", index=False)
    assert read_plain(tmp_path / "a.csv", read_table(frame).schema) is None
