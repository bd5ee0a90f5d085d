"""The forecaster again, one series and one number at a time, in float64. It takes only fitted numbers from a Model."""

from calendar import monthrange
from dataclasses import replace
from datetime import datetime, timedelta
from statistics import NormalDist
from types import SimpleNamespace

import numpy as np
import slow_encoder

from fc_runtime.card import LEVELS
from fc_trainer.pipeline.layout import PAST_TIMES

NORMAL = np.array([NormalDist().inv_cdf(level) for level in LEVELS])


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


def linear_forecast(linear, windows, horizon):
    rows, profiles = [], []
    for window, unit in zip(windows, linear.unit, strict=True):
        period, season = linear.period, linear.season
        count = season * min(max(15, -(-192 // season)), len(window.values) // season)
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
    rows, spread = np.where(np.transpose([window.weight for window in plain]) < 1, np.nan, rows), spread + np.inf
    active, closed = np.zeros(len(level), bool), np.zeros((context + horizon, len(level)), bool)
    if effects:
        short = np.array([len(window.readings) < 2 * layout.season for window in plain])
        active = effects.always | (short & (effects.gain > 0) & (time is not None))
        seconds = None if time is None else np.concatenate([np.zeros(context), time])[-context - horizon :]
        effect, closed = effects_on(effects, seconds, np.concatenate([table[:, panel.known], future]))
        votes = closed[:context] * np.where(rows == 0, -1, abs(rows) > 0) * 0.9 ** np.arange(context)[::-1, None]
        closed &= active & (votes.sum(0) < 1)
        rest = np.where(closed[:context], np.nan, box_cox(rows, effects.power, effects.size) - effect[:context])
        rows = np.where(active, rest, rows)
        level = np.where(active, effects.level, level)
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

    fallback = np.array([(window.weight[PAST_TIMES] == 1).sum() < 3 for window in windows])
    blocks, share = [], sum(share for _, share in model.networks)
    for _ in range(0, horizon, block):
        everyone, quantiles = [slow_encoder.encode(window, layout) for window in windows], []
        for index, window in enumerate(windows):
            steps, told, anchor, unit = slow_encoder.features(index, everyone, fitted)
            departure = sum(
                slow_encoder.gru_network(each.weights[0], steps[-each.window - block :], told, block) * part / share
                for each, part in model.networks
            )
            standard = anchor[:, None] + departure * unit
            window.weight = np.append(window.weight, np.ones(block))[block:]
            window.values = np.append(window.values, standard[:, 6])[block:]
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
    for index, window in enumerate(plain):
        if fallback[index]:
            error = max(model.baseline_error[index], window.scale)
            offsets = stretch(model.baseline_calibration, [NORMAL * error], horizon)
            quantiles[:, index] = spare[:, index, None] + offsets
        if fitted.limits.never_negative[index] and (window.readings >= 0).all():
            quantiles[:, index], baseline[:, index] = quantiles[:, index].clip(0), baseline[:, index].clip(0)
    quantiles[closed[context:]] = 0
    return quantiles[:, panel.targets], baseline[:, panel.targets], fallback[panel.targets]


def strength_of_new_label(effects, field, size, values, effect, season):
    """The factor on the shared `effect` in one series. `values` are on the power scale, with NaN for a gap."""
    typical, usual, exponent, scatter, doubt = (each[field] for each in effects.strength)
    expected = typical * (size / usual) ** exponent
    variance = (size / usual) ** (2 * exponent) * (scatter + doubt * np.log(size / usual) ** 2)
    length, seen = next(rows for rows in range(season, 14 + season, season) if rows >= 14), np.isfinite(values)
    stretch_of, target, term = np.arange(len(values))[::-1] // length, np.zeros(len(values)), np.zeros(len(values))
    for each in set(stretch_of[seen]):
        rows = seen & (stretch_of == each)
        target[rows], term[rows] = values[rows] - values[rows].mean(), effect[rows] - effect[rows].mean()
    if not term.any():
        return expected
    slope = target @ term / (term @ term)
    left, spread = target - slope * term, np.median(effects.spread[field :: len(effects.strength.typical)])
    freedom = max(seen.sum() - len(set(stretch_of[seen])) - 1, 0)
    noise = (left @ left + 3 * (spread / 3.3) ** 2 * (expected**2 + variance)) / (freedom + 3)
    slow = np.clip(np.prod([each[1:] @ each[:-1] / (each @ each) for each in (left, term)]), 0, 0.99)
    return mean([expected, slope], [1 / variance, term @ term / noise * (1 - slow) / (1 + slow)])
