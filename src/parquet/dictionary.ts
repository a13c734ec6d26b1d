import { type Arena, copyBytes, viewOf } from "./bytes.js";
import { type Column, positionWidth, sizeAt, Values } from "./column.js";
import { TYPES } from "./schema.js";

const MAX_ENTRIES = 8192;
const SLOT_BITS = 15;
/** Bounds the time that values with one hash can take. */
const MAX_PROBES = 64;

/** By hash, an entry's position plus one. */
const slots = new Uint16Array(1 << SLOT_BITS);
/** Where each entry starts among the values. */
const starts = new Int32Array(MAX_ENTRIES);
/** Each entry's first and last four bytes. */
const words = new Int32Array(2 * MAX_ENTRIES);

/** The column with a dictionary if its values repeat enough. No dictionary keeps a value that no row has. */
export function withDictionary(column: Column, arena: Arena): Column {
  const { type, count, dictionary } = column;
  if (count === 0 || type === TYPES.boolean) return column.storedAs(column.bytes);
  const room = arena.take(2 * count);
  const positions = new Uint16Array(room.buffer, room.byteOffset, count);
  if (dictionary) positions.set(positionsOf(column));
  const entries = dictionary
    ? keepUsedEntries(positions, offsetsOf(dictionary))
    : findEntries(viewOf(column.bytes), column.width, positions);
  if (entries === 0) return column;

  const values = dictionary ?? column;
  const distinct = new Values(type, entries, gather(values, starts.subarray(0, entries), arena));
  if (positionWidth(distinct) === 2) return column.storedAs(room, distinct);
  const narrow = arena.take(count);
  narrow.set(positions);
  return column.storedAs(narrow, distinct);
}

export function withoutDictionary(column: Column, arena: Arena): Column {
  const { dictionary } = column;
  if (!dictionary) return column;
  const offsets = offsetsOf(dictionary);
  const wanted = new Int32Array(positionsOf(column));
  for (let index = 0; index < wanted.length; index++)
    wanted[index] = offsets[wanted[index] as number] as number;
  return column.storedAs(gather(dictionary, wanted, arena));
}

/** The values that start at these offsets, one after another. */
function gather({ bytes, width }: Values, offsets: Int32Array, arena: Arena): Buffer {
  const source = viewOf(bytes);
  const gathered = arena.take(sizeOfAll(source, width, offsets));
  copyAll(source, width, offsets, viewOf(gathered));
  return gathered;
}

function sizeOfAll(source: DataView, width: number, offsets: Int32Array): number {
  let length = 0;
  for (let index = 0; index < offsets.length; index++)
    length += sizeAt(source, offsets[index] as number, width);
  return length;
}

function copyAll(source: DataView, width: number, offsets: Int32Array, target: DataView): void {
  for (let index = 0, at = 0; index < offsets.length; index++) {
    const size = sizeAt(source, offsets[index] as number, width);
    copyBytes(source, offsets[index] as number, size, target, at);
    at += size;
  }
}

function positionsOf(column: Column): Uint8Array | Uint16Array {
  const { buffer, byteOffset } = column.bytes;
  return new (column.width === 1 ? Uint8Array : Uint16Array)(buffer as ArrayBuffer, byteOffset, column.count);
}

function offsetsOf(dictionary: Values): Int32Array {
  const { width } = dictionary;
  const view = viewOf(dictionary.bytes);
  const offsets = new Int32Array(dictionary.count);
  for (let entry = 0, at = 0; entry < offsets.length; entry++, at += sizeAt(view, at, width))
    offsets[entry] = at;
  return offsets;
}

/** Renumbers `positions` and fills `starts`, from each entry's offset. Returns the number of entries that some row has. */
function keepUsedEntries(positions: Uint16Array, offsets: Int32Array): number {
  const renumbered = new Int16Array(offsets.length).fill(-1);
  let entries = 0;
  for (let index = 0; index < positions.length; index++) {
    const old = positions[index] as number;
    if ((renumbered[old] as number) < 0) {
      starts[entries] = offsets[old] as number;
      renumbered[old] = entries++;
    }
    positions[index] = renumbered[old] as number;
  }
  return entries;
}

/** Fills `positions` and `starts`. Returns the number of distinct values, or 0 if they are too many. */
function findEntries(view: DataView, width: number, positions: Uint16Array): number {
  const limit = Math.min(MAX_ENTRIES, positions.length >> 1);
  slots.fill(0);
  let entries = 0;
  for (let index = 0, at = 0; index < positions.length; index++) {
    // Every value has four bytes or more. A text's first word is its length, so two words tell apart most values.
    const first = view.getInt32(at, true);
    const size = width === 0 ? 4 + first : width;
    const last = view.getInt32(at + size - 4, true);
    const mixed = size > 8 ? hashMiddle(view, at, size, first) : first;
    let slot = Math.imul(Math.imul(mixed, 0x85ebca6b) ^ last, 0x9e3779b1) >>> (32 - SLOT_BITS);
    let entry = (slots[slot] as number) - 1;
    for (let probes = 0; entry >= 0; probes++) {
      const hasWords = words[2 * entry] === first && words[2 * entry + 1] === last;
      if (hasWords && (size <= 8 || hasSameMiddle(view, starts[entry] as number, at, size))) break;
      if (probes === MAX_PROBES) return 0;
      slot = (slot + 1) & (slots.length - 1);
      entry = (slots[slot] as number) - 1;
    }
    if (entry < 0) {
      // Where the first hundreds hardly repeat, the rest will not either.
      if (entries === limit || (entries > 500 && entries > 0.98 * index)) return 0;
      entry = entries++;
      starts[entry] = at;
      words[2 * entry] = first;
      words[2 * entry + 1] = last;
      slots[slot] = entries;
    }
    positions[index] = entry;
    at += size;
  }
  return entries;
}

// The middle is what lies between a value's first word and its last, which it may overlap.

function hashMiddle(view: DataView, at: number, size: number, seed: number): number {
  let mixed = seed;
  for (let word = 4; word < size - 4; word += 4) {
    mixed = Math.imul(mixed ^ view.getInt32(at + word, true), 0x85ebca6b);
    mixed ^= mixed >>> 15;
  }
  return mixed;
}

function hasSameMiddle(view: DataView, first: number, second: number, size: number): boolean {
  for (let word = 4; word < size - 4; word += 4)
    if (view.getInt32(first + word, true) !== view.getInt32(second + word, true)) return false;
  return true;
}
