import { buffer } from "node:stream/consumers";
import { Uint8ArrayReader, Uint8ArrayWriter, ZipWriter } from "@zip.js/zip.js";
import readWorkbook from "read-excel-file/node";
import { weighSpellings } from "../contract/spelling.js";
import { messageOf, RefusedError } from "../errors.js";
import { isNumeric, isTemporal } from "../sql/column-type.js";
import { fold, quotedList } from "../text.js";
import { continuesHeader, HeaderMatcher, MAX_TITLE_ROWS, skipTest } from "./header.js";
import type { Sink } from "./sink.js";
import { zipMembers } from "./zip.js";

type Cell = string | boolean | Date | { digits: string } | null;

const ERROR_TYPE = ' t="e"';

export interface Sheet {
  sheet: string;
  data: Cell[][];
}

export async function readSheets(path: string, name: string): Promise<Sheet[]> {
  const source = await withErrorsAsText(path, name);
  const sheets = await readWorkbook(source, { trim: false, parseNumber: (digits) => ({ digits }) }).catch(
    (error) => {
      throw new RefusedError(
        `${name}: the workbook cannot be read: ${messageOf(error)}. Save it again as .xlsx or CSV.`,
      );
    },
  );
  return sheets as unknown as Sheet[];
}

/** The library reads a cell such as `#DIV/0!` as empty, which would publish it as NULL. */
async function withErrorsAsText(path: string, name: string): Promise<string | Buffer> {
  const members = (await zipMembers(path, name)).filter((member) => /\.(xml|rels)$/.test(member.name));
  let hasErrors = false;
  for (const member of members.filter((each) => each.name.includes("worksheets/"))) {
    let tail = "";
    for await (const chunk of member.chunks()) {
      hasErrors ||=
        chunk.includes(ERROR_TYPE) || (tail + chunk.toString("latin1", 0, 6)).includes(ERROR_TYPE);
      tail = chunk.subarray(-6).toString("latin1");
    }
  }
  if (!hasErrors) return path;
  const zip = new ZipWriter(new Uint8ArrayWriter(), { level: 0, useWebWorkers: false });
  for (const member of members) {
    const xml = (await buffer(member.chunks()))
      .toString("latin1")
      .replace(/(<(?:\w+:)?c(?: [^>]*?)?) t="e"/g, '$1 t="str"');
    await zip.add(member.name, new Uint8ArrayReader(new Uint8Array(Buffer.from(xml, "latin1"))));
  }
  return Buffer.from(await zip.close());
}

/** Reads the named sheet, or else the one that has the contract's header. A row's number is its line. */
export async function readXlsx(path: string, sink: Sink): Promise<void> {
  const { name, layout, tally } = sink;
  const { skip = 0, header = true, header_rows = 1 } = layout.read;
  const matcher = new HeaderMatcher(layout);
  const sheets = chosenSheets(await readSheets(path, name), sink);
  const candidates = sheets.flatMap(({ sheet, data }) =>
    data
      .slice(skip, skip + MAX_TITLE_ROWS)
      .map((row, index) => ({ cells: row.map(cellText), sheet, data, line: skip + index + 1 })),
  );
  const headers = header ? candidates.filter(({ cells }) => matcher.isHeader(cells)) : [];
  const filled = headers.filter(({ data, line }) =>
    data.slice(line).some((row) => row.some((cell) => cellText(cell).trim() !== "")),
  );
  const rivals = [...new Set(filled.map(({ sheet }) => sheet))];
  if (rivals.length > 1) {
    throw new RefusedError(
      `${name}: the sheets ${quotedList(rivals)} all have the contract's columns. Choose one with "sheet" under "read", or save each as a file of its own.`,
    );
  }
  const found = filled[0] ?? matcher.pick(candidates);
  if (!found) throw new RefusedError(`${name}: the workbook is empty. Check the export that made it.`);
  const data = header ? found.data : (sheets[0]?.data ?? []);
  const binding = header
    ? matcher.bind(found.cells, `${name}:${found.line}`)
    : matcher.bindByPosition(data[0]?.length ?? 0, name);
  const first = header ? found.line : skip;
  tally.skipped += skip;
  tally.title += header ? found.line - skip - 1 : 0;
  const isSkipped = skipTest(layout);
  const marks = binding.fields.map((field, column) => markOfTexts(data, first, field, column, sink));
  let headerRowsLeft = header ? header_rows - 1 : 0;

  for (let index = first; index < data.length; index++) {
    const row = data[index] ?? [];
    const texts = row.map(cellText);
    const firstText = texts.find((text) => text.trim() !== "");
    const stray = binding.unnamed.find((field) => texts[field]);
    if (headerRowsLeft > 0 && !continuesHeader(texts, binding)) headerRowsLeft = 0;
    if (firstText === undefined) tally.blank++;
    else if (headerRowsLeft > 0) {
      headerRowsLeft--;
      tally.title++;
    } else if (
      binding.labels.includes(firstText) &&
      matcher.restates(texts, binding, `${name}:${index + 1}`)
    ) {
      headerRowsLeft = header_rows - 1;
      tally.skipped++;
    } else if (isSkipped?.(firstText)) tally.skipped++;
    else if (stray === undefined)
      sink.addRow(
        binding.fields.map((field, column) => cellFor(row[field] ?? null, column, marks[column], sink)),
        index + 1,
      );
    else
      sink.addBroken(
        Buffer.from(JSON.stringify(texts)),
        index + 1,
        "field_count",
        `has a value in field ${stray + 1}, which has no header`,
      );
    if (index % 10_000 === 0) await sink.drain();
  }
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

function isNumber(cell: Cell | undefined): boolean {
  return typeof cell === "object" && cell !== null && "digits" in cell;
}

/** The decimal mark of the numbers that a column holds as text, beside its number cells. */
function markOfTexts(
  data: Cell[][],
  first: number,
  field: number,
  column: number,
  sink: Sink,
): string | undefined {
  const { name, type = "text" } = sink.layout.columns[column] ?? {};
  if (!isNumeric(type)) return undefined;
  const cells = data.slice(first).map((row) => row[field]);
  const texts = cells.filter((cell) => typeof cell === "string" && /[.,]/.test(cell)) as string[];
  const { decimal } = sink.layout.read;
  if (texts.length === 0 || decimal || !cells.some(isNumber))
    return texts.length > 0 || decimal === "," ? decimal : undefined;
  const { winner, doubt } = weighSpellings(type, texts);
  if (winner || !doubt) return winner as string | undefined;
  throw new RefusedError(
    `${sink.name}:${first + cells.indexOf(doubt.value) + 1}: the column "${name}" has a number stored as text, and its mark is ambiguous. Set decimal: "." or decimal: "," under "read".`,
  );
}

/** A number cell is spelled as the column's texts are, so that all read alike. */
function cellFor(cell: Cell, column: number, mark: string | undefined, sink: Sink): string {
  const type = sink.layout.columns[column]?.type ?? "text";
  if (cell instanceof Date && isTemporal(type)) sink.native.add(column);
  if (!isNumber(cell) || !isNumeric(type)) return cellText(cell);
  if (!mark) sink.native.add(column);
  // With a fourth place, 1.234 cannot be taken for thousands.
  return cellText(cell)
    .replace(/^-?[1-9]\d{0,2}\.\d{3}$/, "$&0")
    .replace(".", mark ?? ".");
}

export function cellText(cell: Cell): string {
  if (cell === null || typeof cell !== "object") return String(cell ?? "");
  if (cell instanceof Date) {
    if (Number.isNaN(cell.getTime())) return "#DATE!";
    // A time is stored as a fraction of a day, which can come back a millisecond short.
    const rounded = new Date(Math.round(cell.getTime() / 10) * 10);
    return rounded
      .toISOString()
      .replace(/(?:(?:T00:00:00)?\.000)?Z$/, "")
      .replace("T", " ");
  }
  // A spreadsheet keeps 15 digits; the file has two more, of binary noise.
  return /^-?\d+$/.test(cell.digits) ? cell.digits : String(Number(Number(cell.digits).toPrecision(15)));
}
