import { type ColumnType, decimalDigits } from "../sql/column-type.js";
import { type CellBlock, Page } from "./pages.js";
import type { ThriftStruct } from "./thrift.js";

/**
 * Most numbers and times in a file are written exactly as the engine prints them. Such a cell travels as its value,
 * from which its text can be had again, and spares the engine a cast and a check on every pass.
 * Nothing is judged here: any other cell travels as text.
 */
export interface Printed {
  /** The value as a whole number of the type's smallest units, or NaN if the text is not exactly its print. */
  parse(bytes: Buffer, start: number, end: number): number;
  /** The column in Parquet's schema, without its name. */
  schema: ThriftStruct;
}

const [MINUS, POINT, ZERO, COLON, SPACE] = [0x2d, 0x2e, 0x30, 0x3a, 0x20];
const INT64 = { 1: { i32: 2 }, 3: { i32: 1 } };
const LOCAL_MICROSECONDS = { 8: { 1: false, 2: { 2: {} } } };
const DECIMAL = { i32: 5 };

export function printedAs(type: ColumnType): Printed | undefined {
  if (type === "integer")
    return { parse: (bytes, start, end) => fixedPoint(bytes, start, end, 15, 0), schema: INT64 };
  if (type === "timestamp") return { parse: microseconds, schema: { ...INT64, 10: LOCAL_MICROSECONDS } };
  const { precision = 0, scale = 0 } = decimalDigits(type) ?? {};
  if (precision <= scale || precision > 18) return undefined;
  return {
    parse: (bytes, start, end) => fixedPoint(bytes, start, end, Math.min(precision, 15), scale),
    schema: { ...INT64, 6: DECIMAL, 7: { i32: scale }, 8: { i32: precision } },
  };
}

/** `-12.50`: no plus, no leading zero, no minus zero, exactly `scale` decimal places. */
function fixedPoint(bytes: Buffer, start: number, end: number, digits: number, scale: number): number {
  const first = bytes[start] === MINUS ? start + 1 : start;
  const point = scale === 0 ? end : end - scale - 1;
  const whole = point - first;
  if (whole < 1 || whole + scale > digits || (whole > 1 && bytes[first] === ZERO)) return Number.NaN;
  if (scale > 0 && bytes[point] !== POINT) return Number.NaN;
  let value = 0;
  for (let at = first; at < end; at++) {
    const digit = (bytes[at] as number) - ZERO;
    if (digit >>> 0 <= 9) value = 10 * value + digit;
    else if (at !== point) return Number.NaN;
  }
  return first === start ? value : -value || Number.NaN;
}

const [FIRST_YEAR, YEARS] = [1900, 300];

/** The day since 1970 on which each month starts, over the years whose microseconds a double holds exactly. */
const MONTH_STARTS: Int32Array = Int32Array.from(
  { length: 12 * YEARS + 1 },
  (_, month) => Date.UTC(FIRST_YEAR, month) / 86_400_000,
);

/** Two digits as a number; anything else as one too large for any part of a time. */
function pair(bytes: Buffer, at: number): number {
  const tens = (bytes[at] as number) - ZERO;
  const units = (bytes[at + 1] as number) - ZERO;
  return tens >>> 0 <= 9 && units >>> 0 <= 9 ? 10 * tens + units : 9999;
}

/** `2026-01-31 18:30:00` */
function microseconds(bytes: Buffer, at: number, end: number): number {
  if (end - at !== 19 || bytes[at + 4] !== MINUS || bytes[at + 7] !== MINUS || bytes[at + 10] !== SPACE)
    return Number.NaN;
  const year = 100 * pair(bytes, at) + pair(bytes, at + 2) - FIRST_YEAR;
  const month = pair(bytes, at + 5) - 1;
  if (year >>> 0 >= YEARS || month >>> 0 >= 12 || bytes[at + 13] !== COLON || bytes[at + 16] !== COLON)
    return Number.NaN;
  const monthStart = MONTH_STARTS[12 * year + month] as number;
  const day = monthStart + pair(bytes, at + 8) - 1;
  const hour = pair(bytes, at + 11);
  const minute = pair(bytes, at + 14);
  const second = pair(bytes, at + 17);
  const isReal =
    day >= monthStart &&
    day < (MONTH_STARTS[12 * year + month + 1] as number) &&
    hour < 24 &&
    minute < 60 &&
    second < 60;
  return isReal ? (86_400 * day + 3600 * hour + 60 * minute + second) * 1e6 : Number.NaN;
}

export class ParsedPage extends Page {
  constructor(readonly printed: Printed) {
    super();
  }

  /** Takes the cells of a field that are printed values, and leaves them empty in the block. */
  takeField({ bytes, bounds, width, rows }: CellBlock, field: number, firstRow: number): void {
    this.reserveRows(firstRow + rows);
    this.reserveBytes(this.length, 8 * rows);
    const { present } = this;
    const { parse } = this.printed;
    const target = new DataView(this.data.buffer);
    let at = this.length;
    for (let row = firstRow, index = 2 * field; row < firstRow + rows; row++, index += 2 * width) {
      const end = bounds[index + 1] as number;
      const value = parse(bytes, bounds[index] as number, end);
      if (Number.isNaN(value)) continue;
      const high = Math.floor(value / 2 ** 32);
      target.setUint32(at, value - high * 2 ** 32, true);
      target.setInt32(at + 4, high, true);
      at += 8;
      present[row >> 3] = (present[row >> 3] as number) | (1 << (row & 7));
      bounds[index] = end;
    }
    this.length = at;
  }
}
