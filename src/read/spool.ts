import { type FileHandle, open } from "node:fs/promises";
import { inBackground, RefusedError } from "../errors.js";
import { type CellBlock, encodeDeltas, TextPage } from "./pages.js";
import { encodeThrift, type ThriftStruct } from "./thrift.js";

/** The columns that give every row its origin: its number in the run, its input's number and its line. */
export const ORIGIN_COLUMNS = ["dq_n", "dq_file", "dq_line"] as const;

const MAX_ROWS = 2 ** 31 - 2;
const GROUP_ROWS = 60_000;
const GROUP_BYTES = 12 << 20;
const MAGIC = Buffer.from("PAR1");

const INT32 = { i32: 1 };
const BYTE_ARRAY = { i32: 6 };
const ENCODING = { plain: { i32: 0 }, rle: { i32: 3 }, delta: { i32: 5 } };
const ZERO = { i32: 0 };
const ONE = { i32: 1 };

/**
 * Rows of text on their way to the engine, in an uncompressed Parquet file.
 * The engine can then read any one column in parallel, with line numbers, and never parses the input itself.
 */
export class Spool {
  /** The rows added so far, and so the number of the next. */
  rows = 0;
  private filling: TextPage[];
  /** Written to disk while the other set fills. */
  private draining: TextPage[];
  private files: Int32Array = new Int32Array(1024);
  private lines: Int32Array = new Int32Array(1024);
  private pending = 0;
  private readonly groups: ThriftStruct[] = [];
  private offset = MAGIC.length;
  private writing: Promise<FileHandle> | undefined;

  constructor(
    readonly path: string,
    private readonly names: readonly string[],
  ) {
    this.filling = names.map(() => new TextPage());
    this.draining = names.map(() => new TextPage());
  }

  /** `fields[c]` is the field that holds column `c`, or -1 where the input lacks it. */
  addBlock(block: CellBlock, fields: readonly number[], file: number): void {
    for (const [column, field] of fields.entries()) {
      if (field >= 0) this.filling[column]?.addField(block, field, this.pending);
    }
    const first = this.extend(block.rows);
    this.files.fill(file, first, this.pending);
    this.lines.set(block.lines.subarray(0, block.rows), first);
  }

  addRow(cells: readonly (string | undefined)[], file: number, line: number): void {
    for (const [column, page] of this.filling.entries()) page.addText(cells[column] ?? "", this.pending);
    const row = this.extend(1);
    this.files[row] = file;
    this.lines[row] = line;
  }

  /** Starts writing a row group if one is due. Callers await this between additions. */
  async drain(): Promise<void> {
    const bytes = this.filling.reduce((sum, page) => sum + page.bytes, 0);
    if (this.pending >= GROUP_ROWS || bytes >= GROUP_BYTES) await this.flush();
  }

  /** Completes the file. With no rows there is none. */
  async finish(): Promise<void> {
    if (this.rows === 0) return;
    await this.flush();
    const schema = [
      { 4: "spool", 5: { i32: ORIGIN_COLUMNS.length + this.names.length } },
      ...ORIGIN_COLUMNS.map((name) => ({ 1: INT32, 3: ZERO, 4: name })),
      ...this.names.map((name) => ({ 1: BYTE_ARRAY, 3: ONE, 4: name, 6: ZERO })),
    ];
    const footer = encodeThrift({ 1: ONE, 2: schema, 3: { i64: this.rows }, 4: this.groups });
    this.write([footer, int32(footer.length), MAGIC]);
    await this.writing;
  }

  async close(): Promise<void> {
    await (await this.writing?.catch(() => undefined))?.close();
  }

  private extend(count: number): number {
    if (this.rows + count > MAX_ROWS)
      throw new RefusedError("A run takes at most 2 billion rows a table. Load fewer files at once.");
    const first = this.pending;
    this.pending += count;
    this.rows += count;
    if (this.pending > this.lines.length) {
      [this.files, this.lines] = [this.files, this.lines].map((values) => {
        const larger = new Int32Array(2 * this.pending);
        larger.set(values);
        return larger;
      }) as [Int32Array, Int32Array];
    }
    return first;
  }

  private async flush(): Promise<void> {
    const count = this.pending;
    if (count === 0) return;
    const numbers = new Int32Array(count);
    for (let row = 0; row < count; row++) numbers[row] = this.rows - count + row;
    const buffers: Uint8Array[] = [];
    const chunk = (
      name: string,
      isText: boolean,
      page: Uint8Array[],
      statistics?: ThriftStruct,
    ): ThriftStruct => {
      const size = page.reduce((sum, part) => sum + part.length, 0);
      const encoding = isText ? ENCODING.plain : ENCODING.delta;
      const details = { 1: { i32: count }, 2: encoding, 3: ENCODING.rle, 4: ENCODING.rle };
      const header = encodeThrift({ 1: ZERO, 2: { i32: size }, 3: { i32: size }, 5: details });
      const [start, total] = [{ i64: this.offset }, { i64: header.length + size }];
      buffers.push(header, ...page);
      this.offset += total.i64;
      const type = isText ? BYTE_ARRAY : INT32;
      const metadata = {
        1: type,
        2: [encoding],
        3: [name],
        4: ZERO,
        5: { i64: count },
        6: total,
        7: total,
        9: start,
      };
      return { 2: start, 3: { ...metadata, 12: statistics } };
    };
    // Bounds let the engine skip to the rows or the input that it wants.
    const range = (values: Int32Array): ThriftStruct => ({
      3: { i64: 0 },
      5: int32(values[count - 1]),
      6: int32(values[0]),
    });
    const columns = [
      chunk("dq_n", false, [encodeDeltas(numbers)], range(numbers)),
      chunk("dq_file", false, [encodeDeltas(this.files.subarray(0, count))], range(this.files)),
      chunk("dq_line", false, [encodeDeltas(this.lines.subarray(0, count))]),
      ...this.filling.map((page, column) => chunk(this.names[column] as string, true, page.encode(count))),
    ];
    this.groups.push({ 1: columns, 2: { i64: 0 }, 3: { i64: count } });
    await this.writing;
    this.write(buffers);
    [this.filling, this.draining] = [this.draining, this.filling];
    for (const page of this.filling) page.clear();
    this.pending = 0;
  }

  private write(buffers: Uint8Array[]): void {
    const all = this.writing ? buffers : [MAGIC, ...buffers];
    const append = async (handle: FileHandle): Promise<FileHandle> => {
      try {
        const { bytesWritten } = await handle.writev(all);
        // A full disk cuts a write short, and only the next one says why.
        if (bytesWritten < all.reduce((sum, part) => sum + part.length, 0)) {
          await handle.appendFile(Buffer.concat(all).subarray(bytesWritten));
        }
        return handle;
      } catch (error) {
        await handle.close();
        throw error;
      }
    };
    this.writing = inBackground((this.writing ?? open(this.path, "w")).then(append));
  }
}

function int32(value = 0): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeInt32LE(value);
  return bytes;
}
