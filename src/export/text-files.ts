import { createReadStream } from "node:fs";
import type { Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { asSpreadsheetText } from "../database/table-files.js";
import { copyRows } from "../database/write.js";
import type { Workspace } from "../runtime/workspace.js";
import type { TypedColumn } from "../sql/column-type.js";
import { firstOf, id, type Sql, sql } from "../sql/sql.js";

/** Writes CSV that is safe to open in a spreadsheet, and returns the number of rows. */
export async function writeCsv(
  output: Writable,
  rows: Sql,
  columns: readonly TypedColumn[],
  workspace: Workspace,
): Promise<number> {
  const path = workspace.scratch.path("export.csv");
  const values = columns.map(
    ({ name, type }) =>
      sql`${type === "text" ? asSpreadsheetText(id(name)) : id(name)} as ${id(asTitle(name))}`,
  );
  const select = sql`select ${values} from (${rows})`;
  const count = await copyRows(workspace.duckdb, { select }, path, sql`format csv, header, compression none`);
  // Without a byte order mark, Excel reads the file in the system's legacy encoding.
  output.write("\ufeff");
  await sendFile(path, output, workspace);
  return count;
}

/** After a `pivot`, a column's name is data too. */
function asTitle(name: string): string {
  return /^\s*[=+@-]/.test(name) ? `'${name}` : name;
}

/** Writes an object on each line. Decimals are strings, since most readers would round a number. */
export async function writeJsonLines(
  output: Writable,
  rows: Sql,
  columns: readonly TypedColumn[],
  workspace: Workspace,
): Promise<void> {
  const path = workspace.scratch.path("export.jsonl");
  const entries = columns.flatMap((column) => [sql`${column.name}`, jsonValue(column)]);
  const select = sql`select json_object(${entries}) from (${rows})`;
  const options = sql`format csv, header false, quote '', escape '', compression none`;
  await copyRows(workspace.duckdb, { select }, path, options);
  await sendFile(path, output, workspace);
}

function jsonValue({ name, type }: TypedColumn): Sql {
  const [value, text] = [id(name), sql`cast(${id(name)} as varchar)`];
  // JSON has no NaN or infinity.
  if (type === "float")
    return firstOf([[sql`isfinite(${value})`, sql`to_json(${value})`]], sql`to_json(${text})`);
  return type.startsWith("decimal") ? text : value;
}

export function sendFile(path: string, output: Writable, { options }: Workspace): Promise<void> {
  return pipeline(createReadStream(path, { highWaterMark: 1 << 20 }), output, { signal: options.signal });
}
