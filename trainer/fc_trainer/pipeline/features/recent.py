"""The last rows themselves, and the peers'. They are zero through the block."""

import tensorflow as tf

from fc_trainer.pipeline.features.group import Encoding, Kind, group


@group(Kind.SEQUENCE, ["reading", "residual", "observed", "peers' residual"])
def last_rows(of: Encoding) -> tf.Tensor:
    return of.until_now(tf.concat([of.own.misses, tf.concat([of.own.seen, of.lent.misses[:, 1:]], 1) * of.own.unit], 1))
