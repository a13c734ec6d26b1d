import { viewOf } from "../../../parquet/bytes.js";
import { BACKSLASH, QUOTE, RETURN, SPACE } from "../../ascii.js";
import type { CellBlock } from "../../spool/pages.js";
import { MAX_RECORD_BYTES } from "../text-window.js";

export interface CsvSyntax {
  delimiter: number;
  newline: number;
  /** Whether a space after a separator belongs to it. */
  isSpaced?: boolean;
  /** Default: `"`. */
  quote?: number;
  /** Whether a backslash makes plain text of a quote, a separator, a line end or another backslash. */
  hasBackslashes?: boolean;
}

/** As `quote`, makes every quote plain text. */
export const NO_QUOTE = -1;

/** Why a record could not be split into fields. */
export type QuoteFault = "unclosed" | "stray" | "escape";

/**
 * Splits delimited text into records, one call a record, without making strings.
 * A broken quote ends its record at the end of the line where that field began, so it cannot swallow its neighbours.
 */
export class CsvScanner {
  /** Where the next record starts, and on which line. */
  position = 0;
  line: number;
  /** The last record: where its text starts and ends, its first line, its number of fields, and what is wrong or special in it. */
  start = 0;
  startLine = 0;
  end = 0;
  fields = 0;
  fault: QuoteFault | undefined;
  hasEscapes = false;
  /** Pairs of offsets. The last record's are at the index that `next` was given. */
  bounds: Int32Array = new Int32Array(1 << 12);

  private bytes: Buffer = Buffer.alloc(0);
  private view: DataView = new DataView(new ArrayBuffer(0));
  private limit = 0;
  private isLast = false;
  readonly quote: number;

  constructor(
    private readonly syntax: CsvSyntax,
    line: number,
  ) {
    this.line = line;
    this.quote = syntax.quote ?? QUOTE;
  }

  /** The text must end in a newline and have slack after it. `isLast`: an open quote will find no end later. */
  open(bytes: Buffer, isLast: boolean, position = 0): void {
    this.bytes = bytes;
    this.view = viewOf(bytes);
    this.limit = bytes.length;
    this.isLast = isLast;
    this.position = position;
  }

  /** Scans one record, keeping the bounds of at most `maxFields` fields. False when the text holds no further whole record. */
  next(index: number, maxFields: number): boolean {
    const { bytes, view, limit, quote } = this;
    const { delimiter, newline } = this.syntax;
    const isSpaced = this.syntax.isSpaced === true;
    const hasBackslashes = this.syntax.hasBackslashes === true;
    if (this.position >= limit) return false;
    if (index + 2 * maxFields > this.bounds.length) this.grow(index + 2 * maxFields);
    const { bounds } = this;
    const newlines = Math.imul(newline, 0x01010101);
    const delimiters = Math.imul(delimiter, 0x01010101);
    const quotes = Math.imul(quote, 0x01010101);
    const lastPair = index + 2 * maxFields;
    let at = this.position;
    let pair = index;
    let breaks = 0;
    this.fault = undefined;
    this.hasEscapes = hasBackslashes;
    for (;;) {
      let start = at;
      let end: number;
      /** The separator or line end after the field. */
      let closer: number;
      if (view.getUint8(at) !== quote) {
        at = findEither(view, at, delimiters, newlines);
        while (hasBackslashes && isEscaped(bytes, at)) {
          if (at + 1 === limit) return this.cannotClose() && this.abandon(at, breaks, "escape");
          if (bytes[at] === newline) breaks++;
          at = findEither(view, at + 1, delimiters, newlines);
        }
        end = at;
        closer = view.getUint8(at);
        if (closer === newline) while (end > start && view.getUint8(end - 1) === RETURN) end--;
      } else {
        const breaksBefore = breaks;
        start++;
        for (at = start; ; at++) {
          // Many quoted fields are empty, and need no search.
          if (view.getUint8(at) !== quote) at = findEither(view, at, quotes, newlines);
          closer = view.getUint8(at + 1);
          if (view.getUint8(at) === newline) {
            if (at + 1 === limit) return this.cannotClose() && this.abandon(start, breaksBefore, "unclosed");
            breaks++;
          } else if (hasBackslashes && isEscaped(bytes, at)) {
            // The field goes on.
          } else if (closer === quote) {
            this.hasEscapes = true;
            at++;
          } else break;
        }
        end = at++;
        if (closer !== delimiter) {
          while (bytes[at] === RETURN && newline !== RETURN) at++;
          closer = view.getUint8(at);
          if (closer !== newline)
            return this.abandon(start, breaksBefore, breaks > breaksBefore ? "unclosed" : "stray");
        }
      }
      if (pair < lastPair) {
        bounds[pair] = start;
        bounds[pair + 1] = end;
      }
      pair += 2;
      if (closer === newline) break;
      at++;
      if (isSpaced && bytes[at] === SPACE) at++;
    }
    this.fields = (pair - index) >> 1;
    return this.close(at, breaks);
  }

  /** The last record as it is written, without its line end. */
  get raw(): Buffer {
    return this.bytes.subarray(this.start, this.end);
  }

  /** The last record's fields, as far as `next` kept them. */
  cells(index: number, maxFields: number): string[] {
    return Array.from({ length: Math.min(this.fields, maxFields) }, (_, field) => this.text(index, field));
  }

  /** The text of a field of the last record. */
  text(index: number, field: number): string {
    const [start = 0, end] = this.bounds.subarray(index + 2 * field);
    if (!this.hasEscapes) return this.bytes.toString("utf8", start, end);
    const copy = Buffer.from(this.bytes.subarray(start, end));
    return copy.toString("utf8", 0, this.unescapeField(copy, 0, copy.length, this.isQuoted(start)));
  }

  /** Turns each `""` or `\"` of the last record into `"`, in place. */
  unescape(index: number): void {
    const { bytes, bounds } = this;
    for (let pair = index; pair < index + 2 * this.fields; pair += 2) {
      const start = bounds[pair] as number;
      bounds[pair + 1] = this.unescapeField(bytes, start, bounds[pair + 1] as number, this.isQuoted(start));
    }
  }

  /** Gives the last record empty fields, up to `width`. */
  pad(index: number, width: number): void {
    this.bounds.fill(this.end, index + 2 * this.fields, index + 2 * width);
    this.fields = width;
  }

  block(width: number, rows: number, lines: Int32Array): CellBlock {
    return { bytes: this.bytes, bounds: this.bounds, width, rows, lines };
  }

  /** Returns the field's new end. A backslash before any other character stays, as in `\N` or `C:\temp`. */
  private unescapeField(bytes: Buffer, start: number, end: number, isQuoted: boolean): number {
    const { quote } = this;
    const { hasBackslashes, delimiter, newline } = this.syntax;
    if (!isQuoted && !hasBackslashes) return end;
    let kept = start;
    for (let at = start; at < end; at++) {
      if (isQuoted && bytes[at] === quote) at++;
      else if (hasBackslashes && bytes[at] === BACKSLASH && at + 1 < end) {
        const next = bytes[at + 1];
        if (next === quote || next === BACKSLASH || next === delimiter || next === newline) at++;
      }
      bytes[kept++] = bytes[at] as number;
    }
    return kept;
  }

  /** Whether more text cannot close the open quote of this record. */
  private cannotClose(): boolean {
    return this.isLast || this.limit - this.position > MAX_RECORD_BYTES;
  }

  private isQuoted(start: number): boolean {
    return this.bytes[start - 1] === this.quote;
  }

  private abandon(fieldStart: number, breaks: number, fault: QuoteFault): true {
    this.fault = fault;
    this.fields = 0;
    return this.close(this.bytes.indexOf(this.syntax.newline, fieldStart), breaks);
  }

  private close(newlineAt: number, breaks: number): true {
    let end = newlineAt;
    while (end > this.position && this.bytes[end - 1] === RETURN) end--;
    this.start = this.position;
    this.startLine = this.line;
    this.end = end;
    this.position = newlineAt + 1;
    this.line += breaks + 1;
    return true;
  }

  private grow(size: number): void {
    const larger = new Int32Array(2 * size);
    larger.set(this.bounds);
    this.bounds = larger;
  }
}

/** Whether an odd number of backslashes stands before an offset. */
function isEscaped(bytes: Buffer, at: number): boolean {
  let first = at;
  while (bytes[first - 1] === BACKSLASH) first--;
  return (at - first) % 2 === 1;
}

/** The first offset from `start` of either byte, each given four times over. Tests four bytes a step. */
function findEither(view: DataView, start: number, first: number, second: number): number {
  for (let at = start; ; at += 4) {
    const word = view.getInt32(at, true);
    const a = word ^ first;
    const b = word ^ second;
    const zeros = (((a - 0x01010101) & ~a) | ((b - 0x01010101) & ~b)) & 0x80808080;
    if (zeros !== 0) return at + ((31 - Math.clz32(zeros & -zeros)) >> 3);
  }
}
