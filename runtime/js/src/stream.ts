import { type Calendar, Clock, type ModelTime, type Time } from "./clock.ts";
import { InputError } from "./errors.ts";
import type { Forecast } from "./forecast.ts";
import type { Alarm, Monitor, Watch } from "./monitor.ts";
import type { Values } from "./options.ts";
import type { Outlook } from "./outlook.ts";
import { Queue } from "./queue.ts";
import { type Leap, Skipped, stands, type Timed, type Timeline } from "./timeline.ts";
import { type Begun, hasBegun, rearranged, type Window } from "./window.ts";

/** What a stream says to a reading. */
export interface Answer {
  /**
   * `ahead`: it held known covariates alone, and is kept for its later period. `pending`: more readings of its period
   * are due. `skipped`: it was late, repeated, or too far ahead to believe, and the forecast stands.
   */
  status: "ok" | "ahead" | "pending" | "skipped";
  /** Why the reading was skipped. */
  reason?: string;
  /** The latest whole period, after which the forecast starts. Null before the first, and without dates. */
  time: ModelTime | null;
  /** Null before the first whole period. */
  forecast: Forecast | null;
  /** Those that this reading raised. */
  alarms: Alarm[];
  /** For each series that a refit would help, why. */
  stale: Map<string, string>;
  /** The known covariates that lack a value somewhere in the horizon. */
  futureMissing: string[];
}

export interface Parts {
  /** The model and the version of the alarm graph, to which the alarms' state belongs. */
  owner: string;
  timeline: Timeline;
  outlook: Outlook;
  monitor: Monitor;
}

interface State {
  owner: string;
  columns: readonly string[];
  calendar: Calendar;
  window: Window;
  leaps: Leap[];
  held: Timed[];
  watch: Watch;
}

/**
 * Answers readings as they arrive, with a forecast and any alarms. `Forecaster.stream` makes one. Calls take effect in
 * the order in which they were made, whether or not each is awaited. It holds nothing that needs closing.
 */
export class ForecastStream {
  readonly #queue = new Queue();
  readonly #parts: Parts;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /**
   * Takes values by the name of their column. A reading that is late, repeated
   * or far ahead is answered as skipped. One with no values tells the stream that time has passed, so that it can find
   * a sensor silent. A name or a value that does not fit the model is an InputError.
   */
  async push(time: Time | null, values: Values): Promise<Answer> {
    const { timeline, monitor } = this.#parts;
    const cells = timeline.layout.cells({ time, values });
    const row = timeline.layout.blank.map((gap, place) => cells.get(place) ?? gap);
    return this.#queue.run(() => {
      const [whole, { closes }] = [[] as Begun[], timeline.clock];
      let outcome: Pick<Answer, "status" | "reason">;
      try {
        outcome = { status: timeline.add(time, row, (window) => whole.push(window)) };
      } catch (error) {
        if (!(error instanceof Skipped)) throw error;
        outcome = { status: "skipped", reason: error.message };
      }
      // The periods have other numbers from now on, so none between the last judged and the next is absent.
      if (closes !== timeline.clock.closes) monitor.watch = { ...monitor.watch, slot: undefined };
      return this.#answer(outcome, whole);
    });
  }

  /** All that the stream knows, as text for `Forecaster.restore`. */
  save(): Promise<string> {
    const { owner, timeline, monitor } = this.#parts;
    return this.#queue.run(() => {
      const { layout, clock, window, held, latest = 0 } = timeline;
      const [columns, leaps] = [layout.names.columns, timeline.leaps.filter((leap) => stands(leap, latest))];
      const state: State = { owner, columns, calendar: clock.calendar, window, leaps, held, watch: monitor.saved() };
      return JSON.stringify(state);
    });
  }

  async #answer(outcome: Pick<Answer, "status" | "reason">, whole: Begun[]): Promise<Answer> {
    const { timeline, outlook, monitor } = this.#parts;
    const { window, clock } = timeline;
    const alarms: Alarm[] = [];
    for (const each of whole) alarms.push(...(await monitor.judge(each, await outlook.before(each))));
    return {
      ...outcome,
      time: hasBegun(window) ? clock.timeAt(window.slot) : null,
      forecast: hasBegun(window) ? await outlook.after(window) : null,
      alarms,
      stale: monitor.stale(),
      futureMissing: outlook.futureMissing(window),
    };
  }
}

/** Puts a saved state into the parts of an empty stream. */
export async function restore(saved: string, { owner, timeline, monitor }: Parts): Promise<void> {
  const [{ columns }, own] = [timeline.layout.names, timeline.clock];
  let fits: boolean;
  try {
    // JSON has written each NaN as null. Only the calendar has nulls of its own.
    const state: State = JSON.parse(
      saved,
      (key, value) => value ?? (key === "early" || key === "timezone" ? null : NaN),
    );
    const [places, clock] = [columns.map((name) => state.columns.indexOf(name)), new Clock(state.calendar)];
    fits = own.calendar.unit === clock.calendar.unit && own.length === clock.length && places.some((at) => at >= 0);
    if (fits) timeline.restore(rearranged(state.window, places, timeline.window.rows.length - 1), clock);
    if (fits && owner === state.owner && String(columns) === String(state.columns)) {
      [timeline.leaps, timeline.held] = [[...state.leaps], [...state.held]];
      return monitor.restore(state.watch);
    }
  } catch (cause) {
    throw new InputError("The state is damaged, or is not a stream's.", { cause });
  }
  if (fits) return monitor.catchUp(timeline.window);
  throw new InputError("This is the state of another stream: its columns or its spacing are not this model's.");
}
