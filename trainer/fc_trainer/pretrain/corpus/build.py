"""Make the corpus from its sources. An interrupted build goes on where it stopped."""

import hashlib
import logging
from pathlib import Path

import pandas as pd

from fc_trainer.pretrain.corpus import store
from fc_trainer.pretrain.corpus.fetch import fetch
from fc_trainer.pretrain.corpus.reshape import readings, spaced
from fc_trainer.pretrain.corpus.sources import LIST, Recipe, Source, sources

CALENDAR_SEASONS = {"YS": (), "QS": (4,), "MS": (12,), "W": (52,), "D": (7, 364), "B": (5, 260)}
LONGEST_SEASON = 2016  # Rows: a week of five-minute readings.

log = logging.getLogger(__name__)


def build(folder: Path, listing: Path = LIST) -> Path:
    """Download and convert what `folder` still lacks, and return the file that `store.load` reads."""
    sets = []
    for source in sources(listing):
        parts = [real for recipe in source.recipes for real in converted(source, recipe, folder)]
        weight = len(parts) ** -0.5  # Four sets of one source teach about as much as two sources.
        sets += [real._replace(held_out=source.held_out, weight=weight) for real in parts]
    store.save(folder / "corpus.npz", sets)
    return folder / "corpus.npz"


def converted(source: Source, recipe: Recipe, folder: Path) -> list[store.RealSet]:
    """Return a recipe's sets. They are kept in a file that is named for the recipe and the commit."""
    path = folder / "sets" / f"{hashlib.sha256(repr((source.commit, recipe)).encode()).hexdigest()[:16]}.npz"
    if not path.exists():
        log.info("Reading %s from %s", recipe.name, source.repository)
        root = fetch(source.repository, source.commit, recipe.files, folder / "files")
        numbers, labels = readings(recipe, root)
        sets = [
            store.RealSet(
                name=f"{recipe.name}/{step}",
                source=source.name,
                values=spaced(numbers, labels, recipe, step),
                seasons=seasons(step),
                related=recipe.related,
                held_out=False,
                weight=1.0,
            )
            for step in recipe.steps
        ]
        path.parent.mkdir(exist_ok=True)
        store.save(path, sets)
    return store.load(path)


def seasons(step: str) -> tuple[int, ...]:
    """Return the rows in each cycle of the calendar that a spacing shows."""
    if step in CALENDAR_SEASONS:
        return CALENDAR_SEASONS[step]
    day = pd.Timedelta(days=1) // pd.Timedelta(step)
    return tuple(rows for rows in (day, 7 * day) if rows <= LONGEST_SEASON)
