import type { InputIdentity } from "../database/catalog.js";
import { id, sql } from "../sql/sql.js";
import { type Batch, rawName } from "./batch.js";
import type { Layout } from "./header.js";
import type { InputFile } from "./inputs/inputs.js";

/** Fills each `from: dq_source` column with the name of the row's input, unless the file has a value of its own. */
export function withSourceColumns(batch: Batch, { columns }: Layout): Batch {
  const names = [...batch.sources.map(({ name }) => name), ""];
  const cells = columns.flatMap((column, position) => {
    const cell = id(rawName(position));
    return column.from ? sql`coalesce(${cell}, (array[${names}])[dq_file + 1]) as ${cell}` : [];
  });
  if (cells.length === 0) return batch;
  return { ...batch, rows: sql`select * replace (${cells}) from (${batch.rows}) as dq_read` };
}

/** Whether the files still have the names that such a column stored. A zip's members are named under it. */
export function haveStoredNames(
  files: InputFile[],
  loaded: readonly InputIdentity[],
  { columns }: Layout,
): boolean {
  if (!columns.some((column) => column.from)) return true;
  return loaded.every(({ name }) => files.some((file) => `${name}/`.startsWith(`${file.name}/`)));
}
