"""Batches of training examples, from synthetic series through the product's own pipeline."""

import numpy as np
import tensorflow as tf
from scipy.linalg import block_diag

from fc_trainer.panel import Panel
from fc_trainer.pipeline.clean import clean
from fc_trainer.pipeline.examples import Examples, to_examples
from fc_trainer.pipeline.features.inputs import features
from fc_trainer.pipeline.gaps import gapless
from fc_trainer.pipeline.layout import Layout
from fc_trainer.pipeline.peers import Peers, find_peers
from fc_trainer.pipeline.selection import Selection
from fc_trainer.pretrain.generator import damage, generate
from fc_trainer.pretrain.hard_cases import with_hard_cases, with_silences
from fc_trainer.pretrain.sampler import GroupSampler

SERIES = 384
# Seasons, and their share of the examples. A period of 0 stands for any other.
CALENDARS = {
    (1,): 0.11,
    (4,): 0.08,
    (12,): 0.23,
    (7, 364): 0.14,
    (5, 260): 0.03,
    (52,): 0.09,
    (24, 168): 0.19,
    (48, 336): 0.03,
    (96, 672): 0.02,
    (144, 1008): 0.015,
    (288, 2016): 0.025,
    (0,): 0.04,
}


def draw(rng: np.random.Generator, *, hard: bool = False) -> Examples:
    """SERIES examples of one calendar and one length of history."""
    seasons = list(CALENDARS)[rng.choice(len(CALENDARS), p=list(CALENDARS.values()))]
    period = seasons[0] or int(np.exp(rng.uniform(np.log(2), np.log(120))))
    block = int(
        rng.choice([24, 48] if period > 12 else [12, 24, 48], p=[0.5, 0.5] if period > 12 else [0.5, 0.42, 0.08])
    )
    longest = Layout((period, *seasons[1:]) if period > 1 else (), block).context
    shortest = max(10, period) if rng.random() < 0.15 else max(24, 3 * period)
    rows = (
        longest
        if rng.random() < (0.3 if longest < 300 else 0.45)
        else int(shortest * (longest / shortest) ** rng.random() ** 0.7)
    )
    told = [each for each in (period, *seasons[1:]) if 1 < each <= rows and (each == period or rng.random() < 0.85)]
    layout = Layout(tuple(told), block)
    rows = min(rows, layout.context)

    # Long series are dear to make, so each gives windows at several origins.
    origins = 1 if rows < 150 else 2 if rows < 500 else 4 if rows < 2000 else 6
    size = int(rng.choice([1, 2, 4, 8, 16], p=[0.15, 0.2, 0.25, 0.25, 0.15]))
    starts = np.cumsum(rng.integers(block, block + 3 * period + 24, origins)) - block
    sampler = GroupSampler(rng, SERIES // origins // size, size)
    series = generate(sampler, starts[-1] + rows + block, period)
    series = with_hard_cases(sampler, series, period) if hard else series
    windows = np.concatenate([series[start : start + rows + block] for start in starts], 1)
    history = with_silences(rng, damage(rng, windows[:rows]), 0.1 if hard else 0.04)
    history = np.pad(history, ((layout.context - rows, 0), (0, 0)), constant_values=np.nan)
    spread = np.ptp(np.quantile(windows[:rows][-200:], [0.03, 0.97], axis=0), axis=0)
    window = clean(tf.constant(history), seasons=layout.seasons, level=windows[0], spread=spread)
    window = gapless(window, layout.season)
    related = block_diag(*[np.ones((size, size))] * (SERIES // size))
    everyone = Selection(Panel.of_series(SERIES), 1)
    peers = Peers(*(each.mix(everyone) for each in find_peers(window, layout.season, related)))
    return to_examples(window, features(window, layout, peers, tf.zeros((SERIES, 0))), windows[rows:])
