import {
  type ArithmeticOperator,
  asInteger,
  asString,
  boundMethod,
  Float,
  fail,
  HostObject,
  type Method,
  methodsOf,
  repr,
  Tuple,
  table,
  type Value,
  wrongType,
} from "../../jinja/index.js";
import { clockOf, FIELD_NAMES, type Fields, fieldsOf, isoCalendar, strftime, weekdayOf } from "./calendar.js";
import { DAY, digits, floorDivide, SECOND, TimeDelta } from "./timedelta.js";
import { offsetText, parseOffset, UTC, Zone } from "./timezone.js";

const ISO =
  /^(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d)(?::(\d\d)(?::(\d\d)(?:\.(\d+))?)?)?(Z|[-+]\d\d(?::?\d\d)?)?)?$/;
const DAYS_BEFORE_1970 = 719_163;
/** Macros tell a date from a datetime by asking for one of these. */
const TIME_ATTRIBUTES = [...FIELD_NAMES.slice(3), "tzinfo", "date", "timestamp", "utcoffset", "astimezone"];
const TIMESPECS = table({ hours: 2, minutes: 5, seconds: 8, milliseconds: 12, microseconds: 15 });

/** Python's `datetime`, or with `isDate` its `date`. */
export class DateTime extends HostObject {
  readonly typeName: string;
  readonly fields: Fields;

  constructor(
    readonly clock: bigint,
    readonly isDate = false,
    readonly zone?: Zone,
    readonly offset: bigint = zone?.offsetFor(clock) ?? 0n,
  ) {
    super();
    this.typeName = isDate ? "date" : "datetime";
    this.fields = fieldsOf(clock);
  }

  static fromDate(date: Date): DateTime {
    return DateTime.at(BigInt(date.getTime()) * 1000n, UTC);
  }

  /** What a zone's clock shows at an instant. */
  static at(instant: bigint, zone: Zone): DateTime {
    const offset = zone.offsetAt(instant);
    return new DateTime(instant + offset, false, zone, offset);
  }

  static fromIso(text: string, isDate: boolean): DateTime | undefined {
    const match = ISO.exec(text);
    if (!match) return undefined;
    const [year = 0, month = 0, day = 0, hour = 0, minute = 0, second = 0] = match
      .slice(1, 7)
      .map((part) => Number(part ?? 0));
    const microsecond = Number((match[7] ?? "").padEnd(6, "0").slice(0, 6));
    const zone = match[8] ? Zone.fixed(parseOffset(match[8])) : undefined;
    return new DateTime(clockOf({ year, month, day, hour, minute, second, microsecond }), isDate, zone);
  }

  /** As in Python, a time without a zone is in this machine's. */
  get instant(): bigint {
    return this.clock - (this.zone ? this.offset : Zone.named().offsetFor(this.clock));
  }

  get date(): DateTime {
    return new DateTime(floorDivide(this.clock, DAY) * DAY, true);
  }

  override attribute(name: string): Value | undefined {
    if (this.isDate && TIME_ATTRIBUTES.includes(name)) return undefined;
    if (name === "tzinfo") return this.zone ?? null;
    return Object.hasOwn(this.fields, name)
      ? this.fields[name as keyof Fields]
      : boundMethod(METHODS, this, name);
  }

  override operate(operator: ArithmeticOperator, other: Value, reflected: boolean): Value | undefined {
    if (operator === "-" && other instanceof DateTime) {
      const difference = reflected ? undefined : this.since(other);
      return difference === undefined ? undefined : new TimeDelta(difference);
    }
    if (!(other instanceof TimeDelta) || !(operator === "+" || (operator === "-" && !reflected)))
      return undefined;
    const length = this.isDate ? floorDivide(other.length, DAY) * DAY : other.length;
    return new DateTime(
      this.clock + (operator === "+" ? length : -length),
      this.isDate,
      this.zone,
      this.offset,
    );
  }

  override compare(other: Value): number | undefined {
    const difference = other instanceof DateTime ? this.since(other) : undefined;
    return difference === undefined ? undefined : Number(difference);
  }

  private since(other: DateTime): bigint | undefined {
    if (this.isDate !== other.isDate) return undefined;
    if (!this.zone !== !other.zone) fail("One of the two times has a time zone, and the other has none.");
    return this.clock - this.offset - (other.clock - other.offset);
  }

  override format(spec: string): string {
    return strftime(spec, this.clock, this.zone && { name: this.zone.name, offset: this.offset });
  }

  iso(separator: string, timeLength = this.fields.microsecond ? 15 : 8): string {
    const date = digits(this.fields.year, 4) + this.format("-%m-%d");
    if (this.isDate) return date;
    return (
      date +
      separator +
      this.format("%T.%f").slice(0, timeLength) +
      (this.zone ? offsetText(this.offset, ":") : "")
    );
  }

  override fingerprint(): string {
    return `${this.typeName} ${this.zone ? "at" : "showing"} ${this.clock - this.offset}`;
  }

  override repr(): string {
    const { second, microsecond } = this.fields;
    const shown = Object.values(this.fields).slice(0, this.isDate ? 3 : microsecond ? 7 : second ? 6 : 5);
    return `datetime.${this.typeName}(${shown.join(", ")}${this.zone ? `, tzinfo=${this.zone}` : ""})`;
  }

  override toString(): string {
    return this.iso(" ");
  }
}

export function asZone(value: Value | undefined): Zone | undefined {
  if (value === undefined || value === null) return undefined;
  return value instanceof Zone ? value : wrongType(value, "Expected a time zone");
}

export const FIELD_PARAMETERS = [
  "year?",
  "month?",
  "day?",
  "hour?",
  "minute?",
  "second?",
  "microsecond?",
] as const;

/** The wall-clock time of `base` with some fields replaced. `values` follows the order of `FIELD_NAMES`. */
export function clockWith(base: Fields, values: readonly unknown[]): bigint {
  const field = (name: keyof Fields, index: number): number =>
    asInteger((values[index] as Value) ?? base[name], `The ${name}`);
  return clockOf(Object.fromEntries(FIELD_NAMES.map((name, index) => [name, field(name, index)])) as Fields);
}

const method = methodsOf<DateTime>();

const METHODS: ReadonlyMap<string, Method<DateTime>> = table({
  strftime: method(["format"], (time, format) => time.format(asString(format, "The format"))),
  isoformat: method(["sep?", "timespec?"], (time, separator = "T", timespec = "auto") => {
    const length = TIMESPECS.get(asString(timespec, "The timespec"));
    if (!length && timespec !== "auto") fail(`There is no timespec ${repr(timespec)}.`);
    return time.iso(asString(separator, "The separator"), length);
  }),
  date: method([], (time) => time.date),
  weekday: method([], ({ clock }) => weekdayOf(clock)),
  isoweekday: method([], ({ clock }) => weekdayOf(clock) + 1),
  isocalendar: method([], ({ clock }) => new Tuple(isoCalendar(clock))),
  toordinal: method([], ({ clock }) => Number(floorDivide(clock, DAY)) + DAYS_BEFORE_1970),
  timestamp: method([], ({ instant }) => new Float(Number(instant) / Number(SECOND))),
  utcoffset: method([], ({ zone, offset }) => (zone ? new TimeDelta(offset) : null)),
  astimezone: method(["tz?"], ({ instant }, zone) => DateTime.at(instant, asZone(zone) ?? Zone.named())),
  replace: method([...FIELD_PARAMETERS, "tzinfo?"], (time, ...values) => {
    const [clock, zone] = [clockWith(time.fields, values), values[7]];
    return zone === undefined
      ? new DateTime(clock, time.isDate, time.zone, time.offset)
      : new DateTime(clock, time.isDate, asZone(zone));
  }),
});
