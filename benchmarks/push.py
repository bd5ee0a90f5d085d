"""Push rows to a stream one at a time, in a process that holds nothing else: push.py MODEL HISTORY ROWS [STATE].

It prints, as JSON, the rows per CPU second, the microseconds that a row takes outside the two graphs, and the peak
megabytes. stream.py runs it.
"""

import json
import re
import sys
import time
from pathlib import Path
from typing import Any

from fc_runtime import Stream
from fc_runtime.session import import_onnxruntime


def peak_megabytes(process: object = "self") -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[0]) * 1024 / 1e6


def main(model: str, history: str, rows: str, state: str | None = None) -> None:
    sessions, in_graphs = import_onnxruntime().InferenceSession, []
    run = sessions.run

    def timed(*arguments: Any) -> Any:
        began = time.perf_counter()
        outputs = run(*arguments)
        in_graphs.append(time.perf_counter() - began)
        return outputs

    records = list(map(json.loads, Path(rows).read_text().splitlines()))
    with Stream(model, history, state=state) as stream:
        sessions.run, began, used = timed, time.perf_counter(), time.process_time()
        assert all(stream.push(record)["status"] == "ok" for record in records)
        own, used = time.perf_counter() - began - sum(in_graphs), time.process_time() - used
    print(json.dumps([len(records) / used, 1e6 * own / len(records), peak_megabytes()]))


if __name__ == "__main__":
    main(*sys.argv[1:])
