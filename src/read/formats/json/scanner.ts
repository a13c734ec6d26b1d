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

/** The members of a valid JSON object: each key as it is written, and the offsets of its value. */
export function* membersOf(object: Buffer): Generator<{ key: string; start: number; end: number }> {
  const afterMark = (from: number): number => skipSpace(object, skipSpace(object, from) + 1);
  for (let at = afterMark(0); object[at] === QUOTE; ) {
    const keyEnd = endOfValue(object, at);
    const start = afterMark(keyEnd);
    const end = endOfValue(object, start);
    yield { key: object.toString("utf8", at, keyEnd), start, end };
    at = afterMark(end);
  }
}

/** The value between these offsets, or nothing if it is not valid JSON. */
export function parsed(bytes: Buffer, start: number, end: number): unknown {
  try {
    return JSON.parse(bytes.toString("utf8", start, end));
  } catch {
    return undefined;
  }
}
