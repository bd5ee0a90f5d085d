import type { Card } from "./card.ts";
import { InputError } from "./errors.ts";
import type { Aggregate, Values } from "./options.ts";
import { schemaOf } from "./schema.ts";

/** Anything larger is a gap, so that sums and squares of readings stay finite. */
const LARGEST = 1e150;

export type Role = "measured" | "known" | "static";

/** How one column of a history takes its values. */
export class Column {
  readonly name: string;
  readonly role: Role;
  /** How the values of one period combine, or null if a period takes only one. */
  readonly how: Aggregate | null;
  /** Whether a period without a value had none to count, as in a log of sales. */
  readonly zeroIfAbsent: boolean;
  readonly #categories: readonly string[] | undefined;
  /** The numbers that stand for "missing". */
  readonly #gaps: number[];

  constructor(name: string, column: string, known: boolean, card: Card, asked?: Aggregate) {
    const { options, covariates, sales_log, label_columns, static: statics } = schemaOf(card);
    // A model with fixed columns has label/field where its long table had the field.
    const field = label_columns.length && !card.labels.length ? column.slice(column.lastIndexOf("/") + 1) : column;
    const fixed = statics.includes(field);
    const covariate = fixed || covariates.includes(field);
    const categories = new Map(Object.entries(card.categories));
    const how = asked ?? (options.aggregate === "count" ? "sum" : options.aggregate) ?? (sales_log ? "mean" : null);
    this.name = name;
    this.role = fixed ? "static" : known ? "known" : "measured";
    this.#categories = categories.get(column) ?? categories.get(field);
    this.how = how && (fixed || this.#categories ? "last" : covariate && sales_log ? "mean" : how);
    this.zeroIfAbsent = sales_log && !covariate;
    const sentinels = options.sentinels.filter(([owner]) => owner === field).map(([, value]) => value);
    this.#gaps = [...options.na_values.filter((text) => text.trim()).map(Number), ...sentinels];
  }

  number(value: Values[string]): number {
    if (this.#categories) {
      const place = find(this.#categories, String(value ?? "")); // A blank may be a category too.
      return place < 0 ? NaN : place;
    }
    if (typeof value === "string") throw new InputError(`${this.name} takes numbers, not the text "${value}".`);
    const number = Number(value ?? NaN);
    return Math.abs(number) < LARGEST && !this.#gaps.includes(number) ? number : NaN;
  }

  /** What `count` values come to, given what all but the last came to. */
  combined(before: number, last: number, count: number): number {
    if (count > 1 && this.how === "mean") return before + (last - before) / count;
    return count > 1 && this.how === "sum" ? before + last : last;
  }
}

/** The place of a text in a list, whatever its case; or -1. */
export function find(texts: readonly string[], text: string): number {
  const [exact, folded] = [texts.indexOf(text), text.trim().toLowerCase()];
  return exact >= 0 ? exact : texts.findIndex((each) => each.toLowerCase() === folded);
}
