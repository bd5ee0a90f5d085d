"""Read tables as people save them into evenly spaced numbers, and write results back."""

# ruff: noqa: F401

from .base.calendar import Calendar, format_times
from .base.cells import cell_text
from .base.limits import check_size
from .base.names import counted, find, key, listing, lookup, tidy
from .base.options import ReadOptions, text_encoding
from .base.spellings import DAY, HOUR, MINUTE, WEEK
from .plain import read_plain
from .plan import read_plan
from .read import read_table
from .records import Row, RowReader, calendar_from, parse_time
from .schema import Schema
from .sources.delimited import SEPARATORS
from .table import Layout, Table
from .write import write_table
