"""Random tables in random dialects and calendars read back equal, and damaged ones raise only InputError."""

import contextlib
import csv
import io
import json
import random
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from fc_runtime.errors import InputError
from fc_runtime.tables import ReadOptions, RowReader, Schema, parse_time, read_table

DAYS = ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%d-%b-%y", "%Y%m%d"]
CLOCKS = [f"{day} {clock}" for day in DAYS for clock in ("%H:%M", "%H:%M:%S", "%I:%M %p")]
SPELLINGS = {
    **dict.fromkeys(["min", "15min", "h", "6h", "bh"], CLOCKS),
    **dict.fromkeys(["D", "B", "W-MON", "W-SAT", "2W", "ME", "BME", "QE", "YE"], DAYS),
    **dict.fromkeys(["MS", "QS"], (*DAYS, "%Y-%m", "%b %Y", "%m/%Y", "%YM%m", "%Y%m")),
}
NAMES = ["north", "Total", "CO(GT)", "a, b", "Größe", "收盘价", "12", "x y", 'say "so"', "price; net", "T", "May"]
SHARDS = [
    *"\"',;\t\n\r\0 -.:/%=0",
    "9" * 30,
    "1e999",
    "1970-01-01",
    "9999-12-31",
    "Total",
    "NA",
    "+25:00",
    "é",
    "²",
    "Q5",
]


def random_file(seed):
    """The text of a random table, with its values, their names, and its times followed by five more."""
    pick, rng = random.Random(seed), np.random.default_rng(seed)
    freq, rows = pick.choice(list(SPELLINGS)), pick.randint(50, 90)
    spelling = pick.choice(SPELLINGS[freq])
    rows = 25 if freq == "YE" else rows
    start = pd.Timestamp("1990-01-13") + pd.DateOffset(months=pick.randrange(200), days=pick.randrange(15))
    times = pd.date_range(start, periods=rows + 5, freq=freq)
    names = ["first", *pick.sample(NAMES, pick.randint(0, 4))]
    values = (rng.normal(size=(rows, len(names))) * 10.0 ** rng.integers(0, 7, len(names))).round(2)
    values[1:-1][rng.random((rows - 2, len(names))) < 0.1] = np.nan
    absent = pick.sample(range(1, rows - 1), 0 if freq == "bh" else pick.randint(0, 2))
    values[absent] = np.nan
    decimal, thousands = pick.choice([(".", ""), (".", ","), (".", "'"), (",", ""), (",", "."), (",", "\u00a0")])
    missing = pick.choice(["", "NA", "n/a", "?", "-", "#N/A"])

    def cell(value):
        return missing if np.isnan(value) else f"{value:,.2f}".translate({ord(","): thousands, ord("."): decimal})

    order = [row for row in range(rows) if row not in absent]
    order = pick.choice([order, order[::-1], pick.sample(order, len(order))])
    stamps, form = times.strftime(spelling), pick.choice(["wide", "wide", "long", "across"])
    if form == "long":
        lines = [["series", "date", "value"]]
        lines += [[name, stamps[row], cell(values[row, place])] for row in order for place, name in enumerate(names)]
    else:
        lines = [["date", *names]] + [[stamps[row], *map(cell, values[row])] for row in order]
    if form == "across" and not stamps[0].isdecimal():
        lines = [list(line) for line in zip(*lines, strict=True)]
    elif form == "wide":
        lines[1:1] = pick.choice([[], [["", *["(kg)"] * len(names)]]])
        lines += pick.choice([[], [["Total", *map(cell, np.nansum(values, 0))]], [[], ["Source: the 2020 survey"]]])
    lines[:0] = pick.choice([[], [["Report 7"], []], [["Exported", "2024-05-06"], ["Rows", str(rows)], []]])
    text = io.StringIO()
    quoting = pick.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(
        text, delimiter=pick.choice(",;\t|"), quoting=quoting, lineterminator=pick.choice(["\n", "\r\n"])
    ).writerows(lines)
    return text.getvalue(), values, tuple(names), times


@pytest.mark.parametrize("seed", range(200))
def test_random_table_reads_back_equal(tmp_path, seed):
    text, values, names, times = random_file(seed)
    path = tmp_path / "data.csv"
    path.write_bytes(text.encode())
    table = read_table(path)
    assert table.names == names
    assert_array_equal(table.values, values)
    assert list(table.times) + list(table.future_times(5)) == list(times)
    again = read_table(path, schema=table.wide(names[::-1]).schema, last_rows=7)
    assert_array_equal(again.values, values[-7:, ::-1])
    assert list(again.future_times(5)) == list(times[-5:])


TIME_COLUMNS = {
    "h": [
        {"when": "%d/%m/%Y %H:%M"},
        {"when": "%Y-%m-%dT%H:%M+02:00"},
        {"date": "%m/%d/%y", "time": "%I:%M %p"},
        {"date": "%Y%m%d", "hour": "%H"},
        {"date": "%d.%m.%Y", "time": "%H%M"},
        {"year": "%Y", "month": "%m", "day": "%d", "hour": "%H"},
    ],
    "D": [{"day": "%m/%d/%Y"}, {"ds": "%d %b %y"}, {"year": "%Y", "doy": "%j"}, {"date": "%y-%m-%d"}],
    "W-MON": [{"week": "%G-W%V"}, {"year": "%G", "week": "%V"}],
    "MS": [{"month": "%b-%y"}, {"period": "%Y.%m"}, {"year": "%Y", "month": "%B"}, {"yyyymm": "%Y%m"}],
}


def random_rows(seed):
    """Rows of text, wide or long, with the separator of their file, their numbers [times, columns] and their times."""
    pick, rng = random.Random(seed), np.random.default_rng(seed)
    freq, spellings = [(freq, each) for freq in TIME_COLUMNS for each in TIME_COLUMNS[freq]][seed % 16]
    times = pd.date_range("2021-03-11", periods=100, freq=freq)
    labels = pick.choice([[""], ["1.1", "1.10"], ["north", "007", "NA"]])
    separator, marks = pick.choice([(",", ",."), (";", ".,"), ("\t", " ,"), (",", ".,")])
    numbers = rng.integers(1000, 90_000, (len(times), len(labels), 2)) / [1, 100]
    numbers[2:][rng.random(numbers[2:].shape) < 0.1] = np.nan
    kinds = rng.integers(0, 3, (len(times), len(labels), 1))

    def cell(value, digits):
        return "n/a" if np.isnan(value) else f"{value:,.{digits}f}".translate(str.maketrans(",.", marks))

    rows = [
        {name: time.strftime(spelling) for name, spelling in spellings.items()}
        | ({"store": label} if label else {})
        | {"sold": cell(sold, 0), "power": cell(power, 2) + " W" * (power > 0), "kind": "0ab"[kind]}
        for time, *each in zip(times, numbers.tolist(), kinds[..., 0], strict=True)
        for label, (sold, power), kind in zip(labels, *each, strict=True)
    ]
    return rows, separator, np.concatenate([numbers, kinds], 2).reshape(len(times), -1), times


@pytest.mark.parametrize("seed", range(64))
def test_a_file_a_frame_and_a_stream_of_the_same_rows_give_the_same_table(tmp_path, seed):
    rows, separator, values, times = random_rows(seed)
    path = tmp_path / "data.csv"
    pd.DataFrame(rows).to_csv(path, sep=separator, index=False)
    trained = read_table(path, covariates=["kind"])
    assert_array_equal(trained.values, values)
    saved = json.loads(json.dumps(trained.schema.to_dict()))
    schema = replace(Schema.from_dict(saved), fields=trained.fields, labels=trained.labels)
    assert schema == trained.schema

    count = random.Random(seed).choice([1, 3, 50])
    rows, values, times = rows[-count * max(len(schema.labels), 1) :], values[-count:], list(times[-count:])
    pd.DataFrame(rows).to_csv(path, sep=separator, index=False)
    for table in (read_table(path, schema=schema), read_table(pd.DataFrame(rows), schema=schema)):
        assert (table.names, list(table.times.tz_localize(None))) == (trained.names, times)
        assert_array_equal(table.values, values)
    for own_separator in (separator, None):
        reader = RowReader(schema, ReadOptions())
        assert reader.is_header(list(rows[0]))
        assert not reader.is_header(list(rows[0].values()))
        streamed = [row for record in rows for row in reader.read(record, own_separator)]
        assert [row.label for row in streamed] == list(schema.labels or [""]) * count
        assert list(dict.fromkeys(row.time.replace(tzinfo=None) for row in streamed)) == times
        assert_array_equal(np.reshape([row.values for row in streamed], values.shape), values)


def damaged(text, pick):
    for _ in range(pick.randint(1, 6)):
        place = pick.randrange(min(len(text), pick.choice([60, 10**6])) + 1)
        text = text[:place] + pick.choice(SHARDS) + text[place + pick.choice([0, 0, 1, 5, 50, 10**6]) :]
    return text


@pytest.mark.parametrize("seed", range(100))
def test_damaged_table_is_read_or_refused(tmp_path, seed):
    pick = random.Random(seed)
    text = damaged(random_file(seed)[0], pick)
    (tmp_path / "data.csv").write_bytes(text.encode())
    with contextlib.suppress(InputError):
        table = read_table(tmp_path / "data.csv")
        assert not np.isinf(table.values).any()
        table.future_times(3)
        table.calendar.slot(parse_time(damaged("2024-01-31 10:00", pick), table.calendar))
    with contextlib.suppress(InputError):
        RowReader(Schema(fields=("a",)), ReadOptions()).read(
            {"step": damaged("7", pick), "a": damaged("1,234.5", pick)}
        )
