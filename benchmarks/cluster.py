"""What a Dask cluster adds to each trial, on a loopback scheduler with two workers, and what follows for more of them.

python benchmarks/cluster.py
"""

import time
from collections import defaultdict
from typing import Any
from unittest import mock

import numpy as np
from distributed import LocalCluster

from fc_trainer import train
from fc_trainer.devices import start_tensorflow
from harness import show
from stream import sensors

TRIALS = 12


def main() -> None:
    start_tensorflow("cpu")
    from fc_trainer.search.execution import Workers
    from fc_trainer.search.trials import Trials

    search, send, seconds, travelled = Trials.search, Workers.train, defaultdict[str, float](float), []

    def timed_training(workers: Workers, runs: list, until: float) -> list:
        began = time.perf_counter()
        advanced = send(workers, runs, until)
        seconds["client"] -= (time.perf_counter() - began) / TRIALS
        seconds["training"] += (sum(run.spent for run in advanced) - sum(run.spent for run in runs)) / TRIALS
        travelled.append(advanced)
        return advanced

    def timed_search(trials: Trials, *arguments: Any) -> list:
        with mock.patch.object(Workers, "train", timed_training):
            began = time.perf_counter()
            done = search(trials, *arguments)
            seconds["client"] += (time.perf_counter() - began) / TRIALS
        began = time.perf_counter()
        for runs in travelled:
            trials.workers.train(runs, 0)  # With no step left to make, they only travel.
        seconds["travel"] = (time.perf_counter() - began) / TRIALS
        return done

    frame = sensors("hourly", 5000)
    loopback = {"host": "127.0.0.1", "dashboard_address": None}
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, scheduler_kwargs=scheduler, **loopback) as cluster,
        mock.patch.object(Trials, "search", timed_search),
    ):
        remote = train(frame, 12, trials=TRIALS, scheduler=cluster.scheduler_address)
    local = train(frame, 12, trials=TRIALS)
    if not np.allclose(remote.leaderboard["mase"], local.leaderboard["mase"], 1e-4):
        raise SystemExit("The cluster's scores differ from those of a local search.")
    parts = {
        "training": "Training, on a worker",
        "travel": "Travel to the worker and back, which is Dask's overhead",
        "client": "Sampling and scoring, on the client",
    }
    show(["A trial's", "Seconds"], [[title, f"{seconds[name]:.3f}"] for name, title in parts.items()])
    alone, serial = seconds["training"] + seconds["client"], seconds["client"] + seconds["travel"]
    speeds = [[workers, f"{alone / (seconds['training'] / workers + serial):.1f}"] for workers in (2, 8, 64)]
    show(["Workers", "Estimated speed, over one core's"], speeds)


if __name__ == "__main__":
    main()
