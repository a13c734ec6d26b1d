import { BACKSLASH, CLOSE_ARRAY, CLOSE_OBJECT, COMMA, OPEN_ARRAY, OPEN_OBJECT, QUOTE } from "../../ascii.js";

export function isSpace(byte: number | undefined): boolean {
  return byte === 0x20 || byte === 0x0a || byte === 0x0d || byte === 0x09;
}

export function skipSpace(bytes: Buffer, from: number): number {
  let at = from;
  while (isSpace(bytes[at])) at++;
  return at;
}

/** Where the value at `start` ends, going by its brackets and quotes alone; -1 if the bytes end first. */
export function endOfValue(bytes: Buffer, start: number, limit: number = bytes.length): number {
  let depth = 0;
  for (let at = start; at < limit; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) {
      for (at++; at < limit && bytes[at] !== QUOTE; at++) if (bytes[at] === BACKSLASH) at++;
      if (depth === 0 && at < limit) return at + 1;
    } else if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) {
      depth++;
    } else if (byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) {
      if (depth <= 1) return at + depth;
      depth--;
    } else if (depth === 0 && (byte === COMMA || (byte as number) <= 0x20)) {
      return at;
    }
  }
  return -1;
}

export interface Span {
  start: number;
  end: number;
}

/** The members of the object at `from`: each key as it is written, and the offsets of its value. One that is cut short ends at -1. */
export function* membersOf(bytes: Buffer, from = 0): Generator<Span & { key: string }> {
  for (let at = afterMark(bytes, from); bytes[at] === QUOTE; ) {
    const keyEnd = endOfValue(bytes, at);
    if (keyEnd < 0) return;
    const start = afterMark(bytes, keyEnd);
    const end = endOfValue(bytes, start);
    yield { key: bytes.toString("utf8", at, keyEnd), start, end };
    if (end < 0 || bytes[skipSpace(bytes, end)] !== COMMA) return;
    at = afterMark(bytes, end);
  }
}

/** The offsets of the items of the valid array at `from`. */
export function* itemsOf(bytes: Buffer, from = 0): Generator<Span> {
  for (let start = afterMark(bytes, from); bytes[start] !== CLOSE_ARRAY; ) {
    const end = endOfValue(bytes, start);
    yield { start, end };
    if (bytes[skipSpace(bytes, end)] !== COMMA) return;
    start = afterMark(bytes, end);
  }
}

/** Where the text goes on after the next bracket, colon or comma. */
function afterMark(bytes: Buffer, from: number): number {
  return skipSpace(bytes, skipSpace(bytes, from) + 1);
}

/** A valid value as a cell: a string's text, nothing for null, and anything else as it is written. */
export function textOf(bytes: Buffer, { start, end }: Span): string | undefined {
  const written = bytes.toString("utf8", start, end);
  if (bytes[start] === QUOTE) return written.includes("\\") ? JSON.parse(written) : written.slice(1, -1);
  return written === "null" ? undefined : written;
}

export function isObject(value: unknown): value is object {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The value between these offsets, or nothing if it is not valid JSON. */
export function parsed(bytes: Buffer, start: number, end: number): unknown {
  try {
    return JSON.parse(bytes.toString("utf8", start, end));
  } catch {
    return undefined;
  }
}
