import { SLACK } from "../../../parquet/bytes.js";
import { CsvScanner, type CsvSyntax, type QuoteFault } from "./scanner.js";

/** An offset in a text, and its line. */
export interface Place {
  position: number;
  line: number;
}

export interface CsvRecord {
  /** The first `MAX_FIELDS` fields. A record with a fault has none. */
  cells: string[];
  fault: QuoteFault | undefined;
  /** The record as it is written, without its line end. */
  raw: Buffer;
  line: number;
  next: Place;
}

/** A spreadsheet may pad its rows to its own full width. */
const MAX_FIELDS = 16_384;

/** The records of a whole text, as strings. The loader alone makes no strings, and calls the scanner itself. */
export function* csvRecords(
  text: Buffer,
  syntax: CsvSyntax,
  from: Place = { position: 0, line: 1 },
): Generator<CsvRecord, undefined> {
  // The scanner needs a last line end, and room to read past it.
  const isEnded = text.length === 0 || text.at(-1) === syntax.newline;
  const hasSlack = text.byteOffset + text.length + SLACK <= text.buffer.byteLength;
  const padded = isEnded && hasSlack ? text : Buffer.concat([text, Buffer.alloc(SLACK, syntax.newline)]);
  const length = isEnded ? text.length : text.length + 1;
  const scanner = new CsvScanner(syntax, from.line);
  scanner.open(padded.subarray(0, length), true, from.position);
  const maxFields = Math.min(MAX_FIELDS, length);
  while (scanner.next(0, maxFields)) {
    const { fault, raw, startLine, position, line } = scanner;
    yield { cells: scanner.cells(0, maxFields), fault, raw, line: startLine, next: { position, line } };
  }
}

/** Whether a header is typed as `a, b, c`, which shows that the spaces are no part of the cells. */
export function isSpacedHeader(cells: readonly string[]): boolean {
  return cells.length > 1 && cells.slice(1).every((cell) => /^ \S/.test(cell));
}
