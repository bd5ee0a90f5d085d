"""Other levels that the series may go to, and slopes that it may keep."""

import tensorflow as tf

from fc_trainer.pipeline.encoder.levels import HEADS
from fc_trainer.pipeline.encoder.together import DIRECT
from fc_trainer.pipeline.features.group import Encoding, Kind, group

SIGNALS = ("readings", "residuals")


@group(Kind.CANDIDATE, [f"level {head + 1} of the {signal}" for signal in SIGNALS for head in range(1, HEADS)])
def levels(of: Encoding) -> tf.Tensor:
    return of.at_every_step(of.own.lines.levels[:, :2, 1:] - of.own.lines.levels[:, :2, :1])


@group(Kind.CANDIDATE, [f"slope {head + 1} of the {signal}" for signal in SIGNALS for head in range(HEADS)])
def slopes(of: Encoding) -> tf.Tensor:
    """Each runs from the row at which its level stands, and so through a gap too."""
    slope, start = of.own.lines.slopes[:, :2], tf.tile(of.own.lines.time, [1, 2, 1])
    slope, start = (tf.reshape(each, [-1, 2 * HEADS, 1]) for each in (slope, start))
    return slope * (of.time - start)


@group(Kind.CANDIDATE, ["zero", "highest", "lowest"])
def bounds(of: Encoding) -> tf.Tensor:
    return of.own.bounds - of.anchor


@group(Kind.CANDIDATE, [f"encoder's departure {number + 1}" for number in range(DIRECT)])
def direct(of: Encoding) -> tf.Tensor:
    return tf.pad(of.outlook.direct[..., : of.layout.block] * of.own.unit, [[0, 0], [0, 0], [of.layout.window, 0]])
