import { type FileHandle, open } from "node:fs/promises";
import { inBackground, RefusedError } from "../../errors.js";
import { byteLength, type CellBlock, int32 } from "./pages.js";
import { RowGroup, type SpoolColumn } from "./row-group.js";
import { encodeThrift, type ThriftStruct } from "./thrift.js";

const MAX_ROWS = 2 ** 31 - 2;
const MAGIC = Buffer.from("PAR1");

/**
 * Rows of text on their way to the engine, in an uncompressed Parquet file.
 * The engine can then read any one column in parallel, with line numbers, and never parses the input itself.
 */
export class Spool {
  private filling: RowGroup;
  /** Groups that are on the disk, and can be filled again. */
  private readonly spare: RowGroup[] = [];
  private readonly groups: ThriftStruct[] = [];
  private readonly used = new Set<string>();
  private rows = 0;
  private offset = MAGIC.length;
  private writing: Promise<FileHandle> | undefined;
  private writingBefore: Promise<FileHandle> | undefined;

  constructor(
    readonly path: string,
    private readonly columns: readonly SpoolColumn[],
  ) {
    this.filling = new RowGroup(columns);
  }

  /** `fields[c]` is the field that holds column `c`, or -1 where the input lacks it. */
  addBlock(block: CellBlock, fields: readonly number[], file: number): void {
    const { bounds, width, rows, lines } = block;
    const taken = Math.min(rows, this.filling.room);
    this.filling.addBlock({ ...block, rows: taken }, fields, file);
    if (this.filling.isFull) this.flush();
    if (taken === rows) return;
    const rest = {
      rows: rows - taken,
      bounds: bounds.subarray(2 * width * taken),
      lines: lines.subarray(taken),
    };
    this.addBlock({ ...block, ...rest }, fields, file);
  }

  /** Waits until at most one group is being written. Callers await this between additions. */
  async drain(): Promise<void> {
    await this.writingBefore;
  }

  /** Completes the file, and returns the columns that have any value. With no rows there is no file. */
  async finish(): Promise<ReadonlySet<string>> {
    if (this.filling.rows > 0) this.flush();
    if (this.rows === 0) return this.used;
    // `FileMetaData`: 1 version, 2 schema, 3 rows, 4 row groups.
    const footer = encodeThrift({
      1: { i32: 1 },
      2: this.filling.schema,
      3: { i64: this.rows },
      4: this.groups,
    });
    await this.write([footer, int32(footer.length), MAGIC]);
    return this.used;
  }

  async close(): Promise<void> {
    await (await this.writing?.catch(() => undefined))?.close();
  }

  private flush(): void {
    const full = this.filling;
    const { buffers, metadata } = full.encode(this.rows, this.offset);
    for (const name of full.usedColumns) this.used.add(name);
    this.groups.push(metadata);
    this.rows += full.rows;
    this.offset += byteLength(buffers);
    void inBackground(this.write(buffers).then(() => this.spare.push(full.cleared())));
    this.filling = this.spare.pop() ?? new RowGroup(this.columns);
  }

  private write(buffers: Uint8Array[]): Promise<unknown> {
    const all = this.writing ? buffers : [MAGIC, ...buffers];
    const append = async (handle: FileHandle): Promise<FileHandle> => {
      try {
        const { bytesWritten } = await handle.writev(all);
        // A full disk cuts a write short, and only the next one says why.
        if (bytesWritten < byteLength(all))
          await handle.appendFile(Buffer.concat(all).subarray(bytesWritten));
        return handle;
      } catch (error) {
        await handle.close();
        throw error;
      }
    };
    this.writingBefore = this.writing;
    this.writing = inBackground((this.writing ?? open(this.path, "w")).then(append));
    return this.writing;
  }
}

export function checkRowCount(rows: number): void {
  if (rows > MAX_ROWS)
    throw new RefusedError("A run takes at most 2 billion rows a table. Load fewer files at once.", {
      code: "too_large",
    });
}
