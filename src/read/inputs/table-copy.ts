import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { backendOf, exportTable } from "../../backends/index.js";
import type { TypedField } from "../../database/table-export.js";
import { UsageError } from "../../errors.js";
import { type Workspace, withWorkspace } from "../../runtime/workspace.js";
import { readParquet } from "../../sql/duckdb-dialect.js";
import { id, sql } from "../../sql/sql.js";
import { withoutSecrets } from "../../text.js";

/** A table as a scratch Parquet file. */
interface TableCopy {
  name: string;
  identity: string;
  typedFields: TypedField[];
  path(): Promise<string>;
}

/**
 * Copies the table that `DEST#TABLE` names, or returns nothing if the input names no destination.
 * It is copied at once, since the run may go on to lock the same destination.
 */
export async function copyTable(
  input: string,
  { scratch, options }: Workspace,
): Promise<TableCopy | undefined> {
  // A `#` before an `@` or a slash is in a password or a folder's name.
  const [, address = input, written] = /^(.+)#([^#@/]+)$/s.exec(input) ?? [];
  if (backendOf(address).isLocal && !(written && existsSync(address))) return undefined;
  if (!written) throw new UsageError(`${withoutSecrets(input)} names no table. Add #TABLE or #SCHEMA.TABLE.`);
  const [, schema, name = written] = /^([^.]+)\.(.+)$/s.exec(written) ?? [];
  const label = `${withoutSecrets(address)}#${written}`;
  const path = scratch.path("table.parquet");
  // A workspace of its own keeps the source's attachments and views out of the run's engine.
  return withWorkspace(options, async (own) => {
    const typedFields = await exportTable({ address, table: { schema, name }, label, path }, own);
    return { name: label, identity: await fingerprintOf(path, own), typedFields, path: async () => path };
  });
}

/** The same for the same rows in any order. It is stored, so it uses MD5, which no new DuckDB will change. */
async function fingerprintOf(path: string, { duckdb }: Workspace): Promise<string> {
  const rows = readParquet([path]);
  const { columns } = await duckdb.query(sql`select * from ${rows} limit 0`);
  const cells = columns.map(({ name }) => sql`coalesce(cast(${id(name)} as varchar), chr(30))`);
  const digest = await duckdb.query(
    sql`select count(*), cast(sum(md5_number_lower(concat_ws(chr(31), ${cells}))) as varchar) from ${rows}`,
  );
  return createHash("sha256")
    .update(JSON.stringify([columns.map(({ name }) => name), digest.rows]))
    .digest("hex");
}
