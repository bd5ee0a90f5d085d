"""The rows that the encoder reads. Their number is the same for every layout, however long its context."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from fc_trainer.pipeline.layout import LAG_COUNT, TIMES, Layout


class Sample(NamedTuple):
    """In the window's standard units. A value that is not seen may be any finite number."""

    values: tf.Tensor  # [columns, 1, TIMES]
    seen: tf.Tensor  # 1 for a reading; 0 for a gap, and for a row before the context or still to come
    lagged: tf.Tensor  # [columns, LAG_COUNT, TIMES]
    lagged_seen: tf.Tensor
    zero: tf.Tensor  # [columns, 1, 1]: where the data's own zero lies
    traits: tf.Tensor  # [columns or 1, LAG_COUNT, TRAITS]

    @classmethod
    def of_rows(cls, rows: tf.Tensor, seen: tf.Tensor, zero: tf.Tensor, traits: tf.Tensor) -> Sample:
        """From `[columns, 1 + LAG_COUNT, TIMES]`, the first at no lag."""
        (values, lagged), (own_seen, lagged_seen) = (tf.split(each, [1, LAG_COUNT], 1) for each in (rows, seen))
        return cls(values, own_seen, lagged, lagged_seen, tf.reshape(zero, [-1, 1, 1]), traits)

    @classmethod
    def of_columns(cls, values: tf.Tensor, weight: tf.Tensor, zero: tf.Tensor, layout: Layout) -> Sample:
        """From a window's `[columns, context]`. A row outside it is read from a gap that is put at its end."""
        padded = [tf.pad(each, [[0, 0], [0, 1]]) for each in (values, weight)]

        def at(lags: np.ndarray) -> list[tf.Tensor]:
            back = (TIMES - lags[:, None]).ravel()
            index = layout.context + np.where((back < 0) & (back >= -layout.context), back, 0).astype(np.int32)
            return [tf.reshape(tf.gather(each, index, axis=1), [-1, len(lags), len(TIMES)]) for each in padded]

        (values, seen), (lagged, lagged_seen) = at(np.zeros(1, int)), at(layout.lags)
        return cls(values, seen, lagged, lagged_seen, tf.reshape(zero, [-1, 1, 1]), tf.constant(layout.traits[None]))
