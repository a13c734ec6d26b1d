import { RefusedError } from "../../errors.js";
import { encodeFooter, MAGIC, type RowGroup } from "../../parquet/footer.js";
import type { ParquetFile } from "../../parquet/reader.js";
import { type Field, TYPES } from "../../parquet/schema.js";
import type { CellBlock } from "./pages.js";
import { cellFields, ORIGIN_COLUMNS, originChunks, type SpoolColumn } from "./row-group.js";
import { append, type Segment, type SpoolFile, SpoolWriter, writeChunks } from "./writer.js";

const MAX_ROWS = 2 ** 31 - 2;

/**
 * Rows of text on their way to the engine, in an uncompressed Parquet file.
 * The engine can then read any one column in parallel, with line numbers, and never parses the input itself.
 * Threads write row groups wherever the file ends at the time, and the footer puts them in order.
 */
export class Spool {
  rows = 0;
  private readonly file: SpoolFile;
  /** The columns that have any value, once the spool is finished. */
  readonly usedColumns = new Set<string>();
  private readonly writer: SpoolWriter;
  private readonly groups: RowGroup[] = [];
  private numberedRows = 0;
  private isStarted = false;

  constructor(
    readonly path: string,
    columns: readonly SpoolColumn[],
  ) {
    this.file = { path, columns, size: new BigInt64Array(new SharedArrayBuffer(8)) };
    this.writer = new SpoolWriter(this.file);
  }

  /** The file, for another thread to write to. */
  share(): SpoolFile {
    if (!this.isStarted) append(this.file, [MAGIC]);
    this.isStarted = true;
    return this.file;
  }

  addBlock(block: CellBlock, fields: readonly number[], input: number): void {
    if (block.rows === 0) return;
    this.share();
    this.count(block.rows);
    this.writer.addBlock(block, fields, input);
  }

  /** Adds what another thread has written, as rows of this input that come after so many of its lines. */
  addSegment(segment: Segment, input: number, linesBefore: number): void {
    if (segment.groups.length === 0) return;
    this.number(this.writer.take());
    this.count(segment.groups.reduce((sum, { rows }) => sum + rows, 0));
    this.number(segment, input, linesBefore);
  }

  /** Completes the file. With no rows there is none to read. */
  finish(): ParquetFile {
    const { path, file, groups } = this;
    this.number(this.writer.take());
    const origins = ORIGIN_COLUMNS.map((name): Field => ({ name, type: TYPES.int32, isRequired: true }));
    const fields = [...origins, ...cellFields(file.columns)];
    if (this.rows > 0) append(file, encodeFooter(fields, groups, "uncompressed"));
    return { path, fields, groups };
  }

  private count(rows: number): void {
    this.rows += rows;
    checkRowCount(this.rows);
  }

  private number({ groups, used }: Segment, input = 0, line = 0): void {
    for (const { rows, chunks, origins } of groups) {
      const numbers = originChunks(origins, rows, { row: this.numberedRows, input, line });
      this.groups.push({ rows, chunks: [...writeChunks(this.file, numbers), ...chunks] });
      this.numberedRows += rows;
    }
    for (const name of used) this.usedColumns.add(name);
  }
}

export function checkRowCount(rows: number): void {
  if (rows > MAX_ROWS)
    throw new RefusedError("A run takes at most 2 billion rows a table. Load fewer files at once.", {
      code: "too_large",
    });
}
