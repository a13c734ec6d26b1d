import { isCellError } from "../../../contract/cell-errors.js";
import { memoryBytes } from "../../../runtime/memory.js";
import { quotedList } from "../../../text.js";
import { MAX_TITLE_ROWS } from "../../header.js";
import type { FormatInput } from "../format.js";
import { type Cell, isFilled, isoCell, type NumberStyle, numberCell } from "./cells.js";
import { EntryFile } from "./entry-file.js";
import { damaged, type Part } from "./parts.js";
import { type Entries, Entry, type Piece, parsePiece, type Range } from "./piece.js";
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
  /** The rows below a line, some thousands at a time. With `fields`, the other cells are left empty. */
  rowsBelow(line: number, fields?: readonly number[]): AsyncGenerator<Iterable<Row>>;
}

/** What the sheets of a workbook share. */
interface Shared {
  strings: readonly string[];
  styles: readonly NumberStyle[];
  is1904: boolean;
}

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
    const file = await EntryFile.create(scratch.path("sheet"));
    const rowReader = this.rowReader.bind(this);
    const stored: StoredSheet = {
      width: 0,
      merges: [],
      async *rowsBelow(line, fields): AsyncGenerator<Iterable<Row>> {
        const rowsOf = rowReader(line, fields);
        for await (const entries of file.read()) {
          options.signal?.throwIfAborted();
          yield rowsOf(entries);
        }
      },
    };
    try {
      for await (const piece of parsePieces(
        this.withProgress(),
        this.part.size,
        memoryBytes(options.memory),
      )) {
        await file.add(piece);
        stored.width = Math.max(stored.width, piece.width);
        // They all stand in the last piece.
        stored.merges = piece.merges;
      }
      await use(stored);
    } catch (error) {
      throw this.part.explain(error);
    } finally {
      await file.remove();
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
  private rowReader(above: number, fields?: readonly number[]): (piece: Entries) => Iterable<Row> {
    const isWanted = new Uint8Array(1 << 16).fill(fields ? 0 : 1);
    for (const field of fields ?? []) isWanted[field] = 1;
    const cellOf = this.cellOf.bind(this);
    let line = 0;
    return function* ({ tags, values, texts }): Generator<Row> {
      for (let at = 0; at < values.length; ) {
        if (tags[3 * at] === Entry.row) line = values[at++] || line + 1;
        const cells: Cell[] = [];
        let hasValue = false;
        for (; at < values.length && tags[3 * at] !== Entry.row; at++) {
          const column = tags[3 * at + 1] as number;
          if (line <= above || !isWanted[column]) continue;
          const cell = cellOf(
            tags[3 * at] as number,
            tags[3 * at + 2] as number,
            values[at] as number,
            texts,
          );
          if (cell === "") continue;
          while (cells.length < column) cells.push("");
          cells[column] = cell;
          hasValue ||= isFilled(cell);
        }
        if (hasValue) yield { line, cells };
      }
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
