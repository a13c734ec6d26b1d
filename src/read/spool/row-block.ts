import { SLACK } from "../../parquet/bytes.js";
import type { CellBlock } from "./pages.js";

/** The bytes that are always free for the next row. A block of about this size stays in the processor's cache. */
export const ROW_ROOM: number = 1 << 16;
const BLOCK_CELLS = 1 << 14;
const SHORT_TEXT = 24;

/** Gathers rows for a sink, which takes a block of them much faster than one at a time. */
export class RowBlock {
  /** The cells' text, to which the next is added at `length`. */
  bytes: Buffer = Buffer.allocUnsafeSlow(2 * ROW_ROOM + SLACK);
  length = 0;
  private readonly fields: number[];
  private readonly bounds: Int32Array;
  private readonly lines: Int32Array;
  private rows = 0;

  constructor(
    columns: readonly unknown[],
    private readonly sink: { addBlock(block: CellBlock, fields: readonly number[]): void },
  ) {
    this.fields = columns.map((_, column) => column);
    this.lines = new Int32Array(Math.ceil(BLOCK_CELLS / (this.fields.length + 1)));
    this.bounds = new Int32Array(2 * this.fields.length * this.lines.length);
  }

  /** Says where in `bytes` a cell of the next row was written. */
  setCell(column: number, start: number, end: number): void {
    const index = 2 * (this.rows * this.fields.length + column);
    this.bounds[index] = start;
    this.bounds[index + 1] = end;
  }

  /** Takes the cells that were set as a row, whose text ends at `end`. */
  endRow(end: number, line: number): void {
    this.length = end;
    this.lines[this.rows++] = line;
    if (end > ROW_ROOM || this.rows === this.lines.length) this.flush();
  }

  /** Adds a row, in place of any cells that were set. */
  addRow(cells: readonly (string | undefined)[], line: number): void {
    for (const column of this.fields) this.addText(column, cells[column] ?? "");
    this.endRow(this.length, line);
  }

  addText(column: number, text: string): void {
    this.reserve(3 * text.length);
    this.endCell(column, this.write(text, this.length));
  }

  /** Returns `bytes`, with room for so many more after `length`. */
  reserve(count: number): Buffer {
    if (this.length + count + SLACK > this.bytes.length) this.grow(count);
    return this.bytes;
  }

  /** Takes the bytes from `length` to `end` as a cell of the next row. */
  endCell(column: number, end: number): void {
    this.setCell(column, this.length, end);
    this.length = end;
  }

  /** Forgets the cells that were set. */
  dropRow(): void {
    for (const column of this.fields) this.setCell(column, 0, 0);
  }

  flush(): void {
    const { bounds, fields, rows, lines } = this;
    if (rows === 0) return;
    this.sink.addBlock(
      { bytes: this.bytes.subarray(0, this.length), bounds, width: fields.length, rows, lines },
      fields,
    );
    bounds.fill(0, 0, 2 * fields.length * rows);
    this.length = 0;
    this.rows = 0;
  }

  /** Returns where the text ends. A loop copies a short ASCII text faster than a call into Node does. */
  private write(text: string, start: number): number {
    const { bytes } = this;
    let at = 0;
    if (text.length <= SHORT_TEXT)
      for (; at < text.length && text.charCodeAt(at) < 128; at++) bytes[start + at] = text.charCodeAt(at);
    return start + (at === text.length ? at : bytes.write(text, start));
  }

  private grow(more: number): void {
    const larger = Buffer.allocUnsafeSlow(2 * this.bytes.length + more);
    this.bytes.copy(larger);
    this.bytes = larger;
  }
}
