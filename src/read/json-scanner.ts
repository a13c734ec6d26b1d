const [QUOTE, BACKSLASH, COMMA, COLON] = [0x22, 0x5c, 0x2c, 0x3a];
const [OPEN_OBJECT, CLOSE_OBJECT, OPEN_ARRAY, CLOSE_ARRAY] = [0x7b, 0x7d, 0x5b, 0x5d];

const isOpening = (byte: number | undefined): boolean => byte === OPEN_OBJECT || byte === OPEN_ARRAY;

export function skipSpace(bytes: Buffer, from: number): number {
  let at = from;
  while (bytes[at] === 0x20 || bytes[at] === 0x0a || bytes[at] === 0x0d || bytes[at] === 0x09) at++;
  return at;
}

/** Where the value at `start` ends, judging by its brackets and quotes alone; -1 if the bytes end first. */
export function endOfValue(bytes: Buffer, start: number): number {
  let depth = 0;
  for (let at = start; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) {
      for (at++; at < bytes.length && bytes[at] !== QUOTE; at++) if (bytes[at] === BACKSLASH) at++;
      if (depth === 0 && at < bytes.length) return at + 1;
    } else if (isOpening(byte)) {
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

/** The members of a valid JSON object, each with the offsets of its key and of its value. */
export function* membersOf(
  bytes: Buffer,
  start: number,
): Generator<[key: number, keyEnd: number, value: number]> {
  for (let at = skipSpace(bytes, start + 1); bytes[at] === QUOTE; ) {
    const keyEnd = endOfValue(bytes, at);
    const colon = keyEnd < 0 ? -1 : skipSpace(bytes, keyEnd);
    if (bytes[colon] !== COLON) return;
    const value = skipSpace(bytes, colon + 1);
    yield [at, keyEnd, value];
    const end = endOfValue(bytes, value);
    if (end < 0) return;
    at = skipSpace(bytes, skipSpace(bytes, end) + 1);
  }
}

const SPACE = String.raw`[ \t\r\n]*`;
const PLAIN_VALUE = String.raw`"[^"\\\x00-\x1f]*"|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null`;

/** Matches only valid JSON: an object with these keys, as written, and no nesting or escape. Each value is a group. */
export function flatObjectPattern(keys: readonly string[]): RegExp {
  const members = keys.map((key) =>
    [key.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), ":", `(${PLAIN_VALUE})`].join(SPACE),
  );
  return new RegExp(["^", "\\{", members.join(`${SPACE},${SPACE}`), "\\}", "$"].join(SPACE));
}
