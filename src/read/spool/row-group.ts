import { groupRows } from "../../runtime/row-groups.js";
import { encodeDeltas } from "./deltas.js";
import { byteLength, type CellBlock, ENCODINGS, int32, type Page, TextPage } from "./pages.js";
import { type CanonicalFormat, type ParsedPage, parsedPage } from "./parsed-page.js";
import { encodeThrift, type ThriftStruct } from "./thrift.js";

/** The columns that give every row its origin: its number in the run, its input's number and its line. */
export const ORIGIN_COLUMNS = ["dq_n", "dq_file", "dq_line"] as const;

const MAX_BYTES = 16 << 20;

const ZERO = { i32: 0 };
const ONE = { i32: 1 };
const RLE = { i32: ENCODINGS.rle };
// Parquet's `SchemaElement`: 1 type, 3 repetition, 4 name, 5 children, 6 converted type.
const REQUIRED_INT32: ThriftStruct = { 1: ONE, 3: ZERO };
const OPTIONAL_TEXT: ThriftStruct = { 1: { i32: 6 }, 3: ONE, 6: ZERO };

export interface SpoolColumn {
  name: string;
  /** A second column, which holds the cells that can be pre-parsed. */
  parsed?: { name: string; canonical: CanonicalFormat };
}

/** One column's part of a group: a single page. */
interface Chunk {
  name: string;
  field: ThriftStruct;
  encoding: number;
  page: Uint8Array[];
  statistics?: ThriftStruct;
}

/** A Parquet row group while it fills. */
export class RowGroup {
  rows = 0;
  private textBytes = 0;
  private readonly files: Int32Array;
  private readonly lines: Int32Array;
  private readonly pages: { text: TextPage; parsed: ParsedPage | undefined }[] = [];
  /** The file's columns after the origin. */
  private readonly stored: { name: string; field: ThriftStruct; page: Page }[] = [];

  constructor(columns: readonly SpoolColumn[]) {
    const maxRows = groupRows(columns.length);
    this.files = new Int32Array(maxRows);
    this.lines = new Int32Array(maxRows);
    for (const column of columns) {
      const text = new TextPage(maxRows);
      this.stored.push({ name: column.name, field: OPTIONAL_TEXT, page: text });
      let parsed: ParsedPage | undefined;
      if (column.parsed) {
        parsed = parsedPage(column.parsed.canonical, maxRows);
        this.stored.push({ name: column.parsed.name, field: parsed.schema, page: parsed });
      }
      this.pages.push({ text, parsed });
    }
  }

  get room(): number {
    return this.lines.length - this.rows;
  }

  get isFull(): boolean {
    return this.room === 0 || this.textBytes >= MAX_BYTES;
  }

  get schema(): ThriftStruct[] {
    const fields = [
      ...ORIGIN_COLUMNS.map((name) => ({ ...REQUIRED_INT32, 4: name })),
      ...this.stored.map(({ name, field }) => ({ ...field, 4: name })),
    ];
    return [{ 4: "spool", 5: { i32: fields.length } }, ...fields];
  }

  get usedColumns(): string[] {
    return this.stored.filter(({ page }) => page.count > 0).map(({ name }) => name);
  }

  addBlock(block: CellBlock, fields: readonly number[], file: number): void {
    const source = new DataView(block.bytes.buffer, block.bytes.byteOffset);
    for (const [column, { parsed, text }] of this.pages.entries()) {
      const field = fields[column] ?? -1;
      if (field >= 0 && parsed?.takeField(block, source, field, this.rows) !== block.rows)
        this.textBytes += text.addField(block, source, field, this.rows);
    }
    this.files.fill(file, this.rows, this.rows + block.rows);
    this.lines.set(block.lines.subarray(0, block.rows), this.rows);
    this.rows += block.rows;
  }

  /** The group's bytes for this place in the file, valid until it is cleared, and its entry in the footer. */
  encode(firstRow: number, offset: number): { buffers: Uint8Array[]; metadata: ThriftStruct } {
    const buffers: Uint8Array[] = [];
    const rows = { i64: this.rows };
    let end = offset;
    const columns = this.chunks(firstRow).map(({ name, field, encoding, page, statistics }) => {
      const size = { i32: byteLength(page) };
      // `DataPageHeader`: 1 values, 2 to 4 encodings. `PageHeader`: 1 type, 2 and 3 sizes, 5 the former.
      const details = { 1: { i32: this.rows }, 2: { i32: encoding }, 3: RLE, 4: RLE };
      const header = encodeThrift({ 1: ZERO, 2: size, 3: size, 5: details });
      const start = { i64: end };
      const total = { i64: header.length + size.i32 };
      buffers.push(header, ...page);
      end += total.i64;
      // `ColumnMetaData`: 1 type, 2 encodings, 3 path, 4 codec, 5 values, 6 and 7 sizes, 9 offset, 12 statistics.
      const identity = { 1: field[1], 2: [{ i32: encoding }], 3: [name], 4: ZERO };
      return { 2: start, 3: { ...identity, 5: rows, 6: total, 7: total, 9: start, 12: statistics } };
    });
    return { buffers, metadata: { 1: columns, 2: { i64: 0 }, 3: rows } };
  }

  cleared(): this {
    for (const { page } of this.stored) page.clear();
    this.rows = 0;
    this.textBytes = 0;
    return this;
  }

  private chunks(firstRow: number): Chunk[] {
    const numbers = new Int32Array(this.rows);
    for (let row = 0; row < numbers.length; row++) numbers[row] = firstRow + row;
    const files = this.files.subarray(0, this.rows);
    return [
      counter("dq_n", numbers, rangeOf(numbers)),
      counter("dq_file", files, rangeOf(files)),
      counter("dq_line", this.lines.subarray(0, this.rows)),
      ...this.stored.map(({ page, ...column }) => ({
        ...column,
        encoding: page.encoding,
        page: page.encode(this.rows),
      })),
    ];
  }
}

function counter(name: string, values: Int32Array, statistics?: ThriftStruct): Chunk {
  return { name, field: REQUIRED_INT32, encoding: ENCODINGS.delta, page: [encodeDeltas(values)], statistics };
}

/** The bounds of rising values, which let the engine skip to the rows or the input that it wants. */
function rangeOf(values: Int32Array): ThriftStruct {
  return { 3: { i64: 0 }, 5: int32(values.at(-1)), 6: int32(values[0]) };
}
