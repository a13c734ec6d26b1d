import { encodeDeltas } from "./deltas.js";
import { varint } from "./thrift.js";

/** A row group's columns while they fill, each already in Parquet's encoding. */

/** Cells are copied eight bytes at a time, so every buffer on either side has this much room to spare. */
export const SLACK = 16;

export const ENCODINGS = { plain: 0, rle: 3, delta: 5, deltaLength: 6 };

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
  abstract readonly encoding: number;
  /** How many cells have a value. */
  count = 0;
  protected data: Buffer = Buffer.allocUnsafeSlow(1 << 12);
  protected view: DataView = new DataView(this.data.buffer);
  protected length = 0;
  /** One bit for each row, set where the cell has a value. */
  protected readonly present: Uint8Array;

  constructor(maxRows: number) {
    this.present = new Uint8Array((maxRows >> 3) + 1);
  }

  /** The page: definition levels as one run, then the values. Valid until `clear`. */
  encode(rows: number): Uint8Array[] {
    const levels = this.present.subarray(0, Math.ceil(rows / 8));
    const run =
      this.count === 0 || this.count === rows
        ? [Buffer.from([...varint(rows * 2), Math.sign(this.count)])]
        : [Buffer.from(varint(levels.length * 2 + 1)), levels];
    return [int32(byteLength(run)), ...run, ...this.values()];
  }

  clear(): void {
    this.count = 0;
    this.length = 0;
    this.present.fill(0);
  }

  protected values(): Uint8Array[] {
    return [this.data.subarray(0, this.length)];
  }

  protected reserve(used: number, more: number): void {
    if (used + more + SLACK <= this.data.length) return;
    const larger = Buffer.allocUnsafeSlow(2 * (used + more + SLACK));
    this.data.copy(larger, 0, 0, used);
    this.data = larger;
    this.view = new DataView(larger.buffer);
  }
}

/** All the lengths, then all the text. That takes little room, and the engine checks the text as a whole. */
export class TextPage extends Page {
  readonly encoding: number = ENCODINGS.deltaLength;
  private readonly lengths: Int32Array;

  constructor(maxRows: number) {
    super(maxRows);
    this.lengths = new Int32Array(maxRows);
  }

  /** Appends one field of every row of a block, as the rows from `firstRow` on. Returns the bytes added. */
  addField({ bounds, width, rows }: CellBlock, source: DataView, field: number, firstRow: number): number {
    const { present, lengths, length: before } = this;
    let { view, count, length: at } = this;
    let room = this.data.length - SLACK;
    for (let row = firstRow, index = 2 * field; row < firstRow + rows; row++, index += 2 * width) {
      const start = bounds[index] as number;
      const size = (bounds[index + 1] as number) - start;
      if (at + size > room) {
        this.reserve(at, size);
        view = this.view;
        room = this.data.length - SLACK;
      }
      // An empty cell takes the same steps as a short one, since a branch on it would often be guessed wrong.
      const isFilled = -size >>> 31;
      present[row >> 3] = (present[row >> 3] as number) | (isFilled << (row & 7));
      lengths[count] = size;
      count += isFilled;
      let done = 0;
      do {
        view.setInt32(at + done, source.getInt32(start + done, true), true);
        view.setInt32(at + done + 4, source.getInt32(start + done + 4, true), true);
        done += 8;
      } while (done < size);
      at += size;
    }
    this.length = at;
    this.count = count;
    return at - before;
  }

  protected override values(): Uint8Array[] {
    return [...encodeDeltas(this.lengths.subarray(0, this.count)), ...super.values()];
  }
}

export function byteLength(parts: readonly Uint8Array[]): number {
  return parts.reduce((sum, part) => sum + part.length, 0);
}

export function int32(value = 0): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeInt32LE(value);
  return bytes;
}
