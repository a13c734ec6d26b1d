import type { Place } from "../../database/relations.js";
import { UsageError } from "../../errors.js";
import { type Engine, select } from "../../runtime/engine.js";
import type { TypedColumn } from "../../sql/column-type.js";
import { id, raw, type Sql, sql } from "../../sql/sql.js";

/**
 * Reads a table's comments and indexes, which dropping it would lose.
 * Returns the function that puts them on its successor, which has these columns.
 */
export async function saveAttachments(
  duckdb: Engine,
  { database, schema, name }: Place & { database: string },
  columns: readonly TypedColumn[],
): Promise<() => Promise<void>> {
  const isOwn = sql`database_name = ${database} and schema_name = ${schema} and table_name = ${name}`;
  const found = await select<{ kind: "table" | "column" | "index"; subject: string; text: string }>(
    duckdb,
    sql`select 'table' as kind, table_name as subject, comment as text from duckdb_tables() where ${isOwn} and comment is not null
        union all select 'column', column_name, comment from duckdb_columns()
          where ${isOwn} and comment is not null and column_name in (${columns.map((column) => column.name)})
        union all select 'index', index_name, sql from duckdb_indexes() where ${isOwn}`,
  );
  const comment = ({ kind, subject, text }: (typeof found)[number]): Sql =>
    sql`comment on ${raw(kind)} ${id(database, schema, name, kind === "column" ? subject : undefined)} is ${text}`;
  return async () => {
    for (const each of found.filter(({ kind }) => kind !== "index")) await duckdb.query(comment(each));
    for (const { subject, text } of found.filter(({ kind }) => kind === "index")) {
      await duckdb.query(raw(text)).catch((cause) => {
        throw new UsageError(
          `Your index ${subject} cannot be built on the new ${name}. Drop the index, or change the contract.`,
          { cause },
        );
      });
    }
  };
}
