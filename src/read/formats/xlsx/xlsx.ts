import { ownReading, weigh } from "../../../contract/readings.js";
import { RefusedError } from "../../../errors.js";
import { isNumeric, isTemporal } from "../../../sql/column-type.js";
import { fold, quotedList } from "../../../text.js";
import { type Binding, continuesHeader, HeaderMatcher, MAX_TITLE_ROWS, skipTest } from "../../header.js";
import { SettingsError } from "../../settings-error.js";
import { RowBlock } from "../../spool/row-block.js";
import type { Sink } from "../../spool/sink.js";
import { withDecimalMark } from "../../value-text.js";
import type { FormatInput, SniffedLayout } from "../format.js";
import { RowShape } from "../row-shape.js";
import { filledCells, sniffRows } from "../sniff.js";
import { type Cell, cellText, isNumber, readSheets, type Sheet } from "./workbook.js";

interface Table {
  sheet: string;
  binding: Binding;
  shape: RowShape;
  /** The rows under the header. */
  rows: Cell[][];
  firstLine: number;
}

/** Reads the named sheet, or else the one that has the contract's header. A row's number is its line. */
export async function read({ path }: FormatInput, sink: Sink): Promise<undefined> {
  const { name, layout, tally } = sink;
  const matcher = new HeaderMatcher(layout);
  const sheets = await readSheets(await path(), name);
  const table = findTable(chosenSheets(sheets, sink), matcher, sink);
  const { binding } = table;
  sink.leftOut.push(...binding.leftOut);
  for (const { sheet, data } of sheets) {
    if (sheet !== table.sheet && data.some(hasText))
      sink.leftOut.push({ kind: "sheet", name: `${quotedList([sheet])} of ${name}` });
  }
  const readers = binding.fields.map((field, column) => fieldReader(table, field, column, sink));
  const isSkipped = skipTest(layout);
  const block = new RowBlock(sink.layout.columns, sink);
  const subheaders = layout.read.header === false ? 0 : (layout.read.header_rows ?? 1) - 1;
  let subheadersLeft = subheaders;

  for (const [index, row] of table.rows.entries()) {
    const line = table.firstLine + index;
    const texts = row.map(cellText);
    const firstText = texts.find((text) => text.trim() !== "");
    const stray = binding.unnamed.flatMap((field) => (texts[field] && sink.unnamedValue(field)) || [])[0];
    if (subheadersLeft > 0 && !continuesHeader(texts, binding)) subheadersLeft = 0;
    if (firstText === undefined) {
      tally.blank++;
    } else if (subheadersLeft > 0) {
      if (table.shape.fits(texts)) sink.leftOut.push({ kind: "header", name: `${name}:${line}` });
      subheadersLeft--;
      tally.title++;
    } else if (
      binding.labels.includes(firstText) &&
      matcher.isRepeatedHeader(texts, binding, `${name}:${line}`)
    ) {
      subheadersLeft = subheaders;
      tally.skipped++;
    } else if (isSkipped?.(firstText)) {
      tally.skipped++;
    } else if (stray !== undefined) {
      sink.addBroken(Buffer.from(JSON.stringify(texts)), line, "field_count", stray);
    } else {
      const cells = readers.map((read) => read(row, texts));
      block.addRow(cells, line);
    }
    if (index % 10_000 === 0) await sink.drain();
  }
  block.flush();
}

/** The first sheet that holds a table, or else the first that holds anything. */
export async function sniff({ name, path }: FormatInput): Promise<SniffedLayout> {
  const sheets = (await readSheets(await path(), name)).map(({ sheet, data }) => ({
    sheet,
    rows: data
      .slice(0, MAX_TITLE_ROWS)
      .map((row, index) => ({ cells: row.map(cellText), line: index + 1 }))
      .filter((row) => filledCells(row) > 0),
  }));
  const used = sheets.filter(({ rows }) => rows.length > 0);
  const chosen = used.find(({ rows }) => rows.filter((row) => filledCells(row) > 1).length > 2) ?? used[0];
  const found = sniffRows(chosen?.rows ?? [], name);
  return {
    ...found,
    read: { ...(used.length > 1 && { sheet: chosen?.sheet }), ...found.read },
  };
}

function chosenSheets(sheets: Sheet[], { name, layout }: Sink): Sheet[] {
  const wanted = layout.read.sheet;
  if (wanted === undefined) return sheets;
  const sheet =
    sheets.find((each) => fold(each.sheet) === fold(String(wanted))) ?? sheets[Number(wanted) - 1];
  if (sheet) return [sheet];
  throw new RefusedError(
    `${name}: there is no sheet "${wanted}". Set "sheet" to one of ${quotedList(sheets.map((each) => each.sheet))}.`,
  );
}

function findTable(sheets: Sheet[], matcher: HeaderMatcher, { name, layout, tally }: Sink): Table {
  const { skip = 0, header = true } = layout.read;
  // Each is a row after which the data may start.
  const starts = sheets.flatMap(({ sheet, data }) =>
    header
      ? data
          .slice(skip, skip + MAX_TITLE_ROWS + 1)
          .map((row, index) => ({ sheet, data, cells: row.map(cellText), line: skip + index + 1 }))
      : { sheet, data, cells: [], line: skip },
  );
  const filled = starts.filter(
    ({ data, cells, line }) => (!header || matcher.isHeader(cells)) && data.slice(line).some(hasText),
  );
  const rivals = [...new Set(filled.map(({ sheet }) => sheet))];
  if (rivals.length > 1) {
    throw new SettingsError(
      `${name}: the sheets ${quotedList(rivals)} all have ${header ? "the contract's columns" : "rows"}`,
      `Choose one with "sheet" under "read", or save each as a file of its own.`,
    );
  }
  const found = filled[0] ?? matcher.pick(starts);
  if (!found) throw new RefusedError(`${name}: the workbook is empty. Check the export that made it.`);
  const { sheet, data, cells, line } = found;
  tally.skipped += skip;
  if (header) tally.title += line - skip - 1;
  const binding = header
    ? matcher.bind(cells, `${name}:${line}`)
    : matcher.bindByPosition(data[0]?.length ?? 0, name);
  const shape = new RowShape(layout, binding);
  shape.refuseAbove(
    starts.filter((start) => start.sheet === sheet),
    line,
    name,
  );
  // Most of the columns, or half of them above a row of the same shape, make a header with a typo.
  const half = matcher.columnsIn(cells).size / 2;
  const near = starts.find((start) => {
    const named = start.sheet === sheet ? 0 : matcher.columnsIn(start.cells).size;
    const next = named > 0 && named >= half && start.data.slice(start.line).find(hasText);
    return next && (named > half || shape.fits(next.map(cellText)));
  });
  if (near) {
    const found = matcher.columnsIn(near.cells);
    const missing = layout.columns.filter((column, index) => !column.optional && !found.has(index));
    throw new SettingsError(
      `${name}:${near.line}: the sheet ${quotedList([near.sheet])} has rows under nearly the contract's header, without ${quotedList(missing.map((column) => column.name))}`,
      `Mend it and save each sheet as a file of its own, or choose ${quotedList([sheet])} with "sheet" under "read".`,
    );
  }
  return { sheet, binding, shape, rows: data.slice(line), firstLine: line + 1 };
}

function hasText(row: Cell[]): boolean {
  return row.some((cell) => cellText(cell).trim() !== "");
}

/** Gives a column's text in a row. A number cell is spelled as the column's texts are, so that all read alike. */
function fieldReader(
  table: Table,
  field: number,
  column: number,
  sink: Sink,
): (row: Cell[], texts: string[]) => string {
  const { name = "", type = "text" } = sink.layout.columns[column] ?? {};
  const cells = table.rows.map((row) => row[field]);
  const asWritten = (_: Cell[], texts: string[]): string => texts[field] ?? "";
  if (type === "text" && cells.some((cell) => typeof (cell ?? "") !== "string")) sink.native.add(column);
  if (isTemporal(type) && cells.some((cell) => cell instanceof Date)) sink.native.add(column);
  if (!isNumeric(type) || !cells.some(isNumber)) return asWritten;

  const marked = cells.filter((cell): cell is string => typeof cell === "string" && /[.,]/.test(cell));
  const evidence = weigh(type, marked);
  const { doubt } = evidence;
  const mark = sink.layout.read.decimal ?? ownReading(evidence);
  if (mark === undefined && doubt) {
    throw new SettingsError(
      `${sink.name}:${table.firstLine + cells.indexOf(doubt.value)}: the column "${name}" has a number stored as text, and its mark is ambiguous`,
      `Set decimal: "." or decimal: "," under "read".`,
    );
  }
  if (mark !== "." && mark !== ",") {
    sink.native.add(column);
    return asWritten;
  }
  return (row, texts) => {
    const text = asWritten(row, texts);
    // With a fourth place, 1.234 cannot be taken for thousands.
    return isNumber(row[field])
      ? withDecimalMark(text, mark).replace(/^-?[1-9]\d{0,2}[.,]\d{3}$/, "$&0")
      : text;
  };
}
