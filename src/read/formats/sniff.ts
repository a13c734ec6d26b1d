import { splitAmount } from "../../contract/currency.js";
import { RefusedError } from "../../errors.js";
import { fold } from "../../text.js";
import type { SniffedField, SniffedLayout } from "./format.js";

/** A longer cell is more often a sentence of a note than a column's name. */
const MAX_LABEL_LENGTH = 150;

interface Row {
  cells: string[];
  line: number;
}

export function noColumns(name: string): RefusedError {
  return new RefusedError(`${name}: the file has no columns to describe. Check the export that made it.`, {
    code: "empty",
  });
}

export function filledCells({ cells }: Row): number {
  return cells.filter((cell) => cell.trim() !== "").length;
}

/**
 * The table starts at the first row that is mostly filled. That is its header, unless it has a number or a date.
 * `all` also has the rows of other widths.
 */
export function sniffRows(rows: readonly Row[], name: string, all: readonly Row[] = rows): SniffedLayout {
  const fullest = Math.max(...rows.map(filledCells));
  const start = rows.findIndex((row) => filledCells(row) > fullest / 2);
  const first = rows[start];
  if (!first) throw noColumns(name);
  const below = rows.slice(start + 1);
  const layout = isHeader(first, below) ? underHeader(first, below) : withNoHeader(first);
  const above = all.filter((row) => row.line < first.line && filledCells(row) > 1);
  const headerEnd = layout.read.header_rows ? below[0]?.line : layout.read.skip;
  const body = below.filter(({ line }) => line > (headerEnd ?? 0));
  return {
    ...layout,
    notes: [
      ...tableAbove(above, fullest),
      ...noteAsHeader(first),
      ...labelRows(body),
      ...(layout.notes ?? []),
    ],
  };
}

export function isValue(cell = ""): boolean {
  return /^[-+(]?\d[\d.,:/ )TZ+-]*([eE][-+]?\d+)?$/.test(cell.trim());
}

/** A header has no numbers or dates, but for years and months, or codes above columns that have none. */
function isHeader({ cells }: Row, below: readonly Row[]): boolean {
  const isPeriod = (cell: string): boolean => /^(\d\d\/)?(19|20)\d\d(-\d\d)?$/.test(cell.trim());
  const values = cells.flatMap((cell, field) => (isValue(cell) && !isPeriod(cell) ? field : []));
  const isWords = (field: number): boolean =>
    below.length > 1 && below.every((row) => /^\D+$/.test(row.cells[field] ?? ""));
  return values.length === 0 || (values.length > 1 && values.every(isWords));
}

function withNoHeader({ cells, line }: Row): SniffedLayout {
  const hasWords = cells.some((cell) => hasText(cell) && !isValue(cell));
  return {
    ...byPosition(
      line - 1,
      cells.map(() => ""),
    ),
    notes: hasWords
      ? [`Line ${line} has a number or a date, so it is read as a row and not as a header.`]
      : [],
  };
}

function hasText(cell = ""): boolean {
  return cell.trim() !== "";
}

/** A title has a cell or two. More than that may be a table of its own, or a header that does not fit. */
function tableAbove(rows: readonly Row[], width: number): string[] {
  const [first, last] = [rows[0], rows.at(-1)];
  if (!first || !last || (first === last && filledCells(first) <= width / 2)) return [];
  if (first === last)
    return [`Line ${first.line} is left out as a title. If it is the header, it does not fit the rows.`];
  return [
    `The file may hold two tables. This contract leaves out lines ${first.line} to ${last.line}: to load that part, save it as a file of its own.`,
  ];
}

function noteAsHeader({ cells, line }: Row): string[] {
  if (cells.some(isValue) || !cells.some((cell) => cell.length > MAX_LABEL_LENGTH)) return [];
  return [
    `Line ${line} is taken as the header, but reads like a note. If the header is further down, run infer on a copy that starts there.`,
  ];
}

/** Names the rows that have no number or date, and have words under a column of them. */
function labelRows(rows: readonly Row[]): string[] {
  const isAmount = (cell = ""): boolean => isValue(splitAmount(cell)?.number ?? cell);
  const numeric = (rows[0]?.cells ?? []).flatMap((_, field) => {
    const filled = rows.map(({ cells }) => cells[field]).filter(hasText);
    return 2 * filled.filter(isAmount).length > filled.length ? field : [];
  });
  const lines = rows
    .filter(
      ({ cells }) => !cells.some(isAmount) && numeric.some((field) => /\p{L}{3}/u.test(cells[field] ?? "")),
    )
    .map(({ line }) => line);
  if (lines.length === 0) return [];
  const listed = `${lines.slice(0, 5).join(", ")}${lines.length > 5 ? " and more" : ""}`;
  return [
    `Read as data, though with words where other rows have numbers: line ${listed}. If that is a header or a section's title, set "header_rows", "skip" or "skip_rows".`,
  ];
}

function byPosition(skip: number, names: readonly string[]): SniffedLayout {
  return {
    read: { header: false, ...(skip > 0 && { skip }) },
    fields: names.map((name) => ({ label: "", name })),
  };
}

/** Finds columns by their labels where these tell them apart, and else by position. No field with values is left out. */
function underHeader(header: Row, rows: readonly Row[]): SniffedLayout {
  const labels = header.cells;
  const isUsed = labels.map(
    (label, field) => hasText(label) || rows.some(({ cells }) => hasText(cells[field])),
  );
  const unnamed = labels.flatMap((label, field) => (isUsed[field] && !hasText(label) ? field : []));
  const second = unnamed.length > 0 && isSecondHeader(rows, unnamed) ? rows[0] : undefined;
  const names = labels.map((label, field) => second?.cells[field]?.trim() || label);
  const named = labels.filter(hasText).map(fold);
  const isRepeated = new Set(named).size < named.length;
  if (isRepeated || unnamed.some((field) => !isUsed[field - 1])) {
    const cause = isRepeated ? "repeats a name" : "leaves a column with no name";
    return {
      ...byPosition((second ?? header).line, names),
      notes: [`The header ${cause}, so columns go by position, and a load does not check their order.`],
    };
  }
  const fields = labels.map(
    (label, field): SniffedField => ({
      label: hasText(label) ? label : "",
      name: names[field],
      follows: !hasText(label),
    }),
  );
  return { read: second ? { header_rows: 2 } : {}, fields: fields.filter((_, field) => isUsed[field]) };
}

/** Whether the row under a header names the fields that it leaves blank, above numbers or dates. */
function isSecondHeader([next, ...rows]: readonly Row[], unnamed: readonly number[]): boolean {
  return (
    next !== undefined &&
    !next.cells.some((cell) => /\d/.test(cell)) &&
    unnamed.every((field) => hasText(next.cells[field])) &&
    unnamed.some((field) => rows.some(({ cells }) => /\d/.test(cells[field] ?? "")))
  );
}
