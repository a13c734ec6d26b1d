import { copyBytes, SLACK } from "../../parquet/bytes.js";
import { Column } from "../../parquet/column.js";
import type { Field } from "../../parquet/schema.js";

/** A row group's columns while they fill, each already in Parquet's plain encoding. */

/** Rows as a parser found them: cell `c` of row `r` lies between the two offsets at `2 * (r * width + c)`. */
export interface CellBlock {
  bytes: Buffer;
  bounds: Int32Array;
  width: number;
  rows: number;
  lines: Int32Array;
}

/** One field of a block's rows. Its first cell's offsets are at `bounds[first]`, and each next cell's `step` further. */
export interface FieldCells {
  source: DataView;
  bounds: Int32Array;
  first: number;
  step: number;
  rows: number;
}

/** A column whose cells may be empty. */
export abstract class Page {
  /** How many cells have a value. */
  count = 0;
  protected data: Buffer = Buffer.allocUnsafeSlow(1 << 12);
  protected view: DataView = new DataView(this.data.buffer);
  protected length = 0;
  /** One bit for each row, set where the cell has a value. */
  protected readonly present: Uint8Array;

  constructor(
    readonly field: Field,
    maxRows: number,
  ) {
    this.present = new Uint8Array((maxRows >> 3) + SLACK);
  }

  /** Valid until `clear`. */
  column(rows: number): Column {
    const { field, count, present } = this;
    return new Column(field.type, rows, present, count, this.data.subarray(0, this.length));
  }

  clear(): void {
    this.count = 0;
    this.length = 0;
    this.present.fill(0);
  }

  protected reserve(used: number, more: number): void {
    if (used + more + SLACK <= this.data.length) return;
    const larger = Buffer.allocUnsafeSlow(2 * (used + more + SLACK));
    this.data.copy(larger, 0, 0, used);
    this.data = larger;
    this.view = new DataView(larger.buffer);
  }
}

export class TextPage extends Page {
  /** Appends the cells as the rows from `firstRow` on. Returns the bytes added. */
  addCells({ source, bounds, first, step, rows }: FieldCells, firstRow: number): number {
    const { present, length: before } = this;
    let { view, count, length: at } = this;
    let room = this.data.length - SLACK;
    for (let row = firstRow, index = first; row < firstRow + rows; row++, index += step) {
      const start = bounds[index] as number;
      const size = (bounds[index + 1] as number) - start;
      if (size === 0) continue;
      if (at + size > room) {
        this.reserve(at, size);
        view = this.view;
        room = this.data.length - SLACK;
      }
      present[row >> 3] = (present[row >> 3] as number) | (1 << (row & 7));
      count++;
      view.setInt32(at, size, true);
      copyBytes(source, start, size, view, at + 4);
      at += 4 + size;
    }
    this.length = at;
    this.count = count;
    return at - before;
  }
}
