import { BACKSLASH, MINUS, OPEN_ARRAY, OPEN_OBJECT, PLUS, POINT, QUOTE, ZERO } from "../../ascii.js";
import { ROW_ROOM, type RowBlock } from "../../spool/row-block.js";
import { countByte } from "../text-window.js";
import type { DoubtfulStrings } from "./doubts.js";
import { endOfValue, parsed } from "./scanner.js";

const NULL = Buffer.from("null");
const TRUE = Buffer.from("true");
const FALSE = Buffer.from("false");

const MAX_STEPS = 10_000;
const MAX_BRANCHES = 32;

/** A value in a record, by its offsets. */
export interface Member {
  start: number;
  end: number;
  /** None for a key that is dropped. */
  column: number | undefined;
  /** The decimal mark to write in place of a number's point, if any. */
  mark: string | undefined;
}

/** The text up to a value, such as `, "amount": `; or the text after the last. */
interface Step {
  lead: Buffer;
  lineBreaks: number;
  column: number | undefined;
  mark: number | undefined;
  /** Whether a number stood here before. The first is left to the caller, who notes that the column has numbers. */
  hadNumber: boolean;
  /** None at the end of a record. */
  next: Step[] | undefined;
}

/**
 * Most records repeat an earlier one but for their values. This is a tree of the texts between the values,
 * which checks and splits such a record in one pass. It takes only valid JSON, and leaves any other record to its caller.
 * Without it, loading JSON Lines takes over four times the processor time (2 million rows: 11 s against 2.4 s).
 */
export class JsonShapes {
  /** The line breaks within the record that was last taken. */
  lineBreaks = 0;
  private readonly first: Step[] = [];
  private size = 0;
  /** Where the next value goes in the block. */
  private written = 0;

  constructor(
    private readonly block: RowBlock,
    private readonly newline: number,
    private readonly doubts: DoubtfulStrings,
  ) {}

  /** Adds the shape of a valid record. */
  learn(record: Buffer, members: readonly Member[]): void {
    let branches = this.first;
    let at = 0;
    for (const member of [...members, undefined]) {
      const lead = record.subarray(at, member?.start);
      let step = branches.find((each) => each.lead.equals(lead));
      if (!step) {
        if (this.size >= MAX_STEPS || branches.length >= MAX_BRANCHES) return;
        step = {
          lead: Buffer.from(lead),
          lineBreaks: countByte(lead, this.newline),
          column: member?.column,
          mark: member?.mark?.charCodeAt(0),
          hadNumber: false,
          next: member && [],
        };
        branches.push(step);
        this.size++;
      }
      if (!member || !step.next) return;
      step.hadNumber ||= record[member.start] === MINUS || isDigit(record[member.start]);
      branches = step.next;
      at = member.end;
    }
  }

  /** Sets the block's cells from a record of a known shape, and returns where that ends; or else -1. */
  split(text: Buffer, start: number): number {
    const limit = Math.min(text.length, start + ROW_ROOM);
    this.written = this.block.length;
    this.lineBreaks = 0;
    let at = start;
    for (let step = stepAt(text, at, this.first); step; step = stepAt(text, at, step.next)) {
      at += step.lead.length;
      this.lineBreaks += step.lineBreaks;
      if (!step.next) return at;
      const cell = this.written;
      at = this.copyValue(text, at, limit, step);
      if (at < 0 || at >= limit) break;
      if (step.column === undefined) this.written = cell;
      else this.block.setCell(step.column, cell, this.written);
    }
    this.block.dropRow();
    return -1;
  }

  /** Takes the record that was just split as a row. */
  keep(line: number): void {
    this.block.endRow(this.written, line);
  }

  /** Each of these returns where the value ends, or -1. */
  private copyValue(text: Buffer, start: number, limit: number, step: Step): number {
    const first = text[start];
    if (first === QUOTE) {
      const { column } = step;
      const cell = this.written;
      const end = this.copyString(text, start, limit);
      // The caller notes a doubtful string, since it knows the line.
      return column !== undefined && this.doubts.isFirst(column, this.block.bytes, cell, this.written)
        ? -1
        : end;
    }
    if (first === MINUS || isDigit(first))
      return step.hadNumber ? this.copyNumber(text, start, limit, step.mark) : -1;
    if (first === OPEN_OBJECT || first === OPEN_ARRAY) return this.copyNested(text, start, limit);
    if (hasAt(text, start, NULL)) return start + NULL.length;
    const word = first === TRUE[0] ? TRUE : FALSE;
    if (!hasAt(text, start, word)) return -1;
    this.written += word.copy(this.block.bytes, this.written);
    return start + word.length;
  }

  private copyString(text: Buffer, start: number, limit: number): number {
    const { bytes } = this.block;
    let { written } = this;
    for (let at = start + 1; at < limit; at++) {
      const byte = text[at] as number;
      if (byte === QUOTE) {
        this.written = written;
        return at + 1;
      }
      if (byte === BACKSLASH) return this.copyEscaped(text, start, limit);
      if (byte < 0x20) break;
      bytes[written++] = byte;
    }
    return -1;
  }

  private copyEscaped(text: Buffer, start: number, limit: number): number {
    const end = endOfValue(text, start, limit);
    const value = parsed(text, start, end);
    if (typeof value !== "string" || value.includes("\0") || /\p{Cs}/u.test(value)) return -1;
    this.written += this.block.bytes.write(value, this.written);
    return end;
  }

  private copyNested(text: Buffer, start: number, limit: number): number {
    const end = endOfValue(text, start, limit);
    if (parsed(text, start, end) === undefined) return -1;
    const { bytes } = this.block;
    for (let at = start; at < end; at++) {
      if (text[at] === this.newline) this.lineBreaks++;
      bytes[this.written++] = text[at] as number;
    }
    return end;
  }

  private copyNumber(text: Buffer, start: number, limit: number, mark: number | undefined): number {
    const whole = text[start] === MINUS ? start + 1 : start;
    let end = text[whole] === ZERO ? whole + 1 : endOfDigits(text, whole);
    if (text[end] === POINT) end = endOfDigits(text, end + 1);
    if (mark === undefined && (text[end] === 0x65 || text[end] === 0x45))
      end = endOfDigits(text, text[end + 1] === MINUS || text[end + 1] === PLUS ? end + 2 : end + 1);
    if (end > limit) return -1;
    const { bytes } = this.block;
    let { written } = this;
    for (let at = start; at < end; at++)
      bytes[written++] = text[at] === POINT ? (mark ?? POINT) : (text[at] as number);
    this.written = written;
    return end;
  }
}

function stepAt(text: Buffer, at: number, branches: readonly Step[]): Step | undefined {
  for (const step of branches) if (hasAt(text, at, step.lead)) return step;
  return undefined;
}

function hasAt(text: Buffer, at: number, part: Buffer): boolean {
  const { length } = part;
  if (at + length > text.length) return false;
  for (let index = 0; index < length; index++) if (text[at + index] !== part[index]) return false;
  return true;
}

function isDigit(byte = 0): boolean {
  return byte >= ZERO && byte <= ZERO + 9;
}

/** Where the digits end, or -1 if there is none. */
function endOfDigits(text: Buffer, start: number): number {
  let at = start;
  while (isDigit(text[at])) at++;
  return at > start ? at : -1;
}
