"""Check this Python's runtime against the answers that parity.py wrote: replay.py FOLDER [DEVICE].

It needs only fc_runtime, so it runs on a device, in a container or beside another onnxruntime.
"""

import json
import platform
import sys
from pathlib import Path

import numpy as np

from fc_runtime import Forecaster, InputError
from fc_runtime.session import import_onnxruntime


def replay(folder: Path, device: str = "cpu") -> tuple[dict[str, bool], float]:
    """Whether each case passed, and the largest difference as a share of the tolerance."""
    cases = json.loads((folder / "cases.json").read_text())
    forecasters = {name: Forecaster.load(folder / name, device=device) for name in cases["cards"]}
    passed, largest = {}, 0.0
    for case in cases["forecasts"]:
        got = forecasters[case["model"]].run(np.array(case["history"], float), case["horizon"], case["future"])
        tolerance = np.array(case["tolerance"])
        differences = [
            np.max(np.abs(got.forecast - case["forecast"]) / tolerance),
            np.max(np.abs(got.baseline - case["baseline"]) / tolerance),
            np.max(np.abs(got.quantiles - case["quantiles"]) / tolerance[:, None]),
        ]
        passed[case["name"]] = bool(np.max(differences) <= 1) and got.fallback.tolist() == case["fallback"]
        largest = max(largest, *differences)
    for case in cases["refused"]:
        try:
            Forecaster.load(folder / case["model"], device=device)
            passed[case["model"]] = False
        except InputError as error:
            passed[case["model"]] = case["message"] in str(error)
    return passed, largest


if __name__ == "__main__":
    results, difference = replay(Path(sys.argv[1]), *sys.argv[2:3])
    failed = [name for name, passed in results.items() if not passed]
    print(f"onnxruntime {import_onnxruntime().__version__} on {platform.machine()}")
    print(f"Largest difference: {difference:.2g} of the tolerance", *[f"FAILED {name}" for name in failed], sep="\n")
    print(f"{len(results) - len(failed)} passed, {len(failed)} failed")
    sys.exit(bool(failed))
