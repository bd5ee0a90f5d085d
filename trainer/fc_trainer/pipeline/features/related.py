"""What the series that move with this one are doing."""

import tensorflow as tf

from fc_trainer.pipeline.encoder.lags import SLOW, UNSEEN, total
from fc_trainer.pipeline.features.group import Encoding, Kind, group
from fc_trainer.pipeline.features.trend import SIGNALS
from fc_trainer.pipeline.layout import PAST

RIDGE = 0.1  # In units squared: peers that have hardly moved say nothing of how far this series would.


@group(Kind.CANDIDATE, [f"peers' {signal}: {name}" for signal in SIGNALS for name in ("latest move", "distance")])
def moves(of: Encoding) -> tf.Tensor:
    """The series is regressed on its peers.

    One candidate is how far they have moved since the rows that gave it its level, as during a silence. The other is
    how far it would move to stand by them as it usually does.
    """
    own, theirs, weight = of.own.misses, of.lent.misses, of.own.seen * SLOW[:PAST]
    weight /= total(weight) + UNSEEN
    theirs -= total(theirs * weight)
    leverage = theirs * weight
    slope = total(own * leverage) / (total(theirs * leverage) + RIDGE)
    then = tf.matmul(theirs, of.own.lines.attention[..., :1])
    return of.at_every_step(tf.concat([slope * (theirs[..., -1:] - then), slope * then + total(own * weight)], 2))


@group(Kind.CANDIDATE, ["peers' profile"])
def profile(of: Encoding) -> tf.Tensor:
    difference = of.lent.profile - of.own.profiles.values[:, 1:2]
    return difference[..., of.layout.shown] - tf.matmul(difference[..., :PAST], of.own.lines.attention[..., :1])
