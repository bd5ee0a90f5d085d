import type { Card } from "./card.ts";
import { InputError, listed } from "./errors.ts";
import { type Session, type Tensor, whole } from "./session.ts";

const OUTPUTS = ["forecast", "quantiles", "baseline", "fallback"] as const;

/** `[row][column]`, with NaN or null for a missing reading. */
export type Rows = readonly ArrayLike<number | null>[];

/** The columns of a history, and those of them that are forecast and that are known ahead. */
export interface Columns {
  readonly columns: readonly string[];
  readonly series: readonly string[];
  readonly known: readonly string[];
  /** The graph's `labels` input. Without it, the columns are the card's own. */
  readonly places?: readonly number[];
}

export interface Outputs {
  forecast: Float64Array;
  quantiles: Float64Array;
  baseline: Float64Array;
  fallback: Float64Array;
  mean?: Float64Array;
}

/** A model's ONNX graph: arrays in, arrays out. docs/model-file.md describes them. */
export class Graph {
  readonly session: Session;
  readonly card: Card;

  constructor(session: Session, card: Card) {
    this.session = session;
    this.card = card;
  }

  /** `time` is wall-clock seconds, for a history within the context. */
  run(columns: Columns, history: Rows, horizon: number, future: Rows, time?: BigInt64Array): Promise<Outputs> {
    const { context, format, labels } = this.card;
    const inputs: Record<string, Tensor> = {
      history: lastRows(history, context, "history", columns.columns),
      horizon: [whole([horizon])],
    };
    if (columns.known.length) inputs.future = lastRows(future, horizon, "future", columns.known);
    if (format > 1) inputs.time = time ? [time, [1, time.length]] : [whole([]), [0, 0]];
    if (labels.length) inputs.labels = [whole(columns.places ?? [])];
    return this.session.run(inputs, format > 1 ? [...OUTPUTS, "mean"] : OUTPUTS);
  }
}

function lastRows(rows: Rows, limit: number, name: string, columns: readonly string[]): Tensor {
  if (!rows.length) throw new InputError(`The ${name} needs at least one row.`);
  const [kept, width] = [rows.slice(-limit), columns.length];
  const values = new Float64Array(kept.length * width);
  for (let index = 0; index < kept.length; index++) {
    const row = kept[index] as Rows[number];
    if (row.length !== width) {
      const place = rows.length - kept.length + index;
      throw new InputError(`Row ${place} of the ${name} has ${row.length} values; its columns are ${listed(columns)}.`);
    }
    for (let column = 0; column < width; column++) values[index * width + column] = row[column] ?? NaN;
  }
  return [values, [1, kept.length, width]];
}
