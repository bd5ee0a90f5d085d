"""Machines and rooms: things that idle, switch, follow set points, fill, drain and count."""

import numpy as np

from fc_trainer.pretrain.synthetic.calendars import Calendar, Pace
from fc_trainer.pretrain.synthetic.filters import (
    age,
    approach,
    autoregress,
    decay,
    hold,
    look_up,
    quantise,
    ring,
    softplus,
    spread,
    standardise,
)
from fc_trainer.pretrain.synthetic.sampler import GroupSampler
from fc_trainer.pretrain.synthetic.seasons import clock, days_off, fixed_season


def idle(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """Flat for long, then moving: back at rest afterwards, or left wherever it stopped."""
    spell = pick.spells(pick.log_uniform(8, 500), pick.log_uniform(2, 120), pick.uniform(0.5, 1.6), together=0.6)
    active = spell & 1 == 1
    level = np.exp(pick.maybe(0.7, 0.05, 0.8) * _each_spell(pick, spell))
    work = active * level * np.exp(pick.maybe(0.85, 0.02, 0.7) * pick.red_noise(0.5, 40))
    work *= np.exp(pick.maybe(0.3, 0.1, 0.6) * fixed_season(pick, calendar.period))
    moved = np.cumsum(active * pick.red_noise(0.3, 15), 1) * 0.1
    course = pick.one_of(_averaged(pick, work), _lagged(pick, work, 30), moved, weights=(0.5, 0.3, 0.2))
    return _sensed(pick, course, quiet=0.55)


def set_points(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """A controlled quantity, whose target changes by hand, by the clock, or round a programme."""
    length = pick.log_uniform(10, 400)
    spell = pick.spells(length, length * pick.log_uniform(0.2, 1), pick.log_uniform(0.15, 1.4), together=0.6)
    programme = look_up(pick.normal(6), spell % pick.one_of(2, 2, 3, 4, 6))
    by_hand = quantise(_each_spell(pick, spell), pick.maybe(0.5, 0.3, 1))
    target = pick.one_of(by_hand, programme, _open(pick, calendar) + 0.2 * by_hand * pick.chance(0.5))
    memory = pick.log_uniform(0.7, 25)
    swinging = ring(target, memory, np.maximum(memory * pick.log_uniform(1, 8), 3))
    course = pick.one_of(target, _lagged(pick, target, 40), swinging, weights=(0.25, 0.45, 0.3))
    return _sensed(pick, course + pick.maybe(0.5, 0.005, 0.15) * pick.red_noise(2, 100), quiet=0.25)


def thermostat(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """A compressor or heater that cycles at its own pace, for longer when the load is high; its power or its effect."""
    load = pick.maybe(0.6, 0.1, 0.8) * fixed_season(pick, calendar.period)
    load += pick.log_uniform(0.03, 0.7) * pick.drift(30, 1000)
    length = pick.common(pick.log_uniform(3, 90))
    speed = np.exp(pick.log_uniform(0.01, 0.35) * pick.drift(5, 100) + 0.2 * load) / length
    phase = pick.shared(np.cumsum(speed, 1) + pick.luck(1), 0.5)
    duty = np.clip(pick.uniform(0.15, 0.7) * np.exp(0.5 * load), 0.02, 0.98)
    part = phase % 1
    mean_on = np.clip((duty - part) / speed + 1, 0, 1) * np.clip(part / speed, 0, 1)
    on = np.where(pick.chance(0.5), mean_on, part < duty)
    power = on * (1 + pick.maybe(0.5, 0.05, 0.8) * np.exp(-part * pick.log_uniform(4, 40)))
    power *= np.exp(pick.maybe(0.7, 0.005, 0.08) * pick.noise())
    defrost = pick.switch(length * pick.log_uniform(5, 30), 1 + length / 6, 0.15) * pick.maybe(0.3, 1, 3)
    sawtooth = np.minimum(part / duty, (1 - part) / (1 - duty))
    effect = approach(sawtooth + defrost, length * pick.log_uniform(0.02, 0.3)) + pick.maybe(0.5, 0.05, 1) * load
    return _sensed(pick, pick.one_of(power + defrost, effect), quiet=0.4)


def on_off(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """A switch, worked by a timetable or at random: its state, or the load behind it."""
    at_random = pick.switch(pick.log_uniform(3, 200), pick.log_uniform(2, 100), pick.log_uniform(0.05, 1.5))
    on = np.where(pick.chance(0.7 if calendar.period > 1 else 0.05), _open(pick, calendar), at_random)
    load = on * np.exp(pick.log_uniform(0.01, 0.3) * pick.red_noise(0.5, 300))
    return pick.one_of(on, _sensed(pick, _averaged(pick, load), quiet=0.5), weights=(0.35, 0.65))


def rooms(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """The sensors of a room that people come to: head count, CO2, light, temperature and humidity."""
    hour = calendar.day / 24
    stepped_out = pick.switch(1 + hour * pick.log_uniform(1, 8), 1 + hour * pick.log_uniform(0.1, 2), 0.8)
    present = _open(pick, calendar, loose=True) & ~stepped_out
    crowd = np.exp(pick.log_uniform(0.1, 0.7) * pick.drift(1 + hour, 1 + 20 * hour))
    people = pick.shared(present * np.ceil(crowd * pick.log_uniform(0.7, 20)), 0.7)
    use = people / (people.max(1, keepdims=True) + 1e-9)
    sun = pick.common(np.sin(2 * np.pi * clock(pick, calendar.day) / calendar.day))
    outside = pick.drift(1 + 12 * hour, 1 + 150 * hour)
    wander = approach(pick.red_noise(1 + hour, 1 + 30 * hour), 0.1 + hour)
    co2 = 420 + 8 * wander + pick.log_uniform(200, 2000) * approach(use, hour * pick.log_uniform(0.4, 4))
    daylight = np.maximum(sun - pick.uniform(0, 0.5), 0) * np.exp(0.5 * wander)
    light = (people > 0) * (pick.log_uniform(100, 600) + 3 * pick.noise()) + pick.maybe(0.7, 20, 500) * daylight
    warmth = approach(use + pick.log_uniform(0.05, 1) * sun, hour * pick.log_uniform(0.7, 8))
    temperature = 20 + pick.log_uniform(0.7, 4) * warmth + pick.log_uniform(0.2, 1.2) * outside + 0.1 * wander
    humidity = np.clip(40 + pick.uniform(-4, 8) * warmth - 4 * outside + pick.log_uniform(0.3, 3) * wander, 5, 100)
    jitter = pick.noise() * pick.log_uniform(0.15, 2)
    return pick.one_of(
        np.where(pick.chance(0.5), people, people > 0),
        (co2 + 5 * jitter).round(),
        light.round(1),
        quantise(temperature + 0.025 * jitter, pick.one_of(0, 0.01, 0.1, 0.1, 0.5)),
        quantise(humidity + 0.1 * jitter, pick.one_of(0, 0.1, 1.0)),
        weights=(0.12, 0.23, 0.2, 0.28, 0.17),
    )


def appliances(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """A household's meter: a standby load, a fridge, and short heavy loads at the usual times of day."""
    habit = np.exp(pick.log_uniform(0.4, 1.4) * fixed_season(pick, calendar.period).clip(-2.5, 2.5))
    habit *= np.exp(pick.log_uniform(0.1, 0.6) * pick.drift(calendar.day / 6 + 1, 4 * calendar.day))
    habit *= ~pick.switch(40 * calendar.day, pick.log_uniform(1, 6) * calendar.day, 0.8)  # Away from home.
    load = pick.maybe(0.6, 0.01, 0.3) * approach(habit, pick.log_uniform(0.3, 4))
    for presence, longest in ((1, 3), (0.8, 10), (0.5, 40)):
        rows = pick.log_uniform(1, longest)
        starts = pick.luck() < habit * pick.log_uniform(0.015, 0.3) / rows
        size = hold(np.exp(pick.log_uniform(0.05, 0.8) * pick.noise()), starts)
        running = np.clip(hold(rows * np.exp(0.5 * pick.noise()), starts) - age(starts), 0, 1)
        load += pick.maybe(presence, 0.3, 3) * size * running
    fridge = np.clip(3 * np.sin(np.cumsum(pick.log_uniform(0.3, 2.5) * (1 + 0.2 * pick.noise()), 1)), 0, 1)
    standby = pick.maybe(0.8, 0.02, 0.4) * (1 + pick.maybe(0.7, 0.2, 1) * fridge + 0.1 * pick.drift(50, 2000) ** 2)
    load = (load + standby) * np.exp(pick.log_uniform(0.01, 0.25) * pick.noise())
    return quantise(load * pick.log_uniform(50, 2000), pick.one_of(0.0, 1.0, 10.0))


def tanks(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """Stores that drain and are filled: at a mark, at odd times, or, like a battery, whenever there is a supply."""
    length = pick.log_uniform(8, 500)
    use = _flow(pick, calendar) / length
    used = np.cumsum(use, 1) + pick.luck(1)
    filling = pick.maybe(0.5, 0.02, 0.4) + 1e-9
    at_mark = np.minimum(used % 1 / filling, (1 - used % 1) / (1 - filling))
    visits = np.diff(pick.spells(length * 0.7, length * 0.7, pick.log_uniform(0.02, 0.5)), prepend=0) > 0
    at_visits = np.maximum(1 - (used - hold(used, visits)), 0)
    supplied = np.where(pick.chance(0.5), _open(pick, calendar, loose=True), pick.switch(length / 2, length / 4, 0.5))
    spent = np.cumsum(use - supplied * pick.log_uniform(3, 12) / length, 1)
    battery = np.maximum(1 - (spent - np.minimum.accumulate(spent, 1)), 0)
    level = pick.one_of(at_mark, at_visits, battery)
    level = np.where(pick.chance(0.3), 1 - level, level)  # Bins, disks and leaking memory fill instead.
    percent = quantise(100 - pick.uniform(50, 130).clip(max=100) * (1 - level), pick.one_of(0, 0.1, 1.0))
    return pick.one_of(percent, _sensed(pick, level, quiet=0.3))


def counters(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """Meters that only rise, unless they are reset by the clock or by a reboot, or wrap round."""
    flow = _flow(pick, calendar) * pick.log_uniform(0.1, 1000)
    total = np.cumsum(np.where(pick.chance(0.25), pick.rng.poisson(flow), flow), 1, dtype=float)
    cycle = calendar.day if calendar.period > 1 else int(pick.rng.integers(20, 200))
    by_clock = clock(pick, cycle) % (cycle * pick.one_of(1, 1, 7, 30)) == 0
    resets = np.where(pick.chance(0.5), by_clock, pick.events(pick.log_uniform(0.001, 0.02)))
    usual = total[:, -1:] / pick.rows + 1e-3
    unbroken = total + usual * pick.log_uniform(1, 1e5)
    wrapped = unbroken % 10 ** np.ceil(np.log10(usual * pick.log_uniform(20, 300)))
    reading = pick.one_of(unbroken, total - hold(total, resets), wrapped, weights=(0.65, 0.3, 0.05))
    return quantise(reading, pick.one_of(0, 0.01, 0.1, 1.0))


def servers(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """Load on a computer: traffic, timed jobs, incidents, and releases that move its level and its noise."""
    release = pick.spells(pick.log_uniform(100, 3000), pick.log_uniform(30, 2000))
    traffic = pick.maybe(0.65, 0.05, 0.8) * fixed_season(pick, calendar.period)
    traffic += pick.maybe(0.7, 0.02, 0.4) * pick.red_noise(2, 300)
    traffic += pick.maybe(0.6, 0.05, 0.7) * _each_spell(pick, release)
    noise = pick.fat_tailed().clip(-6, 8) * pick.log_uniform(0.01, 0.5)
    load = np.exp(traffic + noise * np.exp(0.3 * _each_spell(pick, release).clip(-2, 2)))
    for presence in (0.45, 0.25):
        every = np.maximum(calendar.day // pick.one_of(1, 1, 2, 4, 24, 24, 48, 96), pick.uniform(3, 13).astype(int))
        due = (pick.time + (pick.luck(1) * every).astype(int)) % every < pick.log_uniform(0.5, 1 + every / 10)
        load += pick.maybe(presence, 0.2, 10) * due * np.exp(pick.log_uniform(0.02, 0.5) * pick.noise())
    incidents = pick.events(pick.log_uniform(0.001, 0.03)) * np.exp(pick.noise())
    load += pick.maybe(0.6, 0.3, 8) * decay(incidents, pick.log_uniform(0.2, 8))
    load *= ~(pick.chance(0.2) & pick.switch(pick.log_uniform(200, 2000), pick.log_uniform(1, 15)))  # Reboots.
    percent = quantise(np.minimum(load * pick.log_uniform(1, 90), 100), pick.one_of(0, 0.01, 1.0))
    requests = pick.rng.poisson(np.minimum(load * pick.log_uniform(0.05, 1000), 1e9))
    return pick.one_of(percent, requests, load * pick.log_uniform(1, 1e6))


def motion(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """Finely sampled physics: smooth integrated noise, resonance, and beats whose pace wanders."""
    smooth = approach(approach(pick.red_noise(2, 500), pick.log_uniform(1, 30)), pick.log_uniform(0.3, 10))
    length = pick.common(pick.log_uniform(5, 150))
    resonant = ring(pick.normal() * (pick.time > 0), length * pick.log_uniform(0.3, 10), length)
    phase = np.cumsum(np.exp(pick.maybe(0.85, 0.005, 0.15) * pick.drift(10, 300)) / length, 1)
    turn = (2 * np.pi * (pick.shared(phase, 0.7) % 1)).astype(np.float32)
    beats = np.exp(pick.log_uniform(0.3, 12) * (np.cos(turn + pick.uniform(0, 7)) - 1))
    beats += pick.maybe(0.7, 0.05, 0.6) * pick.sign() * np.exp(4 * (np.cos(turn + pick.uniform(0, 7)) - 1))
    beats *= np.exp(pick.maybe(0.7, 0.02, 0.4) * pick.drift(20, 400))
    course = standardise(pick.one_of(smooth, resonant, beats, weights=(0.55, 0.2, 0.25)))
    course += pick.maybe(0.5, 0.1, 1.5) * standardise(smooth)
    course += pick.maybe(0.5, 0.1, 1.5) * approach(fixed_season(pick, calendar.period), 0.5 + calendar.period / 20)
    return _sensed(pick, course, quiet=0.3)


def _open(pick: GroupSampler, calendar: Calendar, *, loose: bool = False) -> np.ndarray:
    """Opening hours, kept by a timer or, if `loose` and sometimes otherwise, by people. Daily rows have open days."""
    time = clock(pick, calendar.day)
    if calendar.pace == Pace.DAILY:
        return ~days_off(pick, time)
    day, hour = np.divmod(time, calendar.day)
    hour = hour / calendar.day
    days = pick.rows // calendar.day + 2
    scatter = pick.maybe(1 if loose else 0.4, 0.005, 0.06)
    opens = pick.uniform(0.15, 0.45) + look_up(scatter * pick.normal(days), day)
    closes = pick.uniform(0.5, 0.95) + look_up(1.5 * scatter * pick.normal(days), day)
    pause = pick.chance(0.25) & (np.abs(hour - (opens + closes) / 2) < pick.log_uniform(0.02, 0.15))
    skipped = look_up(pick.events(pick.maybe(0.8 if loose else 0.3, 0.02, 0.3), days), day)
    skipped |= days_off(pick, day) & pick.chance(0.6 if calendar.pace == Pace.INTRADAY else 0)
    return (opens <= hour) & (hour < closes) & ~pause & ~skipped


def _flow(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """A rate of use with a mean of about 1: steady, seasonal, or at a standstill for spells."""
    latent = pick.maybe(0.7, 0.1, 1) * fixed_season(pick, calendar.period)
    latent += pick.maybe(0.7, 0.03, 0.6) * pick.red_noise(2, 300) + pick.maybe(0.9, 0.02, 0.8) * pick.noise()
    stopped = pick.chance(0.3) & pick.switch(pick.log_uniform(2, 100), pick.log_uniform(3, 100))
    flow = np.where(pick.chance(0.8), np.exp(latent), softplus(8 * latent / spread(latent)) ** 2) * ~stopped
    return flow / (flow.mean(1, keepdims=True) + 1e-9)


def _each_spell(pick: GroupSampler, spell: np.ndarray) -> np.ndarray:
    """A standard normal that holds for each of these numbered spells."""
    return look_up(pick.normal(int(spell.max()) + 1), spell)


def _lagged(pick: GroupSampler, target: np.ndarray, longest: float) -> np.ndarray:
    """A lag that may rise and fall at different speeds, as with a heater, or a load that trips."""
    memory = pick.log_uniform(0.5, longest)
    falling = target < approach(target, memory)
    keep = np.exp(-1 / (memory * np.where(falling & pick.chance(0.5), pick.log_uniform(0.3, 5), 1)))
    keep[:, 0] = 0
    return autoregress(target * (1 - keep), keep)


def _averaged(pick: GroupSampler, values: np.ndarray) -> np.ndarray:
    """Some meters report each row's mean, so a switch within the row gives a value in between."""
    return values + (np.roll(values, 1, 1) - values) * pick.luck() * pick.chance(0.5)


def _sensed(pick: GroupSampler, course: np.ndarray, *, quiet: float) -> np.ndarray:
    """A course of about unit size, read with a gain, an offset, a resolution and a range. `quiet` have no noise."""
    unsigned = course.min(1, keepdims=True) > -1e-6
    noise = pick.maybe(1 - quiet, 0.002, 0.12)
    course = course + noise * (pick.noise() + pick.maybe(0.5, 0.3, 3) * pick.drift(5, 500))
    offset = pick.maybe(0.55, 0.02, 50)
    course = np.where(unsigned & pick.chance(0.8) & (offset == 0), np.maximum(course, 0), course)
    highest = np.where(pick.chance(0.08), course.max(1, keepdims=True) - spread(course) * pick.uniform(0.2, 1), np.inf)
    gain = pick.log_uniform(1, 1000)
    reading = (np.minimum(course, highest) * np.where(offset > 2, pick.sign(0.7), 1) + offset).astype(float) * gain
    resolution = gain * np.where(pick.chance(0.6), pick.log_uniform(0.002, 0.12), 1e-4)
    return quantise(reading, 10 ** np.log10(resolution, dtype=float).round())
