"""A forecast for every arriving row, in constant memory.

Text passes through `lines` (records) and the model's schema (rows) to the `gateway`, which has a `device` for each
label. Its `timeline` decides which rows to believe and its `window` holds them. `live` has them forecast and judged,
and `answers` words the result. `state` keeps the place across restarts.
"""

from fc_runtime.stream.lines import serve
from fc_runtime.stream.live import Stream

__all__ = ["Stream", "serve"]
