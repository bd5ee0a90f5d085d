"""What the rows at other lags suggest, and how far to trust it."""

import numpy as np
import tensorflow as tf

from fc_trainer.networks.layers import project
from fc_trainer.pipeline.encoder.profiles import NAMES
from fc_trainer.pipeline.features.group import Encoding, Kind, group
from fc_trainer.pipeline.layout import TIMES

REACHES = (2, 8)  # Triangles over 3 and over 15 rows.


@group(Kind.CANDIDATE, [*(f"{name}, levelled" for name in (NAMES[0], *NAMES[2:])), *NAMES])
def profiles(of: Encoding) -> tf.Tensor:
    """Levelled, the second profile is the anchor itself."""
    return tf.concat([of.levelled[:, :1], of.levelled[:, 2:], of.profiles], 1) - of.anchor


@group(Kind.CANDIDATE, [f"anchor smoothed over {2 * reach - 1} rows" for reach in REACHES])
def smoothed(of: Encoding) -> tf.Tensor:
    """A mean of few cycles is noisy from row to row, and a recurrent network cannot look ahead to smooth it."""
    shown = np.arange(len(TIMES))[of.layout.shown]
    kernel = np.zeros((len(TIMES), len(REACHES), len(shown)), np.float32)
    for place, reach in enumerate(REACHES):
        for shift in range(1 - reach, reach):
            row = np.minimum(shown + shift, len(TIMES) - 1)
            kernel[row, place, np.arange(len(shown))] += (reach - abs(shift)) / reach**2 - (shift == 0)
    changes = project(of.own.profiles.values[:, 1:2], kernel.reshape(len(TIMES), -1))
    return tf.reshape(changes, [-1, len(REACHES), len(shown)])


@group(Kind.SEQUENCE, ["disagreement of the lags", "support of the lags"])
def support(of: Encoding) -> tf.Tensor:
    return tf.concat([of.own.profiles.spread, of.own.profiles.support * of.own.unit], 1)[..., of.layout.shown]
