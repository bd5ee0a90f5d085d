import type { Card } from "./card.ts";
import { Column, find, type Role } from "./column.ts";
import { InputError, listed } from "./errors.ts";
import type { Columns } from "./graph.ts";
import type { Aggregate, Reading } from "./options.ts";
import { schemaOf } from "./schema.ts";

/** A number for each column, with NaN for missing. */
export type Row = readonly number[];

/** The values at these places, with `absent` for each -1. */
export function pick(row: Row, places: readonly number[], absent = NaN): number[] {
  return places.map((place) => row[place] ?? absent);
}

/** The columns of a history for some labels, and where each named value goes among them. */
export class Layout {
  readonly names: Columns;
  readonly columns: readonly Column[];
  readonly series: readonly number[];
  readonly known: readonly number[];
  readonly blank: Row;
  /** Whether a period may take several readings. */
  readonly aggregates: boolean;
  /** Whether each reading is an event, so that none repeats another and no period is known to be whole. */
  readonly log: boolean;
  readonly #card: Card;
  readonly #byField: Map<string, number>;
  readonly #byLabel: Map<string, number>;

  /** Readings without a label have the label "", which is a new one to a model that takes labels. */
  constructor(card: Card, given: readonly string[], aggregate?: Aggregate) {
    const fixed = !card.labels.length;
    if (fixed && given.some(Boolean)) {
      throw new InputError(
        `This model's columns are fixed, so it takes no label. Give the values by column: ${listed(card.columns)}.`,
      );
    }
    this.#card = card;
    const labels = [...new Set(given.map((label) => this.#spelled(label)))];
    const fields = fixed ? card.columns : card.fields;
    this.#byLabel = new Map(labels.map((label, place) => [label, place]));
    this.#byField = new Map(fields.map((field, place) => [field, place]));
    this.names = fixed ? card : namesFor(card, labels);
    const places = (some: readonly string[]) =>
      labels.flatMap((label) => some.map((field) => this.#place(field, label)));
    this.series = places(fixed ? card.series : card.series_fields);
    this.known = places(fixed ? card.known : card.known_fields);
    const ahead = new Set(this.known);
    this.columns = this.names.columns.map(
      (name, place) => new Column(name, fields[place % fields.length] as string, ahead.has(place), card, aggregate),
    );
    this.blank = this.columns.map(() => NaN);
    this.aggregates = this.columns.some((column) => column.how);
    this.log = schemaOf(card).sales_log;
  }

  /** A reading's values by the place of their column, without those that are missing. */
  cells({ label, values }: Reading): Map<number, number> {
    const cells = Object.entries(values).map(([name, value]): [number, number] => {
      const place = this.#place(name, label);
      return [place, (this.columns[place] as Column).number(value)];
    });
    return new Map(cells.filter(([, number]) => !Number.isNaN(number)));
  }

  /** Whether a row holds known covariates and no measurement. */
  isPlan(row: Row): boolean {
    return !this.holds(row, "measured") && this.holds(row, "known");
  }

  holds(row: Row, role: Role): boolean {
    return this.columns.some((column, at) => column.role === role && !Number.isNaN(row[at]));
  }

  /** Fills a row's gaps with what goes without saying after the row before it: static fields, and a log's zeros. */
  carried(before: Row, row: Row): Row {
    return this.columns.map((column, place) => {
      const [last, value] = [before[place] ?? NaN, row[place] ?? NaN];
      if (!Number.isNaN(value) || Number.isNaN(last)) return value;
      return column.role === "static" ? last : column.zeroIfAbsent ? 0 : NaN;
    });
  }

  #place(field: string, label?: string): number {
    const [fields, labels] = [this.#byField, this.#byLabel];
    const owner = label === undefined ? (labels.get("") ?? 0) : (labels.get(label) ?? labels.get(this.#spelled(label)));
    if (owner === undefined) {
      throw new InputError(`This stream is not that of the label ${label}. Give each label a stream of its own.`);
    }
    const place = fields.get(field);
    if (place === undefined)
      throw new InputError(`The model has no column ${field}; it has ${listed([...fields.keys()])}.`);
    return owner * fields.size + place;
  }

  #spelled(label: string): string {
    return this.#card.labels[find(this.#card.labels, label)] ?? label;
  }
}

/** Each label's columns are named as the card names those of its first. */
function namesFor(card: Card, labels: readonly string[]): Columns {
  const ending = (field: string) => card.columns[card.fields.indexOf(field)]?.slice(card.labels[0]?.length);
  const named = (fields: readonly string[]) =>
    labels.flatMap((label) => fields.map((field) => (label ? label + ending(field) : field)));
  return {
    columns: named(card.fields),
    series: named(card.series_fields),
    known: named(card.known_fields),
    places: labels.map((label) => card.labels.indexOf(label)),
  };
}
