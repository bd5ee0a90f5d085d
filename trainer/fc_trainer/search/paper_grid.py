"""The paper's grid search, with the winner chosen on validation rows."""

import itertools
import logging
import time
from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from fc_trainer.devices import cores, in_parallel
from fc_trainer.pipeline.paper import Design, PaperNetwork, imputed
from fc_trainer.search.budget import Budget
from fc_trainer.search.candidates import Candidate
from fc_trainer.search.paper_fit import fit_paper
from fc_trainer.search.sample import cleaned_rows
from fc_trainer.search.windows import Windows

log = logging.getLogger("fc_trainer")
SHAPES: dict[str, tuple] = {"n_input": (12, 24), "units": (64, 128, 256)}
LAYERS: dict[str, tuple] = {
    "dropout": (0.0, 0.1, 0.2, 0.3, 0.4),
    "pooling": (False, True),
    "dense1": (16, 32, 64, 128),
    "dense2": (0, 8, 16, 32),
    "dense3": (8, 16, 32),
}
TURN = 6


def designs(families: Sequence[str], seed: int) -> list[Design]:
    """The whole grid in a seeded order. Each shape takes TURN designs in a row, since each must be compiled."""
    rng, layers = np.random.default_rng(seed), list(itertools.product(*LAYERS.values()))
    shapes = sorted(itertools.product(families, *SHAPES.values()), key=lambda shape: shape[2])
    orders = [rng.permutation(len(layers)).reshape(-1, TURN) for _ in shapes]
    return [
        Design(*shape, *layers[index])
        for turn in zip(*orders, strict=True)
        for shape, some in zip(shapes, turn, strict=True)
        for index in some
    ]


def search_grid(windows: Windows, grid: Sequence[Design], seed: int, budget: Budget) -> list[Candidate]:
    """As much of `grid` as there is time for. Only the best candidate keeps its weights."""
    rows, done = _rows(windows, windows.validation.cutoff), list[Candidate]()
    end, reserved = budget.elapsed + 0.7 * budget.left, budget.reserved

    def tried(design: Design) -> Candidate:
        began = time.monotonic()
        network, whole = fit_paper(design, rows, seed, lambda: budget.spent() or budget.elapsed > end)
        seconds, forecast = time.monotonic() - began, windows.of_point(network)
        score = windows.validation.score(forecast)
        status = "failed: diverged" if score == np.inf else "done" if whole else "stopped early"
        return Candidate(
            design.name,
            design.family,
            network,
            forecast,
            score,
            seconds,
            network.parameters,
            status,
            searched=asdict(design),
        )

    for start in range(0, len(grid), cores()):
        done += in_parallel(tried, grid[start : start + cores()])
        best = min(done, key=lambda each: (each.status != "done", each.score))
        for each in done:
            if each is not best:
                each.forget()
        budget.reserved = reserved + min(best.seconds, 0.3 * budget.seconds) / budget.slowdown
        end = np.inf if best.status == "done" else end
        if len(done) % (5 * TURN) < cores():
            log.info(
                "%3.0f s  %d of %d designs tried; the best has MASE %.3f",
                budget.elapsed,
                len(done),
                len(grid),
                best.score,
            )
        if budget.spent() or budget.elapsed > end:
            break
    budget.reserved = reserved
    return done


def refit_paper(windows: Windows, winner: PaperNetwork, seed: int, budget: Budget) -> PaperNetwork:
    """The winning design trained afresh on all the rows, or the winner itself if there is no time for that."""
    network, whole = fit_paper(
        winner.design, _rows(windows, len(windows.validation.problem.values)), seed, budget.spent
    )
    return network if whole and all(np.isfinite(weight).all() for weight in network.weights.values()) else winner


def _rows(windows: Windows, end: int) -> np.ndarray:
    window, first = cleaned_rows(windows.validation.problem, windows.preprocessor, end)
    return imputed(window).numpy()[first.min() :]
