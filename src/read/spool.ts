import { type FileHandle, open } from "node:fs/promises";
import { inBackground, RefusedError } from "../errors.js";
import { type CellBlock, encodeDeltas, type Page, TextPage } from "./pages.js";
import { ParsedPage, type Printed } from "./parsed-page.js";
import { encodeThrift, type ThriftStruct } from "./thrift.js";

/** The columns that give every row its origin: its number in the run, its input's number and its line. */
export const ORIGIN_COLUMNS = ["dq_n", "dq_file", "dq_line"] as const;

const MAX_ROWS = 2 ** 31 - 2;
const GROUP_ROWS = 60_000;
const GROUP_BYTES = 12 << 20;
const MAGIC = Buffer.from("PAR1");

const ENCODING = { plain: { i32: 0 }, rle: { i32: 3 }, delta: { i32: 5 } };
const ZERO = { i32: 0 };
const ONE = { i32: 1 };
const REQUIRED_INT32: ThriftStruct = { 1: ONE, 3: ZERO };
const OPTIONAL_TEXT: ThriftStruct = { 1: { i32: 6 }, 3: ONE, 6: ZERO };

export interface SpoolColumn {
  name: string;
  /** A second column, which takes over the cells that are printed values. */
  parsed?: Printed & { name: string };
}

interface Pages {
  text: TextPage;
  parsed: ParsedPage | undefined;
}

/**
 * Rows of text on their way to the engine, in an uncompressed Parquet file.
 * The engine can then read any one column in parallel, with line numbers, and never parses the input itself.
 */
export class Spool {
  /** The rows added so far, and so the number of the next. */
  rows = 0;
  private filling: Pages[];
  /** Written to disk while the other set fills. */
  private draining: Pages[];
  private files: Int32Array = new Int32Array(1024);
  private lines: Int32Array = new Int32Array(1024);
  private pending = 0;
  private readonly groups: ThriftStruct[] = [];
  private offset = MAGIC.length;
  private writing: Promise<FileHandle> | undefined;

  constructor(
    readonly path: string,
    private readonly columns: readonly SpoolColumn[],
  ) {
    const pages = (): Pages[] =>
      columns.map(({ parsed }) => ({ text: new TextPage(), parsed: parsed && new ParsedPage(parsed) }));
    this.filling = pages();
    this.draining = pages();
  }

  /** `fields[c]` is the field that holds column `c`, or -1 where the input lacks it. */
  addBlock(block: CellBlock, fields: readonly number[], file: number): void {
    for (const [column, field] of fields.entries()) {
      if (field < 0) continue;
      const { parsed, text } = this.filling[column] as Pages;
      if (parsed?.takeField(block, field, this.pending) !== block.rows)
        text.addField(block, field, this.pending);
    }
    const first = this.extend(block.rows);
    this.files.fill(file, first, this.pending);
    this.lines.set(block.lines.subarray(0, block.rows), first);
  }

  addRow(cells: readonly (string | undefined)[], file: number, line: number): void {
    for (const [column, { text }] of this.filling.entries()) text.addText(cells[column] ?? "", this.pending);
    const row = this.extend(1);
    this.files[row] = file;
    this.lines[row] = line;
  }

  /** Starts writing a row group if one is due. Callers await this between additions. */
  async drain(): Promise<void> {
    const bytes = this.filling.reduce((sum, { text, parsed }) => sum + text.bytes + (parsed?.bytes ?? 0), 0);
    if (this.pending >= GROUP_ROWS || bytes >= GROUP_BYTES) await this.flush();
  }

  /** Completes the file. With no rows there is none. */
  async finish(): Promise<void> {
    if (this.rows === 0) return;
    await this.flush();
    const fields = [
      ...ORIGIN_COLUMNS.map((name) => ({ ...REQUIRED_INT32, 4: name })),
      ...this.stored().map(({ field }) => field),
    ];
    const schema = [{ 4: "spool", 5: { i32: fields.length } }, ...fields];
    const footer = encodeThrift({ 1: ONE, 2: schema, 3: { i64: this.rows }, 4: this.groups });
    this.write([footer, int32(footer.length), MAGIC]);
    await this.writing;
  }

  async close(): Promise<void> {
    await (await this.writing?.catch(() => undefined))?.close();
  }

  /** The file's columns after the origin, each with the page that is filling. */
  private stored(): { field: ThriftStruct; page: Page }[] {
    return this.columns.flatMap(({ name, parsed }, column) => {
      const pages = this.filling[column] as Pages;
      const text = { field: { ...OPTIONAL_TEXT, 4: name }, page: pages.text };
      return parsed && pages.parsed
        ? [text, { field: { ...parsed.schema, 4: parsed.name }, page: pages.parsed }]
        : text;
    });
  }

  private extend(count: number): number {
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
    const numbers = countFrom(this.rows - count, count);
    const buffers: Uint8Array[] = [];
    const chunk = (
      field: ThriftStruct,
      encoding: { i32: number },
      page: Uint8Array[],
      statistics?: ThriftStruct,
    ): ThriftStruct => {
      const size = page.reduce((sum, part) => sum + part.length, 0);

      const details = { 1: { i32: count }, 2: encoding, 3: ENCODING.rle, 4: ENCODING.rle };
      const header = encodeThrift({ 1: ZERO, 2: { i32: size }, 3: { i32: size }, 5: details });
      const [start, total] = [{ i64: this.offset }, { i64: header.length + size }];
      buffers.push(header, ...page);
      this.offset += total.i64;
      const metadata = { 1: field[1], 2: [encoding], 3: [field[4] as string], 4: ZERO, 5: { i64: count } };
      return { 2: start, 3: { ...metadata, 6: total, 7: total, 9: start, 12: statistics } };
    };
    // Bounds let the engine skip to the rows or the input that it wants.
    const range = (values: Int32Array): ThriftStruct => ({
      3: { i64: 0 },
      5: int32(values[count - 1]),
      6: int32(values[0]),
    });
    const counter = (name: string, values: Int32Array, statistics?: ThriftStruct): ThriftStruct =>
      chunk(
        { ...REQUIRED_INT32, 4: name },
        ENCODING.delta,
        [encodeDeltas(values.subarray(0, count))],
        statistics,
      );
    const columns = [
      counter("dq_n", numbers, range(numbers)),
      counter("dq_file", this.files, range(this.files)),
      counter("dq_line", this.lines),
      ...this.stored().map(({ field, page }) => chunk(field, ENCODING.plain, page.encode(count))),
    ];
    this.groups.push({ 1: columns, 2: { i64: 0 }, 3: { i64: count } });
    await this.writing;
    this.write(buffers);
    [this.filling, this.draining] = [this.draining, this.filling];
    for (const { page } of this.stored()) page.clear();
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

export function checkRowCount(rows: number): void {
  if (rows > MAX_ROWS)
    throw new RefusedError("A run takes at most 2 billion rows a table. Load fewer files at once.");
}

function countFrom(first: number, count: number): Int32Array {
  const numbers = new Int32Array(count);
  for (let row = 0; row < count; row++) numbers[row] = first + row;
  return numbers;
}

function int32(value = 0): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeInt32LE(value);
  return bytes;
}
