import type { Engine, Value } from "../../runtime/engine.js";
import { raw, type Sql, sql } from "../../sql/sql.js";

/** Trino refuses a statement of more than a million characters, and each quote is sent twice. */
export const MAX_CHARACTERS = 400_000;

/** Inserts rows from this machine, casting each cell to its column's type. One JSON text is planned faster than a list of values. */
export async function insertRows(
  engine: Engine,
  table: Sql,
  types: readonly string[],
  rows: readonly Value[][],
): Promise<void> {
  const json = JSON.stringify(rows);
  if (json.length > MAX_CHARACTERS && rows.length > 1) {
    await insertRows(engine, table, types, rows.slice(0, rows.length >> 1));
    return insertRows(engine, table, types, rows.slice(rows.length >> 1));
  }
  const cells = types.map((type, index) => {
    const text = sql`cells[${index + 1}]`;
    return sql`cast(${type.startsWith("timestamp") ? sql`replace(${text}, 'T', ' ')` : text} as ${raw(type)})`;
  });
  await engine.query(sql`insert into ${table} select ${cells}
    from unnest(cast(json_parse(${json}) as array(array(varchar)))) as dq_sent (cells)`);
}
