import { isUtf8 } from "node:buffer";
import type { ReadOptions } from "../../../contract/model.js";
import { RefusedError } from "../../../errors.js";
import type { Workspace } from "../../../runtime/workspace.js";
import { asUtf8, ENCODING_HINT } from "../../encoding.js";
import { MAX_TITLE_ROWS } from "../../header.js";
import type { InputFile } from "../../inputs/inputs.js";
import { type Content, unpack } from "../../inputs/unpack.js";
import { Sink } from "../../spool/sink.js";
import { TextWindow } from "../../window.js";
import { isJson, readJson } from "../json/json.js";
import { parquetFields } from "../parquet/parquet.js";
import { newlineOf, wholeLines } from "./csv.js";
import { headRows } from "./header.js";

/** How a file is laid out, as far as that shows with no contract. Only `infer` guesses in this way. */
export interface SniffedFile {
  format: "csv" | "json" | "parquet" | "xlsx";
  read: ReadOptions;
  /** With no header, the labels are empty. Only Parquet has types, which are DuckDB's. */
  fields: { label: string; type?: string }[];
  /** Whether some field has values and no label. */
  hasUnnamed?: boolean;
}

interface Row {
  cells: string[];
  line: number;
}

/** On a tie the comma comes last, since it also stands inside numbers. */
const DELIMITERS = ["\t", "|", ";", ","];

export async function survey(
  file: InputFile,
  encoding: string | undefined,
  workspace: Workspace,
): Promise<SniffedFile> {
  for await (const content of unpack(await file.path(), file.name, workspace.scratch)) {
    const { stored, name } = content;
    if (!stored) return surveyText(content, encoding, workspace);
    if (stored.format === "xlsx") return surveyWorkbook(stored.path, name);
    const fields = await parquetFields(stored.path, name, workspace.duckdb);
    return {
      format: "parquet",
      read: {},
      fields: fields.map(({ column_name, column_type }) => ({ label: column_name, type: column_type })),
    };
  }
  throw empty(file.name);
}

function empty(name: string): RefusedError {
  return new RefusedError(`${name}: the file has no columns to describe. Check the export that made it.`);
}

async function surveyText(
  content: Content,
  encoding: string | undefined,
  { options }: Workspace,
): Promise<SniffedFile> {
  const read = encoding === undefined ? {} : { encoding };
  const nowhere = { addBlock: (): void => {}, drain: async (): Promise<void> => {} };
  const sink = new Sink(content.name, { read, extra_columns: "drop", columns: [] }, 0, {
    rows: nowhere,
    broken: nowhere,
  });
  async function* chunks(): AsyncGenerator<Buffer> {
    for await (const chunk of content.chunks()) {
      options.signal?.throwIfAborted();
      yield chunk;
    }
  }
  const text = asUtf8(chunks(), sink);
  try {
    const window = new TextWindow(text);
    await window.advance(0);
    if (isJson(window.bytes, content.name)) {
      const keys = await readJson(window, sink);
      if (keys.length === 0) throw empty(content.name);
      return { format: "json", read, fields: keys.map((label) => ({ label })) };
    }
    const newline = newlineOf(window.bytes);
    const found = surveyDelimited(await wholeLines(window, newline, sink, 1), newline, content.name);
    return { ...found, read: { ...read, ...found.read } };
  } finally {
    await text.return(undefined);
  }
}

/** The separator is the one under which most rows have the same number of fields. */
function surveyDelimited(head: Buffer, newline: number, name: string): SniffedFile {
  const options = DELIMITERS.map((delimiter) => {
    const all = [
      ...headRows(head, { delimiter: delimiter.charCodeAt(0), newline }, { position: 0, line: 1 }),
    ];
    const widths = [...new Set(all.map(({ cells }) => cells.length))];
    const rows = widths
      .map((width) => all.filter(({ cells }) => cells.length === width))
      .reduce((a, b) => (b.length >= a.length ? b : a), []);
    const isSplit = (rows[0]?.cells.length ?? 0) > 1;
    // One column of numbers with a decimal comma has a header that the comma does not split.
    const isOneColumn =
      all[0]?.cells.length === 1 &&
      delimiter === "," &&
      rows.every(({ raw }) => /^[-\d.]+,\d+$/.test(String(raw)));
    return { delimiter, rows, score: isSplit && !isOneColumn ? rows.length : 0 };
  });
  // Where nothing splits the rows, the semicolon leaves a decimal comma whole.
  const unsplit = options.filter(({ delimiter }) => delimiter === ";");
  const splitting = options.filter(({ score }) => score > 0);
  const { delimiter, rows } = [...splitting, ...unsplit].reduce((a, b) => (b.score > a.score ? b : a));
  const [first] = rows;
  if (first && (!isUtf8(first.raw) || first.raw.includes(0)))
    throw new RefusedError(`${name}:${first.line}: the text is not UTF-8. ${ENCODING_HINT}.`);
  const found = surveyRows(rows, name);
  return { format: "csv", ...found, read: { delimiter, ...found.read } };
}

/** The first sheet that holds a table, or else the first that holds anything. */
async function surveyWorkbook(path: string, name: string): Promise<SniffedFile> {
  const { cellText, readSheets } = await import("../xlsx/workbook.js");
  const sheets = (await readSheets(path, name)).map(({ sheet, data }) => ({
    sheet,
    rows: data
      .slice(0, MAX_TITLE_ROWS)
      .map((row, index) => ({ cells: row.map(cellText), line: index + 1 }))
      .filter((row) => filled(row) > 0),
  }));
  const used = sheets.filter(({ rows }) => rows.length > 0);
  const chosen = used.find(({ rows }) => rows.filter((row) => filled(row) > 1).length > 2) ?? used[0];
  const found = surveyRows(chosen?.rows ?? [], name);
  return {
    format: "xlsx",
    ...found,
    read: { ...(used.length > 1 && { sheet: chosen?.sheet }), ...found.read },
  };
}

function filled({ cells }: Row): number {
  return cells.filter((cell) => cell.trim() !== "").length;
}

/** The table starts at the first row that is mostly filled. That is its header, unless it has a number or a date. */
function surveyRows(rows: readonly Row[], name: string): Omit<SniffedFile, "format"> {
  const most = Math.max(...rows.map(filled));
  const start = rows.findIndex((row) => filled(row) > most / 2);
  const first = rows[start];
  if (!first) throw empty(name);
  const isValue = (cell: string): boolean => /^[-+(]?\d[\d.,:/ )TZ+-]*$/.test(cell.trim());
  const isPeriod = (cell: string): boolean => /^(\d\d\/)?(19|20)\d\d(-\d\d)?$/.test(cell.trim());
  if (first.cells.some((cell) => isValue(cell) && !isPeriod(cell))) {
    const read = { header: false, ...(first.line > 1 && { skip: first.line - 1 }) };
    return { read, fields: first.cells.map(() => ({ label: "" })) };
  }
  const hasUnnamed = first.cells.some(
    (label, field) => label.trim() === "" && rows.slice(start + 1).some(({ cells }) => cells[field]),
  );
  return {
    read: {},
    fields: first.cells.filter((label) => label.trim() !== "").map((label) => ({ label })),
    hasUnnamed,
  };
}
