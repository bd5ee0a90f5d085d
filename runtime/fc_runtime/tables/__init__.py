"""Read tables as people save them into evenly spaced numbers, and write results back.

A reading passes through `sources` (the cells), `timeline` (the time of each row), `rows` and `series` (what is data),
`schedule` (the calendar) and `grid` (a row for each slot of it).
"""

from fc_runtime.tables.calendar import Calendar, format_times
from fc_runtime.tables.dates import parse_time
from fc_runtime.tables.numbers import parse_number
from fc_runtime.tables.options import ReadOptions
from fc_runtime.tables.read import read_future, read_table
from fc_runtime.tables.table import Layout, Table
from fc_runtime.tables.write import write_table

__all__ = [
    "Calendar",
    "Layout",
    "ReadOptions",
    "Table",
    "format_times",
    "parse_number",
    "parse_time",
    "read_future",
    "read_table",
    "write_table",
]
