import { fail, replaceWithin, repr } from "../../jinja/index.js";
import { DAY, digits, floorDivide, SECOND } from "./timedelta.js";
import { offsetText, parseOffset } from "./timezone.js";

export const FIELD_NAMES = ["year", "month", "day", "hour", "minute", "second", "microsecond"] as const;

export type Fields = Record<(typeof FIELD_NAMES)[number], number>;

export const FIRST_FIELDS: Fields = {
  year: 1900,
  month: 1,
  day: 1,
  hour: 0,
  minute: 0,
  second: 0,
  microsecond: 0,
};

const MONTHS = "January February March April May June July August September October November December".split(
  " ",
);
const WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split(" ");
const SHORTHANDS: Record<string, string> = {
  F: "%Y-%m-%d",
  T: "%H:%M:%S",
  R: "%H:%M",
  D: "%m/%d/%y",
  x: "%m/%d/%y",
  X: "%H:%M:%S",
};

/** `clock` is a wall-clock time, in microseconds since 1970-01-01 00:00 in the same zone. */
export function fieldsOf(clock: bigint): Fields {
  const seconds = floorDivide(clock, SECOND);
  const date = new Date(Number(seconds) * 1000);
  const year = date.getUTCFullYear();
  if (!(year >= 1 && year <= 9999)) fail("A date falls outside the years 1 to 9999.");
  return {
    year,
    month: date.getUTCMonth() + 1,
    day: date.getUTCDate(),
    hour: date.getUTCHours(),
    minute: date.getUTCMinutes(),
    second: date.getUTCSeconds(),
    microsecond: Number(clock - seconds * SECOND),
  };
}

export function clockOf(fields: Fields): bigint {
  const { year, month, day, hour, minute, second, microsecond } = fields;
  const milliseconds =
    new Date(0).setUTCFullYear(year, month - 1, day) + ((hour * 60 + minute) * 60 + second) * 1000;
  const clock = BigInt(milliseconds || 0) * 1000n + BigInt(microsecond);
  const actual = fieldsOf(clock);
  const wrong = FIELD_NAMES.findLast((name) => actual[name] !== fields[name]);
  return wrong ? fail(`The ${wrong} of a date cannot be ${fields[wrong]} here.`) : clock;
}

/** Monday is 0. */
export function weekdayOf(clock: bigint): number {
  return (Number((floorDivide(clock, DAY) + 3n) % 7n) + 7) % 7;
}

function daysIntoYear(clock: bigint): number {
  return Number((clock - clockOf({ ...FIRST_FIELDS, year: fieldsOf(clock).year })) / DAY);
}

/** A week belongs to the year of its Thursday. */
export function isoCalendar(clock: bigint): [year: number, week: number, weekday: number] {
  const thursday = clock + BigInt(3 - weekdayOf(clock)) * DAY;
  return [fieldsOf(thursday).year, Math.floor(daysIntoYear(thursday) / 7) + 1, weekdayOf(clock) + 1];
}

export function strftime(format: string, clock: bigint, zone?: { name: string; offset: bigint }): string {
  const { year, month, day, hour, minute, second, microsecond } = fieldsOf(clock);
  const weekday = weekdayOf(clock);
  const weeksSince = (firstDay: number): number =>
    Math.floor((daysIntoYear(clock) + 7 - ((weekday + 7 - firstDay) % 7)) / 7);
  const directives: Record<string, () => string | undefined> = {
    Y: () => String(year),
    y: () => digits(year % 100, 2),
    m: () => digits(month, 2),
    d: () => digits(day, 2),
    e: () => String(day).padStart(2),
    H: () => digits(hour, 2),
    I: () => digits(hour % 12 || 12, 2),
    p: () => (hour < 12 ? "AM" : "PM"),
    M: () => digits(minute, 2),
    S: () => digits(second, 2),
    f: () => digits(microsecond, 6),
    j: () => digits(daysIntoYear(clock) + 1, 3),
    B: () => MONTHS[month - 1],
    b: () => MONTHS[month - 1]?.slice(0, 3),
    A: () => WEEKDAYS[weekday],
    a: () => WEEKDAYS[weekday]?.slice(0, 3),
    w: () => String((weekday + 1) % 7),
    u: () => String(weekday + 1),
    U: () => digits(weeksSince(6), 2),
    W: () => digits(weeksSince(0), 2),
    G: () => String(isoCalendar(clock)[0]),
    V: () => digits(isoCalendar(clock)[1], 2),
    z: () => (zone ? offsetText(zone.offset, "") : ""),
    // The abbreviations of other zones are not in JavaScript's data.
    Z: () => (!zone ? "" : zone.name.startsWith("UTC") ? zone.name : undefined),
    "%": () => "%",
  };
  return replaceWithin(format, /%(-?)(.)/gs, ([whole, unpadded, letter = ""]) => {
    const shorthand = SHORTHANDS[letter];
    if (shorthand) return strftime(shorthand, clock);
    const text = directives[letter]?.() ?? fail(`strftime does not support ${whole} here.`);
    return unpadded ? text.replace(/^[0 ]+(?=\d)/, "") : text;
  });
}

const PATTERNS: Record<string, string> = {
  Y: "\\d{4}",
  y: "\\d\\d",
  m: "1[0-2]|0?[1-9]",
  d: "3[01]|[12]\\d|0?[1-9]",
  B: MONTHS.join("|"),
  H: "2[0-3]|[01]?\\d",
  I: "1[0-2]|0?[1-9]",
  M: "[0-5]?\\d",
  S: "[0-5]?\\d",
  f: "\\d{1,6}",
  p: "AM|PM",
  b: "[a-z]{3}",
  a: "[a-z]{3}",
  A: WEEKDAYS.join("|"),
  z: "Z|[-+]\\d\\d:?\\d\\d",
};

export function strptime(text: string, format: string): { clock: bigint; offset?: bigint } {
  const source = format.replace(/%(.)|\s+|[^\w]/gs, (whole, letter?: string) => {
    if (letter === undefined || letter === "%") return whole.trim() ? `\\${whole[0]}` : "\\s+";
    return `(?<${letter}>${PATTERNS[letter] ?? fail(`strptime does not support ${whole}.`)})`;
  });
  const match =
    new RegExp(`^${source}$`, "i").exec(text) ??
    fail(`${repr(text)} does not have the format ${repr(format)}.`);
  const { Y, y, m, B, b, d, H, I, p, M, S, f, z } = match.groups ?? {};
  const monthName = (B ?? b)?.toLowerCase();
  const clock = clockOf({
    year: y ? Number(y) + (Number(y) < 69 ? 2000 : 1900) : Number(Y ?? FIRST_FIELDS.year),
    month: monthName
      ? MONTHS.findIndex((name) => name.toLowerCase().startsWith(monthName)) + 1
      : Number(m ?? 1),
    day: Number(d ?? 1),
    hour: I ? (Number(I) % 12) + (p?.toUpperCase() === "PM" ? 12 : 0) : Number(H ?? 0),
    minute: Number(M ?? 0),
    second: Number(S ?? 0),
    microsecond: Number(f?.padEnd(6, "0") ?? 0),
  });
  return { clock, offset: z === undefined ? undefined : parseOffset(z) };
}
