"""`stuck` and `silent`: a run of equal or of absent readings that is much longer than the series' usual ones."""

from typing import NamedTuple

from fc_trainer.alarms.tensors import Tensor, greatest, joined, least, where

SHORTEST_ALARM = 8  # In rows. A few equal or absent readings happen to any sensor.
MARGIN = 1.5  # A night of 14 hours, the longest daily rest, is then still outlasted within a day.
# In seasons. For three weeks of hours the longest rest so far is the usual one. From then on it is the third longest,
# so that a weekend counts and an outage or two do not. The record fades, but by less than MARGIN in those three weeks.
SETTLED, MEMORY = 21, 100
LONGEST_WARM_UP = 400  # In readings. A longer season is not waited for.


class Rests(NamedTuple):
    """The last four have a column for each kind of run: absent readings, zeros, and any other repeated value.

    Zeros are apart because a machine that is off at weekends should not be excused for freezing while it is on.
    """

    seen: Tensor  # How many readings there have been.
    last: Tensor
    run: Tensor
    longest: Tensor
    second: Tensor
    third: Tensor


WIDTHS = (1, 1, 3, 3, 3, 3)


def fading(season: Tensor, rows: Tensor | int) -> Tensor:
    """The share of the longest rests that is left after so many rows."""
    return 1 - rows / (MEMORY * season)


def after(rests: Rests, reading: Tensor, kept: Tensor) -> Rests:
    """The runs with one more row. The longest ones fade to the share that is `kept`."""
    present, begun = reading.equals(reading), rests.seen > 0
    same, zero = reading.equals(rests.last) & begun, reading.equals(0)
    going = joined(~present & begun, same & zero, same & ~zero)
    ended = where(present & ~going, rests.run, 0)
    longest, second, third = rests.longest * kept, rests.second * kept, rests.third * kept
    return Rests(
        seen=rests.seen + present.number(),
        last=where(present, reading, rests.last),
        run=rests.run + going.number() - ended,
        longest=greatest(longest, ended),
        second=greatest(second, least(longest, ended)),
        third=greatest(third, least(second, ended)),
    )


class Overrun(NamedTuple):
    """Each has a column for each kind of run, but `patience`."""

    too_long: Tensor
    share: Tensor  # The run's length over its limit.
    patience: Tensor  # After how many more absent rows the series will be silent, or 0 if it cannot become so.


def overrun(rests: Rests, season: Tensor) -> Overrun:
    usual = where(rests.seen < SETTLED * season, rests.longest, rests.third)
    limit = greatest(MARGIN * usual + 2, SHORTEST_ALARM)
    # Until a season of readings has gone before a run, nobody knows whether the series rests every night.
    experienced = rests.seen - rests.run * [0, 1, 1] >= least(season, LONGEST_WARM_UP)
    left = limit - rests.run
    short = left > 0
    return Overrun(experienced & ~short, rests.run / limit, where(experienced & short, left, 0).split(1, 2)[0])
