import { bySeries, type Forecast } from "./forecast.ts";
import type { Graph, Outputs } from "./graph.ts";
import { pick, type Row } from "./layout.ts";
import type { Timeline } from "./timeline.ts";
import { type Begun, hasBegun, lastRow, planned, type Window } from "./window.ts";

interface Run {
  slot: number;
  /** No row ever changes, and each is made for one history. So the last one's identity stands for them all. */
  last: Row | undefined;
  future: string;
  outputs: Outputs;
}

/** The forecasts from a timeline's windows. A stream needs each twice, to answer a row and to judge the next. */
export class Outlook {
  readonly #graph: Graph;
  readonly #timeline: Timeline;
  readonly #horizon: number;
  readonly #steps: number;
  readonly #recent: Run[] = [];

  /** Each run has `steps` steps, of which an answer shows `horizon`. */
  constructor(graph: Graph, timeline: Timeline, horizon: number, steps = horizon) {
    this.#graph = graph;
    this.#timeline = timeline;
    this.#horizon = horizon;
    this.#steps = steps;
  }

  /** The forecast from the last row on. */
  async after(window: Begun): Promise<Forecast> {
    const [{ clock, layout }, length] = [this.#timeline, this.#horizon];
    const history = window.rows.slice(1);
    const outputs = await this.#run(window, 1);
    return {
      series: bySeries(outputs, history, layout.names, this.#graph.card.levels, length),
      times: clock.timesFrom(window.slot + 1, length),
    };
  }

  /** The graph's outputs for the last row, from the rows before it and its own known covariates. */
  before(window: Begun): Promise<Outputs> {
    return this.#run(window, 0);
  }

  /** The known covariates that lack a value somewhere in the horizon. */
  futureMissing(window: Window): string[] {
    const future = hasBegun(window) ? this.#future(window, 1).slice(0, this.#horizon) : undefined;
    return this.#timeline.layout.names.known.filter(
      (_, place) => future?.some((row) => Number.isNaN(row[place])) ?? true,
    );
  }

  #future(window: Begun, lead: number): Row[] {
    const { layout } = this.#timeline;
    return Array.from({ length: layout.known.length && this.#steps }, (_, step) =>
      pick(lead + step ? planned(window, window.slot + lead + step, layout) : lastRow(window), layout.known),
    );
  }

  /** The forecast whose first step is `lead` periods after the window's last row. */
  async #run(window: Begun, lead: number): Promise<Outputs> {
    const [slot, last, future] = [window.slot + lead - 1, window.rows.at(lead - 2), this.#future(window, lead)];
    const [{ clock, layout }, steps, kept] = [this.#timeline, this.#steps, this.#recent[slot & 1]];
    if (kept?.slot === slot && kept.last === last && kept.future === String(future)) return kept.outputs;
    const history = window.rows.slice(lead, window.rows.length + lead - 1);
    const time = clock.dated ? clock.wallSeconds(slot + 1 - history.length, history.length + steps) : undefined;
    const outputs = await this.#graph.run(layout.names, history, steps, future, time);
    this.#recent[slot & 1] = { slot, last, future: String(future), outputs };
    return outputs;
  }
}
