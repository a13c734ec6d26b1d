import { Arena, int32, viewOf } from "../../parquet/bytes.js";
import { type Chunk, ENCODINGS, encodeChunk, encodeColumn } from "../../parquet/chunk.js";
import { withDictionary } from "../../parquet/dictionary.js";
import { type Field, fieldOf } from "../../parquet/schema.js";
import type { ThriftStruct } from "../../parquet/thrift.js";
import { groupRows } from "../../runtime/row-groups.js";
import { deltaBlocks, deltaHead, evenBlocks } from "./deltas.js";
import { type CellBlock, type Page, TextPage } from "./pages.js";
import { type CanonicalFormat, type ParsedPage, parsedField, parsedPage } from "./parsed-page.js";

/** The columns that give every row its origin: its number in the run, its input's number and its line. */
export const ORIGIN_COLUMNS = ["dq_n", "dq_file", "dq_line"] as const;

const MAX_BYTES = 16 << 20;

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
export class FillingGroup {
  rows = 0;
  private textBytes = 0;
  private readonly files: Int32Array;
  private readonly lines: Int32Array;
  private readonly pages: { text: TextPage; parsed: ParsedPage | undefined }[];
  /** The file's columns after the origin. */
  private readonly stored: Page[];
  private readonly arena = new Arena();

  constructor(columns: readonly SpoolColumn[]) {
    const maxRows = groupRows(columns.length);
    this.files = new Int32Array(maxRows);
    this.lines = new Int32Array(maxRows);
    this.pages = columns.map(({ name, parsed }) => ({
      text: new TextPage(fieldOf(name, "text"), maxRows),
      parsed: parsed && parsedPage(parsed.name, parsed.canonical, maxRows),
    }));
    this.stored = this.pages.flatMap(({ text, parsed }) => (parsed ? [text, parsed] : text));
  }

  get isFull(): boolean {
    return this.rows === this.lines.length || this.textBytes >= MAX_BYTES;
  }

  get usedColumns(): string[] {
    return this.stored.filter(({ count }) => count > 0).map(({ field }) => field.name);
  }

  /** Adds a block's rows from `first` on, as far as there is room. Returns the row at which it stopped. */
  addRows(
    { bytes, bounds, width, rows, lines }: CellBlock,
    first: number,
    fields: readonly number[],
    file: number,
  ): number {
    const count = Math.min(rows - first, this.lines.length - this.rows);
    const source = viewOf(bytes);
    for (let column = 0; column < this.pages.length; column++) {
      const { parsed, text } = this.pages[column] as (typeof this.pages)[number];
      const field = fields[column] ?? -1;
      if (field < 0) continue;
      const cells = { source, bounds, first: 2 * (first * width + field), step: 2 * width, rows: count };
      if (parsed?.takeCells(cells, this.rows) !== count) this.textBytes += text.addCells(cells, this.rows);
    }
    this.files.fill(file, this.rows, this.rows + count);
    this.lines.set(lines.subarray(first, first + count), this.rows);
    this.rows += count;
    return first + count;
  }

  /** The chunks of the cells, valid until the group is cleared. */
  chunks(): Chunk[] {
    const { rows, arena } = this;
    return this.stored.map((page) =>
      encodeColumn(withDictionary(page.column(rows), arena), arena, {
        statistics: { 3: { i64: rows - page.count } },
      }),
    );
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
    for (const page of this.stored) page.clear();
    this.arena.clear();
    this.rows = 0;
    this.textBytes = 0;
  }
}

/** The file's columns after the origin. */
export function cellFields(columns: readonly SpoolColumn[]): Field[] {
  return columns.flatMap(({ name, parsed }) => [
    fieldOf(name, "text"),
    ...(parsed ? [parsedField(parsed.name, parsed.canonical)] : []),
  ]);
}

/** The origin columns of a group that comes after so many rows, inputs and lines. */
export function originChunks(
  { files, lines }: Origins,
  rows: number,
  { row, input, line }: Record<"row" | "input" | "line", number>,
): Chunk[] {
  const counter = (first: number, blocks: Uint8Array, statistics?: ThriftStruct): Chunk =>
    encodeChunk(rows, ENCODINGS.delta, [deltaHead(rows, first), blocks], { statistics });
  return [
    counter(row, evenBlocks(rows, 1), range(row, row + rows - 1)),
    counter(input + files.first, files.blocks, range(input + files.first, input + files.last)),
    counter(line + lines.first, lines.blocks),
  ];
}

/** Statistics that let the engine skip to the rows or the input that it wants. */
function range(least: number, greatest: number): ThriftStruct {
  return { 3: { i64: 0 }, 5: int32(greatest), 6: int32(least) };
}
