"""What a command costs. Linux only."""

import os
import subprocess
import time
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # At the peak. Linux counts the caller's own peak in, so a caller that reports it stays small.

    def __str__(self) -> str:
        taken = f"{self.seconds:.3g} s" if self.seconds >= 0.9995 else f"{1000 * self.seconds:.3g} ms"
        return f"{taken}, {self.megabytes:,.0f} MB"


def cost_of(*command: object, stdin: Path | None = None) -> Cost:
    with open(stdin or os.devnull) as source:
        began = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdin=source, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"This failed: {' '.join(map(str, command))}")
    return Cost(time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e6)
