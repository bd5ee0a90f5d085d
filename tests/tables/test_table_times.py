"""Spellings of time, and the calendars that rows follow."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy import nan
from numpy.testing import assert_array_equal

from fc_runtime.errors import InputError
from fc_runtime.tables import Calendar, ReadOptions, format_times, read_table
from fc_runtime.tables.base import limits


@pytest.fixture
def read(tmp_path):
    def read(times, header="date", **options):
        """A file with these time cells, in which the values count the rows."""
        cells = times.split("|") if isinstance(times, str) else times
        path = tmp_path / "data.csv"
        path.write_text(f"{header};x\n" + "".join(f"{cell};{row}.5\n" for row, cell in enumerate(cells)), "utf-8")
        return read_table(path, ReadOptions(**options))

    return read


def following(table, count=1):
    return " ".join(format_times(table.future_times(count), table.calendar))


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("date", "2024/1/30|2024/1/31", "2024-02-01"),
        ("date", "30/01/2024|31/01/2024", "2024-02-01"),
        ("date", "1/30/24|1/31/24", "2024-02-01"),
        ("date", "01.02.2024|02.02.2024", "2024-02-03"),
        ("date", "30 Jan 2024|31 Jan 2024", "2024-02-01"),
        ("date", "30-Jan-24|31-Jan-24", "2024-02-01"),
        ("date", "Tuesday, January 30th, 2024|Wednesday, January 31st, 2024", "2024-02-01"),
        ("Datum", "30. März 2024|31. März 2024", "2024-04-01"),
        ("日期", "2024年1月30日|2024年1月31日", "2024-02-01"),
        ("date", "2024-01-30|31 Jan 2024|2024-02-01", "2024-02-02"),
        ("date", "20240130|20240131", "2024-02-01"),
        ("anything", "20240130|20240131", "2024-02-01"),
        ("date", "45321|45322", "2024-02-01"),
        ("date", "45321.25|45321.5", "2024-01-30T18:00:00"),
        ("date", "1/30/2024 11:00 PM|1/31/2024 12:00 AM", "2024-01-31T01:00:00"),
        ("date", "2024-01-30 23:00|2024-01-30 24:00", "2024-01-31T01:00:00"),
        ("date", "2024-01-30T10:00:00.250|2024-01-30T10:00:00.500", "2024-01-30T10:00:00.750000"),
        ("date", "2024-01-30T10:00Z|2024-01-30T11:00Z", "2024-01-30T12:00:00+00:00"),
        ("date", "2024-01-30T10:00+05:30|2024-01-30T11:00+05:30", "2024-01-30T12:00:00+05:30"),
        ("date", "Tue Jan 30 10:00:00 UTC 2024|Tue Jan 30 11:00:00 UTC 2024", "2024-01-30T12:00:00+00:00"),
        ("date", "30.01.2024 10:00 - 30.01.2024 11:00|30.01.2024 11:00 - 30.01.2024 12:00", "2024-01-30T12:00:00"),
        ("date", "2024-01-30 10:00 CST|2024-01-30 11:00 CST", "2024-01-30T12:00:00"),
        ("time", "45321.25|45321.5", "2024-01-30T18:00:00"),
        ("timestamp", "1801010400|1801014000", "2027-01-27T02:40:00+00:00"),
        ("date", "2024013010|2024013011", "2024-01-30T12:00:00"),
        ("timestamp", "1706608800|1706612400", "2024-01-30T12:00:00+00:00"),
        ("ts", "1706608800000|1706612400000", "2024-01-30T12:00:00+00:00"),
        ("time", "1706608800000000000|1706612400000000000", "2024-01-30T12:00:00+00:00"),
        ("month", "2023-11|2023-12", "2024-01-01"),
        ("month", "Nov-99|Dec-99|Jan-00", "2000-02-01"),
        ("month", "Nov-60|Dec-60", "1961-01-01"),
        ("month", "November 2023|December 2023", "2024-01-01"),
        ("month", "11/2023|12/2023", "2024-01-01"),
        ("month", "2023.09|2023.10", "2023-11-01"),
        ("period", "2023M11|2023M12", "2024-01-01"),
        ("YYYYMM", "202311|202312|202401", "2024-02-01"),
        ("time", "2023.833|2023.917", "2024-01-01"),
        ("quarter", "2023 Q3|2023 Q4", "2024-01-01"),
        ("quarter", "Q3 2023|Q4 2023", "2024-01-01"),
        ("quarter", "3Q23|4Q23", "2024-01-01"),
        ("period", "2023-H1|2023-H2", "2024-01-01"),
        ("week", "2020-W52|2020-W53|2021-W01", "2021-01-11"),
        ("year", "2022|2023", "2024-01-01"),
        ("year", "2022|2023*|2024 (p)", "2025-01-01"),
        ("year", "2010-11|2011-12|2012-13", "2013-01-01"),
        ("period", "2023 OCT|2023 NOV", "2023-12-01"),
        ("period", "2023 Q2|2023 Q3", "2023-10-01"),
        ("anything", "1706608800|1706612400|1706616000", "2024-01-30T13:00:00+00:00"),
        ("date;time", "30/01/2024;22.00.00|30/01/2024;23.00.00", "2024-01-31T00:00:00"),
        ("date;time", "2024-01-30;930|2024-01-30;1000", "2024-01-30T10:30:00"),
        ("date;time", "2024-01-30;22:00|;23:00|2024-01-31;00:00|;01:00", "2024-01-31T02:00:00"),
        ("date;hour", "2024-01-30;23|2024-01-30;24|2024-01-31;1", "2024-01-31T02:00:00"),
        ("year;month", "2023;Nov|;Dec|2024;Jan", "2024-02-01"),
        ("year;month;day;hour;minute", "2024;1;2;10;0|2024;1;2;10;30", "2024-01-02T11:00:00"),
        ("year;quarter", "2023;Q3|2023;Q4", "2024-01-01"),
        ("year;week", "2014;52|2014;53|2015;1", "2015-01-11"),
        ("year;doy", "2023;365|2024;1", "2024-01-02"),
        ("step", "2022|2023", "2024"),
        ("step", "10|15|20", "25"),
        ("day", "1|2|3", "4"),
        ("week", "Week 1|Week 2", "3"),
        ("note", "a|b|c", "3"),
    ],
)
def test_spellings(read, header, cells, expected):
    table = read(cells, header)
    assert (following(table), table.names) == (expected, ("x",))
    assert_array_equal(table.values[:, 0], np.arange(cells.count("|") + 1) + 0.5)


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m-%d-%y"])
def test_spacing_settles_day_or_month_first(read, spelling):
    assert following(read(pd.date_range("2020", periods=15, freq="MS").strftime(spelling))) == "2021-04-01"


def test_dates_that_fit_both_orders_are_refused_unless_an_option_settles_them(read):
    cells = "01/01/2024|01/02/2024|01/03/2024"
    with pytest.raises(InputError, match="--date-order"):
        read(cells)
    assert following(read(cells, date_order="dmy")) == following(read(cells, freq="monthly")) == "2024-04-01"
    assert following(read(cells, date_order="mdy")) == "2024-01-04"


def test_two_digit_years_stay_in_one_run(read):
    assert following(read(pd.date_range("1935", "1960-12", freq="MS").strftime("%b-%y"))) == "1961-01-01"


@pytest.mark.parametrize("summary", ["202313", "2023", "2023 Q4", "2023 Total"])
def test_longer_periods_among_months_are_set_aside(read, summary):
    table = read(f"2023-10|2023-11|2023-12|{summary}|2024-01")
    assert_array_equal(table.values[:, 0], [0.5, 1.5, 2.5, 4.5])
    assert summary in table.notes[1]


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        ("2024-02-28|2024-02-29|2024-02-30|2024-03-01", {}, "'2024-02-30'"),
        ("2024-02-30|2024-03-01|2024-03-02", {}, "'2024-02-30'"),
        ("13/01/2024|14/01/2024|01/15/2024", {}, "'01/15/2024'"),
        ("13/01/2024|14/01/2024", {"date_order": "mdy"}, "13/01/2024"),
        ("1-01|1-02|1-03", {}, "'1-01'.*--time-col"),
        ("Jan-29|Jan-30|Jan-31|Feb-01|Feb-02", {}, "no year"),
        ("2024-01-01", {}, "--freq"),
        ("2024-01-01|2024-01-01|2024-01-01|2024-01-02|2024-01-02|2024-01-02", {}, "--id-col.*--aggregate"),
        ("|".join(f"2024-01-01 10:{time}" for time in ("00:07", "03:00", "03:41", "40:13", "51:02")), {}, "--freq"),
        ("2024-01-01 10:00Z|2024-01-01 11:00", {}, "zone"),
        ("2024-01-01|2024-01-02", {"timezone": "Mars/Olympus"}, "--timezone"),
        ("2024-01-01|2024-01-03", {"freq": "2B"}, "--freq '2B'"),
        ("2024-01-01|2024-01-02", {"freq": "often"}, "--freq"),
        ("2024-01-30|2024-01-31|2024-02-01", {"freq": "monthly"}, "daily.*monthly.*--aggregate"),
        ("2024-01|2024-02|2024-03", {"freq": "D"}, "monthly.*daily"),
        ("1970-01-01|" + "|".join(f"2024-01-01 10:00:0{second}" for second in range(9)), {}, "1970-01-01"),
    ],
)
def test_refusals_name_the_cause(read, cells, options, message):
    with pytest.raises(InputError, match=message):
        read(cells, **options)


def test_grid_over_the_limit_is_refused_before_it_is_made(read):
    with pytest.raises(InputError, match=r"limit is 20,000,000.*1970-01-01"):
        read([f"{year}-01-01 10:00:0{second}" for year in (1970, 2024) for second in range(5)])


@pytest.mark.parametrize(
    ("limit", "message"), [("ROWS", "rows"), ("COLUMNS", "columns"), ("CELLS", "cells"), ("BYTES", "bytes")]
)
def test_table_over_a_limit_is_refused(read, monkeypatch, limit, message):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(InputError, match=f"{message}.*limit is 1"):
        read("2024-01-01|2024-01-02")


def test_horizon_beyond_the_calendar_is_refused(read):
    with pytest.raises(InputError, match="--horizon"):
        read("2022|2023", "year").future_times(9000)


def test_unsorted_repeated_and_absent_rows(read):
    table = read("2024-01-05|2024-01-01|2024-01-02|2024-01-02|2024-01-03")
    assert_array_equal(table.values[:, 0], [1.5, 3, 4.5, nan, 0.5])
    assert "repeats" in table.notes[0]


def test_jitter_is_rounded_away(read):
    jitter = pd.to_timedelta(np.random.default_rng(0).integers(-20, 21, 50), "s")
    table = read(pd.date_range("2024-01-01", periods=50, freq="5min") + jitter)
    assert following(table) == "2024-01-01T04:10:00"
    assert not np.isnan(table.values).any()


def test_one_reading_a_day_at_any_hour_is_daily(read):
    hours = pd.to_timedelta(np.random.default_rng(0).integers(6 * 60, 23 * 60, 30), "min")
    table = read(pd.date_range("2024-01-01", periods=30) + hours)
    assert (following(table), len(table.values)) == ("2024-01-31", 30)


@pytest.mark.parametrize(
    ("freq", "description", "seasons"),
    [
        ("s", "every second", (60, 3600)),
        ("5min", "every 5 minutes", (288, 2016)),
        ("h", "hourly", (24, 168)),
        ("bh", "hourly in opening hours", (8, 40)),
        ("D", "daily", (7, 364)),
        ("B", "weekdays", (5, 260)),
        ("W-WED", "weekly", (52,)),
        ("4W", "every 4 weeks", (13,)),
        ("SMS", "2 times a month", (24,)),
        ("SME", "2 times a month", (24,)),
        *((freq, "monthly", (12,)) for freq in ("MS", "ME", "BMS", "BME")),
        *((freq, "quarterly", (4,)) for freq in ("QS", "QE", "QS-FEB", "BQE")),
        *((freq, "yearly", ()) for freq in ("YS", "YE-JUN")),
    ],
)
def test_forecast_times_continue_the_calendar(freq, description, seasons):
    times = pd.date_range("2021-01-04", periods=120, freq=freq)
    table = read_table(pd.Series(1.0, times[:90]))
    assert (table.calendar.description, table.calendar.seasons) == (description, seasons)
    assert list(table.times) + list(table.future_times(30)) == list(times)
    assert Calendar.from_dict(json.loads(json.dumps(table.calendar.to_dict()))) == table.calendar


def test_quarters_among_months_are_set_aside_where_the_year_is_written_once(read):
    table = read("2023;Nov|;Dec|;Q4|2024;Jan", "year;month")
    assert_array_equal(table.values[:, 0], [0.5, 1.5, 3.5])


def test_fixed_day_of_the_month_survives_february(read):
    assert following(read("2023-11-30|2023-12-30|2024-01-30"), 2) == "2024-02-29 2024-03-30"


def test_holidays_are_gaps_among_weekdays(read):
    table = read(pd.bdate_range("2024-12-16", "2025-01-03").drop(["2024-12-25", "2025-01-01"]))
    assert (len(table.values), np.isnan(table.values).sum(), following(table)) == (15, 2, "2025-01-06")


def test_freq_keeps_the_days_that_have_no_rows(read):
    table = read(pd.bdate_range("2024-01-01", "2024-01-19"), freq="daily")
    assert (len(table.values), following(table)) == (19, "2024-01-20")


def test_resampled_days_follow_the_wall_clock():
    hours = pd.Series(1.0, pd.date_range("2024-10-26", "2024-10-28 23:00", freq="h", tz="Europe/Paris"))
    assert_array_equal(read_table(hours, ReadOptions(freq="D", aggregate="sum")).values[:, 0], [24, 25, 24])


def test_opening_hours_with_a_break_and_a_short_saturday(read):
    hours = pd.date_range("2024-01-01", "2024-01-28", freq="h")
    is_open = (
        hours.hour.isin([9, 10, 11, 14, 15]) & (hours.day_of_week < 6) & ((hours.day_of_week < 5) | (hours.hour < 12))
    )
    table = read(hours[is_open])
    assert (following(table), table.calendar.seasons) == ("2024-01-29T09:00:00", (28,))
    assert not np.isnan(table.values).any()


def test_two_days_a_week(read):
    days = pd.date_range("2024-01-01", "2024-02-29")
    assert following(read(days[days.day_of_week.isin([0, 3])]), 2) == "2024-03-04 2024-03-07"


@pytest.mark.parametrize("start", ["2024-03-30 20:00", "2024-10-26 20:00"])
def test_daylight_saving_leaves_hourly_rows_whole(read, start):
    times = pd.date_range(start, periods=13, freq="h", tz="Europe/Paris")
    for table in (read(times[:-1]), read(times[:-1].tz_localize(None), timezone="Europe/Paris")):
        assert_array_equal(table.values[:, 0], np.arange(12) + 0.5)
        assert following(table) == times[-1].isoformat()


def test_daily_rows_stay_at_midnight_across_daylight_saving(read):
    times = pd.date_range("2024-03-28", periods=6, tz="Europe/Paris")
    assert following(read(times)) == following(read(times.tz_convert("UTC"), timezone="Europe/Paris")) == "2024-04-03"


@pytest.mark.parametrize(("how", "expected"), [("sum", [29, 31]), ("mean", [1, 1, 1]), ("last", [1, 1, 1])])
def test_resampling_leaves_out_unfinished_periods(how, expected):
    days = pd.Series(1.0, pd.date_range("2024-01-20", "2024-04-10"))
    table = read_table(days, ReadOptions(freq="monthly", aggregate=how))
    assert_array_equal(table.values[:, 0], expected)
    assert following(table) == "2024-04-01"
    assert "unfinished" in table.notes[1]


@pytest.mark.parametrize(("freq", "rule"), [("D", "D"), ("6h", "6h"), ("W-SUN", "W-SUN"), ("ME", "ME"), ("Q", "QS")])
def test_resampling_agrees_with_pandas(freq, rule):
    hours = pd.date_range("2024-01-01", "2024-06-30 23:00", freq="h")
    series = pd.Series(np.random.default_rng(0).integers(0, 50, len(hours)), hours)
    table, expected = read_table(series, ReadOptions(freq=freq, aggregate="sum")), series.resample(rule).sum()
    assert_array_equal(table.values[:, 0], expected)
    assert list(table.times) == list(expected.index)


def test_transactions_are_added_up(read):
    table = read("2024-01-01|2024-01-01|2024-01-02|2024-01-02|2024-01-02", aggregate="sum")
    assert_array_equal(table.values[:, 0], [2, 10.5])


@pytest.mark.parametrize("fields", [{"step": 0}, {"unit": "eon"}, {"open": [[5, 1]]}, {"timezone": "/etc"}, {"new": 1}])
def test_damaged_calendar_is_refused(fields):
    with pytest.raises(InputError, match="calendar"):
        Calendar.from_dict(fields)


@pytest.mark.parametrize("freq", ["QS-FEB", "QE-NOV", "YS-APR", "BME", "SMS", "2W-WED", "bh", "90min", "250ms"])
def test_freq_means_what_it_does_in_pandas(freq):
    times = pd.date_range("2024-01-01", periods=30, freq=freq)
    table = read_table(pd.Series(1.5, times[:20]), ReadOptions(freq=freq))
    assert list(table.future_times(10)) == list(times[20:])


def test_months_of_a_fiscal_year_are_refused(read):
    months = pd.date_range("2020-04", periods=24, freq="MS")
    with pytest.raises(InputError, match="fiscal year"):
        read([f"{2020 + row // 12};{month:%b}" for row, month in enumerate(months)], "year;month")


def test_dates_in_words_that_cannot_be_read_are_refused_and_not_taken_for_text(read):
    with pytest.raises(InputError, match="Spring term 2021"):
        read("Spring term 2021|Summer term 2021|Autumn term 2021", "Period")


def test_a_change_of_spacing_is_refused_until_freq_settles_it():
    coarse = pd.Series(10.0, pd.date_range("2024-01-01", periods=60, freq="10min"))
    energy = pd.concat([coarse, pd.Series(1.0, pd.date_range("2024-01-01 10:00", periods=120, freq="min"))])
    with pytest.raises(InputError, match=r"spacing changes.*--freq"):
        read_table(energy)
    assert_array_equal(read_table(energy, ReadOptions(freq="10min", aggregate="sum")).values[:, 0], [10] * 72)


@pytest.mark.parametrize(("rows", "hour"), [(72, 2), (200, 2), (55, 7)])
def test_empty_last_rows_are_an_outage_unless_they_fill_out_the_period_or_the_table(rows, hour):
    load = pd.Series(np.arange(50.0)).reindex(range(rows)).set_axis(pd.date_range("2024", periods=rows, freq="h"))
    assert following(read_table(load)) == f"2024-01-03T0{hour}:00:00"


def test_wall_seconds_follow_daylight_saving_before_and_after_the_table():
    times = pd.date_range("2024-03-30 20:00", periods=12, freq="h", tz="Europe/Paris")
    expected = times.tz_localize(None).to_numpy("M8[s]").astype(int)
    assert_array_equal(read_table(pd.Series(1.5, times[2:5])).wall_seconds(-2, 12), expected)
    with_offsets = pd.DataFrame({"time": [time.isoformat() for time in times[2:9]], "x": 1.5})
    assert_array_equal(read_table(with_offsets).wall_seconds(-2, 12), expected)
    assert read_table(pd.Series([1.5, 2.5])).wall_seconds(0, 2) is None
