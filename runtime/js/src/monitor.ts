import type { Card } from "./card.ts";
import type { ModelTime } from "./clock.ts";
import { InputError } from "./errors.ts";
import type { Outputs } from "./graph.ts";
import { pick, type Row } from "./layout.ts";
import type { Options } from "./options.ts";
import type { Session } from "./session.ts";
import type { Timeline } from "./timeline.ts";
import { type Begun, hasBegun, lastRow, type Window } from "./window.ts";

/** The steps of a forecast that the alarm graph reads. */
export const SPAN = 6;
const KINDS = ["spike", "shift", "stuck", "silent"] as const;
const STALE_REASONS = ["", "worse than in validation", "worse than VAR"];
const OUTPUTS = ["flags", "scores", "expected", "ages", "stale", "next_state"] as const;
const [DEFAULT_ROWS, FEWEST_ROWS, MOST_ROWS] = [1000, 10, 1e9];

/** The start of an episode in which a series misbehaves. docs/streams.md describes the kinds. */
export interface Alarm {
  /** The period that showed it. */
  time: ModelTime | null;
  series: string;
  kind: (typeof KINDS)[number];
  /** The reading, or NaN if there was none. */
  value: number;
  /** The forecast for it, or NaN if there was none. */
  expected: number;
  /** The larger, the more unusual. */
  score: number;
  /** The period in which the episode began. */
  since: ModelTime | null;
}

/**
 * The graph's state after the period at `slot`. The state before it and the places of its flags are kept too, so that
 * it can be judged again when more of it arrives.
 */
export interface Watch {
  slot?: number;
  state: ArrayLike<number>;
  before: ArrayLike<number>;
  reported: number[];
  stale: number[];
}

/** Feeds the alarm graph, which holds the whole rule. docs/streams.md describes its inputs and outputs. */
export class Monitor {
  watch: Watch;
  readonly #session: Session;
  readonly #timeline: Timeline;
  readonly #card: Card;
  readonly #errors: Float64Array;
  readonly #every: number;

  constructor(session: Session, timeline: Timeline, card: Card, every: Options["alarmEvery"] = DEFAULT_ROWS) {
    const { series } = timeline.layout.names;
    const errors = (card.validation as { first_step_mae?: (number | null)[] }).first_step_mae;
    this.#session = session;
    this.#timeline = timeline;
    this.#card = card;
    this.#errors = Float64Array.from(series, (name) => errors?.[card.series.indexOf(name)] ?? NaN);
    this.#every = typeof every === "number" ? every : timeline.clock.rowsIn(Temporal.Duration.from(every));
    if (!(this.#every >= FEWEST_ROWS && this.#every <= MOST_ROWS)) {
      throw new InputError(
        `alarmEvery must come to ${FEWEST_ROWS} to ${MOST_ROWS} rows, not ${Math.round(this.#every)}.`,
      );
    }
    const state = new Float64Array(series.length * session.width("state"));
    this.watch = { state, before: state, reported: [], stale: [] };
  }

  /** Shows the graph a window's rows. They are not judged, but tell how each series rests. */
  async catchUp(window: Window): Promise<void> {
    if (!hasBegun(window)) return;
    const { series, blank } = this.#timeline.layout;
    const history = window.rows.slice(1).flatMap((row) => pick(row, series));
    const state = (await this.#run(this.watch.state, blank, undefined, history)).next_state;
    this.watch = { ...this.watch, slot: window.slot, state, before: state };
  }

  /** The watch as JSON can hold it. */
  saved(): Watch {
    return { ...this.watch, state: Array.from(this.watch.state), before: Array.from(this.watch.before) };
  }

  /** Takes a saved watch. The graph's state may have gained columns since, which start at zero. */
  restore(saved: Watch): void {
    const [count, { length }] = [this.#errors.length, this.watch.state];
    const [old, width] = [saved.state.length / count, length / count];
    const widened = (state: ArrayLike<number>) =>
      Float64Array.from({ length }, (_, at) =>
        at % width < old ? (state[Math.floor(at / width) * old + (at % width)] as number) : 0,
      );
    const [reported, stale] = [[...saved.reported], [...saved.stale]];
    this.watch = { slot: saved.slot, state: widened(saved.state), before: widened(saved.before), reported, stale };
  }

  /** The alarms of a window's last row, and of the absent periods before it. */
  async judge(window: Begun, forecast: Outputs): Promise<Alarm[]> {
    const alarms: Alarm[] = [];
    const first = (this.watch.slot ?? window.slot) + 1;
    for (let slot = first; slot < Math.min(window.slot, first + this.#card.context); slot++) {
      alarms.push(...(await this.#judge(slot, this.#timeline.layout.blank)));
    }
    return alarms.concat(await this.#judge(window.slot, lastRow(window), forecast));
  }

  stale(): Map<string, string> {
    const { series } = this.#timeline.layout.names;
    const reasons = series.map((name, place): [string, string] => [
      name,
      STALE_REASONS[this.watch.stale[place] ?? 0] ?? "",
    ]);
    return new Map(reasons.filter(([, reason]) => reason));
  }

  async #judge(slot: number, row: Row, forecast?: Outputs): Promise<Alarm[]> {
    const { clock, layout } = this.#timeline;
    const again = this.watch.slot === slot;
    const [before, reported] = again ? [this.watch.before, [...this.watch.reported]] : [this.watch.state, []];
    const { flags, scores, expected, ages, stale, next_state } = await this.#run(before, row, forecast);
    const [alarms, readings] = [[] as Alarm[], pick(row, layout.series)];
    for (const [order, kind] of KINDS.entries()) {
      for (const [place, series] of layout.names.series.entries()) {
        const cell = place * KINDS.length + order;
        if (!flags[cell] || reported.includes(cell)) continue;
        reported.push(cell);
        alarms.push({
          time: clock.timeAt(slot),
          series,
          kind,
          value: readings[place] ?? NaN,
          expected: expected[cell] ?? NaN,
          score: Math.round(100 * (scores[cell] ?? NaN)) / 100,
          since: clock.timeAt(slot - (ages[cell] ?? 0)),
        });
      }
    }
    this.watch = { slot, state: next_state, before, reported, stale: Array.from(stale) };
    return alarms;
  }

  #run(state: ArrayLike<number>, row: Row, forecast?: Outputs, history: number[] = []) {
    const { series } = this.#timeline.layout;
    const [count, levels] = [series.length, this.#card.levels.length];
    const baseline = forecast?.baseline ?? new Float64Array(SPAN * count);
    const steps = baseline.length / count;
    return this.#session.run(
      {
        reading: [new Float64Array(pick(row, series))],
        quantiles: [forecast?.quantiles ?? new Float64Array(SPAN * count * levels), [steps, count, levels]],
        baseline: [baseline, [steps, count]],
        fallback: [forecast ? new Uint8Array(forecast.fallback) : new Uint8Array(count).fill(1)],
        validation_error: [this.#errors],
        season: [Float64Array.of(this.#card.seasons[0] ?? 1)],
        every: [Float64Array.of(this.#every)],
        state: [new Float64Array(state), [count, state.length / count]],
        history: [new Float64Array(history), [history.length / count, count]],
      },
      OUTPUTS,
    );
  }
}
