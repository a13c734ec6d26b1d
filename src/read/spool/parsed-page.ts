import { SLACK } from "../../parquet/bytes.js";
import { type Field, fieldOf, TYPES } from "../../parquet/schema.js";
import { MINUS, ZERO } from "../ascii.js";
import { type FieldCells, Page } from "./pages.js";

/** One exact way to write a value. `notation` is a number's decimal mark or a date's format. An integer has no precision. */
export type CanonicalFormat =
  | { kind: "number"; notation: string; scale: number; precision?: number }
  | { kind: "date" | "timestamp"; notation: string };

/** As many digits as a double holds exactly. */
const MAX_DIGITS = 15;

/** The cells of a column that are written in one exact way, as values. */
export abstract class ParsedPage extends Page {
  /** Appends the value of the text, if it has one, and says whether it did. There must be room. */
  abstract take(source: DataView, start: number, end: number): boolean;

  /** Takes the cells that it can, leaves them empty in the block, and returns how many. */
  takeCells({ source, bounds, first, step, rows }: FieldCells, firstRow: number): number {
    this.reserve(this.length, 8 * rows);
    const { present } = this;
    let taken = 0;
    for (let row = firstRow, index = first; row < firstRow + rows; row++, index += step) {
      const end = bounds[index + 1] as number;
      if (!this.take(source, bounds[index] as number, end)) continue;
      present[row >> 3] = (present[row >> 3] as number) | (1 << (row & 7));
      bounds[index] = end;
      taken++;
    }
    this.count += taken;
    return taken;
  }

  protected append32(value: number): true {
    this.view.setInt32(this.length, value, true);
    this.length += 4;
    return true;
  }

  protected append64(value: number): true {
    const high = Math.floor(value * 2 ** -32);
    this.view.setInt32(this.length, (value - high * 2 ** 32) | 0, true);
    this.view.setInt32(this.length + 4, high, true);
    this.length += 8;
    return true;
  }
}

export function parsedField(name: string, canonical: CanonicalFormat): Field {
  if (canonical.kind !== "number") return fieldOf(name, canonical.kind);
  const { precision, scale } = canonical;
  return fieldOf(name, precision ? `decimal(${precision},${scale})` : "integer");
}

export function parsedPage(name: string, canonical: CanonicalFormat, maxRows: number): ParsedPage {
  const field = parsedField(name, canonical);
  if (canonical.kind === "number") return new NumberPage(field, maxRows, canonical);
  if (canonical.kind === "date") return new DatePage(field, maxRows, canonical.notation);
  return new TimestampPage(field, maxRows);
}

export function isCanonical(text: string, canonical: CanonicalFormat): boolean {
  const bytes = new TextEncoder().encode(text + " ".repeat(SLACK));
  return parsedPage("", canonical, 1).take(new DataView(bytes.buffer), 0, bytes.length - SLACK);
}

/** `-12.50`: no plus, no leading zero, no minus zero, exactly `scale` decimal places. */
class NumberPage extends ParsedPage {
  private readonly isNarrow: boolean;
  private readonly digits: number;
  private readonly scale: number;
  private readonly mark: number;

  constructor(
    field: Field,
    maxRows: number,
    { notation, scale, precision }: CanonicalFormat & { kind: "number" },
  ) {
    super(field, maxRows);
    this.isNarrow = field.type === TYPES.int32;
    this.digits = Math.min(precision ?? MAX_DIGITS, MAX_DIGITS);
    this.scale = scale;
    this.mark = notation.charCodeAt(0);
  }

  take(source: DataView, start: number, end: number): boolean {
    const { scale } = this;
    const first = source.getUint8(start) === MINUS ? start + 1 : start;
    const point = scale === 0 ? end : end - scale - 1;
    const whole = point - first;
    if (whole < 1 || whole + scale > this.digits || (whole > 1 && source.getUint8(first) === ZERO))
      return false;
    if (scale > 0 && source.getUint8(point) !== this.mark) return false;
    let value = 0;
    for (let at = first; at < end; at++) {
      const digit = source.getUint8(at) - ZERO;
      if (digit >>> 0 <= 9) value = 10 * value + digit;
      else if (at !== point) return false;
    }
    if (first !== start && value === 0) return false;
    const signed = first === start ? value : -value;
    return this.isNarrow ? this.append32(signed) : this.append64(signed);
  }
}

/** Four digits of a year and two each of a month and a day, in any order, with one mark or none between them. */
class DatePage extends ParsedPage {
  private readonly width: number;
  private readonly yearAt: number;
  private readonly monthAt: number;
  private readonly dayAt: number;
  private readonly marks: [at: number, byte: number][];

  constructor(field: Field, maxRows: number, format: string) {
    super(field, maxRows);
    const shape = format.replace("%Y", "YYYY").replace("%m", "mm").replace("%d", "dd");
    this.width = shape.length;
    this.yearAt = shape.indexOf("Y");
    this.monthAt = shape.indexOf("m");
    this.dayAt = shape.indexOf("d");
    this.marks = [...shape.matchAll(/\W/g)].map(({ index }) => [index, shape.charCodeAt(index)]);
  }

  take(source: DataView, start: number, end: number): boolean {
    if (end - start !== this.width) return false;
    for (const mark of this.marks) if (source.getUint8(start + mark[0]) !== mark[1]) return false;
    const year = source.getInt32(start + this.yearAt) ^ 0x30303030;
    const month = source.getUint16(start + this.monthAt) ^ 0x3030;
    const day = source.getUint16(start + this.dayAt) ^ 0x3030;
    const days = (overNine(year) | overNine(month) | overNine(day)) === 0 ? daysOf(year, month, day) : NO_DAY;
    return days !== NO_DAY && this.append32(days);
  }
}

/** `2026-01-31 18:30:00`, four bytes at a time. Taking away `0000-00-00 00:00:00` must leave digits and zeros. */
class TimestampPage extends ParsedPage {
  take(source: DataView, at: number, end: number): boolean {
    if (end - at !== 19) return false;
    const year = source.getInt32(at) ^ 0x30303030;
    const month = source.getInt32(at + 4) ^ 0x2d30302d;
    const day = source.getInt32(at + 8) ^ 0x30302030;
    const minute = source.getInt32(at + 12) ^ 0x303a3030;
    const second = source.getInt32(at + 15) ^ 0x303a3030;
    const marks = (month & 0xff0000ff) | (day & 0xff00) | ((minute | second) & 0xff0000);
    if (
      (marks | overNine(year) | overNine(month) | overNine(day) | overNine(minute) | overNine(second)) !==
      0
    )
      return false;
    const days = daysOf(year, month >> 8, day >> 16);
    const hour = 10 * (day & 0xff) + (minute >> 24);
    if (days === NO_DAY || hour > 23 || pair(minute) > 59 || pair(second) > 59) return false;
    return this.append64(days * 86_400e6 + (3600 * hour + 60 * pair(minute) + pair(second)) * 1e6);
  }
}

const FIRST_YEAR = 1900;
const YEARS = 300;
const NO_DAY = -1e6;

/** The day since 1970 on which each month starts, over the years whose microseconds a double holds exactly. */
const MONTH_STARTS: Int32Array = Int32Array.from(
  { length: 12 * YEARS + 1 },
  (_, month) => Date.UTC(FIRST_YEAR, month) / 86_400_000,
);

/** The days since 1970, from words that hold a digit in each byte. */
function daysOf(year: number, month: number, day: number): number {
  const years = 100 * pair(year >> 16) + pair(year) - FIRST_YEAR;
  const months = pair(month) - 1;
  if (years >>> 0 >= YEARS || months >>> 0 >= 12 || pair(day) === 0) return NO_DAY;
  const days = (MONTH_STARTS[12 * years + months] as number) + pair(day) - 1;
  return days < (MONTH_STARTS[12 * years + months + 1] as number) ? days : NO_DAY;
}

/** Zero when each byte of the word is a digit's value. */
function overNine(word: number): number {
  return (word | (word + 0x06060606)) & 0xf0f0f0f0;
}

/** The number whose two digits are a word's last two bytes. */
function pair(word: number): number {
  return 10 * ((word >> 8) & 0xff) + (word & 0xff);
}
