import type { Clock } from "./clock.ts";
import { type Layout, pick, type Row } from "./layout.ts";

const NEVER = -(2 ** 62);

/** A period is short with under this share of its usual rows. Each short one lowers what is usual. */
const [WHOLE, FADING] = [0.75, 0.9];

/** What the rows of one period gave for one column, and how many rows the periods before it have had of late. */
export interface Cell {
  value: number;
  count: number;
  tick: number;
  usual: number;
}
export type Period = readonly Cell[];

/**
 * The last whole rows of a stream, and what is known of the periods that follow. A window is never changed, so an
 * earlier one can be kept and returned to.
 */
export interface Window {
  /** One more than the model reads, so that the last can be judged against the forecast from those before it. */
  readonly rows: readonly Row[];
  /** The period of the last row. There is none before the first. */
  readonly slot?: number;
  /** The readings of the latest period. That is at `slot` too, or at the next while it is unfinished. */
  readonly period: Period;
  readonly unfinished: boolean;
  /** The known covariates that were given for later periods. */
  readonly ahead: Readonly<Record<number, Period>>;
  /** The tick of the latest reading, and how far apart the readings have been of late. */
  readonly tick?: number;
  readonly spacing?: number;
  /** The tick of the stream's first reading, while its period is the latest. */
  readonly began?: number;
  /** The tick of the last reading outside the model's opening hours, while the clock has room for such. */
  readonly outside?: number;
}

/** A window that has had a reading. */
export type Begun = Window & { readonly slot: number };

const NOTHING = { value: NaN, count: 0, tick: NEVER, usual: 0 };

export function emptyWindow(layout: Layout, context: number): Window {
  return { rows: Array(context + 1).fill(layout.blank), period: emptyPeriod(layout), unfinished: false, ahead: {} };
}

export function emptyPeriod(layout: Layout): Period {
  return layout.blank.map(() => NOTHING);
}

export function hasBegun(window: Window): window is Begun {
  return window.slot !== undefined;
}

export function latest(window: Begun): number {
  return window.slot + Number(window.unfinished);
}

export function lastRow(window: Window): Row {
  return window.rows.at(-1) as Row;
}

export function isShort({ count, usual }: Cell): boolean {
  return count < WHOLE * usual;
}

/** With one more row. If it `revises`, a value that is not later than the last replaces all before it. */
export function merged(period: Period, row: Row, tick: number, layout: Layout, revises = false): Period {
  return layout.columns.map((column, place) => {
    const [old, value] = [period[place] ?? NOTHING, row[place] ?? NaN];
    if (Number.isNaN(value)) return old;
    const count = revises && tick <= old.tick ? 1 : old.count + 1;
    return { value: column.combined(old.value, value, count), count, tick, usual: old.usual };
  });
}

/** The known covariates that were given for a period, with NaN for the others. */
export function planned(window: Window, slot: number, layout: Layout): Row {
  return window.ahead[slot]?.map((cell) => cell.value) ?? layout.blank;
}

/** Ready for the first reading of the period at `slot`, with gaps for the periods that had none. */
export function before(window: Window, slot: number, layout: Layout): Begun {
  const length = Math.min(hasBegun(window) ? slot - 1 - window.slot : Infinity, window.rows.length);
  const gap = Array.from({ length }, (_, row) => planned(window, slot - length + row, layout));
  const rows = length
    ? window.rows.slice(length).concat(gap.map((row) => layout.carried(lastRow(window), row)))
    : window.rows;
  const ahead = Object.fromEntries(Object.entries(window.ahead).filter(([at]) => Number(at) >= slot));
  const period = window.period.map((cell) => ({ ...NOTHING, usual: isShort(cell) ? FADING * cell.usual : cell.count }));
  return { ...window, rows, ahead, period, slot: slot - 1, unfinished: true, began: undefined };
}

/** With `row` as the whole of the latest period, over the covariates that were given ahead for it. */
export function finished(window: Begun, row: Row, layout: Layout): Begun {
  const plan = planned(window, latest(window), layout);
  const whole = row.map((value, place) => (Number.isNaN(value) ? (plan[place] ?? NaN) : value));
  const rows = window.unfinished ? window.rows.slice(1) : window.rows.slice(0, -1);
  rows.push(layout.carried(rows.at(-1) as Row, whole));
  return { ...window, rows, slot: latest(window), unfinished: false };
}

/** The same rows on a clock with other opening hours. Those that it has no period for are left out. */
export function moved(window: Window, from: Clock, to: Clock, layout: Layout): Window {
  const plans = Object.entries(window.ahead).map(([slot, plan]) => [from.tickAt(Number(slot)), plan] as const);
  const ahead = Object.fromEntries(
    plans.filter(([tick]) => to.isOpen(tick)).map(([tick, plan]) => [to.slot(tick), plan]),
  );
  if (!hasBegun(window)) return { ...window, ahead };
  const [slot, last] = [to.slot(from.tickAt(latest(window))) - Number(window.unfinished), window.rows.length - 1];
  const rows = window.rows.map((_, row) => {
    const tick = to.tickAt(slot - last + row);
    return (from.isOpen(tick) && window.rows[from.slot(tick) - window.slot + last]) || [...layout.blank];
  });
  return { ...window, rows, slot, ahead };
}

/** For a model whose columns were at these places, or at -1 if they are new. Its context may differ too. */
export function rearranged(window: Window, places: readonly number[], context: number): Window {
  const taken = (period: Period) => places.map((place) => period[place] ?? NOTHING);
  const extra = context + 1 - window.rows.length;
  return {
    ...window,
    rows: Array.from({ length: context + 1 }, (_, row) => pick(window.rows[row - extra] ?? [], places)),
    period: taken(window.period),
    ahead: Object.fromEntries(Object.entries(window.ahead).map(([slot, plan]) => [slot, taken(plan)])),
  };
}
