"""Which labels and dates to forecast: those of the plan, or else the steps after each label's last row."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np

from fc_runtime.card import BEYOND
from fc_runtime.errors import InputError
from fc_runtime.graph import check_forecasts
from fc_runtime.panel import Panel, Plan, Window
from fc_runtime.tables import HOUR, ReadOptions, counted, format_times, listing, read_plan

log = logging.getLogger("fc_runtime")
LAST_SKIPPED_HOUR = 3  # Clocks go forward at night.


def planned(panel: Panel, future: Any, options: ReadOptions, horizon: int, label: str | None = None) -> Panel:
    """The panel with its plan: `future`, or else the last rows of the data, which hold known covariates alone."""
    card = panel.card
    if not card.known:
        if future is not None:
            raise InputError("This model was trained without --known, so it has no use for --future.")
        return panel
    if isinstance(future, np.ndarray | list):
        return replace(panel, plan=_from_array(panel, future, horizon))
    if future is not None:
        history, known = panel.table.head(panel.ends.max()), [panel.fields[at] for at in panel.known]
        plan = read_plan(future, options, history=history, known=known, horizon=horizon, label=label)
        for aside in plan.notes[1:]:
            log.info(f"--future: {aside}")
        return panel.with_plan(plan)
    first = int(panel.ends.min())
    present = panel.present[first:] & (np.arange(first, len(panel.values))[:, None] >= panel.ends)
    if not present[panel.ends.max() - first :].any():
        raise InputError(
            f"This model needs {listing(panel.fields[at] for at in panel.known)} for the next "
            f"{counted(horizon, 'step')}, and the data has none. "
            "Give them with --future FILE, or as last rows in which the other columns are empty."
        )
    return replace(panel, plan=Plan(first, panel.values[first:, :, panel.known], present))


def find_windows(panel: Panel, horizon: int, *, whole: bool = False) -> list[Window]:
    """The windows that answer every label, the main one first. With `whole`, a plan must fill the horizon."""
    if panel.plan is not None:
        return _planned_windows(panel, panel.plan, horizon, whole=whole)
    end = panel.ends.max()
    check_forecasts(horizon, len(panel.series))
    ends = np.where(panel.ends > 0, panel.ends, end)
    if (ends < end).any():
        log.info(
            f"Each label is forecast from its own last row. That is before {_when(panel, end - 1)} for "
            f"{_names(panel, ends < end)}, the oldest being {_when(panel, ends.min() - 1)}."
        )
    groups = {int(origin): np.flatnonzero(ends == origin) for origin in np.unique(ends)[::-1]}
    return [Window(origin, labels, np.ones((horizon, len(labels)), bool)) for origin, labels in groups.items()]


def _planned_windows(panel: Panel, plan: Plan, horizon: int, *, whole: bool) -> list[Window]:
    """Each label gets its planned rows, up to a horizon from the first."""
    end, wanted = int(panel.ends.max()), plan.present.any(0)
    if not wanted.any():
        raise InputError(f"The --future data has no row after the last reading, of {_when(panel, end - 1)}.")
    check_forecasts(horizon, int(wanted.sum()) * len(panel.targets))
    rows = plan.first + np.arange(len(plan.present))[:, None]
    lasts = plan.first + len(rows) - 1 - plan.present[::-1].argmax(0)
    # A plan may also cover the gap between a label's last reading and the others'. Those rows are in the past, so
    # they are answered only if the label's horizon cannot be filled without them.
    starts = plan.first + (plan.present & (rows >= np.minimum(lasts - horizon + 1, end))).argmax(0)
    # Labels that join within the main horizon share its window, so that their totals can be taken together.
    coming = starts[wanted & (starts >= end)]
    main = coming.min() if len(coming) else starts[wanted].max()
    origins = np.where((main <= starts) & (starts < main + horizon), main, starts)

    windows = []
    for origin in sorted(set(origins[wanted].tolist()), key=lambda origin: origin != main):
        labels = np.flatnonzero(wanted & (origins == origin))
        stops = np.minimum(starts[labels] + horizon, lasts[labels] + 1)
        span = slice(origin - plan.first, stops.max() - plan.first)
        asked = (starts[labels] <= rows[span]) & (rows[span] < stops)
        if panel.card.labels:  # Fixed columns are answered without a break, so there an absent row is a blank.
            asked &= plan.present[span, labels]
        windows.append(Window(origin, labels, asked))
        if plan.strict:
            _check_blanks(panel, windows[-1], plan.values[span, labels])
    _warn_of_strange_values(panel, plan, windows)
    _describe(panel, windows, wanted, horizon, whole=whole)
    return windows


def _check_blanks(panel: Panel, window: Window, values: np.ndarray) -> None:
    """In a column of categories NaN may be text that the model never saw, which is no fault of the plan's."""
    blank = np.isnan(values) & window.asked[..., None]
    for place in np.flatnonzero(blank.any((0, 1))):
        step, label = np.argwhere(blank[..., place])[0]
        name, whose = panel.fields[panel.known[place]], panel.labels[window.labels[label]]
        where = f"{name!r}{f' of {whose!r}' * bool(whose)} on {_when(panel, window.origin + step)}"
        if not {name, name.rpartition("/")[2]} & panel.card.categories.keys():
            advice = "Fill it in, or use a shorter --horizon."
            if _may_be_skipped(panel, window.origin + step):
                advice += " If the clocks skip that hour, name the zone, as in --timezone Europe/Berlin."
            raise InputError(f"The plan has no value for {where}. {advice}")
        log.warning(f"The plan's {where} is none of the texts that the model knows, so the usual effect is taken.")


def _may_be_skipped(panel: Panel, row: int) -> bool:
    calendar = panel.table.calendar
    if calendar.timezone or not calendar.dated or calendar.length > HOUR:
        return False
    return panel.times(np.array([row]))[0].hour <= LAST_SKIPPED_HOUR


def _warn_of_strange_values(panel: Panel, plan: Plan, windows: list[Window]) -> None:
    """Such as degrees Fahrenheit for a model of Celsius. The forecast would look as sure as any other."""
    asked = np.concatenate(
        [plan.values[origin - plan.first :][: len(asked), labels][asked] for origin, labels, asked in windows]
    )
    ranges, strange = panel.card.training.get("known_ranges", {}), []
    for name, values in zip((panel.fields[at] for at in panel.known), asked.T, strict=True):
        if name in ranges:
            low, high = ranges[name]
            excess = np.nan_to_num(np.maximum(low - values, values - high))
            if excess.max() > BEYOND * (high - low):
                strange.append(f"{name!r} reaches {values[excess.argmax()]:g}, where training saw {low:g} to {high:g}")
    if strange:
        log.warning(f"The plan's {'; '.join(strange[:3])}. Check its unit: the forecast is a guess so far outside.")


def _describe(panel: Panel, windows: list[Window], wanted: np.ndarray, horizon: int, *, whole: bool) -> None:
    steps, late = np.zeros(len(wanted), int), np.zeros(len(wanted), bool)
    for origin, labels, asked in windows:
        steps[labels], late[labels] = asked.sum(0), origin + asked.argmax(0) > panel.ends[labels]
    if (longest := max(len(window.asked) for window in windows)) < horizon:
        origin = windows[0].origin
        short = f"The plan has {counted(longest, 'step')} from {_when(panel, origin)}, and the horizon is {horizon:,}"
        if whole:
            raise InputError(
                f"{short}. Add the rows to {_when(panel, origin + horizon - 1)}, or use a shorter --horizon."
            )
        log.warning(f"{short}. Only those are forecast.")
    if not wanted.all():
        log.info(f"Not in the plan, so not forecast: {_names(panel, ~wanted)}.")
    if (partial := wanted & (steps < steps.max())).any():
        log.info(f"The plan has only some of the dates for {_names(panel, partial)}. Only those are forecast.")
    if (late := late & (panel.ends > 0)).any():
        whose = f" of {_names(panel, late)}" * any(panel.labels)
        since = _when(panel, panel.ends[late].min() - 1)
        log.info(f"The time between the readings{whose} and the plan is taken as a gap. The longest follows {since}.")


def _from_array(panel: Panel, future: Any, horizon: int) -> Plan:
    """`[horizon, labels x known]`, for the steps after the last reading of any label."""
    shape = horizon, len(panel.labels), len(panel.known)
    try:
        values = np.ma.filled(np.ma.asarray(future, np.float64), np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"`future` must be an array of numbers: {error}") from error
    if values.shape[:1] != (horizon,) or values.size != np.prod(shape):
        raise InputError(f"`future` must have the shape {(horizon, shape[1] * shape[2])}, not {values.shape}.")
    return Plan(int(panel.ends.max()), values.reshape(shape), np.ones(shape[:2], bool), strict=False)


def _when(panel: Panel, row: int) -> str:
    return format_times(panel.times(np.array([row])), panel.table.calendar)[0]


def _names(panel: Panel, which: np.ndarray) -> str:
    return listing(panel.labels[at] for at in np.flatnonzero(which))
