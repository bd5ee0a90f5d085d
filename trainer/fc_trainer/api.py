"""`train`, which `fc-train` wraps. All input is checked before TensorFlow is loaded."""

import contextlib
import gc
import importlib.util
import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fc_runtime.card import Card, check_horizon
from fc_runtime.errors import InputError
from fc_runtime.files import check_output
from fc_runtime.model_file import read_model
from fc_trainer.devices import large_arrays_on_the_heap, placed_on, start_tensorflow
from fc_trainer.settings import Settings

if TYPE_CHECKING:
    from fc_trainer.problem import Problem
    from fc_trainer.search.cluster import Cluster
    from fc_trainer.trained import Trained

log = logging.getLogger("fc_trainer")
SETTING_NAMES = [field.name for field in fields(Settings)]


def train(
    data: Any,
    horizon: int | None = None,
    *,
    out: str | Path | None = None,
    refit: str | Path | None = None,
    report: str | Path | None = None,
    future: Any = None,
    targets: Sequence[str] | str = (),
    known: Sequence[str] | str = (),
    past: Sequence[str] | str = (),
    replace: bool = True,
    started: float | None = None,
    **options: Any,
) -> Trained:
    """Search for the best forecaster of `data`, a DataFrame or a file, and write it to `out` if that is given.

    The arguments and `options` are those of `fc-train`, such as `time_limit`, `trials`, `seed` and `time_col`.
    Without `replace`, a file at `out` is replaced only if it is a model of the same series.
    `started` is the `time.monotonic()` from which the time limit counts, if that is before this call.
    """
    started = time.monotonic() if started is None else started
    searching = {name: options.pop(name) for name in SETTING_NAMES if name in options}
    earlier = None if refit is None else read_model(refit)[1]
    if earlier is not None:
        if fixed := [name for name in searching if name not in ("time_limit", "seed", "device", "scheduler")] + [
            name for name, given in (("targets", targets), ("known", known), ("past", past)) if given
        ]:
            raise InputError(f"--refit keeps the model's own settings, so --{fixed[0]} cannot go with it.")
        searching = earlier.training["settings"] | searching
        horizon = earlier.horizon if horizon is None else horizon
    elif horizon is None:
        raise InputError("Say how many steps to forecast, such as --horizon 12.")
    settings, horizon = Settings(**searching), check_horizon(horizon)
    if out is not None:
        check_output(out, [data, future])
    if report is not None:
        check_output(report, [data, out, refit, future])
    for package in ("tensorflow", "tf2onnx", "optuna", "statsmodels"):
        if importlib.util.find_spec(package) is None:
            raise InputError(
                f'Training needs {package}. Run pip install "fc-edge[train]", or ".[train]" in a checkout.'
            )
    from fc_runtime.frames import reading_options
    from fc_runtime.tables import read_plan
    from fc_trainer.reading import check_replacement, read_problem

    problem = read_problem(
        data, horizon, settings, options, {"targets": targets, "known": known, "past": past}, earlier
    )
    if out is not None and not replace:
        check_replacement(out, problem)
    if future is not None:
        if report is None or not problem.known:
            raise InputError("--future gives the report's forecast its plan, so it needs --report and --known.")
        planned = [problem.fields[field] for field in problem.panel.known]
        read_plan(future, reading_options(options), history=problem.table, known=planned, horizon=horizon)
    for note in problem.table.notes:
        log.info(note)

    checkpoint = None if out is None else Path(out).with_name(f"{Path(out).name}.checkpoint.npz")
    with _cluster(settings) as cluster:
        trained = _search(problem, settings, started, checkpoint, earlier, cluster, report=report is not None)
    if out is not None and checkpoint is not None:
        trained.save(out)
        checkpoint.unlink(missing_ok=True)
    if report is not None:
        from fc_trainer.report import write_report

        named = {"data_name": Path(data).name} if isinstance(data, str | Path) and data != "-" else {}
        write_report(trained, report, model_name=Path(out or "model.onnx").name, future=future, **named)
    return trained


def _search(
    problem: Problem,
    settings: Settings,
    started: float,
    checkpoint: Path | None,
    earlier: Card | None,
    cluster: Cluster | None,
    *,
    report: bool,
) -> Trained:
    from fc_trainer.search.budget import Budget

    budget = Budget(settings.seconds, started)
    with budget.ending_on_ctrl_c(), _few_collections():
        device = start_tensorflow(settings.device if cluster is None else "cpu", log.warning)
        from threadpoolctl import threadpool_limits

        from fc_trainer.export.package import package
        from fc_trainer.pipeline.blocks import WIDE
        from fc_trainer.search.checkpoint import Checkpoint
        from fc_trainer.search.recipe import Recipe
        from fc_trainer.search.run import Search

        budget.reserve_for_export(report=report, wide=problem.panel.series > WIDE)
        stack = device == "cuda" if cluster is None else cluster.start()
        recipe = None if earlier is None else Recipe.from_dict(earlier.training["recipe"])
        with threadpool_limits(1), placed_on(device), large_arrays_on_the_heap():
            search = Search(problem, settings, budget, Checkpoint(checkpoint, problem, settings), recipe)
            return package(problem, settings, search.run(stack=stack, cluster=cluster))


@contextlib.contextmanager
def _few_collections() -> Iterator[None]:
    """TensorFlow is a million long-lived objects, which the garbage collector would walk for seconds."""
    usual = gc.get_threshold()
    gc.set_threshold(max(usual[0], 200_000) if usual[0] else 0)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def _cluster(settings: Settings) -> contextlib.AbstractContextManager[Cluster | None]:
    if settings.scheduler is None:
        return contextlib.nullcontext()
    try:
        from fc_trainer.search.cluster import Cluster
    except ImportError as error:
        raise InputError('--scheduler needs an extra: pip install "fc-edge[cluster]".') from error
    return contextlib.closing(Cluster(settings.scheduler, settings.device))
