"""Reading new data for a trained model: a history, known covariates, and single cells of a stream."""

import json
import math
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from numpy import nan
from numpy.testing import assert_array_equal

from fc_runtime.errors import InputError
from fc_runtime.tables import (
    Calendar,
    ReadOptions,
    RowReader,
    Schema,
    format_times,
    parse_time,
    read_plan,
    read_table,
)


@pytest.fixture
def saved(tmp_path):
    def saved(text, encoding="utf-8"):
        (tmp_path / "data.csv").write_text(text, encoding)
        return tmp_path / "data.csv"

    return saved


def frame(freq, rows=60, start="2024-01-01", **settings):
    return pd.DataFrame({"a": np.arange(rows) + 0.5}, pd.date_range(start, periods=rows, freq=freq, **settings))


def for_model(source, freq, options=None, columns=("a",), **settings):
    schema = Schema(read_table(frame(freq)).calendar, fields=tuple(columns))
    return read_table(source, options or ReadOptions(), schema=schema, **settings)


def test_columns_match_whatever_their_order_case_or_padding(saved):
    table = for_model(saved("extra, B ,Date,A\nx,,2024-05-01,1\ny,,2024-05-02,2\n"), "D", columns=["a", "b"])
    assert table.names == ("a", "b")
    assert_array_equal(table.values, [[1, nan], [2, nan]])


def test_one_column_does_not_serve_two_names():
    with pytest.raises(InputError, match="no column 'A'"):
        for_model(frame("D"), "D", columns=["a", "A"])


def test_missing_column_is_named():
    with pytest.raises(InputError, match="no column 'wind'"):
        for_model(frame("D"), "D", columns=["a", "wind"])


@pytest.mark.parametrize(
    "text", ["city,date,sold\nb,2024-05-01,2\na,2024-05-01,1\n", "x,2024-04-30,2024-05-01\nb,0,2\na,0,1\n"]
)
def test_other_forms_serve_a_model_of_a_wide_file(saved, text):
    assert_array_equal(for_model(saved(text), "D", columns=["a", "b"], last_rows=1).values, [[1, 2]])


@pytest.mark.parametrize("freq", ["h", "bh", "D", "B", "W-SUN", "W-TUE", "MS", "ME", "BME", "QS", "QE", "YS"])
@pytest.mark.parametrize("rows", [1, 2, 3, 5, 9])
def test_short_history_follows_the_models_calendar(freq, rows):
    data = frame(freq, 40, "2025-02-07")
    table = for_model(data[:rows], freq)
    assert list(table.times) + list(table.future_times(40 - rows)) == list(data.index)


@pytest.mark.parametrize(("model", "data"), [("MS", "ME"), ("W-SUN", "W-MON"), ("QE", "QS")])
@pytest.mark.parametrize("rows", [1, 10])
def test_history_keeps_its_own_day(model, data, rows):
    history = frame(data, rows + 1)
    assert for_model(history[:rows], model).future_times(1)[0] == history.index[-1]


@pytest.mark.parametrize(
    ("model", "data", "message"),
    [
        ("MS", "D", "daily, but the model is monthly.*--aggregate"),
        ("D", "MS", "monthly, but the model is daily"),
        ("MS", "QS", "quarterly, but the model is monthly"),
        ("h", "2h", "every 2 hours, but the model is hourly"),
        ("B", "D", "daily, but the model is weekdays"),
        ("MS", "4W", "every 4 weeks, but the model is monthly"),
    ],
)
def test_another_frequency_is_refused_in_plain_words(model, data, message):
    with pytest.raises(InputError, match=message):
        for_model(frame(data), model)


def test_finer_rows_are_combined_on_request():
    table = for_model(frame("D", 70), "ME", ReadOptions(aggregate="last"))
    assert_array_equal(table.values[:, 0], [30.5, 59.5])
    assert table.future_times(1)[0] == pd.Timestamp("2024-03-31")


@pytest.mark.parametrize("freq", ["weekly", "W-SUN", "monthly", "6h"])
def test_model_of_resampled_rows_takes_fine_rows_or_whole_periods(freq):
    trained = read_table(frame("h", 4000), ReadOptions(freq=freq, aggregate="sum"))
    for history in (frame("h", 4000), pd.DataFrame(trained.values, trained.times, ["a"])):
        table = read_table(history, schema=trained.schema)
        assert_array_equal(table.values, trained.values)
        assert list(table.future_times(2)) == list(trained.future_times(2))


def test_zone_of_the_history_is_kept():
    calendar = read_table(frame("h", tz="Europe/Paris")).calendar
    for zone in (None, "Asia/Kolkata", "Europe/Paris"):
        history = frame("h", 3, "2024-07-01", tz=zone)
        table = read_table(history[:2], schema=Schema(calendar, fields=("a",)))
        assert table.future_times(1)[0].isoformat() == history.index[-1].isoformat()


def test_options_survive_json():
    options = ReadOptions(freq="D", na_values=("x",), sentinels=(("a", -200),)).over(ReadOptions(sheet="Data"))
    assert ReadOptions(**json.loads(json.dumps(asdict(options)))) == options


def test_explicit_options_win():
    merged = ReadOptions(sheet="New").over(ReadOptions(sheet="Old", encoding="gbk"))
    assert (merged.sheet, merged.encoding, merged.soft) == ("New", "gbk", ("encoding",))


def test_remembered_options_that_do_not_apply_are_ignored(saved):
    remembered = ReadOptions("when", "shop", "sold", "D", "sum", None, "utf-8", (), "Data", "mdy", ",")
    path = saved("date,né,sold\n13/01/2024,1.5,7\n14/01/2024,2.5,8\n")
    table = for_model(path, "D", ReadOptions().over(remembered), columns=["né"])
    assert_array_equal(table.values, [[1.5], [2.5]])
    assert_array_equal(for_model(frame("D", 2), "D", ReadOptions().over(remembered)).values, [[0.5], [1.5]])


def test_what_training_settled_settles_a_short_history(saved):
    text = "date;é;b\n13/01/2024;1.200,5;-200\n14/01/2024;900;3\n15/01/2024;950;-200\n16/01/2024;990;4\n"
    trained = read_table(saved(text, "cp1252"), ReadOptions(encoding="cp1252"))
    path = saved("date;é;b\n01/02/2024;1.200;-200\n", "cp1252")
    table = for_model(path, "D", ReadOptions().over(trained.options), columns=trained.names)
    assert_array_equal(table.values, [[1200, nan]])
    assert table.times[0] == pd.Timestamp("2024-02-01")


def test_future_is_matched_by_time_or_else_by_position():
    data = frame("D", 10)
    history = read_table(data[:5])
    for future in (data, data[5:][::-1], data[5:].reset_index(drop=True)):
        plan = read_plan(future, ReadOptions(), history=history, known=["A"], horizon=2)
        assert_array_equal(plan.values[plan.present], data["a"][5:])
        assert list(plan.times[plan.present[:, 0]]) == list(data.index[5:])


def test_codes_that_format_1_remembers_by_label_are_gaps(saved):
    schema = Schema(read_table(frame("D")).calendar, ReadOptions(sentinels=(("x", -200),)), fields=("x", "z"))
    table = read_table(saved("shop,date,sold\nx,2024-05-01,-200\nz,2024-05-01,4\n"), schema=schema)
    assert_array_equal(table.values, [[nan, 4]])


def test_steps_that_are_fractions_are_the_same_in_a_file_and_a_stream(saved):
    schema = read_table(saved("time,a\n0,1\n0.25,2\n0.5,3\n0.75,4\n")).schema
    assert read_table(saved("time,a\n1.5,7\n"), schema=schema).times[0] == 6
    assert RowReader(schema, ReadOptions()).read({"time": 1.5, "a": 7})[0].time == 6


def test_a_stream_keeps_the_order_of_day_and_month_that_one_of_its_rows_proved():
    reader = RowReader(read_table(frame("D")).schema, ReadOptions())
    times = [reader.read({"date": cell, "a": 1})[0].time for cell in ("31/01/2024", "01/02/2024")]
    assert times[1] == pd.Timestamp("2024-02-01")


def test_stream_cells_map_to_slots_and_back():
    calendar = read_table(frame("B")).calendar
    friday = calendar.slot(parse_time("5 Jan 2024", calendar))
    assert calendar.slot(parse_time("2024-01-08T00:00:01", calendar)) == friday + 1
    assert calendar.label(friday + 1) == "2024-01-08"
    assert calendar.place(calendar.tick(parse_time(20240106, calendar))) == (friday, False)
    assert Calendar().label(Calendar().slot(parse_time("7", Calendar())) + 1) == "8"
    for cell in ("soon", "01/02/2024", None):
        with pytest.raises(InputError):
            parse_time(cell, calendar)


def test_midnight_keeps_its_time_in_hourly_output():
    calendar = read_table(frame("h")).calendar
    assert format_times([pd.Timestamp("2024-01-01")], calendar) == ["2024-01-01T00:00:00"]


def test_stream_numbers():
    options = ReadOptions(decimal=",", na_values=("off",), sentinels=(("a", -200),))
    reader = RowReader(Schema(fields=("a", "b")), options)
    cells = ("1.234", 1.234, "2,5", "-200", True)
    assert [reader.read({"b": cell})[0].values[1] for cell in cells] == [1234, 1.234, 2.5, -200, 1]
    assert all(np.isnan(reader.read({"a": cell})[0].values[0]) for cell in (None, "", "NA", "OFF", -200, math.inf))
    with pytest.raises(InputError, match="--na-values"):
        reader.read({"a": "many"})


def test_the_training_files_order_of_day_and_month_beats_the_spacing_of_a_short_history(saved):
    schema = read_table(saved("date,a\n01.13.2024,1\n01.14.2024,2\n")).schema
    assert read_table(saved("date,a\n02.01.2024,1\n"), schema=schema).times[0] == pd.Timestamp("2024-02-01")


def test_unix_times_that_look_like_dates_stay_unix_times(saved):
    schema = read_table(saved("ts,a\n1706608800,1\n1706612400,2\n")).schema
    table = read_table(saved("ts,a\n2001010400,1\n"), schema=schema)
    assert table.times[0].year == 2033


def test_text_is_decoded_by_the_models_encoding_and_by_no_other(saved):
    schema = read_table(saved("date,é\n2024-01-01,1\n2024-01-02,2\n", "utf-16"), ReadOptions(encoding="utf-16")).schema
    path = saved("date,é\n2024-01-03,3\n")
    with pytest.raises(InputError, match="--encoding"):
        read_table(path, schema=schema)
    assert read_table(path, ReadOptions(encoding="utf-8"), schema=schema).values.tolist() == [[3]]


def test_a_plan_may_cover_days_that_the_model_leaves_out_but_a_history_may_not():
    data = frame("D", 70)
    open_days = data[data.index.day_of_week < 6]
    history = read_table(open_days[:48])
    plan = read_plan(data, ReadOptions(), history=history, known=["A"], horizon=6)
    assert_array_equal(plan.values[plan.present], open_days["a"][48:])
    with pytest.raises(InputError, match=r"6 days a week\. Set the other rows aside with --aggregate last"):
        read_table(data, schema=history.schema)
    assert_array_equal(read_table(data, ReadOptions(aggregate="last"), schema=history.schema).values, open_days)
