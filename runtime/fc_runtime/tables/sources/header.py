"""Finding the header and the first row of data among titles, units and notes.

Each cell has a kind, and each column a usual kind. The data starts where the rows take on the usual kinds, and the
header is the run of rows just above it.
"""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fc_runtime.errors import InputError

from ..base.cells import CLOCK, EMPTY, KINDS, NUMBER, TEXT, TIME, kind_of, share
from ..base.limits import check_size
from ..base.names import counted, key, listing, tidy
from ..base.request import Request
from ..base.spellings import NUMBERED, is_time
from ..base.vocabulary import TIME_WORDS, UNIT, is_time_name, plain

SAMPLE_ROWS = 300
MOST_LABELS = 30
NO_TABLE = "The data has no rows of numbers. It needs a header row, and then a row for each time."
Row = list[str]


class Header(NamedTuple):
    """The column names ("" for none), the first row of data, and how many sampled rows are data, or are skipped."""

    names: list[str]
    start: int
    rows: int
    skipped: int

    def accept(self, request: Request) -> None:
        """Note the rows that are skipped, and refuse too many series before their rows are read."""
        series = len(self.names) - MOST_LABELS
        if request.most_series and series > request.most_series and not times_across(self.names[:200]):
            raise InputError(f"A model takes up to {request.most_series:,} series. Split the file, or use --targets.")
        if self.skipped:
            request.set_aside.append(f"{counted(self.skipped, 'row')} of titles or units")


def times_across(names: list[str]) -> list[int]:
    """The positions of the names that are times, if there are enough of them for time to run across the columns."""
    filled = {position: name for position, name in enumerate(names) if name}
    dates = [at for at, name in filled.items() if kind_of(name) == TIME]
    years = [at for at, name in filled.items() if re.fullmatch(r"(1[89]|20)\d\d(\d\d){0,2}", name) and is_time(name)]
    numbered = [at for at, name in filled.items() if NUMBERED.fullmatch(name) and name[0] not in "tT"]
    rises = [int(names[after]) - int(names[before]) for before, after in pairwise(years)]
    even = rises and (min(rises) > 0 or max(rises) < 0) and max(Counter(rises).values()) > len(rises) / 2
    best = max(dates, years if even else [], numbered if len(numbered) >= 4 else [], key=len)
    run = len(best) > 2 or (len(best) == 2 and best[1] == best[0] + 1)  # Not "From, 1 May, To, 9 May".
    labelled = run and (best is dates or best[0] > 0) and best[0] <= MOST_LABELS
    return best if labelled and len(best) >= (len(filled) - best[0]) * 0.6 else []


def find_header(rows: list[Row], request: Request) -> Header | None:
    """Locate the table in the first rows of a file. None if they hold no numbers and no times."""
    rows = [list(map(str.strip, row)) for row in rows]
    width = max(map(len, rows), default=0)
    check_size(0, width)
    places = np.union1d(np.arange(width)[:40], np.arange(width)[-10:]).tolist()
    kinds = np.array([[kind_of(row[at]) if at < len(row) else EMPTY for at in places] for row in rows], ndmin=2)
    values = np.isin(kinds, (NUMBER, TIME)).sum(1)
    # Rows vote by their numbers and times, and later ones win a tie. A few dates among the titles get no vote.
    votes = np.array([values * (1 + np.arange(len(kinds)) / 1000) @ (kinds == kind) for kind in KINDS])
    votes[TIME] *= (kinds == TIME).sum(0) >= np.count_nonzero(values) / 5
    votes[EMPTY] = 0
    usual = votes.argmax(0)
    if NUMBER not in usual and TIME not in usual:
        return None
    start = _first_data_row(rows, kinds, usual)
    if (across := _row_of_times(rows, kinds, start, labelled=TEXT in usual)) is not None:
        start, names = across + 1, list(map(tidy, rows[across]))
    else:
        start += _is_header_of_numbers(rows, start, request)
        block = _rows_above(rows, start, np.compress(usual == NUMBER, places).tolist() or places)
        used = np.compress((kinds[start:] != EMPTY).any(0), places).max(initial=0) + 1
        names = _with_row_labels(_names(block, used, request), rows[start:]) if block else []
    return Header(names, start, int(np.count_nonzero(values[start:])), sum(map(any, rows[:start])) - bool(names))


def _first_data_row(rows: list[Row], kinds: np.ndarray, usual: np.ndarray) -> int:
    """Find the first clean row below any titles, and go up from it over those that are data with a flaw."""
    dated, numbers, values = TIME in usual, (kinds == NUMBER).sum(1), kinds[:, usual == NUMBER]
    lead = kinds[:, first := np.argmax(usual == (TIME if dated else NUMBER))]
    likely = lead == TIME if dated else (lead == NUMBER) | ((lead == EMPTY) & (numbers > 0))
    clean = likely & (values == NUMBER).any(1) & ~np.isin(values, (TEXT, TIME)).any(1)
    valued = (numbers > 0) | (kinds == TIME).any(1)
    filled = (kinds[valued] != EMPTY).sum(0)
    columns = np.count_nonzero(filled > (valued.sum() > 2))  # A lone cell among many rows makes no column.
    names = ~valued & ((kinds == TEXT).sum(1) >= max(min(columns, 2), columns - 1))
    timed = np.array([is_time_name("".join(row[first : first + 1])) for row in rows])
    start = int(np.argmax(clean if clean.any() else likely))
    # Details such as "Latitude, 52.5" or "2023" look like data, but a row of names follows them, and then more data.
    for later in start + np.flatnonzero((names | timed)[start : start + 30])[:1]:
        above, outweighed = np.count_nonzero(kinds[start:later]), clean[later:].sum() > later - start
        if columns > 1:
            titles = above == 1 or not (kinds[:start] == kinds[later]).all(1).any()
        else:  # Here a word may as well be a reading that failed, so only a year or a date is surely a title.
            titles = above <= 2 and (TIME in kinds[:later] or is_time(rows[start][0]))
            if outweighed and above <= 2 and not titles and not any(map(any, rows[:start])):
                raise InputError(
                    f"{listing(rows[later][:1])} may be a header below a title, or a missing reading. "
                    "Start the file with the column's name."
                )
        if titles and outweighed:
            start = int(later + clean[later:].argmax())
    for row in reversed(range(start)):
        if dated:  # It has numbers, and its date is mistyped.
            bare = lead[row] == NUMBER
            flawed = numbers[row] > bare and (bare or re.match(r"\d+[-/.]\d+[-/.]\d", rows[row][0]))
        else:  # It starts with a word, right below the names, or it says only "missing".
            missing = (kinds[row] == EMPTY).all() and any(len(cell) > 1 or cell in ("?", "-") for cell in rows[row])
            flawed = missing or (row and numbers[row] and names[row - 1] and not timed[row])
        if likely[row] or flawed:
            start = row
        elif (kinds[row] != EMPTY).any():
            break
    return start


def _row_of_times(rows: list[Row], kinds: np.ndarray, start: int, *, labelled: bool) -> int | None:
    """A row of times above rows of numbers that have no times of their own. Years may have passed for data."""
    widest = 0
    for at, row in enumerate(rows[:-1]):
        filled = sum(map(bool, row))
        widest, wider = max(widest, filled), filled > widest
        if (wider or at <= start) and (labelled or at < start or TIME in kinds[at]) and (times := times_across(row)):
            under = at + 1 + int(kinds[at + 1 :].any(1).argmax())
            if len(times) == 2 and (TEXT in kinds[under, times] or is_time_name("".join(rows[under][:1]))):
                continue  # The span of a table that has names of its own.
            below = kinds[at + 1 :][(kinds[at + 1 :] == NUMBER).any(1)]
            if len(below) and len(times) >= (below[0] == NUMBER).sum() / 2 and (below == TIME).any(1).mean() <= 0.5:
                return at
    return None


def _is_header_of_numbers(rows: list[Row], start: int, request: Request) -> bool:
    """Whether the first row that looks like data is a header after all, as 0,1,2 is above an array."""
    cells, below = rows[start], rows[start + 1 :]
    if not below or any(map(any, rows[:start])):
        return False
    if request.wanted and request.wanted_keys <= {*map(key, cells)}:
        return True
    if len(cells) > 1 and not cells[0]:
        return all(map(str.isdecimal, cells[1:])) and all(row[0] for row in below if any(row))
    counts = cells == [str(number) for number in range(len(cells))]
    return counts and (len(cells) > 2 or not any(cell.isdecimal() for row in below for cell in row))


def _rows_above(rows: list[Row], start: int, valued: list[int]) -> list[Row]:
    """The nearest run of rows above the data that have something over its columns of numbers."""
    block: list[Row] = []
    for row in reversed(rows[:start]):
        title = block and len(valued) > 1 and not any(row[1:])
        over_numbers = not title and any(row[place] for place in valued if place < len(row))
        one_short = len(row) == len(rows[start]) - 1 > 0 and all(row) and (len(row) > 1 or " " not in row[0])
        if over_numbers or (not block and (one_short or (len(row) > 1 and is_time_name(row[0])))):
            block.insert(0, list(map(tidy, row)))
        elif block:
            break
    return block[-5:]


def _names(block: list[Row], width: int, request: Request) -> list[str]:
    """The names in a header of one or more rows: those of its best row, completed from the others."""

    def merit(at: int) -> tuple[float, ...]:
        cells = [cell for cell in block[at][:width] if cell.strip("-=: ")]
        variety = len({*cells}) / (2 if share(lambda cell: UNIT.fullmatch(cell[:60]), cells) > 0.5 else 1)
        timed = [1.5 if plain(cell) in TIME_WORDS else 1.25 for cell in cells[:10] if is_time_name(cell)]
        valued = max(({NUMBER: 2, TIME: 3}.get(kind_of(cell), 0) for cell in cells[:10]), default=0)
        return sum(map(request.wants, {*cells})), variety + max(timed, default=0) * (len(cells) > 1) - valued, at

    best = max(range(len(block)), key=merit)
    names = [block[best][0].removeprefix("# "), *block[best][1:]]
    for at in sorted(range(len(block)), key=lambda at: abs(at - best))[1:]:
        counts, group = Counter(names), ""
        title = at < best and TEXT not in map(kind_of, block[at][1:10]) and not is_time_name(block[at][0])
        for place, (name, cell) in enumerate(zip(names, block[at] + [""] * len(names), strict=False)):
            group = cell or (group if at < best else "")  # A cell above may span several columns.
            if not name and not (title and place == 0) and not UNIT.fullmatch(cell[:60]):
                names[place] = cell
            elif name and counts[name] > 1:
                names[place] = tidy(f"{group} {name}" if at < best else f"{name} {group}")
    return names


def _with_row_labels(names: list[str], data: list[Row]) -> list[str]:
    """R writes a label before each row, and no name above it."""
    longer = [row for row in data if len(row) == len(names) + 1 and any(row)]
    if len(longer) < 0.9 * sum(map(any, data)) or not any(row[-1] for row in longer):
        return names
    labels, first, second = [row[0] for row in longer], kind_of(longer[0][0]), kind_of(longer[0][1])
    if first == TIME:
        shifted = second == CLOCK or not is_time_name(names[0])
    else:
        rising = all(map(str.isdecimal, labels)) and all(float(low) < float(high) for low, high in pairwise(labels))
        shifted = second == TIME or rising or (first == TEXT and len({*labels}) == len(labels))
    return ["", *names] if shifted else names
