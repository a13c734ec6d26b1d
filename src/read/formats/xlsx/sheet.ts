import { open, rm } from "node:fs/promises";
import { deserialize, serialize } from "node:v8";
import { isCellError } from "../../../contract/cell-errors.js";
import { memoryBytes } from "../../../runtime/memory.js";
import { quotedList } from "../../../text.js";
import { MAX_TITLE_ROWS } from "../../header.js";
import type { FormatInput } from "../format.js";
import { type Cell, isoCell, type NumberStyle, numberCell } from "./cells.js";
import { damaged, type Part } from "./parts.js";
import { ENTRY_LENGTH, Entry, type ParsedPiece, type Piece, parsePiece, type Range } from "./piece.js";
import { parsePieces } from "./piece-pool.js";

/** A row that has a value. Its cells end at the last of them. */
export interface Row {
  line: number;
  cells: Cell[];
}

/** A sheet that has been parsed once, and can be read again at little cost. */
export interface StoredSheet {
  width: number;
  merges: Range[];
  /** The rows below a line, some thousands at a time. */
  rowsBelow(line: number): AsyncGenerator<Row[]>;
}

/** What the sheets of a workbook share. */
interface Shared {
  strings: readonly string[];
  styles: readonly NumberStyle[];
  is1904: boolean;
}

type Entries = Pick<ParsedPiece, "entries" | "texts">;

export class Sheet {
  constructor(
    readonly title: string,
    private readonly part: Part,
    private readonly shared: Shared,
    private readonly input: FormatInput,
  ) {}

  /** The rows below line `skip` among which a header is looked for, and one more. */
  async head(skip: number): Promise<Row[]> {
    const head: Row[] = [];
    const rowsOf = this.rowReader(skip);
    try {
      for await (const piece of this.pieces()) {
        for (const row of rowsOf(parsePiece(piece))) {
          head.push(row);
          if (row.line > skip + MAX_TITLE_ROWS + 1) return head;
        }
      }
    } catch (error) {
      throw this.part.explain(error);
    }
    return head;
  }

  /** Parses the sheet into scratch space. No row can be used at once, since merged ranges are listed after the last. */
  async withStored(use: (stored: StoredSheet) => Promise<void>): Promise<void> {
    const { scratch, options } = this.input;
    const path = scratch.path("sheet");
    const file = await open(path, "w+");
    const sizes: number[] = [];
    const rowReader = this.rowReader.bind(this);
    const stored: StoredSheet = {
      width: 0,
      merges: [],
      async *rowsBelow(line): AsyncGenerator<Row[]> {
        const rowsOf = rowReader(line);
        let position = 0;
        for (const size of sizes) {
          options.signal?.throwIfAborted();
          const { buffer } = await file.read(Buffer.allocUnsafeSlow(size), 0, size, position);
          position += size;
          yield rowsOf(deserialize(buffer));
        }
      },
    };
    try {
      const pieces = parsePieces(this.withProgress(), this.part.size, memoryBytes(options.memory));
      for await (const { entries, texts, merges, width } of pieces) {
        const bytes = serialize({ entries, texts });
        await file.appendFile(bytes);
        sizes.push(bytes.length);
        stored.width = Math.max(stored.width, width);
        // They all stand in the last piece.
        stored.merges = merges;
      }
      await use(stored);
    } catch (error) {
      throw this.part.explain(error);
    } finally {
      await file.close();
      await rm(path);
    }
  }

  private async *pieces(): AsyncGenerator<Piece> {
    let isFirst = true;
    for await (const piece of this.part.pieces("row")) {
      yield { ...piece, isFirst };
      isFirst = false;
    }
  }

  private async *withProgress(): AsyncGenerator<Piece> {
    const { name, options } = this.input;
    const total = this.part.size;
    let done = 0;
    for await (const piece of this.pieces()) {
      done = piece.isLast ? total : done + piece.xml.length;
      options.onProgress?.({ kind: "progress", task: `reading ${name}`, done, total, unit: "bytes" });
      yield piece;
    }
  }

  /** Returns a function that takes the pieces in order, and gives the rows of each that lie below a line. */
  private rowReader(above: number): (piece: Entries) => Row[] {
    let line = 0;
    return ({ entries, texts }) => {
      const rows: Row[] = [];
      let cells: Cell[] = [];
      let hasValue = false;
      for (let at = 0; at < entries.length; at += ENTRY_LENGTH) {
        const entry = entries[at] as number;
        const value = entries[at + 3] as number;
        if (entry === Entry.row) {
          line = value || line + 1;
          cells = [];
          hasValue = false;
        } else if (line > above) {
          const cell = this.cellOf(entry, entries[at + 2] as number, value, texts);
          if (cell === "") continue;
          const column = entries[at + 1] as number;
          while (cells.length < column) cells.push("");
          cells[column] = cell;
          if (hasValue || (typeof cell === "string" && cell.trim() === "")) continue;
          hasValue = true;
          rows.push({ line, cells });
        }
      }
      return rows;
    };
  }

  private cellOf(entry: number, style: number, value: number, texts: readonly string[]): Cell {
    const { strings, styles, is1904 } = this.shared;
    if (entry === Entry.number) return numberCell(value, styles[style], is1904);
    if (entry === Entry.boolean) return value === 1;
    const text = (entry === Entry.shared ? strings : texts)[value];
    if (text === undefined)
      throw damaged(
        this.input.name,
        `a cell of the sheet ${quotedList([this.title])} names a text that is missing`,
      );
    if (entry === Entry.digits) return BigInt(text);
    if (entry === Entry.iso) return isoCell(text, styles[style]);
    return entry === Entry.error ? { kind: "error", text: isCellError(text) ? text : "#ERROR!" } : text;
  }
}
