import { varint, zigzag } from "./thrift.js";

/** A row group's columns while they fill, each already in Parquet's encoding. */

/** Cells are copied eight bytes at a time, so every buffer on either side has this much room to spare. */
export const SLACK = 16;

/** Rows as a parser found them: cell `c` of row `r` lies between the two offsets at `2 * (r * width + c)`. */
export interface CellBlock {
  bytes: Buffer;
  bounds: Int32Array;
  width: number;
  rows: number;
  lines: Int32Array;
}

/** A column whose cells may be empty. */
export abstract class Page {
  protected data: Buffer = Buffer.allocUnsafeSlow(1 << 12);
  protected length = 0;
  /** One bit for each row, set where the cell has a value. */
  protected present: Uint8Array = new Uint8Array(1 << 9);

  get bytes(): number {
    return this.length;
  }

  /** The page: definition levels as one run, then plain values. Valid until `clear`. */
  encode(rows: number): Uint8Array[] {
    this.reserveRows(rows);
    const levels = this.present.subarray(0, Math.ceil(rows / 8));
    const [whole, rest] = [levels.subarray(0, rows >> 3), levels[rows >> 3] ?? 0];
    const isAll = (bits: number): boolean =>
      rest === (bits & ((1 << (rows & 7)) - 1)) && Buffer.alloc(whole.length, bits).equals(whole);
    const level = [0, 1].find((bit) => isAll(0xff * bit));
    const run =
      level === undefined
        ? [Buffer.from(varint(levels.length * 2 + 1)), levels]
        : [Buffer.from([...varint(rows * 2), level])];
    const size = Buffer.alloc(4);
    size.writeInt32LE(run.reduce((sum, part) => sum + part.length, 0));
    return [size, ...run, this.data.subarray(0, this.length)];
  }

  clear(): void {
    this.length = 0;
    this.present.fill(0);
  }

  protected reserveBytes(used: number, more: number): void {
    if (used + more + SLACK <= this.data.length) return;
    const larger = Buffer.allocUnsafeSlow(2 * (used + more + SLACK));
    this.data.copy(larger, 0, 0, used);
    this.data = larger;
  }

  protected reserveRows(rows: number): void {
    if (rows <= 8 * this.present.length) return;
    const larger = new Uint8Array(rows >> 2);
    larger.set(this.present);
    this.present = larger;
  }
}

export class TextPage extends Page {
  /** Appends one field of every row of a block, as the rows from `firstRow` on. */
  addField({ bytes, bounds, width, rows }: CellBlock, field: number, firstRow: number): void {
    this.reserveRows(firstRow + rows);
    const source = new DataView(bytes.buffer, bytes.byteOffset);
    const { present } = this;
    let target = new DataView(this.data.buffer);
    let room = this.data.length - SLACK;
    let at = this.length;
    for (let row = firstRow, index = 2 * field; row < firstRow + rows; row++, index += 2 * width) {
      const start = bounds[index] as number;
      const size = (bounds[index + 1] as number) - start;
      if (size === 0) continue;
      if (at + size > room) {
        this.reserveBytes(at, size);
        target = new DataView(this.data.buffer);
        room = this.data.length - SLACK;
      }
      present[row >> 3] = (present[row >> 3] as number) | (1 << (row & 7));
      target.setInt32(at, size, true);
      at += 4;
      for (let done = 0; done < size; done += 8) {
        target.setInt32(at + done, source.getInt32(start + done, true), true);
        target.setInt32(at + done + 4, source.getInt32(start + done + 4, true), true);
      }
      at += size;
    }
    this.length = at;
  }

  addText(text: string, row: number): void {
    if (text === "") return;
    this.reserveRows(row + 1);
    this.reserveBytes(this.length, 3 * text.length);
    const size = writeText(text, this.data, this.length + 4);
    this.length = this.data.writeInt32LE(size, this.length) + size;
    this.present[row >> 3] = (this.present[row >> 3] as number) | (1 << (row & 7));
  }
}

/** Returns the bytes written. For short ASCII, a loop is quicker than a call into Node. */
function writeText(text: string, target: Buffer, at: number): number {
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code > 0x7f || text.length > 40) return target.write(text, at);
    target[at + index] = code;
  }
  return text.length;
}

const DELTA_BLOCK = 512;

function deltaAt(values: Int32Array, index: number): number {
  return (values[index] as number) - (values[index - 1] as number);
}

/** Parquet's delta encoding, in which counters such as line numbers take almost no room. */
export function encodeDeltas(values: Int32Array): Uint8Array {
  const bytes = zigzag(values[0] ?? 0, varint(values.length, varint(1, varint(DELTA_BLOCK))));
  for (let start = 1; start < values.length; start += DELTA_BLOCK) {
    const end = Math.min(start + DELTA_BLOCK, values.length);
    let least = deltaAt(values, start);
    let most = least;
    for (let index = start + 1; index < end; index++) {
      const delta = deltaAt(values, index);
      if (delta < least) least = delta;
      if (delta > most) most = delta;
    }
    const width = most === least ? 0 : most - least < 256 ? 1 : 4;
    zigzag(least, bytes).push(8 * width);
    for (let index = start; width > 0 && index < start + DELTA_BLOCK; index++) {
      const above = index < end ? deltaAt(values, index) - least : 0;
      for (let byte = 0; byte < width; byte++) bytes.push((above >>> (8 * byte)) & 0xff);
    }
  }
  return Uint8Array.from(bytes);
}
