import { RefusedError } from "../../../errors.js";
import { fold, quotedList } from "../../../text.js";
import { type Binding, type HeaderMatcher, MAX_TITLE_ROWS } from "../../header.js";
import { SettingsError } from "../../settings-error.js";
import type { Sink } from "../../spool/sink.js";
import { RowShape } from "../row-shape.js";
import { cellText } from "./cells.js";
import type { Row, Sheet } from "./sheet.js";

/** Where the data is. */
export interface Table {
  sheet: Sheet;
  /** The line after which it starts. */
  line: number;
  /** Absent with no header: the whole sheet's width then decides. */
  binding?: Binding;
}

/** A row after which the data may start. */
interface Start {
  sheet: Sheet;
  line: number;
  cells: string[];
  /** The next row that has a value. */
  next?: string[];
}

/** Finds the named sheet, or else the one that has the contract's header, and names the others that have rows. */
export async function findTable(
  sheets: readonly Sheet[],
  matcher: HeaderMatcher,
  sink: Sink,
): Promise<Table> {
  const { name, layout, tally } = sink;
  const { skip = 0, header = true } = layout.read;
  const chosen = chosenSheets(sheets, sink);
  const starts: Start[] = [];
  const used: Sheet[] = [];
  for (const sheet of sheets) {
    const isChosen = chosen.includes(sheet);
    const head = isChosen ? await sheet.head(skip) : [];
    if (head.length > 0 || (await sheet.head(0)).length > 0) used.push(sheet);
    if (isChosen) starts.push(...startsIn(sheet, head, skip, header));
  }
  const filled = starts.filter(({ cells, next }) => next && (!header || matcher.isHeader(cells)));
  const rivals = [...new Set(filled.map(({ sheet }) => sheet.title))];
  if (rivals.length > 1) {
    throw new SettingsError(
      `${name}: the sheets ${quotedList(rivals)} all have ${header ? "the contract's columns" : "rows"}`,
      `Choose one with "sheet" under "read", or save each as a file of its own.`,
      { code: "ambiguous" },
    );
  }
  const found = filled[0] ?? matcher.pick(starts);
  if (!found)
    throw new RefusedError(`${name}: the workbook is empty. Check the export that made it.`, {
      code: "empty",
    });
  const { sheet, cells, line } = found;
  for (const other of used.filter((each) => each !== sheet))
    sink.leftOut.push({ kind: "sheet", name: `${quotedList([other.title])} of ${name}` });
  tally.skipped += skip;
  if (!header) return { sheet, line };

  tally.title += line - skip - 1;
  const binding = matcher.bind(cells, `${name}:${line}`);
  const shape = new RowShape(layout, binding);
  const above = starts.filter((start) => start.sheet === sheet);
  shape.refuseAbove(above, line, name);
  refuseNearHeader(starts, found, shape, matcher, sink);
  return { sheet, line, binding };
}

/** The rows' texts, all of one width. */
export function textsOf(rows: readonly Row[]): string[][] {
  const length = Math.max(0, ...rows.map(({ cells }) => cells.length));
  return rows.map(({ cells }) => Array.from({ length }, (_, field) => cellText(cells[field] ?? "")));
}

export function chosenSheets(
  sheets: readonly Sheet[],
  { name, layout }: Pick<Sink, "name" | "layout">,
): readonly Sheet[] {
  const wanted = layout.read.sheet;
  if (wanted === undefined) return sheets;
  const sheet =
    sheets.find(({ title }) => fold(title) === fold(String(wanted))) ?? sheets[Number(wanted) - 1];
  if (sheet) return [sheet];
  throw new SettingsError(
    `${name}: there is no sheet "${wanted}"`,
    `Set "sheet" to one of ${quotedList(sheets.map(({ title }) => title))}.`,
    { code: "layout" },
  );
}

function startsIn(sheet: Sheet, head: readonly Row[], skip: number, hasHeader: boolean): Start[] {
  const texts = textsOf(head);
  if (!hasHeader) return [{ sheet, line: skip, cells: [], next: texts[0] }];
  // The first row is always a candidate, so that a sheet with rows is never called empty.
  return head.flatMap(({ line }, index) =>
    index === 0 || line <= skip + MAX_TITLE_ROWS + 1
      ? { sheet, line, cells: texts[index] ?? [], next: texts[index + 1] }
      : [],
  );
}

/** Most of the columns, or half of them above a row of the same shape, make a header with a typo. */
function refuseNearHeader(
  starts: readonly Start[],
  header: Start,
  shape: RowShape,
  matcher: HeaderMatcher,
  { name, layout }: Sink,
): void {
  const half = matcher.columnsIn(header.cells).size / 2;
  const near = starts.find(({ sheet, cells, next }) => {
    const named = sheet === header.sheet ? 0 : matcher.columnsIn(cells).size;
    return next && named > 0 && (named > half || (named === half && shape.fits(next)));
  });
  if (!near) return;
  const found = matcher.columnsIn(near.cells);
  const missing = layout.columns.filter((column, index) => !column.optional && !found.has(index));
  throw new SettingsError(
    `${name}:${near.line}: the sheet ${quotedList([near.sheet.title])} has rows under nearly the contract's header, without ${quotedList(missing.map((column) => column.name))}. Mend it and save each sheet as a file of its own`,
    `To read only ${quotedList([header.sheet.title])}, choose it with "sheet" under "read".`,
    { code: "layout", columns: missing.map((column) => column.name) },
  );
}
