import { type Binding, continuesHeader, HeaderMatcher, skipTest } from "../../header.js";
import { RowBlock } from "../../spool/row-block.js";
import type { Sink } from "../../spool/sink.js";
import type { FormatInput, SniffedLayout } from "../format.js";
import { RowShape } from "../row-shape.js";
import { filledCells, sniffRows } from "../sniff.js";
import { CellWriter } from "./cell-writer.js";
import { type Cell, cellText, isFilled } from "./cells.js";
import { type CellReader, cellReaders } from "./columns.js";
import { MergedCells } from "./merges.js";
import type { Row, StoredSheet } from "./sheet.js";
import { chosenSheets, findTable, textsOf } from "./table.js";
import { openWorkbook } from "./workbook.js";

/** Reads one sheet of a workbook. A row's number is its line. */
export async function read(input: FormatInput, sink: Sink): Promise<undefined> {
  const matcher = new HeaderMatcher(sink.layout);
  const { sheets, readTexts } = await openWorkbook(input);
  try {
    // Where there is no choice of sheet, threads parse it while this one reads the texts.
    const [first, second] = chosenSheets(sheets, sink);
    if (!second) void first?.store();
    await readTexts();
    const { sheet, line, binding } = await findTable(sheets, matcher, sink);
    const stored = await sheet.store();
    await readRows(stored, line, binding ?? matcher.bindByPosition(stored.width, sink.name), matcher, sink);
  } finally {
    for (const sheet of sheets) await sheet.close();
  }
}

async function readRows(
  stored: StoredSheet,
  headerLine: number,
  binding: Binding,
  matcher: HeaderMatcher,
  sink: Sink,
): Promise<void> {
  const { name, layout, tally } = sink;
  const { width, fields, labels } = binding;
  sink.leftOut.push(...binding.leftOut);
  const block = new RowBlock(layout.columns, sink);
  const readers = await cellReaders(stored, headerLine, binding, sink, new CellWriter(block));
  const merged = new MergedCells(stored.merges, headerLine, width);
  const shape = new RowShape(layout, binding);
  const isSkipped = skipTest(layout);
  const subheaders = layout.read.header === false ? 0 : (layout.read.header_rows ?? 1) - 1;
  let subheadersLeft = subheaders;
  let lastLine = headerLine;
  const texts = (cells: readonly Cell[]): string[] =>
    Array.from({ length: Math.max(width, cells.length) }, (_, field) => cellText(cells[field] ?? ""));
  // Spelling a number is slow, and few labels are one.
  const labelNumbers = new Set(labels.map(Number));
  const isLabel = (cell: Cell): boolean =>
    (typeof cell !== "number" || labelNumbers.has(cell)) && labels.includes(cellText(cell));
  const addRow = (cells: readonly Cell[], line: number): void => {
    for (let column = 0; column < readers.length; column++)
      (readers[column] as CellReader)(cells[fields[column] as number] ?? "");
    block.endRow(block.length, line);
  };

  const readRow = (row: Row): void => {
    const { line, cells } = row;
    const shown = merged.fill(row);
    const first = cells.find(isFilled) ?? "";
    tally.blank += Math.max(0, line - lastLine - 1);
    lastLine = line;
    if (subheadersLeft > 0 && !continuesHeader(texts(cells), binding)) subheadersLeft = 0;
    if (subheadersLeft > 0) {
      if (shape.fits(texts(cells))) sink.leftOut.push({ kind: "header", name: `${name}:${line}` });
      subheadersLeft--;
      tally.title++;
    } else if (isLabel(first) && matcher.isRepeatedHeader(texts(cells), binding, `${name}:${line}`)) {
      subheadersLeft = subheaders;
      tally.skipped++;
    } else if (isSkipped?.(cellText(first))) {
      tally.skipped++;
    } else {
      const stray = strayValue(cells, binding, sink);
      if (stray) sink.addBroken(Buffer.from(JSON.stringify(texts(cells))), line, "field_count", stray);
      else addRow(shown, line);
    }
  };

  for await (const rows of stored.rowsBelow(headerLine)) {
    for (const row of rows) readRow(row);
  }
  block.flush();
}

/** Why a row with a value under no header is broken, unless such values are dropped. */
function strayValue(cells: readonly Cell[], { width, unnamed }: Binding, sink: Sink): string | undefined {
  let cause: string | undefined;
  for (const field of unnamed) if ((cells[field] ?? "") !== "") cause ??= sink.unnamedValue(field);
  for (let field = width; field < cells.length; field++)
    if (cells[field] !== "") cause ??= sink.unnamedValue(field);
  return cause;
}

/** The named sheet, or the first that holds a table, or else the first that holds anything. */
export async function sniff(input: FormatInput): Promise<SniffedLayout> {
  const { sheets, readTexts } = await openWorkbook(input);
  await readTexts();
  const used = [];
  for (const sheet of chosenSheets(sheets, input)) {
    const head = await sheet.head(0);
    const rows = textsOf(head).map((cells, index) => ({ cells, line: (head[index] as Row).line }));
    if (rows.length > 0) used.push({ title: sheet.title, head, rows });
  }
  const chosen = used.find(({ rows }) => rows.filter((row) => filledCells(row) > 1).length > 2) ?? used[0];
  const found = sniffRows(chosen?.rows ?? [], input.name);
  const isNamed = used.length > 1 || input.layout.read.sheet !== undefined;
  return { ...found, read: { ...(isNamed && { sheet: chosen?.title }), ...found.read } };
}
