import { type Clock, DAY, type Time, WEEK } from "./clock.ts";
import { InputError, LONGEST_HORIZON, listed } from "./errors.ts";
import type { Layout, Row } from "./layout.ts";
import {
  type Begun,
  before,
  emptyPeriod,
  emptyWindow,
  finished,
  hasBegun,
  isShort,
  latest,
  merged,
  moved,
  type Window,
} from "./window.ts";

const LONGEST_GAP = 731 * DAY;
const QUIET = WEEK + DAY;
const FEWEST_GAP_ROWS = 12;
const MOST_HELD = 1000;
const MOST_LEAPS = 4;
/** For so long the first rows of all may prove to have had a wrong clock. */
const FIRST_ROWS = 24;
/** Readings are finer than the periods if they are less than this share of one apart. */
const FINER = 0.85;

export interface Timed {
  tick: number;
  values: Row;
}

/** The window before a gap, the slot after it, and the last slot, if any, from which the stream may go back. */
export interface Leap {
  window: Window;
  to: number;
  expires?: number;
}

/** A row that is not taken, or not yet. */
export class Skipped extends InputError {}

/** Is given the window after each period that is now whole, or has more in it. */
type OnWhole = (window: Begun) => void;

export function stands(leap: Leap, slot: number): boolean {
  return slot <= (leap.expires ?? slot);
}

/**
 * Which readings to believe, and where each belongs: runtime/fc_runtime/stream/timeline.py in TypeScript.
 *
 * A row far ahead of the others is held, and believed only if the next period follows it. Should that prove wrong, two
 * periods in a row from the gap that it left take the stream back to where it was. That can be undone likewise.
 */
export class Timeline {
  readonly layout: Layout;
  clock: Clock;
  window: Window;
  leaps: Leap[] = [];
  held: Timed[] = [];
  readonly #far: number;
  readonly #trained: Clock;
  /** Whether the caller chose the zone, so that no reading may change it. */
  readonly #zoneGiven: boolean;

  constructor(layout: Layout, clock: Clock, context: number, zoneGiven: boolean) {
    this.layout = layout;
    this.clock = clock;
    this.#trained = clock;
    this.#zoneGiven = zoneGiven;
    this.window = emptyWindow(layout, context);
    const gap = Math.max(FEWEST_GAP_ROWS, Math.floor(LONGEST_GAP / clock.length));
    this.#far = clock.dated ? Math.min(context, gap) : context;
  }

  get latest(): number | undefined {
    return hasBegun(this.window) ? latest(this.window) : undefined;
  }

  add(time: Time | null, values: Row, whole: OnWhole): "ok" | "ahead" | "pending" {
    if (time === null) return this.#add({ tick: this.#nextTick(values), values }, whole);
    const [tick, again = tick] = this.align(time).ticks(time);
    try {
      return this.#add({ tick, values }, whole);
    } catch (error) {
      if (!(error instanceof Skipped) || again === tick) throw error;
      return this.#add({ tick: again, values }, whole);
    }
  }

  /** Takes a row of a history. Those come in order, so none is doubted. */
  addPast(row: Timed): void {
    const slot = this.#locate(row);
    if (this.#isAhead(row, slot)) this.#plan(row, slot);
    else this.#take(row, slot, () => {});
  }

  /** The last period of a log's history is taken for whole, as in a file. */
  endPast(): void {
    if (this.layout.log && hasBegun(this.window) && this.window.unfinished) this.window = this.#finished(this.window);
  }

  /** An empty timeline takes the phase of its first reading, and any follows its zone, as a table would. */
  align(time: Time): Clock {
    const empty = !hasBegun(this.window) && !Object.keys(this.window.ahead).length;
    if (!this.#zoneGiven && (empty || this.clock.calendar.absolute))
      this.clock = this.clock.inZoneOf(time, this.#trained);
    if (empty && !(this.layout.aggregates && this.clock.monthly))
      this.clock = this.clock.aligned(this.clock.ticks(time)[0]);
    return this.clock;
  }

  /** Takes a saved window, and moves it to the model's opening hours if a refit has changed those. */
  restore(window: Window, clock: Clock): void {
    const [{ origin, step, open }, saved] = [this.#trained.calendar, clock.calendar];
    [this.window, this.clock] = [window, clock];
    if (String(saved.open) === String(open) || (window.outside !== undefined && open.length)) return;
    this.window = { ...window, outside: undefined };
    this.#move(clock.with({ origin: origin - (origin % step) + (saved.origin % step), open }));
  }

  name(slot: number): string {
    return this.clock.timeAt(slot)?.toString() ?? `Row ${slot}`;
  }

  #nextTick(values: Row): number {
    if (this.clock.dated && !hasBegun(this.window)) throw new InputError("The first reading needs a time.");
    const plans = this.layout.isPlan(values) ? Object.keys(this.window.ahead).map(Number) : [];
    return this.clock.tickAt(Math.max(this.latest ?? -1, ...plans) + 1);
  }

  #add(row: Timed, whole: OnWhole): "ok" | "ahead" | "pending" {
    if (this.#trained.closes && this.layout.holds(row.values, "measured")) this.#makeRoom(row.tick);
    const [slot, { window, latest }] = [this.#locate(row), this];
    if (this.#isAhead(row, slot)) {
      this.#plan(row, slot);
      return "ahead";
    }
    if (latest !== undefined && (slot < latest || slot > latest + this.#far)) {
      this.#doubt(row, slot, latest, whole);
    } else {
      this.#take(row, slot, whole);
      this.held = [];
      if (latest === undefined) this.#remember({ window, to: slot, expires: slot + FIRST_ROWS });
      else if (slot > latest + 1) this.#remember({ window, to: slot, expires: slot });
    }
    return this.window.unfinished ? "pending" : "ok";
  }

  /** A reading outside the model's days and hours opens all of them, until a week has passed without another. */
  #makeRoom(tick: number): void {
    const { clock, window, latest = clock.slot(tick) } = this;
    if (clock.slot(tick) < latest || clock.slot(tick) > latest + this.#far) return;
    const hours = clock.closes ? clock : clock.with({ open: this.#trained.calendar.open });
    const quiet = !window.unfinished && Math.abs(tick - (window.outside ?? tick)) >= QUIET;
    const outside = hours.isOpen(tick) ? (quiet ? undefined : window.outside) : tick;
    this.window = { ...window, outside };
    if (clock.closes !== (outside === undefined)) this.#move(clock.closes ? clock.with({ open: [] }) : hours);
  }

  #move(to: Clock): void {
    [this.window, this.clock, this.leaps, this.held] = [moved(this.window, this.clock, to, this.layout), to, [], []];
  }

  #isAhead(row: Timed, slot: number): boolean {
    return slot > (this.latest ?? -Infinity) && this.layout.isPlan(row.values);
  }

  #remember(leap: Leap): void {
    this.leaps = [...this.leaps.filter((each) => stands(each, leap.to)), leap].slice(-MOST_LEAPS);
  }

  /** The window that the stream left and that a row at this slot would continue, if it may still return there. */
  #wayBack(slot: number, now: number): Window | undefined {
    const continues = ({ window, to }: Leap) =>
      hasBegun(window) ? latest(window) < slot && slot < to : slot < to - this.#far;
    return this.leaps.find((leap) => stands(leap, now) && continues(leap))?.window;
  }

  /** Deals with a row that is late or far ahead. */
  #doubt(row: Timed, slot: number, now: number, whole: OnWhole): void {
    const { window, held } = this;
    const base = this.#wayBack(slot, now) ?? (slot > now ? window : undefined);
    const reason =
      slot > now
        ? `${this.name(slot)} is ${slot - now} rows ahead; it waits for the next to agree.`
        : `${this.name(slot)} is late: the stream is at ${this.name(now)}.`;
    if (!base) throw new Skipped(reason);
    const first = held[0] ? this.clock.slot(held[0].tick) : slot;
    if (slot <= first || slot > first + this.#far || first > now !== slot > now) {
      this.held = first === slot ? [...held.slice(0, MOST_HELD), row] : [row];
      throw new Skipped(reason);
    }
    this.leaps = this.leaps.filter((leap) => leap.to <= first && stands(leap, first));
    this.#remember({ window: base, to: first, expires: hasBegun(base) ? undefined : first + FIRST_ROWS });
    if (slot < now) this.leaps.push({ window, to: now + this.#far, expires: now });
    [this.window, this.held] = [base, []];
    for (const each of [...held, row]) {
      try {
        this.#take(each, this.clock.slot(each.tick), whole);
      } catch (error) {
        // One that repeats another held row has been answered as skipped already.
        if (!(error instanceof Skipped)) throw error;
      }
    }
  }

  #take({ tick, values }: Timed, slot: number, whole: OnWhole): void {
    const { layout, clock } = this;
    let { tick: previous, spacing } = this.window;
    if (previous !== undefined && tick > previous) {
      // Rows may be absent, so the spacing shrinks at once but grows only by degrees.
      spacing = Math.min(tick - previous, spacing === undefined ? clock.length : spacing + Math.floor(spacing / 8) + 1);
    }
    let next = { ...this.window, spacing } as Begun;
    if (slot === this.latest) {
      values = layout.log ? values : this.#news({ tick, values }, slot);
    } else {
      if (next.unfinished) {
        next = this.#finished(next);
        whole(next);
      }
      // The periods between a log's lines are readings of zero, which the alarms must see.
      for (let gap = 0; layout.log && hasBegun(next) && next.slot + 1 < slot && gap < this.#far; gap++) {
        next = this.#finished(before(next, next.slot + 1, layout));
        whole(next);
      }
      next = { ...before(next, slot, layout), began: previous === undefined ? tick : undefined };
    }
    next = { ...next, period: merged(next.period, values, tick, layout), tick: Math.max(tick, previous ?? tick) };
    const moreToCome =
      layout.aggregates && clock.dated && (spacing === undefined || this.#shares(next, tick + spacing));
    if (!(next.unfinished && (moreToCome || layout.log))) {
      next = this.#finished(next);
      whole(next);
    }
    this.window = next;
  }

  /** The values of a further row of the latest period that add to it. */
  #news({ tick, values }: Timed, slot: number): Row {
    const { aggregates, columns } = this.layout;
    const old: string[] = [];
    let differs = false;
    const fresh = this.window.period.map((cell, place) => {
      const [column, value] = [columns[place], values[place] ?? NaN];
      if (!column || Number.isNaN(value)) return NaN;
      const [measured, same] = [column.role === "measured", value === cell.value];
      const repeats = aggregates ? tick <= cell.tick : cell.count > 0;
      if (!(repeats && (measured || same || aggregates))) return value;
      old.push(column.name);
      differs ||= measured && !same;
      return NaN;
    });
    const adds = !fresh.every(Number.isNaN);
    if (aggregates ? adds || !old.length : adds && !differs) return fresh;
    const finer = !aggregates && tick !== this.window.tick;
    const advice = finer ? " If readings are finer than the model's rows, give an aggregate." : "";
    throw new Skipped(
      `${this.name(slot)} is repeated: its period has ${old.length ? listed(old) : "a row"} already.${advice}`,
    );
  }

  /** Closes the latest period. A sum that lacks rows, or began before the stream, is too low and so a gap. */
  #finished(open: Begun): Begun {
    const { columns, log } = this.layout;
    const late = open.began !== undefined && this.#shares(open, open.began - (open.spacing ?? 1));
    const row = open.period.map((cell, at) =>
      !log && columns[at]?.how === "sum" && (late || isShort(cell)) ? NaN : cell.value,
    );
    return finished(open, row, this.layout);
  }

  /** Whether the readings are finer than the periods, and one at this tick would fall in the latest period too. */
  #shares(open: Begun, tick: number): boolean {
    const finer = (open.spacing ?? 0) < FINER * this.clock.length;
    return finer && this.clock.isOpen(tick) && this.clock.slot(tick) === latest(open);
  }

  #plan({ tick, values }: Timed, slot: number): void {
    const { window, layout } = this;
    const old = window.ahead[slot];
    if (
      slot > (this.latest ?? slot) + LONGEST_HORIZON ||
      (!old && Object.keys(window.ahead).length > LONGEST_HORIZON)
    ) {
      throw new Skipped(`${this.name(slot)} is too far ahead: a stream plans for ${LONGEST_HORIZON} rows at most.`);
    }
    const plan = merged(old ?? emptyPeriod(layout), values, tick, layout, true);
    this.window = { ...window, ahead: { ...window.ahead, [slot]: plan } };
  }

  #locate({ tick }: Timed): number {
    const slot = this.clock.slot(tick);
    if (this.clock.isOpen(tick)) return slot;
    throw new Skipped(`The reading after ${this.name(slot)} is outside the model's days and hours.`);
  }
}
