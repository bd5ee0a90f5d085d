"""The time that a search has left."""

import contextlib
import logging
import math
import signal
import statistics
import threading
import time
from collections import deque
from collections.abc import Iterator

log = logging.getLogger("fc_trainer")

MARGIN, WIDEST_MARGIN = 0.03, 5.0  # Of the limit, and in seconds: for what no estimate foresees.
EXPORT_SECONDS, REPORT_SECONDS = (3.5, 7.0), 1.5  # The export's on a quick and on a slow processor.
WIDE_EXPORT = 1.7  # Times as long, for a graph that has loops over blocks of series.
PROBE_SECONDS, PROBES, PROBE_EVERY = 0.02, 3, 2.0


class Budget:
    """What must follow the training is `reserved`, in seconds of a free core. Other programs make that take longer."""

    def __init__(self, seconds: float, started: float) -> None:
        self.seconds, self.started = seconds, started
        self.reserved = 0.0
        self.interrupted = False
        self._slowdowns = deque([1.0], PROBES)
        self._probed = -math.inf

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.started

    @property
    def slowdown(self) -> float:
        """How many times as long work has lately taken as it would on a free core."""
        return statistics.fmean(self._slowdowns)

    @property
    def left(self) -> float:
        return 0.0 if self.interrupted else max(0.0, self.seconds - self.reserved * self.slowdown - self.elapsed)

    def spent(self) -> bool:
        return self.left == 0

    def allows(self, seconds: float) -> bool:
        """Whether there is time for what takes so long on a free core."""
        return self.left > seconds * self.slowdown

    def reserve(self, seconds: float) -> None:
        """Set time aside for what has just taken so long, and must be done again."""
        self.measure_load()
        self.reserved += seconds / self.slowdown

    def reserve_for_export(self, *, report: bool, wide: bool = False) -> None:
        """Converting a graph is Python work like the imports just done, so they tell how long it will take."""
        self.measure_load(PROBES)
        quick, slow = EXPORT_SECONDS
        self.reserved += (
            min(max(self.elapsed / self.slowdown, quick), slow) * (WIDE_EXPORT if wide else 1) + REPORT_SECONDS * report
        )
        self.seconds -= min(MARGIN * self.seconds, WIDEST_MARGIN)

    def measure_load(self, probes: int = 1) -> None:
        """Keep a core busy for a moment, and see how much of it this program gets. Call it while no other work runs."""
        if math.isinf(self.seconds) or self.elapsed < self._probed + PROBE_EVERY:
            return
        self._probed = self.elapsed
        for _ in range(probes):
            began, used = time.perf_counter(), time.thread_time()
            while time.thread_time() - used < PROBE_SECONDS:
                pass
            self._slowdowns.append(max((time.perf_counter() - began) / (time.thread_time() - used), 1.0))

    @contextlib.contextmanager
    def ending_on_ctrl_c(self) -> Iterator[None]:
        """The first Ctrl-C uses up the time, so that the best model so far is exported. A second one aborts."""
        if threading.current_thread() is not threading.main_thread():
            yield
            return

        def interrupt(*_: object) -> None:
            if self.interrupted:
                raise KeyboardInterrupt
            self.interrupted = True
            log.warning("Stopping the search and exporting the best model so far. Press Ctrl-C again to abort.")

        previous = signal.signal(signal.SIGINT, interrupt)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, previous)
