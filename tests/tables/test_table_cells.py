"""Separators, headers, numbers and everything else in a file that is not its time."""

# ruff: noqa: E501

import io
import sys
from datetime import datetime, time

import numpy as np
import pandas as pd
import pytest
from numpy import nan
from numpy.testing import assert_array_equal

from fc_runtime.errors import InputError
from fc_runtime.tables import Layout, ReadOptions, read_table
from fc_runtime.tables.base import limits

HEADER = "date,north,south\n"
BODY = "2024-01-01,1.5,10\n2024-01-02,2.5,20\n2024-01-03,3.5,35\n"
CLEAN = HEADER + BODY
VALUES = [[1.5, 10], [2.5, 20], [3.5, 35]]


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "data"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, ReadOptions(**options))

    return read


def column(cells, separator=";"):
    days = pd.date_range("2024-01-01", periods=len(cells))
    return f"date{separator}x\n" + "".join(
        f'{day:%F}{separator}"{cell}"\n' for day, cell in zip(days, cells, strict=True)
    )


def workbook(**sheets):
    book = pytest.importorskip("openpyxl").Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


SAVINGS = {
    "byte order mark": "\ufeff" + CLEAN,
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", " | "),
    "aligned with spaces": CLEAN.replace(",", "   "),
    "padding": CLEAN.replace(",", " , "),
    "padded with nul": CLEAN.replace("\n", "\0\0\n"),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Sales, by region\n\n" + CLEAN,
    "export details": "Exported,2024-02-01\nRows,3\nLatitude,52.5\n" + CLEAN,
    "details with their own header, over dates that are numbers": "lat,lon,height,zone,model\n52.5,13.4,38,GMT,best\n\n" + CLEAN.replace("-", ""),
    "title right above an unnamed index": "Sales\n,date,north,south\n" + "".join(f"{row},{line}\n" for row, line in enumerate(BODY.split())),
    "comments": "# made by a logger\n# " + CLEAN,
    "units": HEADER + ",kg,m3\n" + BODY,
    "units under every name": HEADER + "day,tonnes,litres\n" + BODY,
    "group names": ",Region,\n" + CLEAN,
    "time named on a row of its own": "Price,north,south\nTicker,X,X\ndate,,\n" + BODY,
    "blank rows": CLEAN.replace("\n", "\n\n") + ",,\n,,\n",
    "total": CLEAN + "Total,7.5,65\n",
    "total without a label": CLEAN + ",7.5,65\n",
    "subtotal": CLEAN.replace("2024-01-03", "Total 2024,4,30\n2024-01-03"),
    "footer": CLEAN + "\nSource: a, b, c, d, e, 2024\n",
    "header repeated": CLEAN.replace("2024-01-03", HEADER + "2024-01-03"),
    "empty last column": CLEAN.replace("\n", ",\n"),
    "separator after each row only": HEADER + BODY.replace("\n", ",\n"),
    "row counter": "No,date,north,south\n1,2024-01-01,1.5,10\n2,2024-01-02,2.5,20\n3,2024-01-03,3.5,35\n",
    "pandas index": ",date,north,south\n0,2024-01-01,1.5,10\n4,2024-01-02,2.5,20\n9,2024-01-03,3.5,35\n",
    "r row labels": HEADER + '"7",2024-01-01,1.5,10\n"8",2024-01-02,2.5,20\n"9",2024-01-03,3.5,35\n',
    "r dates as row labels": "north,south\n" + BODY,
    "text column": "date,north,note,south\n2024-01-01,1.5,ok,10\n2024-01-02,2.5,,20\n2024-01-03,3.5,late,35\n",
    "time last": "north,south,when\n1.5,10,2024-01-01\n2.5,20,2024-01-02\n3.5,35,2024-01-03\n",
    "year beside the date": "date,year,north,south\n" + BODY.replace("01,", "01,2024,").replace("02,", "02,2024,").replace("03,", "03,2024,"),
    "markdown": "|date|north|south|\n|---|---|---|\n" + "".join(f"|{line.replace(',', '|')}|\n" for line in BODY.split()),
    "across": "region,2024-01-01,2024-01-02,2024-01-03\nnorth,1.5,2.5,3.5\nsouth,10,20,35\n",
    "across with totals": "Sales\n,unit,2024-01-01,2024-01-02,2024-01-03,Total\nnorth,t,1.5,2.5,3.5,7.5\nsouth,t,10,20,35,65\nTotal,t,11.5,22.5,38.5,72.5\n",
    "each line saved as one cell": "".join(f'"{line}"\n' for line in CLEAN.replace("north", '""north""').split()),
    "a name without cells, and ranges of time": '"date","north","south","a|b"\n' + "".join(f'"{line[:10]} 00:00 - 24:00","{line[11:14]}","{line[15:]}"\n' for line in BODY.split()),
    "ids and parts of the date": "date,entry_id,Meter Number,doy,north,south\n" + "".join(f"{line[:10]},{7 * row},00123,{row},{line[11:]}\n" for row, line in enumerate(BODY.split(), 1)),
    "long": "unique_id,ds,y\nnorth,2024-01-01,1.5\nnorth,2024-01-02,2.5\nnorth,2024-01-03,3.5\nsouth,2024-01-01,10\nsouth,2024-01-02,20\nsouth,2024-01-03,35\n",
    "long under other names": "when,where,sold\n2024-01-01,north,1.5\n2024-01-01,south,10\n2024-01-02,north ,2.5\n2024-01-02,south,20\n2024-01-03,north,3.5\n2024-01-03,south,35\n",
}  # fmt: skip


@pytest.mark.parametrize("name", SAVINGS)
def test_each_saving_reads_as_the_clean_file(read, name):
    table = read(SAVINGS[name])
    assert table.names == ("north", "south")
    assert_array_equal(table.values, VALUES)
    assert table.future_times(1)[0] == pd.Timestamp("2024-01-04")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "12", "1,000"], [1234.5, 12, 1000]),
        (["1.234,5", "12", "1.000"], [1234.5, 12, 1000]),
        (["1\u00a0234,5", "1 000"], [1234.5, 1000]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["1.234.567", "1.234"], [1234567, 1234]),
        (["(12.5)", "12.5-", "\u221212.5", "+3"], [-12.5, -12.5, -12.5, 3]),
        (["$1,200.50", "-$3", "$(4)"], [1200.5, -3, -4]),
        (["0.37%", "-2 %"], [0.37, -2]),
        (["12,5 €", "3 €"], [12.5, 3]),
        (["1.5K", "2M", "3"], [1500, 2e6, 3]),
        (["12 kWh", "13.5 kWh"], [12, 13.5]),
        (["12 m3", "13.5 m3"], [12, 13.5]),
        (["1,5E+3", "2e-3"], [1500, 0.002]),
        (["\uff11\uff12", "3.5*", "4 (p)"], [12, 3.5, 4]),
        (["900 W", "1.2 kW", "800 W"], [900, 1200, 800]),
        (["<1", "2", "< 0.5"], [0.5, 2, 0.25]),
        (["TRUE", "FALSE"], [1, 0]),
        (["1", "NA", "n/a", "?", "*", "-", "..", "#DIV/0!", "Not Available", "null", "inf", "2"], [1, *[nan] * 10, 2]),
        (["1", "offline", "offline", "offline", "offline", "2", "3"], [1, nan, nan, nan, nan, 2, 3]),
    ],
)
def test_number_spellings(read, cells, expected):
    assert_array_equal(read(column(cells)).values[:, 0], expected)


def test_doubtful_mark_is_settled_by_another_column(read):
    assert_array_equal(read("date;a;b\n2024-01-01;1.234;0,5\n2024-01-02;987;1\n").values[:, 0], [1234, 987])
    assert_array_equal(read("date;a;b\n2024-01-01;1.234;0.5\n2024-01-02;987;1\n").values[:, 0], [1.234, 987])


def test_doubtful_mark_is_settled_far_below_the_top(read):
    assert_array_equal(read(column(["7"] * 400 + ["1.234", "2,5"])).values[-2:, 0], [1234, 2.5])


@pytest.mark.parametrize("separator", ",;")
@pytest.mark.parametrize(
    ("usual", "odd", "expected"),
    [
        ("1,234.5", "1,5", 1.5),
        ("1,234.5", "0,125", 0.125),
        ("1,234.5", "1234,567", 1234.567),
        ("1,234.5", "1,2345", 1.2345),
        ("1,234.5", "1,2,3", nan),
        ("1.234,5", "2.5", 2.5),
        ("1.234,5", "31.01.2024", nan),
        ("1\u00a0234,5", "12 5", nan),
    ],
)
def test_a_mark_that_groups_no_thousands_is_not_dropped_far_below_the_top(read, separator, usual, odd, expected):
    assert_array_equal(read(column([usual] * 310 + [odd], separator)).values[-2:, 0], [1234.5, expected])


def test_doubtful_mark_is_refused_unless_given(read):
    with pytest.raises(InputError, match=r"1\.234.*--decimal"):
        read(column(["1.234", "987"]))
    assert read(column(["1.234", "987"]), decimal=",").values[0, 0] == 1234
    assert read(column(["1,234", "987"], ",")).values[0, 0] == 1234


def test_unreadable_cell_is_a_gap_with_a_note(read):
    table = read(column(["1", "about 2", "3", "4"]))
    assert_array_equal(table.values[:, 0], [1, nan, 3, 4])
    assert "about 2" in table.notes[1]


@pytest.mark.parametrize("code", [-200, -999, -9999, -99.9, 9999, 65535])
def test_repeated_sentinel_is_a_gap(read, code):
    cells = [12, code, 14, 11, code, 13]
    assert_array_equal(read(column(cells)).values[:, 0], [12, nan, 14, 11, nan, 13])
    assert_array_equal(read(column(cells), na_values="none").values[:, 0], cells)


@pytest.mark.parametrize(
    "cells",
    [
        [-200, -150, 30, -200, 180],
        [999, 870, 999, 640],
        [0, 0, 999, 0, 999],
        [3, 5, 5000, 4, 5000],
        [3, -200, 4, 5],
        [999, 199, 0, 49, 999],
        [999, 12, 0, 49, 999],
        [9999, 9999, 3500, 800, 9999],
        [120, -200, 35, 480, -200],
        [120, -99, 35, 480, -99],
        [1, 2, 3, 4, 5],
        [2001, 2002, 2003, 2004],
        [4_000_000_000, 4_000_000_003, 4_000_000_006],
    ],
)
def test_real_values_are_not_taken_for_codes_counters_or_times(read, cells):
    assert_array_equal(read(column(cells)).values[:, 0], cells)
    undated = read("x,y\n" + "".join(f"{cell},0.5\n" for cell in cells))
    assert_array_equal(undated.values[:, 0], cells)


def test_a_code_that_several_columns_share_is_a_gap_in_each(read):
    rows = zip(range(1, 7), [1, -200, 3, 2, 4, 90], [900, -200, 20, 1400, 3, 7], strict=True)
    table = read("step,a,b\n" + "".join(f"{step},{a},{b}\n" for step, a, b in rows))
    assert np.isnan(table.values).sum(0).tolist() == [1, 1]


def test_repeats_of_the_date_a_stations_number_and_lists_of_readings_are_not_series():
    days, rng = pd.date_range("2024", periods=30), np.random.default_rng(0)
    lists = [",".join(map(str, rng.integers(115, 120, 4))) for _ in days]
    frame = pd.DataFrame({"date": days, "dayofweek": days.day_of_week + 1, "status": lists, "x": rng.random(30)})
    frame = frame.assign(station=4711, epoch=days.to_numpy("M8[s]").astype(int))
    assert read_table(frame).names == ("x",)


def test_a_header_of_too_many_series_is_refused_before_the_rows_are_read(tmp_path):
    lines = ["date," + ",".join(f"s{i}" for i in range(200)), *["2024-01-01" + ",1" * 200] * 400, '"never closed']
    (tmp_path / "data.csv").write_text("\n".join(lines))
    with pytest.raises(InputError, match="up to 100 series"):
        read_table(tmp_path / "data.csv", most_series=100)


def test_a_row_for_each_day_and_a_column_for_each_time_is_one_series(read):
    table = read("Day;00:00-06:00;06:00-12:00;12:00-18:00;18:00-00:00\n13/09/2024;1;2;3;4\n14/09/2024;5;6,5;;\n")
    assert_array_equal(table.values[:, 0], [1, 2, 3, 4, 5, 6.5])
    assert table.future_times(1)[0] == pd.Timestamp("2024-09-14 12:00")


def test_columns_with_the_names_of_bookkeeping_are_kept_when_they_vary(read):
    table = read("date,No,index,total,min\n2024-01-01,4,100,104,3\n2024-01-02,9,103,112,1\n2024-01-03,2,107,109,2\n")
    assert table.names == ("No", "index", "total", "min")


def test_na_values_take_numbers_and_words(read):
    assert_array_equal(read(column(["1.234,5", "9.999"]), na_values="9.999").values[:, 0], [1234.5, nan])
    assert_array_equal(read(column(["0.0", "E1", "3"]), na_values=("0", "e1")).values[:, 0], [nan, nan, 3])


@pytest.mark.parametrize(
    ("text", "names", "values"),
    [
        ("1,2.5\n3,4.5\n", ("column 1", "column 2"), [[1, 2.5], [3, 4.5]]),
        ("2024-01-01,5\n2024-01-02,6\n", ("column 2",), [[5], [6]]),
        ("x\n1\n\n3\n\n", ("x",), [[1], [nan], [3]]),
        ("x\nNA\n1\n3\n", ("x",), [[nan], [1], [3]]),
        ("step,x\n512,1\n9000,2\n77,3\n", ("step", "x"), [[512, 1], [9000, 2], [77, 3]]),
        ("date,site id,x\n2024-01-01,7,1\n2024-01-02,7,2\n", ("x",), [[1], [2]]),
        ("date,area,x\n2024-01-01,a,5\n,b,6\n2024-01-02,a,7\n,b,8\n", ("a", "b"), [[5, 6], [7, 8]]),
        ("logger,site,model,1234\ntime,a,b\nTS,Volts,mm\n2024-01-01,1,2\n2024-01-02,3,4\n", ("a", "b"), [[1, 2], [3, 4]]),
        ("x\n1,5\n2,25\n", ("x",), [[1.5], [2.25]]),
        ("daily sales\n1\n2\n", ("daily sales",), [[1], [2]]),
        ("a,b\n1,2\n,\n5,6\n,\n", ("a", "b"), [[1, 2], [nan, nan], [5, 6]]),
        ("a,b\n,2\n3,4\n5,6\nTotal,12\n", ("a", "b"), [[nan, 2], [3, 4], [5, 6]]),
        ("step,7738,7675\n0,1.5,2\n1,3.5,4\n", ("7738", "7675"), [[1.5, 2], [3.5, 4]]),
        ("date,2001,2002\n2024-01-01,1,2\n2024-01-02,3,4\n", ("2001", "2002"), [[1, 2], [3, 4]]),
        ("0,1\n0.5,1.5\n2.5,3.5\n", ("0", "1"), [[0.5, 1.5], [2.5, 3.5]]),
        ("a,a\n1,2\n3,4\n", ("a", "a (2)"), [[1, 2], [3, 4]]),
        (",x,,y,\ndate,a,b,a,b\n2024-01-01,1,2,3,4\n2024-01-02,5,6,7,8\n", ("x a", "x b", "y a", "y b"), [[1, 2, 3, 4], [5, 6, 7, 8]]),
        ("date,a,b\n2024-01-01,,\n2024-01-02,1,2\n2024-01-03,,4\n", ("a", "b"), [[nan, nan], [1, 2], [nan, 4]]),
        ("country,code,2019,2020,2021\nChad,TD,1,2,3\nPeru,PE,4,5,6\n", ("Chad", "Peru"), [[1, 4], [2, 5], [3, 6]]),
        ("id,d_1,d_2,d_3,d_4\nx,1,2,3,4\n", ("x",), [[1], [2], [3], [4]]),
        ("item_id,timestamp,target\n007,1,5\n007,2,6\nNA,2,7\nNA,3,8\n", ("007", "NA"), [[5, nan], [6, 7], [nan, 8]]),
        ("unique_id,ds,y,price\na,1,5,1\na,2,6,2\n", ("a",), [[5], [6]]),
        ("unique_id,ds,y\nAB.,1,5\nab,2,6\nab,3,7\n", ("ab",), [[5], [6], [7]]),
        ("unique_id,ds,y\na,1,5\nA,1,6\na,2,7\nA,2,8\n", ("a", "A"), [[5, 6], [7, 8]]),
        ("series,value\na,1\na,2\nb,3\n", ("a", "b"), [[1, nan], [2, 3]]),
        ("step,store,item,sold\n1,1,1,5\n1,1,2,6\n1,2,1,7\n2,1,1,8\n2,1,2,9\n2,2,1,4\n", ("1/1", "1/2", "2/1"), [[5, 6, 7], [8, 9, 4]]),
        ("step,city,wind,rain\n1,a,1,2\n1,b,3,4\n2,a,5,6\n2,b,7,8\n", ("a/wind", "a/rain", "b/wind", "b/rain"), [[1, 2, 3, 4], [5, 6, 7, 8]]),
    ],
)  # fmt: skip
def test_shapes(read, text, names, values):
    table = read(text)
    assert table.names == names
    assert_array_equal(table.values, values)


TITLED = {
    "dated": CLEAN,
    "unnamed dates": ",north,south\n" + BODY,
    "years": "year,north,south\n" + "".join(f"{2001 + row},{row % 3},{row % 4}\n" for row in range(9)),
    "years, under codes": "year,101,205\n" + "".join(f"{2001 + row},{row % 3},{row % 4}\n" for row in range(9)),
    "undated": "north,south\n" + "".join(f"{100 + row},{200 - row}\n" for row in range(9)),
    "one column": "sales\n" + "".join(f"{100 + row}\n" for row in range(9)),
}


@pytest.mark.parametrize("name", TITLED)
def test_numbers_and_dates_above_the_header_are_titles(read, name):
    clean = read(TITLED[name])
    for title in ("2023", "2023\n", "Table 1\n2023\n", "2023\nSales report", "2023\n2024", "Year,2023",
                  "Sales,by region,all stores\n2023", "2023-01-01,2023-01-14", "Period,2023-01-01,2023-01-14"):  # fmt: skip
        table = read(f"{title}\n{TITLED[name]}")
        assert (table.names, list(table.times)) == (clean.names, list(clean.times)), title
        assert_array_equal(table.values, clean.values, title)


def test_a_word_among_the_first_readings_of_one_column_is_no_header(read):
    assert_array_equal(read("x\n1\nerror\n3\n4\n5\n6\n").values[:, 0], [1, nan, 3, 4, 5, 6])
    with pytest.raises(InputError, match="'sales' may be a header below a title"):
        read("1.5\n" + TITLED["one column"])


def test_a_header_that_is_repeated_after_one_row_makes_no_title_of_it(read):
    assert read("date,a\n2024-01-01,1\ndate,a\n2024-01-02,2\n2024-01-03,3\n").values.tolist() == [[1], [2], [3]]


def test_a_span_of_dates_above_an_undated_table_is_no_header(read):
    table = read("From,01.01.2024,To,09.01.2024\na,b\n" + "1.5,2\n" * 9)
    assert (table.names, len(table.values)) == (("a", "b"), 9)


def test_a_footnote_with_more_cells_far_below_the_top_is_set_aside_and_a_row_with_more_is_refused(read):
    assert read(column(["1,234"] * 310, ",") + "Source: a, b, c, d\n").values.tolist() == [[1234]] * 310
    with pytest.raises(InputError, match="more cells than the header"):
        read(column(["1,234"] * 310, ",") + "2024-11-06,1,234\n")


def test_years_down_and_months_across_are_one_series(read):
    header = "Year,Jan,Feb,Mar,Apr,May,Jun,Jul,Aug,Sep,Oct,Nov,Dec,Annual\n"
    table = read(header + "2023,1,2,3,4,5,6,7,8,9,10,11,12,78\n2024,13,14,,,,,,,,,,,\n")
    assert_array_equal(table.values[:, 0], range(1, 15))
    assert table.future_times(1)[0] == pd.Timestamp("2024-03-01")


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "empty"),
        (HEADER, {}, "no rows"),
        ("date,note\n2024-01-01,a\n2024-01-02,b\n", {}, "no column of numbers"),
        (CLEAN.replace("north", "nörth").encode("cp1252"), {}, "--encoding"),
        (CLEAN.encode("utf-16"), {}, "--encoding"),
        (CLEAN.encode("utf-16-le"), {}, "--encoding"),
        (CLEAN, {"encoding": "klingon"}, "--encoding"),
        (CLEAN, {"encoding": "hex"}, "--encoding"),
        (CLEAN, {"sheet": "Data"}, "--sheet"),
        (CLEAN, {"time_col": "when"}, "--time-col column 'when'"),
        (CLEAN, {"id_col": "shop"}, "--id-col column 'shop'"),
        (CLEAN, {"aggregate": "sum"}, "--freq"),
        (CLEAN.replace("2.5", "2,5"), {}, "more cells than the header"),
        (CLEAN.replace(".", ","), {}, "more cells than the header"),
        (CLEAN.replace("2.5", '"2.5'), {}, "quote"),
        (CLEAN + "date,south,north\n2024-01-04,40,4.5\n", {}, "second table"),
        (column(["1", ">2", ">3", "4"]), {}, "mixes numbers"),
        ('[{"date": "2024-01-01", "x": 1}]', {}, "JSON"),
        (b"\xd0\xcf\x11\xe0abc", {}, "xlsx or CSV"),
        (b"PK\x03\x04abc", {}, "xlsx"),
        (b"PAR1abc", {}, "Parquet"),
    ],
)
def test_refusals_name_the_cause(read, content, options, message):
    with pytest.raises(InputError, match=message) as refusal:
        read(content, **options)
    assert "\n" not in str(refusal.value)


def test_missing_file_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"nowhere\.csv"):
        read_table(tmp_path / "nowhere.csv")


def test_named_encoding(read):
    assert read(CLEAN.replace("north", "北").encode("gbk"), encoding="gbk").names == ("北", "south")


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    assert_array_equal(read_table("-").values, VALUES)


def test_workbook_with_a_sheet_of_notes_titles_and_times_of_day(read):
    rows = [[None, datetime(2024, 1, 1), time(hour), *values] for hour, values in enumerate(VALUES)]
    content = workbook(
        Notes=[["Exported", datetime(2024, 2, 1)], ["Rows", 3]],
        Data=[["Title"], [], [None, "date", "time", "north", "south"], *rows, [None, "Total", None, 7.5, 65]],
        Other=[["x"], [1], [2]],
    )
    table = read(content)
    assert_array_equal(table.values, VALUES)
    assert (table.names, table.calendar.description) == (("north", "south"), "hourly")
    assert read(content, sheet="other").names == read(content, sheet="3").names == ("x",)
    with pytest.raises(InputError, match="'Notes', 'Data', 'Other'"):
        read(content, sheet="Sales")


def test_workbook_with_dates_across(read):
    months = [datetime(2024, month, 1) for month in (1, 2, 3)]
    table = read(workbook(Plan=[[None, *months], ["north", 1.5, 2.5, 3.5], ["south", 10, 20, 35]]))
    assert_array_equal(table.values, VALUES)
    assert (table.layout.form, table.calendar.description) == ("across", "monthly")


def test_a_formula_that_was_never_calculated_is_refused_unless_it_is_a_total(read):
    rows = [["date", "x"], ["2024-01-01", 1], ["2024-01-02", 2]]
    assert read(workbook(Data=[*rows, ["Total", "=B2+B3"]])).values.tolist() == [[1], [2]]
    with pytest.raises(InputError, match="formula in B4"):
        read(workbook(Data=[*rows, ["2024-01-03", "=B3+1"]]))


def test_a_stray_far_cell_makes_no_columns(read, monkeypatch):
    monkeypatch.setattr(limits, "COLUMNS", 10)
    rows = [["date", "x"], ["2024-01-01", 1], {"A": "2024-01-02", "B": 2, "XFD": "stray"}, ["2024-01-03", 3]]
    assert read(workbook(Data=rows)).values.tolist() == [[1], [2], [3]]


def test_day_numbers_count_from_the_workbooks_own_epoch(read):
    book, buffer = pytest.importorskip("openpyxl").Workbook(), io.BytesIO()
    book.epoch = datetime(1904, 1, 1)
    for row in (["date", "x"], [43_859, 1], [43_860, 2]):
        book.active.append(row)
    book.save(buffer)
    assert read(buffer.getvalue()).times[0] == pd.Timestamp("1904-01-01") + pd.Timedelta(days=43_859)


def test_large_integer_labels_in_parquet_stay_apart(read):
    pyarrow = pytest.importorskip("pyarrow")
    ids, buffer = [2**60 + 1, 2**60 + 2], io.BytesIO()
    columns = {"step": [1, 1, 2, 2, 3], "device_id": [*ids, *ids, None], "y": [1.5, 2, 3, 4, 5]}
    pytest.importorskip("pyarrow.parquet").write_table(pyarrow.table(columns), buffer)
    assert read(buffer.getvalue()).labels == tuple(map(str, ids))


def test_parquet(read):
    pytest.importorskip("pyarrow")
    frame = pd.DataFrame(VALUES, pd.date_range("2024", periods=3, tz="Asia/Tokyo"), ["north", "south"])
    table = read(frame.to_parquet())
    assert_array_equal(table.values, VALUES)
    assert table.future_times(1)[0] == pd.Timestamp("2024-01-04", tz="Asia/Tokyo")


def test_missing_extra_is_named(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(InputError, match=r"fc-edge\[tables\]"):
        read(b"PK\x03\x04")


MONTHS = pd.date_range("2024-01-01", periods=3, freq="MS")
WIDE = pd.DataFrame(VALUES, MONTHS, ["north", "south"])
LONG = WIDE.rename_axis(index="timestamp", columns="item_id").unstack().rename("target").to_frame()


@pytest.mark.parametrize(
    ("frame", "layout"),
    [
        (WIDE, Layout(indexed=True)),
        (WIDE.to_period(), Layout(indexed=True)),
        (WIDE.set_axis(MONTHS.date).astype("Float64"), Layout(indexed=True)),
        (WIDE.reset_index(names="ds").set_axis([7, 3, 5]), Layout(time="ds")),
        (WIDE.T, Layout("across", "date")),
        (LONG, Layout("long", "timestamp", "item_id", indexed=True)),
        (LONG.reset_index().astype({"item_id": "category"}), Layout("long", "timestamp", "item_id")),
    ],
)
def test_frames(frame, layout):
    before = frame.copy()
    table = read_table(frame)
    assert_array_equal(table.values, VALUES)
    assert (table.names, table.layout) == (("north", "south"), layout)
    assert table.future_times(1)[0] == pd.Timestamp("2024-04-01")
    pd.testing.assert_frame_equal(frame, before)


def test_numbered_columns_of_a_frame_are_not_years():
    assert read_table(pd.DataFrame(np.ones((3, 2000)))).values.shape == (3, 2000)


def test_frame_of_an_array_keeps_empty_last_rows():
    values = np.array([[1, 2], [3, 4], [nan, nan]])
    table = read_table(pd.DataFrame(values))
    assert_array_equal(table.values, values)
    assert (table.names, list(table.future_times(2))) == (("0", "1"), [3, 4])
