"""Regression imputation: where peers follow a series almost exactly, their readings stand in for its latest gaps.

The prior borrows from any peer, but cautiously, since real ones are seldom so close.
"""

import tensorflow as tf

from fc_trainer.pipeline.clean import Window
from fc_trainer.pipeline.peers import Mix

TWIN = 0.8  # The least correlation of their shocks.
ROWS, FEWEST_PAIRS = 96, 12  # The last rows, which are fitted and filled; and those in which all must have readings.
UNSEEN = 1e-9  # Keeps a mean over no rows defined.


def filled_from_twins(window: Window, peers: Mix) -> Window:
    """A column is filled only if its line through the peers' mean misses by less than it moves from row to row."""
    values, weight = tf.transpose(window.values), tf.transpose(window.weight)

    def mean(of: tf.Tensor, where: tf.Tensor) -> tf.Tensor:
        return tf.reduce_sum(of * where, 1, keepdims=True) / (tf.reduce_sum(where, 1, keepdims=True) + UNSEEN)

    def filled() -> list[tf.Tensor]:
        own, seen = values[:, -ROWS:], weight[:, -ROWS:]
        theirs = tf.squeeze(peers.of(own), 1)
        absent = tf.squeeze(peers._replace(weight=tf.abs(peers.weight)).of(1 - seen), 1)
        present = tf.cast(absent <= 0, tf.float32)
        pairs = seen * present
        theirs -= mean(theirs, pairs)
        line = mean(own, pairs) + theirs * mean(own * theirs, pairs) / (mean(theirs * theirs, pairs) + UNSEEN)
        steps = own[:, 1:] - own[:, :-1]
        close = mean((own - line) * (own - line), pairs) < mean(steps * steps, seen[:, 1:] * seen[:, :-1])
        close &= (peers.summary[:, :, 0] >= TWIN) & (tf.reduce_sum(pairs, 1, keepdims=True) >= FEWEST_PAIRS)
        taken = (present - pairs) * tf.cast(close, tf.float32)
        return [tf.concat([values[:, :-ROWS], own + taken * line], 1), tf.concat([weight[:, :-ROWS], seen + taken], 1)]

    made = tf.cond(tf.reduce_min(weight[:, -ROWS:]) < 1, filled, lambda: [values, weight])
    values, weight = (tf.transpose(tf.ensure_shape(each, values.shape)) for each in made)
    return window._replace(values=values, weight=weight)
