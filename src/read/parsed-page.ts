import { type ColumnType, decimalDigits } from "../sql/column-type.js";
import { type CellBlock, Page } from "./pages.js";
import type { ThriftStruct } from "./thrift.js";

/**
 * Most numbers and times in a file are written exactly as the engine prints them. Such a cell travels as its value,
 * from which its text can be had again, and spares the engine a cast and a check on every pass.
 * Nothing is judged here: any other cell travels as text.
 */
export interface Printed {
  /** How many digits a number may have, and how many of them follow the point. A timestamp has none. */
  digits: number;
  scale: number;
  /** The column in Parquet's schema, without its name. */
  schema: ThriftStruct;
}

const MINUS = 0x2d;
const POINT = 0x2e;
const ZERO = 0x30;
/** As many digits as a double holds exactly. */
const MOST_DIGITS = 15;
const INT64 = { 1: { i32: 2 }, 3: { i32: 1 } };
const LOCAL_MICROSECONDS = { 8: { 1: false, 2: { 2: {} } } };
const DECIMAL = { i32: 5 };

export function printedAs(type: ColumnType): Printed | undefined {
  if (type === "integer") return { digits: MOST_DIGITS, scale: 0, schema: INT64 };
  if (type === "timestamp") return { digits: 0, scale: 0, schema: { ...INT64, 10: LOCAL_MICROSECONDS } };
  const { precision = 0, scale = 0 } = decimalDigits(type) ?? {};
  if (precision <= scale || precision > 18) return undefined;
  const schema = { ...INT64, 6: DECIMAL, 7: { i32: scale }, 8: { i32: precision } };
  return { digits: Math.min(precision, MOST_DIGITS), scale, schema };
}

/** The last value parsed, in its type's smallest units. Returning it would allocate a number for every cell. */
const parsed = new Float64Array(1);

/** `-12.50`: no plus, no leading zero, no minus zero, exactly `scale` decimal places. */
function parseNumber(view: DataView, start: number, end: number, digits: number, scale: number): boolean {
  const first = view.getUint8(start) === MINUS ? start + 1 : start;
  const point = scale === 0 ? end : end - scale - 1;
  const whole = point - first;
  if (whole < 1 || whole + scale > digits || (whole > 1 && view.getUint8(first) === ZERO)) return false;
  if (scale > 0 && view.getUint8(point) !== POINT) return false;
  let value = 0;
  for (let at = first; at < end; at++) {
    const digit = view.getUint8(at) - ZERO;
    if (digit >>> 0 <= 9) value = 10 * value + digit;
    else if (at !== point) return false;
  }
  parsed[0] = first === start ? value : -value;
  return first === start || value !== 0;
}

const FIRST_YEAR = 1900;
const YEARS = 300;

/** The day since 1970 on which each month starts, over the years whose microseconds a double holds exactly. */
const MONTH_STARTS: Int32Array = Int32Array.from(
  { length: 12 * YEARS + 1 },
  (_, month) => Date.UTC(FIRST_YEAR, month) / 86_400_000,
);

/** `2026-01-31 18:30:00`, four bytes at a time. Taking away `0000-00-00 00:00:00` must leave digits and zeros. */
function parseTimestamp(view: DataView, at: number, end: number): boolean {
  if (end - at !== 19) return false;
  const years = view.getInt32(at) ^ 0x30303030;
  const months = view.getInt32(at + 4) ^ 0x2d30302d;
  const days = view.getInt32(at + 8) ^ 0x30302030;
  const minutes = view.getInt32(at + 12) ^ 0x303a3030;
  const seconds = view.getInt32(at + 15) ^ 0x303a3030;
  const marks = (months & 0xff0000ff) | (days & 0xff00) | ((minutes | seconds) & 0xff0000);
  const six = 0x06060606;
  const raised = (years + six) | (months + six) | (days + six) | (minutes + six) | (seconds + six);
  if (marks !== 0 || ((years | months | days | minutes | seconds | raised) & 0xf0f0f0f0) !== 0) return false;
  const year = 100 * pair(years >> 16) + pair(years) - FIRST_YEAR;
  const month = pair(months >> 8) - 1;
  if (year >>> 0 >= YEARS || month >>> 0 >= 12) return false;
  const monthStart = MONTH_STARTS[12 * year + month] as number;
  const day = monthStart + pair(days >> 16) - 1;
  const hour = 10 * (days & 0xff) + (minutes >> 24);
  parsed[0] = day * 86_400e6 + (3600 * hour + 60 * pair(minutes) + pair(seconds)) * 1e6;
  const isInMonth = day >= monthStart && day < (MONTH_STARTS[12 * year + month + 1] as number);
  return isInMonth && hour < 24 && pair(minutes) < 60 && pair(seconds) < 60;
}

/** The number whose two digits are a word's last two bytes. */
function pair(word: number): number {
  return 10 * ((word >> 8) & 0xff) + (word & 0xff);
}

export class ParsedPage extends Page {
  constructor(private readonly printed: Printed) {
    super();
  }

  /** Takes the cells of a field that are printed values, leaves them empty in the block, and returns how many. */
  takeField({ bytes, bounds, width, rows }: CellBlock, field: number, firstRow: number): number {
    this.reserveRows(firstRow + rows);
    this.reserveBytes(this.length, 8 * rows);
    const { present, length } = this;
    const { digits, scale } = this.printed;
    const source = new DataView(bytes.buffer, bytes.byteOffset);
    const target = new DataView(this.data.buffer);
    let at = length;
    for (let row = firstRow, index = 2 * field; row < firstRow + rows; row++, index += 2 * width) {
      const start = bounds[index] as number;
      const end = bounds[index + 1] as number;
      if (
        !(digits === 0 ? parseTimestamp(source, start, end) : parseNumber(source, start, end, digits, scale))
      )
        continue;
      const value = parsed[0] as number;
      const high = Math.floor(value * 2 ** -32);
      target.setInt32(at, (value - high * 2 ** 32) | 0, true);
      target.setInt32(at + 4, high, true);
      at += 8;
      present[row >> 3] = (present[row >> 3] as number) | (1 << (row & 7));
      bounds[index] = end;
    }
    this.length = at;
    return (at - length) / 8;
  }
}
