import { InputError } from "./errors.ts";

export const SECOND = 1_000_000;
export const HOUR = 3600 * SECOND;
export const DAY = 24 * HOUR;
export const WEEK = 7 * DAY;
const MONTH = 2_629_746 * SECOND;
const MONDAY = 4 * DAY;
const MOST_CHANGES = 4;

/** A time as a caller may give it. Text is ISO 8601. */
export type Time =
  string | Date | Temporal.Instant | Temporal.PlainDate | Temporal.PlainDateTime | Temporal.ZonedDateTime;
/** A time in an answer: with the model's time zone, if it has one. */
export type ModelTime = Temporal.PlainDateTime | Temporal.ZonedDateTime;

/** The card's `calendar`. runtime/fc_runtime/tables/base/calendar.py describes each field. */
export interface Calendar {
  unit: "step" | "microsecond" | "month";
  step: number;
  origin: number;
  early: number | null;
  open: [number, number][];
  days: [number, ...number[]];
  business: boolean;
  time_of_day: number;
  timezone: string | null;
  absolute: boolean;
  /** Not in the card: in order, the ticks from which readings came with another offset than the zone's. */
  changes?: { tick: number; offset: string }[];
}

/**
 * A calendar's map between times, ticks and slots. A tick is microseconds since 1970, in UTC if the calendar is
 * absolute and else on the wall clock. Slots number the periods.
 */
export class Clock {
  readonly calendar: Calendar;
  readonly dated: boolean;
  readonly monthly: boolean;
  readonly closes: boolean;
  /** The usual distance between neighbouring rows. */
  readonly length: number;
  readonly #zone: string | undefined;
  readonly #openSteps: number[];
  readonly #week: number;
  #last = { first: 0, seconds: new BigInt64Array() };
  #lastTimes = { first: 0, times: [] as ModelTime[] };

  constructor(calendar: Calendar) {
    const { unit, step, days, open, timezone } = calendar;
    this.calendar = calendar;
    this.dated = unit !== "step";
    this.monthly = unit === "month";
    this.closes = open.length > 0;
    this.length = this.monthly ? Math.floor((step * MONTH) / days.length) : step;
    // The card has an IANA name, or an offset as the user wrote it: UTC+01:00, +0100 or +1.
    this.#zone = timezone
      ?.replace(/^UTC(?=[-+])/, "")
      .replace(/^([-+])(\d(:?\d\d)?)$/, "$10$2")
      .replace(/^z$/i, "UTC");
    this.#openSteps = open.flatMap(([start, stop]) => Array.from({ length: stop - start }, (_, at) => start + at));
    this.#week = Math.floor(WEEK / step);
  }

  /** The ticks that a time may mean, in order. There are two in the hour that the clocks repeat. */
  ticks(given: Time): [number, number?] {
    if (!this.dated) throw new InputError("This model's rows have no dates, so give them without a time.");
    const [time, zone] = [parse(given), this.#zone];
    if (time instanceof Temporal.PlainDateTime) {
      if (!(zone && this.calendar.absolute)) return [micros(time.toZonedDateTime("UTC"))];
      const first = time.toZonedDateTime(zone);
      return [micros(first), micros(time.toZonedDateTime(zone, { disambiguation: "later" }))];
    }
    if (time instanceof Temporal.Instant) {
      if (zone) return this.ticks(time.toZonedDateTimeISO(zone));
      throw new InputError("This model has no time zone, so it cannot place a Date or an Instant. Set timezone.");
    }
    if (this.calendar.absolute) return [micros(time)];
    return this.ticks((zone ? time.withTimeZone(zone) : time).toPlainDateTime());
  }

  /** The period of a tick. One outside opening hours has the last period before it. */
  slot(tick: number): number {
    if (this.monthly) return this.#monthlySlot(dateOf(tick + (this.calendar.early ?? 0)));
    const [steps, open] = [this.#steps(tick), this.#openSteps];
    if (!open.length) return steps;
    const within = mod(steps, this.#week);
    return Math.floor(steps / this.#week) * open.length + open.findLastIndex((step) => step <= within);
  }

  isOpen(tick: number): boolean {
    return !this.#openSteps.length || this.#openSteps.includes(mod(this.#steps(tick), this.#week));
  }

  tickAt(slot: number): number {
    const { origin, step, days, business, time_of_day } = this.calendar;
    if (this.monthly) {
      const month = origin + Math.floor(slot / days.length) * step;
      const [start, end] = [month, month + 1].map((each) => Date.UTC(1970, each) / (DAY / 1000)) as [number, number];
      const day = Math.min(start + (days.at(slot % days.length) as number), end) - 1;
      // A business day is the day itself or the next weekday, unless that is in the next month.
      const weekday = mod(day - MONDAY / DAY, 7);
      const next = business && weekday >= 5 ? day + 7 - weekday : day;
      return (next < end ? next : next - 3) * DAY + time_of_day;
    }
    const open = this.#openSteps;
    const within = open.at(slot % open.length);
    return origin + (within === undefined ? slot : Math.floor(slot / open.length) * this.#week + within) * step;
  }

  /** Null if the calendar has no dates. */
  timeAt(slot: number): ModelTime | null {
    if (!this.dated) return null;
    const tick = this.tickAt(slot);
    const instant = new Temporal.Instant(BigInt(tick) * 1000n);
    const changed = this.calendar.changes?.findLast((change) => change.tick <= tick)?.offset;
    if (this.#zone && this.calendar.absolute) return instant.toZonedDateTimeISO(changed ?? this.#zone);
    const wall = instant.toZonedDateTimeISO("UTC").toPlainDateTime();
    return this.#zone ? wall.toZonedDateTime(this.#zone) : wall;
  }

  /** None without dates. Temporal is slow to make them, so the last are kept for the next forecast of a stream. */
  timesFrom(first: number, count: number): ModelTime[] {
    const last = this.#lastTimes;
    const times = Array.from(
      { length: this.dated ? count : 0 },
      (_, at) => last.times[first + at - last.first] ?? (this.timeAt(first + at) as ModelTime),
    );
    this.#lastTimes = { first, times };
    return [...times];
  }

  /** The graph's `time` input. A stream asks for nearly the same slots each time, so the last are kept. */
  wallSeconds(first: number, count: number): BigInt64Array {
    const [seconds, last] = [new BigInt64Array(count), this.#last];
    const kept = last.seconds.subarray(first < last.first ? Infinity : first - last.first).subarray(0, count);
    seconds.set(kept);
    for (let row = kept.length; row < count; row++) seconds[row] = this.#wallSecond(first + row);
    this.#last = { first, seconds };
    return seconds;
  }

  /** The same spacing, where a period takes the rows from its own time on instead of those nearest to it. */
  forFinerRows(): Clock {
    const { early, origin, step } = this.calendar;
    if (this.monthly || early !== null) return this;
    return this.with({ early: 0, origin: origin - (step >= DAY ? origin % DAY : 0) });
  }

  /** The same spacing, moved so that a row falls on this tick: Mondays for Sundays, or month ends for starts. */
  aligned(tick: number): Clock {
    const { step, early, days, business } = this.calendar;
    const miss = Math.abs(tick - this.tickAt(this.slot(tick)));
    if (this.monthly) {
      if (days.length > 1 || early || miss < (business ? 4 : 1) * DAY) return this;
      const date = dateOf(tick);
      const day = dateOf(tick + DAY).getUTCDate() === 1 ? 31 : date.getUTCDate();
      return this.with({ origin: mod(months(date), step), days: [day], business: false, time_of_day: mod(tick, DAY) });
    }
    // Jitter moves nothing, and nor does a time within a period that is known by its start or its end.
    const { closes } = this;
    if (early !== null || miss <= Math.min(step / 10, HOUR) || (closes && step !== DAY)) return this;
    return this.with({ origin: (closes ? MONDAY : 0) + mod(tick, step) });
  }

  /** Rows an hour apart or less are then even in UTC, so that none is lost or repeated when the clocks change. */
  inZone(timezone: string): Clock {
    const { absolute, origin, step } = this.calendar;
    const offset = offsetNow(timezone);
    if (absolute || !this.dated || this.length > HOUR || this.#openSteps.length) return this.with({ timezone });
    return this.with({ timezone, absolute: true, origin: mod(origin - offset, step) });
  }

  /** Follows a time's zone, if the trained clock has none, or has an offset that daylight saving has changed. */
  inZoneOf(given: Time, trained: Clock): Clock {
    const [time, own] = [parse(given), trained.#zone];
    if (!(time instanceof Temporal.ZonedDateTime)) return this;
    if (!this.calendar.absolute) {
      const zoned = this.#zone ? this : this.inZone(time.timeZoneId);
      return zoned.calendar.absolute ? zoned : this;
    }
    const [slot, offset] = [this.slot(micros(time)), time.offsetNanoseconds / 1000];
    if ((this.timeAt(slot) as Temporal.ZonedDateTime).offset === time.offset) return this;
    if (own && !(/^[-+]|^UTC$/i.test(own) && offset && Math.abs(offset - offsetNow(own)) <= HOUR)) return this;
    const changes = [...(this.calendar.changes ?? []), { tick: this.tickAt(slot), offset: time.offset }];
    return this.with({ changes: changes.slice(-MOST_CHANGES).sort((one, other) => one.tick - other.tick) });
  }

  rowsIn(time: Temporal.Duration): number {
    if (!this.dated) throw new InputError("This model's rows have no dates, so give a number of rows and not a time.");
    return time.total({ unit: "weeks", relativeTo: "1970-01-01" }) * (this.#openSteps.length || WEEK / this.length);
  }

  with(changes: Partial<Calendar>): Clock {
    return new Clock({ ...this.calendar, ...changes });
  }

  #wallSecond(slot: number): bigint {
    const offset = this.calendar.absolute ? (this.timeAt(slot) as Temporal.ZonedDateTime).offsetNanoseconds / 1e9 : 0;
    return BigInt(Math.floor(this.tickAt(slot) / SECOND) + offset);
  }

  #steps(tick: number): number {
    const { origin, step, early } = this.calendar;
    return Math.floor((tick - origin + (early ?? Math.floor(step / 2))) / step);
  }

  #monthlySlot(date: Date): number {
    const { origin, step, days } = this.calendar;
    const period = Math.floor((months(date) - origin + (days[0] >= 28 ? step - 1 : 0)) / step);
    if (days.length === 1) return period;
    // Periods that run to the month's end are known by their last day, and others by their first.
    const day = date.getUTCDate();
    const place = days.at(-1) === 31 ? days.findIndex((last) => last >= day) : days.findLastIndex((at) => at <= day);
    return period * days.length + place;
  }
}

function parse(time: Time): Temporal.Instant | ModelTime {
  try {
    if (time instanceof Date) return time.toTemporalInstant();
    if (time instanceof Temporal.Instant || time instanceof Temporal.ZonedDateTime) return time;
    if (typeof time !== "string") return Temporal.PlainDateTime.from(time);
    const offset = /[T ][\d:.,]+(Z|[-+][\d:]+)$/i.exec(time)?.[1];
    if (offset) return Temporal.Instant.from(time).toZonedDateTimeISO(offset.replace(/z/i, "UTC"));
    return time.endsWith("]") ? Temporal.ZonedDateTime.from(time) : Temporal.PlainDateTime.from(time);
  } catch (cause) {
    throw new InputError(`"${time}" is not a time. Write it as 2024-01-31 or 2024-01-31T14:00.`, { cause });
  }
}

function offsetNow(zone: string): number {
  try {
    return Temporal.Now.zonedDateTimeISO(zone).offsetNanoseconds / 1000;
  } catch (cause) {
    throw new InputError(`The time zone "${zone}" is unknown. Give a name like Europe/Paris, or +01:00.`, { cause });
  }
}

function micros(time: Temporal.ZonedDateTime): number {
  return Number(time.epochNanoseconds / 1000n);
}

function dateOf(tick: number): Date {
  return new Date(Math.floor(tick / 1000));
}

function months(date: Date): number {
  return (date.getUTCFullYear() - 1970) * 12 + date.getUTCMonth();
}

function mod(number: number, by: number): number {
  return number - Math.floor(number / by) * by;
}
