import { viewOf } from "./bytes.js";
import { type Column, sizeAt, type Values } from "./column.js";
import { type PhysicalType, TYPES } from "./schema.js";
import type { ThriftStruct } from "./thrift.js";

/** A longer text is cut, so that the footer stays small. */
const MAX_BOUND_BYTES = 256;

/** The statistics by which a reader skips row groups. */
export function statisticsOf(column: Column): ThriftStruct {
  const nulls = { 3: { i64: column.rows - column.count } };
  if (column.count === 0) return nulls;
  const [least, greatest] = extremesOf(column.dictionary ?? column);
  // `Statistics`: 3 nulls, 5 and 6 bounds, 7 and 8 whether they are values. Older readers know only 1 and 2, which are signed.
  if (column.type !== TYPES.text)
    return { 1: greatest, 2: least, ...nulls, 5: greatest, 6: least, 7: true, 8: true };
  const [low, high] = [lowerBound(least), upperBound(greatest)];
  return high ? { ...nulls, 5: high, 6: low, 7: high === greatest, 8: low === least } : nulls;
}

function lowerBound(text: Uint8Array): Uint8Array {
  if (text.length <= MAX_BOUND_BYTES) return text;
  const cut = text.subarray(0, MAX_BOUND_BYTES + 1).findLastIndex((byte) => byte >> 6 !== 2);
  return text.slice(0, cut);
}

/** A start of the text with its last character raised. There is none if no byte stays UTF-8 when it is raised. */
function upperBound(text: Uint8Array): Uint8Array | undefined {
  if (text.length <= MAX_BOUND_BYTES) return text;
  const start = lowerBound(text);
  const last = start.findLastIndex(
    (byte, at) => byte < 0x7f || (byte >> 6 === 2 && byte < 0xbf && (start[at + 1] ?? 0) >> 6 !== 2),
  );
  return last < 0 ? undefined : Uint8Array.of(...start.subarray(0, last), (start[last] as number) + 1);
}

/** Copies of the least and the greatest value. No contract publishes a NaN. */
function extremesOf(values: Values): [Uint8Array, Uint8Array] {
  const { type, bytes } = values;
  const [view, width] = [viewOf(bytes), values.width];
  const isBytes = type === TYPES.text || type === TYPES.int128;
  const found = new Int32Array(2);
  (isBytes ? byteExtremes : numberExtremes)(view, bytes.length, width, found, type);
  const [least = 0, greatest = 0] = found;
  const copy = (at: number, signOfZero: number): Uint8Array => {
    const value = new Uint8Array(bytes.subarray(width === 0 ? at + 4 : at, at + sizeAt(view, at, width)));
    // The format wants -0 as the least and +0 as the greatest, whichever the rows have.
    if (type === TYPES.double && view.getFloat64(at, true) === 0) value[7] = signOfZero;
    return value;
  };
  return [copy(least, 0x80), copy(greatest, 0)];
}

// Both put in `found` where the two values start.

function numberExtremes(
  view: DataView,
  end: number,
  width: number,
  found: Int32Array,
  type: PhysicalType,
): void {
  let least = 0;
  let greatest = 0;
  let low = numberAt(view, 0, type);
  let high = low;
  for (let at = 0; at < end; at += width) {
    const value = numberAt(view, at, type);
    if (value > low && value < high) continue;
    // Integers past 2^53 may round to one double, and then their low words tell them apart.
    const word = type === TYPES.int64 ? view.getInt32(at, true) : undefined;
    if (
      value < low ||
      (value === low && word !== undefined && ((word - view.getInt32(least, true)) | 0) < 0)
    ) {
      low = value;
      found[0] = least = at;
    } else if (
      value > high ||
      (value === high && word !== undefined && ((word - view.getInt32(greatest, true)) | 0) > 0)
    ) {
      high = value;
      found[1] = greatest = at;
    }
  }
}

function numberAt(view: DataView, at: number, type: PhysicalType): number {
  if (type === TYPES.int64) return view.getInt32(at + 4, true) * 4294967296 + view.getUint32(at, true);
  if (type === TYPES.int32) return view.getInt32(at, true);
  return type === TYPES.double ? view.getFloat64(at, true) : view.getUint8(at);
}

function byteExtremes(view: DataView, end: number, width: number, found: Int32Array): void {
  let least = 0;
  let greatest = 0;
  let low = firstWord(view, 0, width);
  let high = low;
  for (let at = 0; at < end; at += sizeAt(view, at, width)) {
    const word = firstWord(view, at, width);
    if (word > low && word < high) continue;
    if (word < low || (word === low && compareRest(view, at, least, width) < 0)) {
      low = word;
      found[0] = least = at;
    } else if (word > high || (word === high && compareRest(view, at, greatest, width) > 0)) {
      high = word;
      found[1] = greatest = at;
    }
  }
}

/** A value's first four bytes, as a number that sorts as they do. Text is unsigned, and padded with zeros. */
function firstWord(view: DataView, at: number, width: number): number {
  if (width > 0) return view.getInt32(at);
  const length = view.getInt32(at, true);
  return (view.getInt32(at + 4) & ~(((length - 4) >> 31) >>> (8 * length))) ^ 0x80000000;
}

/** Compares two values from their fifth byte on: that is past a text's length, or an integer's first word. */
function compareRest(view: DataView, first: number, second: number, width: number): number {
  const firstSize = sizeAt(view, first, width);
  const secondSize = sizeAt(view, second, width);
  const shared = Math.min(firstSize, secondSize);
  let at = 4;
  while (at + 4 <= shared && view.getInt32(first + at) === view.getInt32(second + at)) at += 4;
  while (at < shared && view.getUint8(first + at) === view.getUint8(second + at)) at++;
  return at < shared ? view.getUint8(first + at) - view.getUint8(second + at) : firstSize - secondSize;
}
