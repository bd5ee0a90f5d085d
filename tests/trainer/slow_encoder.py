"""The encoder, the features and the GRU again, one series, one lag and one row at a time, in float64."""

from statistics import NormalDist
from types import SimpleNamespace

import numpy as np

from fc_runtime.card import LEVELS
from fc_trainer.pipeline.features.inputs import NAMES
from fc_trainer.prior import load_prior

NORMAL = np.array([NormalDist().inv_cdf(level) for level in LEVELS])
TIMES = np.array([-33 - round(place + 0.17 * place**2) for place in range(31, -1, -1)] + list(range(-32, 48)))
PAST = TIMES < 0
MEMORIES = [np.where(PAST, rate ** (63.0 - np.arange(112)), 0) for rate in (0.6, 0.88, 0.97, 1)]
MEMORIES = [each / each.sum() for each in MEMORIES]
LEADS = [np.isin(TIMES, steps) / len(steps) for steps in (range(3), range(12), range(12, 48))]


def dense(weights, name, vector, row=0):
    return np.hstack(vector) @ weights[f"{name}.kernel"] + weights[f"{name}.bias"][row]


def sigmoid(vector):
    return 0.5 + 0.5 * np.tanh(vector / 2)


def swish(vector):
    return vector * sigmoid(vector)


def squash(values):
    values = np.hstack(values)
    return values / np.sqrt(1 + abs(values))


def mean(values, weights, unseen=0):
    return (values @ weights + unseen * 1e-6) / (weights.sum() + 1e-6)


def logs(errors):
    return np.log(np.hstack(errors) + 0.003)


def rows_at(window, lag):
    rows = len(window.values) + TIMES - lag
    seen = np.array([0 <= row < len(window.values) and window.weight[row] == 1 for row in rows])
    return np.array([window.values[row] if is_seen else 0 for row, is_seen in zip(rows, seen, strict=True)]), seen


def compared(own, values, seen):
    """One lag's rows beside the latest."""
    lag, misses = SimpleNamespace(values=values, seen=seen), own.values - values
    pairs = [each * seen * own.seen for each in MEMORIES]
    lag.offsets = np.array([mean(misses, each) for each in pairs])
    then = mean(values, pairs[2]) - own.zero
    lag.growth = np.clip((abs(then + lag.offsets[2]) + 0.02) / (abs(then) + 0.02), 0.1, 10)
    errors = [mean(abs(misses - moved), each, unseen=1) for moved in (0, lag.offsets[2]) for each in pairs]
    coming = [each * seen for each in LEADS]
    lag.coverage = np.array([each.sum() + 1e-6 for each in pairs + coming])
    moves = squash([lag.offsets, *(mean(values, each) for each in coming)])
    lag.described = [logs([*errors, lag.growth]), moves, lag.coverage]
    return lag


def attended(scores, rows, weights):
    shares = [np.exp(min(score, 20)) * weight for score, weight in zip(scores, weights, strict=True)]
    return sum(share * each for share, each in zip(shares, rows, strict=True)) / (sum(shares) + 1), sum(shares) + 1


def profiles(weights, own, lags):
    contexts, first_scores = np.split(dense(weights, "lag.context", [own.state]), 2), []
    for place, lag in enumerate(lags):
        lag.state = lag.state + swish(dense(weights, "lag.first", [lag.state]) + contexts[0])
        score, *ways = dense(weights, "lag.align", [lag.state], place)
        options = [lag.values, own.zero + (lag.values - own.zero) * lag.growth, *(lag.values + lag.offsets[:, None])]
        lag.aligned = np.average(options, 0, np.exp(ways - np.max(ways)))
        first_scores.append(score)
    aligned, seen = [lag.aligned for lag in lags], [lag.seen for lag in lags]
    first, mass = attended(first_scores, aligned, seen)
    own.spread, own.support = attended(first_scores, abs(aligned - first), seen)[0], 1 - 1 / mass
    scores = []
    for place, lag in enumerate(lags):
        apart = logs([mean(abs(lag.aligned - first), each * lag.seen, unseen=1) for each in MEMORIES + LEADS])
        state = lag.state + swish(dense(weights, "lag.second", [lag.state, apart]) + contexts[1])
        scores.append(dense(weights, "lag.heads", [state], place))
    trust = seen / (1 + ((aligned - first) / (0.5 * own.spread + 0.01)) ** 2)
    read = [(aligned, seen)] * 3 + [(aligned, trust)] * 2 + [([lag.values for lag in lags], seen)] * 2
    heads = [attended(head, *rows)[0] for head, rows in zip(np.transpose(scores), read, strict=True)]
    return np.array([np.zeros(len(TIMES)), *heads, first])


def encode(window, layout):
    """All that a series' features need from the series itself."""
    weights, own = load_prior(NAMES).encoder, SimpleNamespace()
    (values, own.seen), lagged = rows_at(window, 0), [rows_at(window, lag) for lag in layout.lags]
    own.centre = mean(values, slow := MEMORIES[2] * own.seen)
    readings = np.hstack([rows[seen] for rows, seen in lagged]) - own.centre
    far = abs(readings).sum() / (len(readings) + 1)
    own.size = size = mean(abs(values - own.centre), slow) + 0.05 * far + 1e-5
    zero = np.clip(-window.centre / (window.scale or 1e-200), -1e4, 1e4)
    own.values, own.zero = (values - own.centre) / size * own.seen, np.clip((zero - own.centre) / size, -100, 100)
    own.bounds = np.array([own.zero, readings.max(initial=0) / size, readings.min(initial=0) / size])
    lags = [compared(own, (rows - own.centre) / size * seen, seen) for rows, seen in lagged]
    for place, (lag, traits) in enumerate(zip(lags, layout.traits, strict=True)):
        lag.state = swish(dense(weights, "lag.input", lag.described) + dense(weights, "lag.traits", [traits], place))
    read = [*(lag.state[:12] for lag in lags), squash([own.values[PAST], own.bounds, far / size]), own.seen[PAST]]
    own.state = swish(dense(weights, "series.first", read))

    own.profiles = profiles(weights, own, lags)
    seen, slow = own.seen[PAST], slow[PAST]
    misses = (own.values - own.profiles)[:, PAST] * seen
    steps = np.array([0, *(np.diff(misses[1]) * seen[1:] * seen[:-1]), 0])
    strayed = (misses[1] - mean(misses[1], slow)) * seen
    sizes = [mean(abs(each) ** power, slow) ** (1 / power) for power in (0.5, 1) for each in (steps[:-1], strayed)]
    own.unit = unit = np.dot(sizes, [0.6, 0.4, 0.09, 0.06]) + 0.02
    errors = logs([*(abs(each) @ memory[PAST] / unit for each in misses for memory in MEMORIES[1:3]), *sizes])
    read = [own.state, squash([strayed / unit, own.profiles[1, ~PAST]]), errors]
    own.state = own.state + swish(dense(weights, "series.second", read))

    scores, context = [], dense(weights, "row.context", [own.state])
    for row in range(len(seen)):
        described = [squash([strayed[row] / unit, steps[row : row + 2] / unit]), seen[row]]
        state = swish(dense(weights, "row.input", described, row) + context)
        scores.append(dense(weights, "row.heads", [state], row))
    attention = np.exp(np.clip(scores, -25, 25)).T * seen
    own.attention = attention / (attention.sum(1, keepdims=True) + np.exp(-37.5))
    own.levels, own.times = misses @ own.attention.T, own.attention @ TIMES[PAST]
    apart = TIMES[PAST] - own.times[:, None]
    own.slopes = misses @ (own.attention * apart).T / ((own.attention * apart**2).sum(1) + 0.1)
    own.misses, own.slow = (misses[:2] - own.levels[:2, :1]) * seen, slow
    return own


def borrowed(correlations, index, lent):
    """The peers' weighted mean, and how alike they are."""
    size = correlations.size[index].astype(float)
    share = abs(size) ** 3 / ((abs(size) ** 3).sum() + 1e-4)
    summary = [share @ abs(size), -np.log(max(share @ share, 1e-9)) * share.sum() ** 2]
    return (share * np.sign(size)) @ np.array([np.hstack(lent(other)) for other in correlations.others[index]]), summary


def features(index, everyone, preprocessor):
    """The network's inputs `[steps, features]` and its context; and the anchor and the unit in standard units."""
    weights, own, layout = load_prior(NAMES).encoder, everyone[index], preprocessor.layout
    shapes, shocks = preprocessor.peers
    by_shape, shape_summary = borrowed(shapes, index, lambda at: [everyone[at].profiles[1], everyone[at].state[:32]])
    by_shock, shock_summary = borrowed(
        shocks, index, lambda at: [*np.clip(everyone[at].misses / everyone[at].unit, -50, 50), everyone[at].state[:32]]
    )
    theirs = by_shock[:128].reshape(2, 64)
    read = [own.state, squash(theirs[:, -32:]), by_shock[128:], by_shape[112:], shock_summary, shape_summary]
    state = own.state + swish(dense(weights, "series.peers", read))
    state = state + swish(dense(weights, "series.deep", [state]))
    context, *direct = np.split(dense(weights, "series.output", [state]), [64, 112])

    levelled = own.profiles + own.levels[:, :1]
    anchor, rows = levelled[1], []
    rows += [*(np.delete(levelled, 1, 0) - anchor), *(own.profiles - anchor)]
    for reach in (2, 8):
        triangle = np.convolve(np.ones(reach), np.ones(reach)) / reach**2
        rows.append(np.convolve(np.pad(anchor, reach - 1, "edge"), triangle, "valid") - anchor)
    rows += [own.levels[signal, head] - own.levels[signal, 0] for signal in range(2) for head in (1, 2)]
    rows += [own.slopes[signal, head] * (TIMES - own.times[head]) for signal in range(2) for head in range(3)]
    rows += [*(own.bounds[:, None] - anchor), *(np.pad(each, (64, 0)) * own.unit for each in direct)]
    for mine, peers in zip(own.misses, theirs, strict=True):
        centred = peers - mean(peers, own.slow)
        slope, then = mean(mine * centred, own.slow) / (mean(centred**2, own.slow) + 0.1), centred @ own.attention[0]
        rows += [slope * (centred[-1] - then), slope * then + mean(mine, own.slow)]
    difference = by_shape[:112] - own.profiles[1]
    rows.append(difference - difference[PAST] @ own.attention[0])
    rows += [np.pad(each, (0, 48)) for each in (*own.misses, own.seen[PAST] * own.unit, theirs[1] * own.unit)]
    lead = np.maximum(TIMES + 1, 0)
    rows += [own.spread, own.support * own.unit, (lead > 0) * own.unit, np.log1p(lead) * own.unit]
    steps = np.clip(np.transpose(np.broadcast_arrays(*rows)) / own.unit, -100, 100)[: 64 + layout.block]
    anchor = own.centre + own.size * anchor[64 : 64 + layout.block]
    return steps, np.hstack([context, preprocessor.codes[index]]), anchor, own.size * own.unit


def gru_network(weights, steps, context, block):
    state, quantiles = np.zeros(len(weights["cell.state.kernel"])), []
    to_input, to_head = np.split(dense(weights, "context", [context]), [len(state)])
    for row in steps:
        outer = np.split(dense(weights, "cell", [swish(squash([row]) @ weights["input.kernel"] + to_input)]), 3)
        inner = np.split(dense(weights, "cell.state", [state]), 3)
        keep, reset = sigmoid(outer[0] + inner[0]), sigmoid(outer[1] + inner[1])
        state = keep * state + (1 - keep) * np.tanh(outer[2] + reset * inner[2])
        hidden = swish(state @ weights["head.kernel"] + squash([row]) @ weights["skip.kernel"] + to_head)
        hidden = hidden + swish(dense(weights, "deep", [hidden]))
        *mix, own = dense(weights, "mix", [hidden])
        ladder = np.cumsum([0, *(np.exp(np.minimum(dense(weights, "gaps", [hidden]), 6)) * np.diff(NORMAL))])
        quantiles.append(own + 0.25 * np.dot(mix, row[: len(mix)]) + ladder - ladder[6])
    return np.array(quantiles[-block:])
