"""Basis functions of the calendar and of the covariates: the terms that effects are sums of."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import tensorflow as tf

from fc_trainer.pipeline.effects.calendar import PARTS, Clock, Holidays
from fc_trainer.problem import LARGEST

NOW = (0, 1)


class Term(NamedTuple):
    """A function of `(source - centre) / width`, less its usual value, so that zero stands for "unknown".

    A ramp is that number held within `bounds`, a bump is a triangle over -1 to 1, and a wave is its sine.
    """

    effect: str  # The name that `--explain` gives it.
    part: str  # The terms of a part are kept or dropped together.
    source: str | int  # A part of the date, or a place among the covariates.
    shape: Literal["ramp", "bump", "wave"]
    centre: float
    width: float = 1.0
    bounds: tuple[float, float] = (0.0, 1.0)
    ages: tuple[int, int] = NOW  # It is averaged over the rows of these ages, as in `range`. -1 is the next row.
    mean: float = 0.0
    reference: float = 0.0  # Its value where the effect counts as absent.


class Values(NamedTuple):
    calendar: tf.Tensor | None  # [batch, terms, rows]
    covariates: tf.Tensor | None  # [members, terms, rows]


@dataclass(frozen=True, eq=False)
class Basis:
    """The calendar's terms come first. A covariate is standardised, after its log is taken if it is `logged`."""

    terms: Sequence[Term]
    centre: np.ndarray
    scale: np.ndarray
    logged: np.ndarray
    holidays: Holidays | None = None

    @property
    def dated(self) -> int:
        """The number of the calendar's terms."""
        return sum(isinstance(term.source, str) for term in self.terms)

    def of(self, seconds: tf.Tensor, timed: tf.Tensor, covariates: tf.Tensor | None) -> Values:
        """From `[batch, rows]` times, which count if `timed` is 1, and float64 `[members, covariates, rows]`."""
        return Values(self.of_calendar(seconds, timed), self.of_covariates(covariates))

    def standardised(self, covariates: tf.Tensor) -> tf.Tensor:
        if self.logged.any():
            covariates = tf.where(self.logged[:, None], tf.math.log(covariates), covariates)
        return (covariates - self.centre[:, None]) / self.scale[:, None]

    def of_calendar(self, seconds: tf.Tensor, timed: tf.Tensor) -> tf.Tensor | None:
        if not (terms := self.terms[: self.dated]):
            return None
        clock, parts = Clock(seconds, self.holidays), sorted({str(term.source) for term in terms})
        sources = tf.concat([tf.expand_dims(PARTS[part](clock), 1) for part in parts], 1)
        return _centred(terms, sources, [parts.index(str(term.source)) for term in terms]) * timed

    def of_covariates(self, covariates: tf.Tensor | None) -> tf.Tensor | None:
        if not (terms := self.terms[self.dated :]):
            return None
        covariates = self.standardised(covariates)
        seen = tf.abs(covariates) < min(LARGEST, 1e30)
        sources = tf.cast(tf.where(seen, covariates, np.float64(0)), tf.float32)
        keys = [term._replace(part="", ages=NOW) for term in terms]
        plain = list(dict.fromkeys(keys))
        places = [int(term.source) for term in plain]
        now = _centred(plain, sources, places) * tf.gather(tf.cast(seen, tf.float32), places, axis=1)
        moved = list(dict.fromkeys(key for key, term in zip(keys, terms, strict=True) if term.ages != NOW))
        spans = sorted({term.ages for term in terms} - {NOW})
        if moved:
            now = tf.concat([now, *_over_ages(tf.gather(now, [plain.index(key) for key in moved], axis=1), spans)], 1)
        made = [(key, NOW) for key in plain] + [(key, ages) for ages in spans for key in moved]
        return _in_order(now, [made.index((key, term.ages)) for key, term in zip(keys, terms, strict=True)])


def _centred(terms: Sequence[Term], sources: tf.Tensor, places: list[int]) -> tf.Tensor:
    parts, order = [], []
    for shape in ("ramp", "bump", "wave"):
        if chosen := [index for index, term in enumerate(terms) if term.shape == shape]:
            numbers = [(terms[each].centre, 1 / terms[each].width, *terms[each].bounds) for each in chosen]
            centre, slope, low, high = np.array(numbers, np.float32).T[..., None]
            place = (tf.gather(sources, [places[each] for each in chosen], axis=1) - centre) * slope
            if shape == "ramp":
                parts.append(tf.minimum(tf.maximum(place, low), high))
            else:
                parts.append(tf.nn.relu(1 - tf.abs(place)) if shape == "bump" else tf.sin(place))
            order += chosen
    means = np.array([term.mean for term in terms], np.float32)[:, None]
    return _in_order(tf.concat(parts, 1), np.argsort(order).tolist()) - means


def _over_ages(values: tf.Tensor, spans: list[tuple[int, int]]) -> list[tf.Tensor]:
    """Rows before the first and after the last count as unknown."""
    oldest, ahead = max(stop for _, stop in spans), 2
    padded = tf.pad(values, [[0, 0], [0, 0], [oldest, ahead]])
    totals = tf.cumsum(padded, 2)

    def aged(rows: tf.Tensor, age: int) -> tf.Tensor:
        return rows[:, :, oldest - age : -ahead - age]

    return [
        aged(padded, start) if stop == start + 1 else (aged(totals, start) - aged(totals, stop)) * (1 / (stop - start))
        for start, stop in spans
    ]


def _in_order(values: tf.Tensor, places: list[int]) -> tf.Tensor:
    return values if places == list(range(values.shape[1])) else tf.gather(values, places, axis=1)
