import { RefusedError, UsageError } from "../../../errors.js";
import { csvRecords, isSpacedHeader } from "../../../read/formats/csv/records.js";
import type { CsvSyntax } from "../../../read/formats/csv/scanner.js";

export type Cell = string | null;

export interface Seed {
  header: string[];
  rows: Cell[][];
}

const MAX_COLUMNS = 1600;
const FIRST_LINE = /\S[^\r\n]*/;

/** The header and rows of a seed. An empty cell is NULL, and a blank line is no row. */
export function parseSeed(text: string, delimiter: string, file: string): Seed {
  const records = recordsOf(Buffer.from(text), syntaxOf(text, delimiter, file), file);
  const { cells: names = [], line: headerLine = 1 } = records.next().value ?? {};
  const header = names.map((name) => name?.trim() ?? "");
  // A spreadsheet leaves separators after the last column.
  while (header.at(-1) === "") header.pop();
  if (header.length === 0 || header.includes(""))
    throw new RefusedError(
      `${file}:${headerLine}: the first line must name each column, with no title above it.`,
    );
  const rows: Cell[][] = [];
  for (const { cells, line } of records) {
    if (cells.length === 1 && header.length > 1 && !cells[0]?.trim()) continue;
    if (cells.length === names.length)
      while (cells.length > header.length && cells.at(-1) === null) cells.pop();
    if (cells.length !== header.length) {
      throw new RefusedError(
        `${file}:${line}: the row has ${cells.length} cells and the header ${header.length}. ` +
          `Quote cells that hold "${delimiter}", and put no title above the header.`,
      );
    }
    rows.push(cells);
  }
  return { header, rows };
}

function syntaxOf(text: string, delimiter: string, file: string): CsvSyntax {
  if (Buffer.byteLength(delimiter) !== 1)
    throw new UsageError(`${file}: "delimiter" must be one ASCII character.`);
  const [first = "", ...others] = FIRST_LINE.exec(text)?.[0].split(delimiter) ?? [];
  const likelier = others.length === 0 && /[,;\t|]/.exec(first.replace(/"[^"]*"/g, ""))?.[0];
  if (likelier) {
    throw new RefusedError(
      `${file}:1: the header has no ${JSON.stringify(delimiter)}. Set the seed's "delimiter" to ${JSON.stringify(likelier)}.`,
    );
  }
  return {
    delimiter: delimiter.charCodeAt(0),
    newline: (text.includes("\r") && !text.includes("\n") ? "\r" : "\n").charCodeAt(0),
    isSpaced: isSpacedHeader([first, ...others]),
  };
}

function* recordsOf(
  text: Buffer,
  syntax: CsvSyntax,
  file: string,
): Generator<{ cells: Cell[]; line: number }, undefined> {
  for (const { cells, fault, raw, line } of csvRecords(text, syntax)) {
    if (fault)
      throw new RefusedError(
        `${file}:${line}: a quote is ${fault}. Write a quote inside a quoted cell twice.`,
      );
    if (cells.length > MAX_COLUMNS)
      throw new RefusedError(`${file}:${line}: a seed has at most ${MAX_COLUMNS} columns. Split it.`);
    if (raw.length > 0) yield { cells: cells.map((cell) => cell || null), line };
  }
}
