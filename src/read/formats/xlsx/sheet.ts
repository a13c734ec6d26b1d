import { isCellError } from "../../../contract/cell-errors.js";
import { inBackground } from "../../../errors.js";
import { quotedList } from "../../../text.js";
import { MAX_TITLE_ROWS } from "../../header.js";
import type { FormatInput } from "../format.js";
import { type Cell, isFilled, isoCell, type NumberStyle, numberCell } from "./cells.js";
import { EntryFile } from "./entry-file.js";
import { parsePieces } from "./parse-pieces.js";
import { damaged, type Part } from "./parts.js";
import { type Entries, Entry, parsePiece, type Range } from "./piece.js";
import { type PackedTexts, type SharedTexts, textAt } from "./texts.js";

const HEAD_PIECE_BYTES = 1 << 16;

/** A row that has a value. Its cells end at the last of them. */
export interface Row {
  line: number;
  cells: Cell[];
}

/** A sheet that has been parsed once, and can be read again at little cost. */
export interface StoredSheet {
  width: number;
  merges: Range[];
  /** By field, the line below which it has only numbers. */
  lastTextLines: readonly number[];
  /** The rows below a line, some thousands at a time. Each lasts until the next. With `fields`, the other cells are left empty. */
  rowsBelow(line: number, fields?: readonly number[]): AsyncGenerator<Iterable<Row>>;
}

/** What the sheets of a workbook share. */
interface Shared {
  /** Empty until `Workbook.readTexts` is done. */
  strings: SharedTexts;
  styles: readonly NumberStyle[];
  is1904: boolean;
}

export class Sheet {
  private storing: Promise<StoredSheet> | undefined;
  private file: EntryFile | undefined;
  private isClosed = false;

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
      for await (const piece of this.part.pieces("row", HEAD_PIECE_BYTES)) {
        for (const row of rowsOf(parsePiece(piece))) {
          head.push({ line: row.line, cells: [...row.cells] });
          if (row.line > skip + MAX_TITLE_ROWS + 1) return head;
        }
      }
    } catch (error) {
      throw this.part.explain(error);
    }
    return head;
  }

  /** Parses the sheet into scratch space, once. No row can be used sooner, since merged ranges are listed after the last. */
  store(): Promise<StoredSheet> {
    this.storing ??= inBackground(this.parseAll());
    return this.storing;
  }

  /** Stops `store`, and frees its space. */
  async close(): Promise<void> {
    this.isClosed = true;
    await this.storing?.catch(() => undefined);
    await this.file?.remove();
  }

  private async parseAll(): Promise<StoredSheet> {
    const { name, scratch, threads, options } = this.input;
    const total = this.part.size;
    const file = await EntryFile.create(scratch.path("sheet"));
    this.file = file;
    let [done, width] = [0, 0];
    let merges: Range[] = [];
    const lastTextLines: number[] = [];
    try {
      for await (const piece of parsePieces(this.part, threads)) {
        if (this.isClosed) break;
        file.add(piece);
        width = Math.max(width, piece.width);
        piece.lastTextLines.forEach((line, field) => {
          lastTextLines[field] = Math.max(line, lastTextLines[field] ?? 0);
        });
        // They all stand in the last piece.
        merges = piece.merges;
        done += piece.xmlBytes;
        options.onProgress?.({ kind: "progress", task: `reading ${name}`, done, total, unit: "bytes" });
      }
    } catch (error) {
      throw this.part.explain(error);
    }
    return { width, merges, lastTextLines, rowsBelow: (line, fields) => this.storedRows(file, line, fields) };
  }

  private async *storedRows(
    file: EntryFile,
    above: number,
    fields?: readonly number[],
  ): AsyncGenerator<Iterable<Row>> {
    const rowsOf = this.rowReader(above, fields);
    for await (const entries of file.read()) {
      this.input.options.signal?.throwIfAborted();
      yield rowsOf(entries);
    }
  }

  /**
   * Returns a function that takes the pieces in order, and gives the rows of each that lie below a line.
   * A row lasts until the next is asked for: V8 would put new ones in its old heap, where they pile up.
   */
  private rowReader(above: number, fields?: readonly number[]): (piece: Entries) => Iterable<Row> {
    const isWanted = new Uint8Array(1 << 16).fill(fields ? 0 : 1);
    for (const field of fields ?? []) isWanted[field] = 1;
    const cellOf = this.cellOf.bind(this);
    const cells: Cell[] = [];
    const row = { line: 0, cells };
    return function* ({ tags, values, texts }): Generator<Row> {
      for (let at = 0; at < values.length; ) {
        if (tags[3 * at] === Entry.row) row.line = values[at++] || row.line + 1;
        let length = 0;
        let hasValue = false;
        for (; at < values.length && tags[3 * at] !== Entry.row; at++) {
          const column = tags[3 * at + 1] as number;
          if (row.line <= above || !isWanted[column]) continue;
          const cell = cellOf(
            tags[3 * at] as number,
            tags[3 * at + 2] as number,
            values[at] as number,
            texts,
          );
          if (cell === "") continue;
          while (length <= column) cells[length++] = "";
          cells[column] = cell;
          hasValue ||= isFilled(cell);
        }
        if (cells.length > length) cells.length = length;
        if (hasValue) yield row;
      }
    };
  }

  private cellOf(entry: number, style: number, value: number, texts: PackedTexts): Cell {
    const { strings, styles, is1904 } = this.shared;
    if (entry === Entry.number) return numberCell(value, styles[style], is1904);
    if (entry === Entry.boolean) return value === 1;
    const text = entry === Entry.shared ? strings.get(value) : textAt(texts, value);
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
