import { isUtf8 } from "node:buffer";
import type { ReadOptions } from "../../../contract/model.js";
import { RefusedError } from "../../../errors.js";
import { ENCODING_HINT } from "../../encoding.js";
import { type Binding, HeaderMatcher, type Layout, MAX_TITLE_ROWS } from "../../header.js";
import { SettingsError } from "../../settings-error.js";
import type { Sink } from "../../spool/sink.js";
import { wantedTest } from "../lines.js";
import { RowShape } from "../row-shape.js";
import { type CsvRecord, csvRecords, isSpacedHeader, type Place } from "./records.js";
import { type CsvSyntax, NO_QUOTE } from "./scanner.js";

const DELIMITERS = [",", ";", "\t", "|"];

/** How a file is written, and the place where its data starts. */
export interface CsvStart extends Place {
  syntax: CsvSyntax;
  binding: Binding;
  header?: Buffer;
}

export interface HeadRow extends CsvRecord {
  syntax: CsvSyntax;
}

/** Finds the separator and the header: the first row that names the contract's columns, under whichever separator. */
export function findStart(head: Buffer, newline: number, sink: Sink): CsvStart {
  const { name, layout } = sink;
  const matcher = new HeaderMatcher(layout);
  const { skip = 0, header = true, delimiter } = layout.read;
  const skipped = { position: 0, line: 1 };
  for (; skipped.line <= skip && skipped.position < head.length; skipped.line++) {
    skipped.position = head.indexOf(newline, skipped.position) + 1;
  }
  sink.tally.skipped += skipped.line - 1;
  const delimiters = delimiter ? [delimiter.replace("\\t", "\t")] : DELIMITERS;
  const syntaxes = delimiters.map((mark) => syntaxOf(mark, newline, layout.read));
  const rowsUnder = (syntax: CsvSyntax): Generator<HeadRow> => headRows(head, syntax, skipped);
  const isWanted = wantedTest(layout);
  const dataFrom = (syntax: CsvSyntax, place: Place): HeadRow[] =>
    [...headRows(head, syntax, place)].filter(({ raw }) => isWanted?.(raw.toString()) ?? true);

  if (!header) {
    const wanted = layout.columns.length;
    const options = syntaxes.map((syntax) => ({ syntax, ...usualWidth(dataFrom(syntax, skipped), wanted) }));
    const { syntax, width } = options.reduce((best, next) =>
      (next.fitting - best.fitting || next.width - best.width) > 0 ? next : best,
    );
    const rows = dataFrom(syntax, skipped);
    const isEnded =
      width === wanted + 1 && rows.every(({ cells }) => cells.length !== width || cells.at(-1) === "");
    const isShort = width === 0 || (width < wanted && layout.read.short_rows === "pad");
    const binding = matcher.bindByPosition(isEnded || isShort ? wanted : width, name);
    return { syntax, binding: isEnded ? withEmptyField(binding) : binding, ...skipped };
  }

  const found = matcher.pick(interleaved(syntaxes.map(rowsUnder)));
  if (!found)
    throw new RefusedError(
      `${name}: the file is empty, with not even a header. Check the export that made it.`,
      { code: "empty" },
    );
  const where = `${name}:${found.line}`;
  if (!isUtf8(found.raw))
    throw new SettingsError(`${where}: the header is not UTF-8`, `${ENCODING_HINT}.`, {
      code: "encoding",
      flag: "--encoding",
    });
  if (found.raw.includes(0)) {
    throw new SettingsError(
      `${where}: this is not UTF-8 text`,
      `If it is UTF-16, set "encoding: utf-16le" under "read", or pass --encoding.`,
      { code: "encoding", flag: "--encoding" },
    );
  }
  sink.tally.title += found.line - skipped.line;
  const isSpaced = isSpacedHeader(found.cells);
  const syntax = isSpaced ? { ...found.syntax, isSpaced } : found.syntax;
  const named = matcher.bind(
    isSpaced ? found.cells.map((cell) => cell.replace(/^ /, "")) : found.cells,
    where,
  );
  const binding = fitLastSeparator(named, dataFrom(syntax, found.next), layout);
  new RowShape(layout, binding).refuseAbove(rowsUnder(syntax), found.line, name);
  return { syntax, binding, ...found.next, header: found.raw };
}

export function syntaxOf(delimiter: string, newline: number, read: ReadOptions): CsvSyntax {
  const quote = read.quote === "none" ? NO_QUOTE : read.quote?.charCodeAt(0);
  return { delimiter: delimiter.charCodeAt(0), newline, quote, hasBackslashes: read.escape !== undefined };
}

/**
 * Some programs end every row with a separator but not the header, or the reverse.
 * It must be nearly every row, since a single one with an extra field has most likely shifted its cells.
 */
function fitLastSeparator(binding: Binding, rows: readonly HeadRow[], { columns }: Layout): Binding {
  const { width, unnamed, labels, fields } = binding;
  const withWidth = (count: number): HeadRow[] => rows.filter(({ cells }) => cells.length === count);
  const needed = 10 * withWidth(width).length;
  if (unnamed.at(-1) === width - 1 && withWidth(width - 1).length > needed)
    return { ...binding, width: width - 1, unnamed: unnamed.slice(0, -1), labels: labels.slice(0, -1) };
  const ended = withWidth(width + 1).filter(({ cells }) => cells.at(-1)?.trim() === "").length;
  // Where the last column may be empty, one such row proves nothing.
  const least = columns[fields.indexOf(width - 1)]?.nullable?.value ? 1 : 0;
  return ended > Math.max(needed, least) ? withEmptyField(binding) : binding;
}

function withEmptyField(binding: Binding): Binding {
  const { width, unnamed } = binding;
  return { ...binding, width: width + 1, unnamed: [...unnamed, width] };
}

/** The records with any text, among those that may be the header. */
export function* headRows(head: Buffer, syntax: CsvSyntax, from?: Place): Generator<HeadRow> {
  let count = 0;
  for (const record of csvRecords(head, syntax, from)) {
    if (record.cells.some((cell) => cell.trim())) yield { ...record, syntax };
    if (++count > MAX_TITLE_ROWS) return;
  }
}

function* interleaved<T>(sequences: Iterator<T>[]): Generator<T> {
  for (let more = true; more; ) {
    more = false;
    for (const { done, value } of sequences.map((sequence) => sequence.next())) {
      if (done) continue;
      more = true;
      yield value;
    }
  }
}

/** The contract's width if any row has it, since the rest may be broken; else the commonest. */
function usualWidth(rows: HeadRow[], wanted: number): { width: number; fitting: number } {
  const counts = new Map<number, number>();
  for (const { cells } of rows) counts.set(cells.length, (counts.get(cells.length) ?? 0) + 1);
  const fitting = counts.get(wanted) ?? 0;
  const [commonest = 0] = [...counts].sort((a, b) => b[1] - a[1])[0] ?? [];
  return { width: fitting > 0 ? wanted : commonest, fitting };
}
