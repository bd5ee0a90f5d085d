"""Settling a table's calendar from its times, --freq, --timezone and the calendar of the model."""

import math
from dataclasses import dataclass, replace

import numpy as np

from fc_runtime.errors import InputError
from fc_runtime.lazy import pd

from ..base.calendar import Calendar
from ..base.request import Request
from ..base.spellings import HOUR
from ..base.zones import find_zone, localize, offset_name, to_ticks, to_time, wall_clock
from .dates import Times
from .frequency import filled, infer_calendar, named_calendar

FEW = 3
GRAIN_FREQS = {"w": "weekly", "m": "monthly", "q": "quarterly", "h": "6 months", "y": "yearly"}
CHOOSE_SPACING = "Choose a spacing with --freq, and how to combine rows with --aggregate mean, sum, last or count."


@dataclass(frozen=True)
class Sampling:
    """A calendar and each row's tick on it. Where `resampled`, the rows are finer: they follow `finer`, or nothing."""

    calendar: Calendar
    ticks: np.ndarray
    resampled: bool = False
    finer: Calendar | None = None


def find_sampling(times: Times, groups: np.ndarray | None, request: Request) -> Sampling:
    """The data's own calendar, unless --freq or a model asks for one. `groups` numbers the series of a long sheet."""
    options, model = request.options, request.calendar
    if not times.dated:
        options.reject("freq", "timezone", "date_order", because="the data has no dates")
        return Sampling(_steps(times.ticks, model), times.ticks)
    wall, instants, zone = _clocks(times, groups, request)
    ticks = distinct_ticks(wall)
    own = _own_calendar(ticks, instants if instants is not None and np.ptp(wall - instants) else None, zone)
    if own is None and times.grain in GRAIN_FREQS:
        own = named_calendar(GRAIN_FREQS[times.grain]).aligned(to_time(wall.max()))
    if target := _target(request):
        target = _on_wall_clock(target, wall, instants)
        calendar, resampled = _reconcile(own, target, ticks, request, labelled=times.grain != "d")
    elif own:
        calendar, resampled = own, False
        _refuse_changed_spacing(own, distinct_ticks(instants) if own.absolute and instants is not None else ticks)
    elif model:
        return Sampling(Calendar(), np.searchsorted(ticks, wall))
    else:
        raise _no_calendar(np.diff(ticks))
    if instants is not None and (calendar.absolute or (calendar.length <= HOUR and not calendar.open)):
        ahead = 0 if calendar.absolute else int((wall - instants)[wall.argmax()])
        calendar = replace(calendar, origin=(calendar.origin - ahead) % calendar.step, timezone=zone, absolute=True)
        return Sampling(calendar, instants, resampled, infer_calendar(distinct_ticks(instants)) if resampled else None)
    # An offset that changes tells nothing of the changes to come, so wall-clock times go without it.
    if times.offsets is not None and not (options.timezone or times.zone) and np.ptp(times.offsets):
        zone = None
    finer = infer_calendar(ticks) if resampled else None
    return Sampling(replace(calendar, timezone=zone), wall, resampled, finer)


def _target(request: Request) -> Calendar | None:
    options, model = request.options, request.calendar
    named = named_calendar(options.freq) if options.freq and (options.explicit("freq") or model is None) else None
    if not (model and model.dated):
        return named
    if named and named.length != model.length:
        raise InputError(f"--freq {options.freq} does not fit the model, which is {model.description}.")
    return model


def _reconcile(
    own: Calendar | None, target: Calendar, ticks: np.ndarray, request: Request, *, labelled: bool
) -> tuple[Calendar, bool]:
    """The target's spacing on the data's own days, and whether rows must be combined to reach it."""
    who = "the model is" if request.dated else "--freq says"
    mismatch = f"The data is {own.description if own else 'unevenly spaced'}, but {who} {target.description}."
    if _is_finer(own, target, ticks):
        if request.options.aggregate:
            return target.for_finer_rows(), True
        if not (own and own.length == target.length):
            raise InputError(f"{mismatch} Say how to combine rows with --aggregate mean, sum or last.")
        if not request.plan:
            raise InputError(f"{mismatch} Set the other rows aside with --aggregate last, or train on such rows too.")
        return target, False
    events = request.sales_log or request.options.aggregate == "count"
    if own and own.length > target.length * 1.05 and (labelled or (not events and _is_coarser(own, target, ticks))):
        raise InputError(f"{mismatch} Give data that is {target.description} or finer.")
    if events and not labelled:
        return target, False
    same = own and (own.unit, own.length) == (target.unit, target.length) and not target.open
    if own and same and (len(ticks) > FEW or own.unit != "month" or request.calendar is None):
        return replace(own, open=()), False
    return target if own is None and len(ticks) > FEW else target.aligned(to_time(ticks[-1])), False


def _is_finer(own: Calendar | None, target: Calendar, ticks: np.ndarray) -> bool:
    """Whether rows are closer together than the target's, or often fall where it has none."""
    if len(ticks) == 1:
        return False
    slots, is_open = target.locate(ticks)
    spacing = own.length if own else np.median(np.diff(ticks))
    # A few month ends can be four weeks apart by chance.
    closer = spacing < target.length * (0.95 if len(ticks) > FEW + 1 else 0.85)
    crowded = own is None and (np.diff(slots) == 0).mean() > 0.1
    return bool(closer or crowded or (~is_open).sum() > max(1, len(ticks) / 10))


def _is_coarser(own: Calendar, target: Calendar, ticks: np.ndarray) -> bool:
    """Whether rows that are further apart than the target's are so by design, and not through a few gaps."""
    apart = np.diff(target.locate(ticks)[0]).min()
    return bool(apart > 2 or (len(ticks) > (FEW if apart > 1 else FEW + 2) and filled(own, ticks) > 0.7))


def _refuse_changed_spacing(calendar: Calendar, ticks: np.ndarray) -> None:
    """Refuse a long run of rows that are evenly further apart: their values may cover more time than the others'."""
    slots = calendar.locate(ticks)[0]
    apart = np.diff(slots)
    starts = np.flatnonzero(np.diff(apart, prepend=-1))
    lengths = np.diff(starts, append=len(apart)) * (apart[starts] > 1)
    if len(lengths) and lengths.max() >= max(20, len(ticks) / 100):
        start = starts[lengths.argmax()]
        first, last = map(calendar.label, slots[[start, start + lengths.max()]])
        raise InputError(
            f"The spacing changes: the data is {calendar.description}, but {apart[start]} times further apart from "
            f"{first} to {last}. {CHOOSE_SPACING}"
        )


def distinct_ticks(ticks: np.ndarray) -> np.ndarray:
    return ticks if (ticks[1:] > ticks[:-1]).all() else np.sort(pd.unique(ticks))


def _steps(ticks: np.ndarray, model: Calendar | None) -> Calendar:
    distinct = distinct_ticks(ticks)
    step = int(np.gcd.reduce(np.diff(distinct)))
    if model and not model.dated and (len(distinct) <= FEW or step % model.step == 0):
        step = math.gcd(step, model.step)
    return Calendar(step=step or 1, origin=int(distinct[-1]) % (step or 1))


def _clocks(
    times: Times, groups: np.ndarray | None, request: Request
) -> tuple[np.ndarray, np.ndarray | None, str | None]:
    """Each row's time on the wall clock and, if there is a zone, in UTC; and the zone."""
    zone = request.options.timezone or times.zone
    if zone:
        find_zone(zone)
    if times.offsets is not None:
        instants = times.ticks - times.offsets
        model_zone = request.calendar.timezone if request.calendar else None
        if zone in (None, "UTC") and not request.options.timezone and model_zone and not times.offsets.any():
            zone = model_zone
        if zone:
            return wall_clock(instants, zone), instants, zone
        return times.ticks, instants, offset_name(int(times.offsets[instants.argmax()]))
    if not zone:
        return times.ticks, None, None
    # Of two rows in the hour that the clocks repeat, the order of the file tells which came first.
    rows = pd.DataFrame({"tick": times.ticks, "group": 0 if groups is None else groups})
    newest_first = np.sign(np.diff(times.ticks)).sum() < 0
    earlier = ~rows.duplicated(keep="last" if newest_first else "first").to_numpy()
    return times.ticks, to_ticks(localize(times.ticks, zone, earlier)), zone


def _own_calendar(ticks: np.ndarray, instants: np.ndarray | None, zone: str | None) -> Calendar | None:
    """The calendar of the wall clock's `ticks`, unless the clocks change and the rows are even only in UTC."""
    local = infer_calendar(ticks)
    exact = local and local.step > HOUR and not ((ticks - local.origin) % local.step).any()
    if instants is None or (local and (local.open or local.unit == "month" or exact)):
        return local
    universal = infer_calendar(distinct_ticks(instants))
    if universal and not universal.open and universal.unit != "month":
        return replace(universal, absolute=True, timezone=zone)
    return local


def _on_wall_clock(calendar: Calendar, wall: np.ndarray, instants: np.ndarray | None) -> Calendar:
    """A model's calendar without its zone, for comparing with wall-clock times."""
    origin = calendar.origin
    if calendar.absolute and calendar.timezone:
        latest = wall.max(keepdims=True)
        ahead = latest - to_ticks(localize(latest, calendar.timezone)) if instants is None else latest - instants.max()
        origin = (origin + int(ahead[0])) % calendar.step
    return replace(calendar, timezone=None, absolute=False, origin=origin)


def _no_calendar(gaps: np.ndarray) -> InputError:
    if not len(gaps):
        return InputError("The data has only one time, so its frequency is unknown. Give more rows, or --freq.")
    low, high = (pd.Timedelta(microseconds=int(gap)) for gap in np.quantile(gaps, [0.1, 0.9], method="nearest"))
    return InputError(f"The times are unevenly spaced, mostly from {low} to {high} apart. {CHOOSE_SPACING}")
