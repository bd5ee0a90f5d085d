"""`stale`: evidence that a refit would help, which larger errors alone are not. No refit removes noise."""

from typing import NamedTuple

from fc_trainer.alarms.tensors import Tensor, greatest, joined, least, op, weights, where

# The errors are followed over three seasons, so that one busy afternoon is no evidence, but within these numbers of
# readings. Half of them are needed for a verdict.
SEASONS, LEAST_MEMORY, MOST_MEMORY = 3, 100, 1000
LARGEST_MISS = 3  # In the half widths of the outer interval, so that a few wild readings make no model stale.
# The model is stale where its error is so many times validation's and so many times a simple rival's, or where it is
# so many times VAR's. Over 100 readings, chance moves such a ratio by less than a tenth.
OVER_VALIDATION, OVER_RIVAL, OVER_VAR = 2.0, 1.25, 1.4
CARRY_OVER = 0.7  # One rival expects this share of the last error to come again.
RECOVERY = 0.9  # A stale series must come under this share of the limits.
TERMS = ("reading", "forecast", "var", "last", "bias", "previous")
OWN: dict[str, float] = {"reading": 1, "forecast": -1}
ERRORS: tuple[dict[str, float], ...] = (
    OWN,
    {"reading": 1, "var": -1},
    OWN | {"bias": -1},  # This rival and the next mend the forecast by its recent errors.
    OWN | {"previous": -CARRY_OVER},
    {"reading": 1, "last": -1},
)


class Staleness(NamedTuple):
    seen: Tensor
    sizes: Tensor  # The recent mean size of each of ERRORS.
    bias: Tensor
    previous: Tensor  # The last error.
    reason: Tensor  # 0 for none, 1 for worse than in validation, 2 for worse than VAR.

    def mean_error(self) -> Tensor:
        return self.sizes.split(1, len(ERRORS) - 1)[0]


WIDTHS = (1, len(ERRORS), 1, 1, 1)


def after(state: Staleness, reading: Tensor, forecast: Tensor, var: Tensor, last: Tensor, width: Tensor) -> Staleness:
    """The means with one more reading.

    `last` is the one before it, and `width` half the outer interval's, or validation's mean error if that is more.
    """
    errors = joined(reading, forecast, var, last, state.bias, state.previous) @ weights([*ERRORS, OWN], TERMS)
    most = LARGEST_MISS * width
    errors, own = greatest(least(errors, most), op("Neg", most)).split(len(ERRORS), 1)
    count = state.seen + 1
    sizes, bias = state.sizes + (abs(errors) - state.sizes) / count, state.bias + (own - state.bias) / count
    return Staleness(count, sizes, bias, own, state.reason)


def verdict(state: Staleness, validation: Tensor, season: Tensor) -> list[Tensor]:
    """`seen`, held to the memory, and the `reason`. `validation` is the mean size of its errors, or 0 if unknown."""
    memory = least(greatest(SEASONS * season, LEAST_MEMORY), MOST_MEMORY)
    own, var, *rivals = state.sizes.split(*[1] * len(ERRORS))
    own = own * where(state.reason > 0, 1 / RECOVERY, 1) * (state.seen >= memory / 2).number()
    worse = (own > OVER_VALIDATION * validation) & (validation > 0) & (own > OVER_RIVAL * least(var, *rivals))
    # Against VAR, errors no larger than those of validation are no cause for concern.
    beaten = own > OVER_VAR * greatest(var, validation)
    return [least(state.seen, memory), where(worse, 1, 2 * beaten.number())]
