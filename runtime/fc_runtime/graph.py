"""A model's ONNX graph: arrays in, arrays out. docs/model-file.md describes its inputs and outputs."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from fc_runtime.card import Card, check_horizon
from fc_runtime.errors import InputError
from fc_runtime.session import CUDA

LARGEST_BATCH = 32  # Beyond this a window costs no less.
BATCH_CELLS = 35_000  # About what stays in the processor's cache on its way through the graph.
MOST_FORECASTS = 10_000_000  # Steps times series. The quantiles of so many take a gigabyte.
LONGEST_TOTAL = 2_000  # The graph correlates each step of a total with each other.
NEW_LABEL = NO_GROUP = -1


def check_forecasts(steps: int, series: int, *, advice: str = "Use a shorter --horizon, or fewer series.") -> None:
    """Refuse a result that is too large, before the memory for it is taken."""
    if steps * series > MOST_FORECASTS:
        raise InputError(
            f"{steps:,} steps of {series:,} series are {steps * series:,} forecasts, and the limit is "
            f"{MOST_FORECASTS:,}. {advice}"
        )


def batch_size(card: Card, horizon: int, columns: int | None = None) -> int:
    """How many windows to run at once. `columns` is their width, if they hold other labels than the card's."""
    cells = max(card.context, horizon * len(card.levels)) * (columns or len(card.columns))
    return max(1, min(LARGEST_BATCH, BATCH_CELLS // cells))


class _EveryFormat(NamedTuple):
    forecast: np.ndarray  # [horizon, series]
    quantiles: np.ndarray  # [horizon, series, levels]
    baseline: np.ndarray  # [horizon, series]
    fallback: np.ndarray  # [series]


class Outputs(_EveryFormat):
    """The graph's outputs. They have a batch axis in front if the history had one.

    It unpacks into the four that every format has. The others are attributes alone, as in `os.stat_result`, and are
    None unless the model has them and they were asked for.
    """

    mean: np.ndarray | None = None  # [horizon, series]
    base: np.ndarray | None = None  # [horizon, series]
    effects: np.ndarray | None = None  # [horizon, series, effects]
    total_mean: np.ndarray | None = None  # [step groups, series groups]
    total_quantiles: np.ndarray | None = None  # [step groups, series groups, levels]

    @classmethod
    def from_dict(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        outputs = cls._make(arrays[name] for name in cls._fields)
        vars(outputs).update({name: array for name, array in arrays.items() if name not in cls._fields})
        return outputs

    @classmethod
    def of_window(cls, names: Sequence[str], arrays: Sequence[np.ndarray], window: int) -> Self:
        """One window's part of a batch's `arrays`, which begin with the four that every format has."""
        own = [array[window] for array in arrays]
        outputs = cls._make(own[:4])
        vars(outputs).update(zip(names[4:], own[4:], strict=True))
        return outputs

    def to_dict(self) -> dict[str, np.ndarray]:
        return self._asdict() | vars(self)

    def windows(self) -> Iterator[Self]:
        """The outputs of each window of a batch."""
        names, arrays = zip(*self.to_dict().items(), strict=True)
        return (self.of_window(names, arrays, window) for window in range(len(self.forecast)))


class Graph:
    """A session and its card. One instance may serve many threads."""

    def __init__(self, session: Any, card: Card) -> None:
        self._session = session
        self.card = card

    def run(
        self,
        history: Any,
        horizon: int | None = None,
        future: Any = None,
        *,
        time: Any = None,
        labels: Any = None,
        explain: bool = False,
        total_steps: Any = None,
        total_series: Any = None,
    ) -> Outputs:
        """Everything that the graph gives for one window, or for many along a batch axis in front.

        Args:
            history: `[time, columns]`, with NaN for missing. The columns are `card.columns`; with `labels` they are
                `card.fields` for each label in turn.
            future: `[horizon, known]`, for `card.known`; with `labels`, for each label's `card.known_fields`.
            time: `[time + horizon]`, the local wall-clock time of each row and step, as `datetime64` or as seconds
                since 1970. Without it, and in format 1, no calendar effect is used.
            labels: `[labels]` for all windows, or `[batch, labels]`: names, or places in `card.labels` with -1 for a
                new label.
            explain: whether to fill `base` and `effects`.
            total_steps: `[horizon]`, the group (0, 1, ...) that each step is summed into, or -1 for none.
            total_series: `[series]`, the same for each series. Give both or neither.
        """
        card = self.card
        horizon = card.horizon if horizon is None else check_horizon(horizon)
        places = None if labels is None else self.label_places(labels)
        count = 1 if places is None else places.shape[-1]
        history = _numbers(history, "history", card.columns if places is None else card.fields, count)
        batched, rows = history.shape[:-2], history.shape[-2]
        series = len(card.series) if places is None else len(card.series_fields) * count
        check_forecasts(horizon, series)
        each = {"history": history[..., -card.context :, :]}  # The inputs that have a part for each window.
        common = {"horizon": np.array([horizon], np.int64)}

        known = card.known if places is None else card.known_fields
        if known:
            if future is None:
                raise InputError(f"This model needs the coming values of {_some(known)}: give `future`.")
            each["future"] = _numbers(future, "future", known, count)
            _check_shape(each["future"], "future", (*batched, horizon, len(known) * count))
        elif future is not None:
            raise InputError("This model has no known covariates, so it has no use for `future`.")
        if time is not None and card.format > 1:
            seconds = _check_shape(_seconds(time), "time", (*batched, rows + horizon))
            each["time"] = seconds[..., -card.context - horizon :]
        if places is not None and places.ndim == 1:
            common["labels"] = places
        elif places is not None:
            each["labels"] = _check_shape(places, "labels", (*batched, count))
        if explain:
            card.require_format_2("--explain")
            common["explain"] = np.ones(1, np.int64)
        if total_steps is not None or total_series is not None:
            card.require_format_2("--total")
            if horizon > LONGEST_TOTAL:
                raise InputError(
                    f"--total takes up to {LONGEST_TOTAL:,} steps, not {horizon:,}. Use a shorter --horizon."
                )
            common["total_steps"] = _groups(total_steps, "total_steps", horizon)
            common["total_series"] = _groups(total_series, "total_series", series)

        wanted = self._wanted(common)
        if batched:
            return Outputs.from_dict(dict(zip(wanted, self._run_in_pieces(wanted, each, common), strict=True)))
        arrays = self._session.run(wanted, {name: array[None] for name, array in each.items()} | common)
        return Outputs.of_window(wanted, arrays, 0)

    def run_each(
        self, windows: Sequence[dict[str, np.ndarray]], labels: Sequence[str], horizon: int, *, explain: bool
    ) -> list[Outputs]:
        """Run windows of one shape, a label each. They are the graph's inputs less the batch axis, unchecked."""
        if not windows:
            return []
        common = {"horizon": np.array([horizon], np.int64)} | ({"explain": np.ones(1, np.int64)} if explain else {})
        wanted = self._wanted(common)
        each = (
            {"labels": np.array([self._places.get(label, NEW_LABEL) for label in labels])} if self.card.labels else {}
        )
        if len(windows) == 1:
            arrays = self._session.run(
                wanted, {name: array[None] for name, array in windows[0].items()} | each | common
            )
        else:
            each |= {name: np.array([window[name] for window in windows]) for name in windows[0]}
            arrays = list(self._run_in_pieces(wanted, each, common))
        return [Outputs.of_window(wanted, arrays, window) for window in range(len(windows))]

    def label_places(self, labels: Any) -> np.ndarray:
        """The `labels` input for these names or places. A name that the card lacks is a new label."""
        self.card.require_labels("`labels`")
        given = np.asarray(labels)
        if given.ndim not in (1, 2) or not given.size:
            raise InputError(f"`labels` must be [labels] or [batch, labels]; it is {list(given.shape)}.")
        if given.dtype.kind in "UOT":
            places = [self._places.get(str(name), NEW_LABEL) for name in given.flat]
            return np.array(places, np.int64).reshape(given.shape)
        if given.dtype.kind not in "iu" or given.min() < NEW_LABEL or given.max() >= len(self.card.labels):
            raise InputError(
                f"`labels` must be names as text, or places from 0 to {len(self.card.labels) - 1} in `card.labels` "
                f"with {NEW_LABEL} for a new label."
            )
        return given.astype(np.int64)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {label: place for place, label in enumerate(self.card.labels)}

    def _wanted(self, inputs: dict[str, np.ndarray]) -> list[str]:
        extra = ["base", "effects"] * ("explain" in inputs) + ["total_mean", "total_quantiles"] * (
            "total_steps" in inputs
        )
        return [*Outputs._fields, "mean", *extra] if self.card.format > 1 else [*Outputs._fields]

    def _run_in_pieces(
        self, wanted: list[str], each: dict[str, np.ndarray], common: dict[str, np.ndarray]
    ) -> Iterator[np.ndarray]:
        """The graph needs about fifty times its input's memory, so a CPU takes a large batch in pieces."""
        windows, _, columns = each["history"].shape
        on_gpu = CUDA in self._session.get_providers()
        size = windows if on_gpu else batch_size(self.card, int(common["horizon"][0]), columns)
        pieces = []
        for start in range(0, windows, size):
            feed = {name: array[start : start + size] for name, array in each.items()}
            if "labels" in feed:
                feed["labels"] = feed["labels"].ravel()
            pieces.append(self._session.run(wanted, feed | common))
        return map(np.concatenate, zip(*pieces, strict=True))


def _numbers(given: Any, name: str, columns: Sequence[str], labels: int) -> np.ndarray:
    try:
        array = given.astype(np.float64).filled(np.nan) if hasattr(given, "filled") else np.asarray(given, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"`{name}` must be an array of numbers: {error}") from error
    width = len(columns) * labels
    if array.ndim == 1 and width == 1:
        array = array[:, None]
    if array.ndim not in (2, 3) or array.shape[-1] != width or not array.size:
        whose = f" of each of {labels} labels" * (labels > 1)
        raise InputError(
            f"`{name}` must be [rows, {width}] or [batch, rows, {width}] with at least one row, "
            f"for the columns {_some(columns)}{whose}; it is {list(array.shape)}."
        )
    return array


def _seconds(time: Any) -> np.ndarray:
    if getattr(time, "tz", None) is not None:  # A pandas index, which numpy would turn into UTC.
        time = time.tz_localize(None)
    array = np.asarray(time)
    if array.dtype.kind not in "iuM" or (array.dtype.kind == "M" and np.isnat(array).any()):
        raise InputError("`time` must be datetime64 values without NaT, or whole seconds since 1970.")
    return (array.astype("datetime64[s]") if array.dtype.kind == "M" else array).astype(np.int64, copy=False)


def _groups(given: Any, name: str, length: int) -> np.ndarray:
    groups = np.asarray(given)
    if groups.dtype.kind not in "iu" or groups.shape != (length,) or not 0 <= groups.max() < length:
        raise InputError(
            f"`{name}` must be {length} whole numbers: each one's group from 0 on, or {NO_GROUP} for none."
        )
    return np.maximum(groups.astype(np.int64), NO_GROUP)


def _check_shape(array: np.ndarray, name: str, shape: tuple[int, ...]) -> np.ndarray:
    if array.shape != shape:
        raise InputError(f"`{name}` must have the shape {shape}, not {array.shape}.")
    return array


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:8]) + ", ..." * (len(names) > 8)
