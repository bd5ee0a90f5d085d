"""A forecast for every arriving row, in constant memory.

Text passes through `lines` (records), `rows` (a time and numbers), `timeline` (which rows to believe) and `window`
(the recent rows) to `live`, which forecasts, judges and answers. `state` keeps the place across restarts.
"""

from fc_runtime.stream.live import Stream
from fc_runtime.stream.serve import serve

__all__ = ["Stream", "serve"]
