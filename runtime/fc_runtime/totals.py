"""What --total adds up. The graph gives each total's mean and quantiles, since quantiles cannot be added."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fc_runtime.card import LEVELS, Card
from fc_runtime.errors import InputError
from fc_runtime.graph import NO_GROUP, Outputs

GRAND_TOTAL, BLANK = "total", "(blank)"


class Grouping(NamedTuple):
    names: list[str]
    groups: np.ndarray  # [series]: the place among `names` of the total that each series goes into.

    def take(self, series: np.ndarray) -> Grouping:
        return Grouping(self.names, self.groups[series])


class _Part(NamedTuple):
    """Series that are asked for the same steps, the totals that they go into, and the range of their sum in each."""

    series: np.ndarray  # bool [series]
    totals: np.ndarray
    widths: np.ndarray


def _widths(outputs: Outputs) -> np.ndarray:
    """`[series groups]`, between the outermost quantiles of the first group of steps."""
    assert outputs.total_quantiles is not None
    return np.ptp(outputs.total_quantiles[0], axis=1)


@dataclass(frozen=True)
class Total:
    """Whether to sum over the steps, over all series, and over the labels that agree in some `columns`."""

    steps: bool
    series: bool
    columns: tuple[str, ...]

    @classmethod
    def asked_of(cls, card: Card, given: str | Sequence[str] | None, *, explain: bool = False) -> Total | None:
        """What `--total` says, if the model can do that and what goes with it."""
        if explain:
            card.require_format_2("--explain")
        if given is None:
            return None
        card.require_format_2("--total")
        if explain:
            raise InputError("--explain cannot be used with --total: a total's median is not the sum of its parts'.")
        parts = given.split(",") if isinstance(given, str) else given if isinstance(given, list | tuple) else []
        words = list(dict.fromkeys(str(part).strip() for part in parts))
        if not 1 <= len(words) <= 2 or "" in words:
            raise InputError(f"--total takes steps, series, a label column, or two of these; not {given!r}.")
        return cls(
            "steps" in words, "series" in words, tuple(each for each in words if each not in ("steps", "series"))
        )

    @property
    def across(self) -> bool:
        """Whether several series go into one total."""
        return self.series or bool(self.columns)

    def groupings(self, series: list[str], fields: list[str], values: Sequence[Sequence[str]] = ()) -> list[Grouping]:
        """`fields` and each list of `values` tell each series' field and its text in one of the `columns`.

        Different fields, such as sales and customers, are never added to each other. With `series` and a column there
        are two levels: the column's totals, and then the grand total.
        """
        if not self.across:
            return [Grouping(series, np.arange(len(series)))]
        levels = [list(values)] * bool(self.columns) + [[[GRAND_TOTAL] * len(series)]] * self.series
        groupings = []
        for level in levels:
            parts = zip(*level, *[fields] * (len(set(fields)) > 1), strict=True)
            names = ["/".join(text or BLANK for text in texts) for texts in parts]
            places = {name: place for place, name in enumerate(dict.fromkeys(names))}
            groupings.append(Grouping(list(places), np.array([places[name] for name in names])))
        return groupings

    def add_up(self, values: np.ndarray, asked: np.ndarray, grouping: Grouping) -> np.ndarray:
        """The sums `[steps or 1, groups]` of the `asked` cells of `[steps, series]`, and NaN for a sum of none."""
        cells = np.stack([np.where(asked, values, 0), asked])
        cells = cells.sum(1, keepdims=True) if self.steps else cells
        sums = np.zeros((len(grouping.names), *cells.shape[:2]))
        np.add.at(sums, grouping.groups, np.moveaxis(cells, 2, 0))
        return np.where(sums[:, 1] > 0, sums[:, 0], np.nan).T

    def scored(self, actual: np.ndarray) -> np.ndarray:
        """The cells of `[steps, series]` that a backtest adds up: the readings, or over steps the gapless series."""
        seen = np.isfinite(actual)
        return seen & seen.all(0) if self.steps else seen

    def history(self, values: np.ndarray, grouping: Grouping, horizon: int = 1) -> np.ndarray:
        """`[rows, groups]` from `[rows, series]`. Over steps, each row has the total of the `horizon` that ends there.

        A gap is bridged with a straight line, or it would look like a fall of the total.
        """
        import pandas as pd  # Not at the top, since arrays never load it.

        frame = pd.DataFrame(values).interpolate(limit_area="inside")
        filled = (frame.rolling(horizon).sum() if self.steps else frame).to_numpy()
        return replace(self, steps=False).add_up(filled, np.isfinite(filled), grouping)

    def forecast(self, run: Callable[..., Outputs], asked: np.ndarray, grouping: Grouping) -> Outputs:
        """The outputs for the totals of the `asked` cells, in the place of those for single cells.

        `run` runs the graph on the window, which takes whole steps and whole series. Where labels with different dates
        go into one total over steps, it gives a part for each set of dates, and those are joined here.
        """
        quantiles = np.zeros((1 if self.steps else len(asked), len(grouping.names), len(LEVELS)))
        parts: list[_Part] = []
        for steps, series in self._rectangles(asked):
            outputs, used = self._summed(run, steps, series, grouping.groups)
            quantiles[np.ix_([0] if self.steps else np.flatnonzero(steps), used)] += outputs.total_quantiles
            parts.append(_Part(series, used, _widths(outputs)))
        sums = {name: self.add_up(getattr(outputs, name), asked, grouping) for name in ("baseline", "mean")}
        if self.steps and np.bincount(np.concatenate([part.totals for part in parts])).max() > 1:
            mean = sums["mean"][..., None]
            quantiles = mean + (quantiles - mean) * self._narrowing(run, asked, grouping, parts)[:, None]
        quantiles[np.isnan(sums["mean"])] = np.nan
        median = quantiles[..., LEVELS.index(0.5)]
        return Outputs.from_dict(sums | {"forecast": median, "quantiles": quantiles, "fallback": outputs.fallback})

    def _summed(
        self, run: Callable[..., Outputs], steps: np.ndarray, series: np.ndarray, groups: np.ndarray
    ) -> tuple[Outputs, np.ndarray]:
        """The graph's totals of these masks of steps and series, and the group that each of them is."""
        used, places = np.unique(groups[series], return_inverse=True)
        total_series = np.full(len(series), NO_GROUP)
        total_series[series] = places
        total_steps = np.where(steps, 0 if self.steps else steps.cumsum() - 1, NO_GROUP)
        return run(total_steps=total_steps, total_series=total_series), used

    def _narrowing(
        self, run: Callable[..., Outputs], asked: np.ndarray, grouping: Grouping, parts: list[_Part]
    ) -> np.ndarray:
        """For each total, its range over the sum of its parts' ranges, which would hold if their errors moved as one.

        The parts are taken to be as correlated as they are over all the dates, where the graph can sum them.
        """
        count, steps, series = len(grouping.names), asked.any(1), asked.any(0)
        by_part = grouping.groups + count * np.argmax([part.series for part in parts], 0)

        def moments(totals: np.ndarray, widths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            """The squared range of each total, if its parts were independent and if they moved as one."""
            return np.bincount(totals, widths**2, count), np.bincount(totals, widths, count) ** 2

        (whole, totals), (apart, pieces) = (self._summed(run, steps, series, by) for by in (grouping.groups, by_part))
        joint, (independent, as_one) = moments(totals, _widths(whole))[0], moments(pieces % count, _widths(apart))
        with np.errstate(all="ignore"):
            correlation = np.nan_to_num((joint - independent) / (as_one - independent), nan=1).clip(0, 1)
            independent, as_one = moments(*map(np.concatenate, zip(*[part[1:] for part in parts], strict=True)))
            return np.nan_to_num(np.sqrt(correlation + (1 - correlation) * independent / as_one), nan=1)

    def _rectangles(self, asked: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Masks of steps and of series that cover the `asked` cells, and split no total that they can keep whole."""
        patterns, which = np.unique(asked.T if self.steps else asked, axis=0, return_inverse=True)
        for place, pattern in enumerate(patterns):
            if pattern.any():
                yield (pattern, which == place) if self.steps else (which == place, pattern)
