import { extname } from "node:path";
import type { Writable } from "node:stream";
import { asSpreadsheetText } from "../database/table-files.js";
import { UsageError } from "../errors.js";
import { countWhere } from "../runtime/engine.js";
import type { Workspace } from "../runtime/workspace.js";
import { readParquet } from "../sql/duckdb-dialect.js";
import { id, type Sql, sql } from "../sql/sql.js";
import { grouped, plural } from "../text.js";
import { replaceFile } from "./replace-file.js";
import type { SavedResult } from "./saved-result.js";
import { sendFile, writeCsv, writeJsonLines } from "./text-files.js";
import { writeWorkbook } from "./workbook.js";

export interface ResultFile {
  file: string;
  rows: number;
  /** Says which cells of a CSV file got an apostrophe. */
  notices: string[];
}

type Writer = (output: Writable, result: SavedResult, workspace: Workspace) => Promise<unknown>;

/** In UTF-16 units. */
const MAX_CELL_UNITS = 32_767;
const OTHER_FORMAT = "Write a .csv, .jsonl or .parquet file.";

const jsonLines: Writer = (output, { path, columns }, workspace) =>
  writeJsonLines(output, sql`from ${readParquet([path])}`, columns, workspace);

const WRITERS: Record<string, Writer> = {
  ".csv": (output, result, workspace) => writeCsv(output, flatRows(result), result.columns, workspace),
  ".xlsx": writeSheet,
  ".jsonl": jsonLines,
  ".ndjson": jsonLines,
  ".parquet": (output, { path }, workspace) => sendFile(path, output, workspace),
};

/** Refuses a name of no known format at once, and returns the function that writes a result there. */
export function resultWriter(
  file: string,
): (result: SavedResult, workspace: Workspace) => Promise<ResultFile> {
  const extension = extname(file).toLowerCase();
  const write = WRITERS[extension];
  if (!write) throw new UsageError(`--out takes a .csv, .xlsx, .jsonl or .parquet file; got "${file}".`);
  return async (result, workspace) => {
    // The query may have set another zone.
    await workspace.duckdb.query(sql`set timezone = 'UTC'`);
    const notices = extension === ".csv" ? await apostropheNotices(result, workspace) : [];
    await replaceFile(file, (output) => write(output, result, workspace));
    return { file, rows: result.rows, notices };
  };
}

/** The rows with nested values as JSON text. */
function flatRows({ path, columns }: SavedResult): Sql {
  const values = columns.map(({ name, isNested }) =>
    isNested ? sql`cast(to_json(${id(name)}) as varchar) as ${id(name)}` : id(name),
  );
  return sql`select ${values} from ${readParquet([path])}`;
}

/** The text columns in which some values meet a condition, with the number of those. */
async function textsWhere(
  result: SavedResult,
  condition: (text: Sql) => Sql,
  { duckdb }: Workspace,
): Promise<{ name: string; count: number }[]> {
  const names = result.columns.filter(({ type }) => type === "text").map(({ name }) => name);
  const counts = await countWhere(
    duckdb,
    names.map((name) => condition(id(name))),
    flatRows(result),
  );
  return names.map((name, index) => ({ name, count: counts[index] ?? 0 })).filter(({ count }) => count > 0);
}

async function apostropheNotices(result: SavedResult, workspace: Workspace): Promise<string[]> {
  const changed = await textsWhere(result, (text) => sql`${asSpreadsheetText(text)} <> ${text}`, workspace);
  return changed.map(
    ({ name, count }) =>
      `${plural(count, "value")} of "${name}" got an apostrophe in front, so that a spreadsheet runs no formula. The other formats keep text as it is.`,
  );
}

async function writeSheet(output: Writable, result: SavedResult, workspace: Workspace): Promise<void> {
  const isLong = (text: Sql): Sql => sql`case when strlen(${text}) > ${MAX_CELL_UNITS}
    then length(regexp_replace(${text}, ${String.raw`[\x{10000}-\x{10ffff}]`}, '..', 'g')) > ${MAX_CELL_UNITS} end`;
  const [long] = await textsWhere(result, isLong, workspace);
  if (long)
    throw new UsageError(
      `"${long.name}" has text longer than the ${grouped(MAX_CELL_UNITS)} characters that a workbook's cell holds. ${OTHER_FORMAT}`,
    );
  const sheet = {
    name: "result",
    rows: flatRows(result),
    columns: result.columns,
    count: result.rows,
    advice: OTHER_FORMAT,
  };
  await writeWorkbook(output, sheet, workspace);
}
