"""The forecaster again, one series and one number at a time, in float64. It takes only fitted numbers from a Model."""

from calendar import monthrange
from dataclasses import replace
from datetime import datetime, timedelta
from statistics import NormalDist
from types import SimpleNamespace

import numpy as np

from fc_runtime.card import LEVELS

NORMAL = np.array([NormalDist().inv_cdf(level) for level in LEVELS])
LAGS = [1, 2, 4, 8, 16, 32, 64, 128]


def mean(values, weights):
    return np.sum(np.multiply(values, weights)) / np.sum(weights)


def fading(values, weights, rate):
    """A mean in which the last value counts most."""
    return mean(values, weights * rate ** np.arange(len(values))[::-1])


def smooth(values, width, slope=False):
    means = [np.mean(values[start : start + width]) for start in range(len(values) - width + 1)]
    result = []
    for row in range(len(values)):
        start = row - width // 2
        beyond = max(start - (len(means) - 1), 0) if slope else 0
        result.append(
            means[min(max(start, 0), len(means) - 1)] + (beyond and beyond * (means[-1] - means[-1 - width]) / width)
        )
    return np.array(result)


def neighbours(values, seen):
    rows = np.flatnonzero(seen)
    nearest = [[*rows[rows <= row][-1:], *rows[rows >= row][:1]] for row in range(len(values))]
    return np.array([values[some].mean() if some else 0.0 for some in nearest])


def filled(values, seen, period):
    values, profile = values * seen, 0
    if period > 1:
        deviation = (values - smooth(values, period) / (smooth(seen * 1.0, period) + 1e-4)) * seen
        profile = [deviation[phase::period].sum() / (seen[phase::period].sum() + 0.1) for phase in range(period)]
        profile = np.resize(profile, len(values))
    return neighbours(values - profile, seen) + profile


def clean(raw, seasons, level, spread):
    seen = np.abs(raw) < 1e150
    runs = [[row - 2, row - 1, row] for row in range(2, len(raw))]
    runs += [[row - period, row] for period in seasons for row in range(period, len(raw))]
    if runs := [raw[run] for run in runs if seen[run].all()]:
        low, high = min(run.max() for run in runs), max(run.min() for run in runs)
        above, below = max(high, level, abs(high - low), spread), max(-low, -level, abs(high - low), spread)
        seen &= (raw >= -8 * below) & (raw <= 8 * above) if above or below else abs(raw) <= 960
    centre, scale = (raw[seen].mean(), raw[seen].std() * (np.ptp(raw[seen]) > 0)) if seen.any() else (level, 0)
    values = filled(np.where(seen, raw - centre, 0) / (scale or np.inf), seen, seasons[0] if seasons else 1)
    return SimpleNamespace(
        values=values, weight=np.where(seen, 1, 0.003), centre=centre, scale=scale, readings=raw[seen]
    )


def cycles(values, weight, zero, layout, period):
    """For each step: eleven estimates, the cycles' disagreement and their support."""
    rows, backs = len(values), np.arange(layout.cycles(period))
    trend = smooth(values, period, slope=True)
    deviation = values - trend
    grown = deviation * np.clip((abs(trend[-1] - zero) + 0.02) / (abs(trend - zero) + 0.02), 0.2, 5)
    smoothed = smooth(deviation, layout.season | 1 if period > 40 * layout.season else 3 + period // 40 * 2)
    recent = np.arange(rows - layout.recent, rows)
    rate = 1 - 1 / min(max(period / 3, 4), 24)
    unlike = np.array(
        [fading(abs(values[recent - period * (back + 1)] - values[recent]), 1, rate) + 0.01 for back in backs]
    )
    table = []
    for row in range(rows - layout.recent, rows + layout.block):
        back = backs[row - period * (backs + 1) < rows]
        at = row - period * (back + 1)
        fast, middle, slow, slowest = (weight[at] * decay**back for decay in (0.1, 0.5, 0.8, 0.97))
        distance = abs(deviation[at] - mean(deviation[at], slow))
        spread = mean(distance, slow)
        analogue = mean(values[at], weight[at] * 0.95**back * ((unlike.min() / unlike[back]) ** 4 + 1e-3))
        robust = mean(deviation[at], weight[at] * 0.9**back / (distance + 0.5 * spread + 1e-3) ** 2)
        pairs = [(values, fast), (values, slow), (deviation, slow), (deviation, middle), (deviation, slowest)]
        pairs += [(smoothed, slow), (smoothed, slowest), (grown, slow), (grown, middle)]
        table.append(
            [
                analogue,
                *(mean(signal[at], trust) for signal, trust in pairs),
                robust,
                spread,
                np.log(slowest.sum() + 0.5),
            ]
        )
    return np.array(table).T, deviation


def long_run(values, weight, layout):
    rows, season, count = len(values), layout.season, min(len(values), 128)
    age = np.array([int(place + (rows - count) * (place / (count - 1)) ** 2) for place in range(count)])
    at, second = rows - 1 - age, layout.seasons[1] if layout.seasons[1:] else 4 * season
    totals = []
    for lag in [*LAGS, season, season + (season + 1) // 2, 2 * season, second - season, second]:
        pairs = [(weight[row] * weight[row - lag], abs(values[row] - values[row - lag])) for row in at if row >= lag]
        totals.append((sum(trust * move for trust, move in pairs), sum(trust for trust, _ in pairs) + 1))
    changes = np.array([(moved + 0.3 * min(3 * totals[0][0] / totals[0][1], 1)) / pairs for moved, pairs in totals])
    levels, slopes = [], []
    for span in (4, layout.recent / 3, max(layout.recent, rows / 10), rows):
        trust = np.maximum(np.exp(-age / span), 1e-12) * np.sqrt(np.gradient(age)) * weight[at]
        time = -age / span - mean(-age / span, trust)
        levels.append(mean(values[at], trust))
        slopes.append(mean(time * values[at], trust) / (mean(time**2, trust) + 0.003) / span)
    skew = np.sum(np.tanh(20 * (values[at] - levels[-1])) * weight[at]) / totals[0][1]
    return np.array(levels), np.array(slopes), changes, skew


def describe(window, layout):
    """All that a series' features need from the series itself."""
    own, recent = SimpleNamespace(), layout.recent
    steps = recent + layout.block
    zero = np.clip(-window.centre / (window.scale or 1e-200), -1e4, 1e4)
    values, weight = window.values[-recent:], window.weight[-recent:]
    seasons = [cycles(window.values, window.weight, zero, layout, period) for period in layout.seasons]
    base, anomaly = np.zeros(steps), window.values
    if seasons:
        base, period = seasons[0][0][3], layout.season
        profile = [mean(seasons[0][1][phase::period], window.weight[phase::period]) for phase in range(period)]
        anomaly = anomaly - np.resize(profile, len(anomaly))
    means, slopes, changes, skew = long_run(anomaly, window.weight, layout)
    adjusted = values - base[:recent]
    fast, level, slow, slower, slowest = (fading(adjusted, weight, rate) for rate in (0.02, 0.5, 0.8, 0.95, 0.985))
    change = np.diff(adjusted, prepend=adjusted[0])

    def size(rows):
        return fading(abs(rows - fading(rows, weight, 0.985)), weight, 0.985)

    jitter, own.swing = fading(abs(change), weight, 0.985), size(values) + 0.05
    own.unit = unit = 0.6 * jitter + 0.4 * fading(abs(adjusted - slowest), weight, 0.985) + 0.02 * own.swing
    own.reach, own.anchor = changes[5] + unit, base + level
    own.ahead = np.maximum(np.arange(steps) - recent + 1, 0)
    offsets = [fast - level, slow - level, slower - level, -level, *(means - fading(anomaly[-recent:], weight, 0.5))]
    own.lines = np.array([own.ahead * 0 + offset for offset in offsets] + [own.ahead * slope for slope in slopes])
    past = [
        (adjusted - level) / unit,
        change / unit,
        (anomaly[-recent:] - means[-1]) / own.reach,
        weight,
        (values - level) / own.swing,
    ]
    own.past = np.pad(past, ((0, 0), (0, layout.block)))
    own.lent = np.array([own.lines[0] / unit, own.lines[9] / unit, *own.lines[6:8] / own.reach, *own.past[:3]])
    own.by_lead = np.interp(own.ahead, LAGS, changes[:8]) / unit
    own.shapes, own.profiles, own.supports, errors = [], [], np.zeros((4, steps)), np.zeros(8)
    for number, (table, _) in enumerate(seasons):
        shapes = [each + fading(values - each[:recent], weight, 0.8) - slow - base for each in table[:11]]
        shapes[3] = shapes[3] if number else base
        own.shapes.append(np.array([*shapes, *(table[:3] - own.anchor)]) / unit)
        own.profiles.append(table[5] / own.swing)
        own.supports[2 * number : 2 * number + 2] = table[11] / unit, table[12]
        errors[4 * number : 4 * number + 4] = [
            np.log(size(values - table[each, :recent]) / unit + 0.02) for each in (1, 3, 8, 10)
        ]
    height = (level - zero) / own.swing
    own.facts = [
        2 * height / (1 + abs(height)),
        8 / (4 + abs(height)),
        np.log(window.weight.sum() + 1) / 2 - 2,
        4 * skew,
    ]
    own.facts += [*np.log(np.array([*changes, jitter, own.swing]) / unit + 0.02), *errors]
    return own


def mix(correlations):
    size = abs(correlations.size.astype(float))
    share = size**3 / ((size**3).sum(1, keepdims=True) + 1e-4)
    summary = [(share * size).sum(1), -np.log((share**2).sum(1).clip(1e-9)) * share.sum(1) ** 2]
    weight = share * np.sign(correlations.size)
    return SimpleNamespace(others=correlations.others, weight=weight, summary=np.transpose(summary))


def inputs_of(index, everyone, preprocessor):
    own, layout, (shapes, shocks) = everyone[index], preprocessor.layout, map(mix, preprocessor.peers)
    lent = sum(
        weight * everyone[other].lent for other, weight in zip(shocks.others[index], shocks.weight[index], strict=True)
    )
    rows = [np.zeros(len(own.ahead))] * 15 * (2 - len(layout.seasons))
    for number in reversed(range(len(layout.seasons))):
        peers = zip(shapes.others[index], shapes.weight[index], strict=True)
        rows += [
            *own.shapes[number],
            sum(weight * everyone[other].profiles[number] for other, weight in peers) * own.swing / own.unit,
        ]
    rows += [*own.lines / own.unit, *lent[:2], *(lent[2:4] * own.reach - own.lines[6:8]) / own.unit]
    shown = range(layout.recent - 16, layout.recent)
    missed = sum(lent[5, row] * max(0, 1 - own.past[3, row : layout.recent].sum()) for row in shown)
    rows.append(np.full(len(own.ahead), missed))
    rows = list(np.clip([*rows, *own.past, *lent[4:], own.by_lead, *own.supports], -60, 60))
    rows += [np.minimum(own.ahead, 1), np.log1p(own.ahead) / 2]
    fixed = [
        np.log(layout.season) / 2 - 1,
        *own.facts,
        *shapes.summary[index],
        *shocks.summary[index],
        *preprocessor.codes[index],
    ]
    return np.array(rows + [np.full(len(own.ahead), value) for value in fixed]).T


def gru_network(weights, inputs, block):
    def dense(name, vector):
        return vector @ weights[f"{name}.kernel"] + weights[f"{name}.bias"][0]

    def sigmoid(vector):
        return 0.5 + 0.5 * np.tanh(vector / 2)

    def swish(vector):
        return vector * sigmoid(vector)

    state, quantiles = np.zeros(len(weights["cell.state.kernel"])), []
    for row in inputs:
        squashed = row / (1 + 0.3 * abs(row))
        outer, inner = (
            np.split(dense("cell", swish(dense("input", squashed))), 3),
            np.split(dense("cell.state", state), 3),
        )
        keep, reset = sigmoid(outer[0] + inner[0]), sigmoid(outer[1] + inner[1])
        state = keep * state + (1 - keep) * np.tanh(outer[2] + reset * inner[2])
        hidden = swish(dense("head", state) + dense("skip", squashed))
        hidden = hidden + swish(dense("deep", hidden))
        *mix, own = dense("mix", hidden)
        ladder = np.cumsum([0, *(np.exp(np.minimum(dense("gaps", hidden), 6)) * np.diff(NORMAL))])
        quantiles.append(own + 0.25 * np.dot(mix, row[: len(mix)]) + ladder - ladder[6])
    return np.array(quantiles[-block:])


def linear_forecast(linear, windows, horizon):
    rows, profiles = [], []
    for window, unit in zip(windows, linear.unit, strict=True):
        period, season = linear.period, linear.season
        count = season * min(max(15, -(-48 // season)), len(window.values) // season)
        seen = window.weight[-count:] == 1
        values, moves = filled(window.values[-count:], seen, season), {}
        for row in range(max(count - 14 * period, period), count):
            if seen[:row].any():
                moves.setdefault(row % period, []).append(values[row] - values[row - 1])
        moves = {phase: fading(np.array(each), 1, 0.85) for phase, each in moves.items()}
        profile = np.cumsum([moves[at] - np.mean([*moves.values()]) if at in moves else 0 for at in range(period)])
        profile = profile - profile.mean()
        rows.append(list((values - np.resize(profile, count)) * window.scale / unit))
        profiles.append(window.centre + np.resize(profile, horizon) * window.scale)
    for _ in range(horizon):
        for group, coefficients, drift in zip(linear.groups, linear.coefficients, linear.drift, strict=True):
            ahead = drift + sum(
                matrix @ [rows[each][-1 - lag] for each in group] for lag, matrix in enumerate(coefficients)
            )
            for place, each in enumerate(dict.fromkeys(group)):
                rows[each].append(ahead[place])
    moving = [window.scale > 0 for window in windows]
    return np.array([row[-horizon:] for row in rows]).T * linear.unit * moving + np.array(profiles).T


def stretch(calibration, offsets, horizon):
    period, stretched = calibration.period if calibration.period <= calibration.block else 1, []
    for step in range(horizon):
        source = step
        while source >= calibration.block:
            source -= period
        factor = (
            calibration.by_step[min(step, len(calibration.by_step) - 1)]
            * ((step + 1) / (source + 1)) ** calibration.growth
        )
        stretched.append(offsets[source] * factor * calibration.by_level)
    return np.array(stretched)


def foretold(leaders, sources, row, power=1):
    """For each series, from `[rows, sources]`."""
    terms = zip(leaders.source, leaders.lag, leaders.coefficient**power, strict=True)
    return np.array(
        [
            sum(size * sources[max(row - lag, 0), source] for source, lag, size in zip(*each, strict=True))
            for each in terms
        ]
    )


def date_part(name, seconds, holidays):
    moment = datetime(1970, 1, 1) + timedelta(seconds=int(seconds))
    hour = moment.hour + moment.minute / 60
    if name.startswith("holiday"):
        later = {"holiday": 0, "holiday next": 1, "holiday after next": 2, "holiday last": -1}[name]
        place = (moment - datetime(1970, 1, 1)).days + later - holidays.first
        return int(holidays.table[place]) if 0 <= place < len(holidays.table) else 0
    return {
        "hour": hour,
        "weekday": moment.weekday(),
        "hour of a weekend": hour if moment.weekday() >= 5 else -9,
        "day of month": moment.day - 1,
        "days left in month": monthrange(moment.year, moment.month)[1] - moment.day,
        "month": moment.month - 1,
        "day of year": moment.replace(year=2000).timetuple().tm_yday - 1,
    }[name]


def term_values(basis, seconds, covariates):
    """`[rows, terms]`, from each row's time (or None) and `[rows, covariates]`."""
    columns = []
    for term in basis.terms:
        if not isinstance(term.source, str):
            source = (covariates[:, term.source] - basis.centre[term.source]) / basis.scale[term.source]
        elif seconds is None:
            source = np.full(len(covariates), np.nan)
        else:
            source = np.array([date_part(term.source, each, basis.holidays) for each in seconds])
        place = (np.where(np.isfinite(source), source, np.nan) - term.centre) / term.width
        shapes = {"ramp": place.clip(*term.bounds), "bump": (1 - abs(place)).clip(0), "wave": np.sin(place)}
        now = dict(enumerate(np.nan_to_num(shapes[term.shape] - term.mean)))
        columns.append([np.mean([now.get(row - age, 0) for age in range(*term.ages)]) for row in now])
    return np.array(columns).T


def effects_on(effects, seconds, covariates):
    """Each series' effect on its power scale, and whether it is closed. Both `[rows, series]`."""
    regression, series = effects.regression, len(effects.gain)
    terms = inputs = term_values(regression.basis, seconds, covariates)
    if mlp := regression.mlp:
        first = (terms @ mlp["first.kernel"].T + mlp["first.bias"].T).clip(0)
        inputs = np.hstack([terms, (first @ mlp["second.kernel"].T + mlp["second.bias"].T).clip(0)])
    closed = (terms + [term.mean for term in regression.basis.terms]) @ regression.closing[:series].T > 0.97
    return inputs @ regression.weights[:series].T.astype(float) * effects.gain, closed


def box_cox(values, power, size):
    return np.sign(values) * ((abs(values) / size + 0.05) ** power - 0.05**power) / power


def from_box_cox(values, power, size):
    return np.sign(values) * ((abs(values) * power + 0.05**power) ** (1 / power) - 0.05) * size


def forecast(model, history, horizon, future=None, time=None):
    """The quantiles, the baseline and the fallback for one `[time, columns]` history of a wide table."""
    fitted, layout, panel = model.preprocessor, model.preprocessor.layout, model.preprocessor.panel
    context, block, effects, leaders = layout.context, layout.block, fitted.effects, fitted.leaders
    table = np.concatenate([np.full((context, history.shape[1]), np.nan), history])[-context:]
    rows, level, spread = table[:, panel.modelled], fitted.level, fitted.spread

    def cleaned(values):
        return [clean(column, layout.seasons, *each) for column, *each in zip(values.T, level, spread, strict=True)]

    plain, windows = cleaned(rows), cleaned(rows)
    active, closed = np.zeros(len(level), bool), np.zeros((context + horizon, len(level)), bool)
    if effects:
        short = np.array([len(window.readings) < 2 * layout.season for window in plain])
        active = effects.always | (short & (effects.gain > 0) & (time is not None))
        seconds = None if time is None else np.concatenate([np.zeros(context), time])[-context - horizon :]
        effect, closed = effects_on(effects, seconds, np.concatenate([table[:, panel.known], future]))
        votes = closed[:context] * np.where(rows == 0, -1, abs(rows) > 0) * 0.9 ** np.arange(context)[::-1, None]
        closed &= active & (votes.sum(0) < 1)
        rest = np.where(closed[:context], np.nan, box_cox(rows, effects.power, effects.size) - effect[:context])
        rows = np.where(np.transpose([window.weight for window in plain]) < 1, np.nan, np.where(active, rest, rows))
        level = np.where(active, effects.level, level)
        spread = np.where(active, effects.spread, spread)
        windows = cleaned(rows)
    if leaders:
        if effects:
            usual = active == effects.always
            leaders = replace(leaders, coefficient=leaders.coefficient * usual[:, None] * usual[leaders.source])
        whole_rows = np.array([window.values * window.scale + window.centre for window in windows]).T
        windows = cleaned(rows - [foretold(leaders, whole_rows - level, row) for row in range(context)])

    def restored(values):
        if not effects:
            return values
        whole = from_box_cox(values + effect[context:, :, None], effects.power[:, None], effects.size[:, None])
        return np.where(active[:, None], whole, values)

    blocks, share = [], sum(share for _, share in model.networks)
    for _ in range(0, horizon, block):
        everyone, quantiles = [describe(window, layout) for window in windows], []
        for index, (window, own) in enumerate(zip(windows, everyone, strict=True)):
            inputs = inputs_of(index, everyone, fitted)
            departure = sum(
                gru_network(each.weights[0], inputs[-each.window - block :], block) * part / share
                for each, part in model.networks
            )
            standard = own.anchor[-block:, None] + departure * own.unit
            window.weight = np.append(window.weight, np.ones(block))[block:]
            window.values = np.append(window.values, standard[:, 6])[block:]
            window.values = filled(window.values, window.weight == 1, layout.season)
            quantiles.append(standard * window.scale)
        blocks.append(np.stack(quantiles, 1))
    quantiles, centres = np.concatenate(blocks)[:horizon], np.array([window.centre for window in windows])
    median, offsets = quantiles[..., 6] + centres, quantiles - quantiles[..., 6:7]
    if leaders:
        sources = np.concatenate([whole_rows, median]) - level
        median = median + [foretold(leaders, sources, context + step) for step in range(horizon)]
        variance = np.pad((offsets[..., 10] - offsets[..., 2]) ** 2, ((1, 0), (0, 0)))
        added = np.array([foretold(leaders, variance, 1 + step, power=2) for step in range(horizon)])
        offsets = offsets * np.sqrt(1 + np.minimum(added / np.maximum(variance[1:], 1e-300), 1e30))[..., None]
    quantiles = restored(median[..., None] + offsets)
    median, offsets = quantiles[..., 6], quantiles - quantiles[..., 6:7]

    others = [(linear_forecast(member, plain, horizon), part) for member, part in model.points]
    median = median + sum((other - median).clip(offsets[..., 3], offsets[..., 9]) * part for other, part in others)
    quantiles = median[..., None] + stretch(model.calibration, offsets, horizon)
    baseline = linear_forecast(model.baseline, plain, horizon)
    spare = np.where(active, restored(np.tile(centres[:, None], (horizon, 1, 1)))[..., 0], baseline)
    fallback = np.array([len(window.readings) < 3 for window in windows])
    for index, window in enumerate(plain):
        if fallback[index]:
            offsets = stretch(model.baseline_calibration, [NORMAL * model.baseline_error[index]], horizon)
            quantiles[:, index] = spare[:, index, None] + offsets
        if fitted.limits.never_negative[index] and (window.readings >= 0).all():
            quantiles[:, index], baseline[:, index] = quantiles[:, index].clip(0), baseline[:, index].clip(0)
    quantiles[closed[context:]] = 0
    return quantiles[:, panel.targets], baseline[:, panel.targets], fallback[panel.targets]
