import { groupRows } from "../../runtime/row-groups.js";
import type { Chunk } from "./chunk.js";
import { deltaBlocks, deltaHead, evenBlocks } from "./deltas.js";
import { type CellBlock, ENCODINGS, int32, type Page, TextPage } from "./pages.js";
import { type CanonicalFormat, type ParsedPage, parsedPage } from "./parsed-page.js";
import type { ThriftStruct } from "./thrift.js";

/** The columns that give every row its origin: its number in the run, its input's number and its line. */
export const ORIGIN_COLUMNS = ["dq_n", "dq_file", "dq_line"] as const;

const MAX_BYTES = 16 << 20;

// Parquet's `SchemaElement`: 1 type, 3 repetition, 4 name, 5 children, 6 converted type.
const REQUIRED_INT32: ThriftStruct = { 1: { i32: 1 }, 3: { i32: 0 } };
const OPTIONAL_TEXT: ThriftStruct = { 1: { i32: 6 }, 3: { i32: 1 }, 6: { i32: 0 } };

export interface SpoolColumn {
  name: string;
  /** A second column, which holds the cells that can be pre-parsed. */
  parsed?: { name: string; canonical: CanonicalFormat };
}

/** A group's inputs and lines, each as its first value and the deltas from there. */
export interface Origins {
  files: { first: number; last: number; blocks: Uint8Array };
  lines: { first: number; blocks: Uint8Array };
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

  /** The chunks of the cells, valid until the group is cleared. */
  chunks(): Chunk[] {
    return this.stored.map(({ page, ...column }) => ({
      ...column,
      encoding: page.encoding,
      page: page.encode(this.rows),
    }));
  }

  origins(): Origins {
    const [files, lines] = [this.files.subarray(0, this.rows), this.lines.subarray(0, this.rows)];
    const [first = 0, last = 0] = [files[0], files.at(-1)];
    return {
      files: { first, last, blocks: first === last ? evenBlocks(this.rows, 0) : deltaBlocks(files) },
      lines: { first: lines[0] ?? 0, blocks: deltaBlocks(lines) },
    };
  }

  clear(): void {
    for (const { page } of this.stored) page.clear();
    this.rows = 0;
    this.textBytes = 0;
  }
}

/** Each column of the file in Parquet's schema. */
export function fieldsOf(columns: readonly SpoolColumn[]): ThriftStruct[] {
  return [
    ...ORIGIN_COLUMNS.map((name) => ({ ...REQUIRED_INT32, 4: name })),
    ...columns.flatMap(({ name, parsed }) => [
      { ...OPTIONAL_TEXT, 4: name },
      ...(parsed ? [{ ...parsedPage(parsed.canonical, 0).schema, 4: parsed.name }] : []),
    ]),
  ];
}

/** The origin columns of a group that comes after so many rows, inputs and lines. */
export function originChunks(
  { files, lines }: Origins,
  rows: number,
  { row, input, line }: Record<"row" | "input" | "line", number>,
): Chunk[] {
  const counter = (name: string, first: number, blocks: Uint8Array, statistics?: ThriftStruct): Chunk => {
    const page = [deltaHead(rows, first), blocks];
    return { name, field: REQUIRED_INT32, encoding: ENCODINGS.delta, page, statistics };
  };
  return [
    counter("dq_n", row, evenBlocks(rows, 1), range(row, row + rows - 1)),
    counter("dq_file", input + files.first, files.blocks, range(input + files.first, input + files.last)),
    counter("dq_line", line + lines.first, lines.blocks),
  ];
}

/** Statistics that let the engine skip to the rows or the input that it wants. */
function range(least: number, greatest: number): ThriftStruct {
  return { 3: { i64: 0 }, 5: int32(greatest), 6: int32(least) };
}
