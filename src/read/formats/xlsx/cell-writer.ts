import type { RowBlock } from "../../spool/row-block.js";
import { type Cell, cellText, DAY } from "./cells.js";

const [SPACE, MINUS, POINT, ZERO, COLON] = [32, 45, 46, 48, 58];
/** With the whole part in 31 bits, a number then has fewer than the 15 digits that a double always keeps. */
const MAX_PLACES = 4;
const POWERS = [1, 10, 100, 1000, 10_000];
const MAX_WHOLE = 2 ** 31 - 1;
const MAX_BYTES = 20;
const MAX_DAYS = 1 << 16;

/**
 * Writes a row's cells into a block, each as `cellText` spells it.
 * Short numbers and dates go straight to bytes: making a string of each took most of the time after parsing.
 */
export class CellWriter {
  private readonly days = new Map<number, Buffer>();

  constructor(private readonly block: RowBlock) {}

  write(column: number, cell: Cell): void {
    if (typeof cell === "object" && cell.kind === "date" && cell.milliseconds % 1000 === 0)
      this.writeDate(column, cell.milliseconds);
    else if (typeof cell !== "number" || !this.writeShort(column, cell))
      this.block.addText(column, cellText(cell));
  }

  /** Writes a number that has at most so many places, and says whether it did. */
  writeShort(column: number, value: number, places: number = MAX_PLACES): boolean {
    const size = Math.abs(value);
    let unit = POWERS[Math.min(places, MAX_PLACES)] as number;
    const scaled = Math.round(size * unit);
    if (size > MAX_WHOLE || scaled / unit !== size) return false;
    const bytes = this.block.reserve(MAX_BYTES);
    let end = this.block.length;
    if (value < 0) bytes[end++] = MINUS;
    const whole = size | 0;
    let count = 1;
    for (let rest = whole; rest >= 10; rest = (rest / 10) | 0) count++;
    end = writeDigits(bytes, end, whole, count);
    let fraction = (scaled - whole * unit) | 0;
    if (fraction > 0) bytes[end++] = POINT;
    for (; fraction > 0; fraction %= unit) {
      unit = (unit / 10) | 0;
      bytes[end++] = ZERO + ((fraction / unit) | 0);
    }
    this.block.endCell(column, end);
    return true;
  }

  private writeDate(column: number, milliseconds: number): void {
    const day = Math.floor(milliseconds / DAY);
    const seconds = ((milliseconds - day * DAY) / 1000) | 0;
    const date = this.days.get(day) ?? this.spellDay(day);
    const bytes = this.block.reserve(MAX_BYTES);
    let end = this.block.length;
    for (let at = 0; at < date.length; at++) bytes[end++] = date[at] as number;
    if (seconds > 0) {
      bytes[end] = SPACE;
      end = writeDigits(bytes, end + 1, (seconds / 3600) | 0, 2);
      bytes[end] = COLON;
      end = writeDigits(bytes, end + 1, ((seconds / 60) | 0) % 60, 2);
      bytes[end] = COLON;
      end = writeDigits(bytes, end + 1, seconds % 60, 2);
    }
    this.block.endCell(column, end);
  }

  private spellDay(day: number): Buffer {
    if (this.days.size === MAX_DAYS) this.days.clear();
    const date = Buffer.from(cellText({ kind: "date", milliseconds: day * DAY }));
    this.days.set(day, date);
    return date;
  }
}

/** Returns where the digits end. */
function writeDigits(bytes: Buffer, start: number, value: number, count: number): number {
  for (let at = start + count - 1, rest = value; at >= start; at--, rest = (rest / 10) | 0)
    bytes[at] = ZERO + (rest % 10);
  return start + count;
}
