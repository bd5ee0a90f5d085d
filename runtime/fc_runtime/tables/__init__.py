"""Read tables as people save them into evenly spaced numbers, and write results back."""

from fc_runtime.tables.calendar import Calendar
from fc_runtime.tables.options import ReadOptions
from fc_runtime.tables.read import read_future, read_table
from fc_runtime.tables.table import Table
from fc_runtime.tables.write import write_table

__all__ = ["Calendar", "ReadOptions", "Table", "read_future", "read_table", "write_table"]
