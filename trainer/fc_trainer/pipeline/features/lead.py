"""Where a step lies."""

import numpy as np
import tensorflow as tf

from fc_trainer.pipeline.features.group import Encoding, Kind, group


@group(Kind.SEQUENCE, ["is ahead", "log of the lead"])
def position(of: Encoding) -> tf.Tensor:
    lead = np.maximum(of.time + 1, 0)
    return of.own.unit * np.stack([np.minimum(lead, 1), np.log1p(lead)])
