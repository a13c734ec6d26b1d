import { allOf, id, raw, type Sql, sql } from "./sql.js";

export interface Replacing {
  table: Sql;
  /** The table's name in `predicates`. */
  alias?: string;
  /** A relation with the new rows, in these columns. */
  source: Sql;
  columns: readonly Sql[];
  /** The old rows go where these expressions equal a row of the query `deletedKeys`, and the predicates hold. */
  keys: readonly Sql[];
  deletedKeys: Sql;
  predicates?: readonly Sql[];
}

/** A delete and an insert in one statement, for an engine without transactions. Each deleted key is one more source row. */
export function deleteAndInsert({
  table,
  alias = "dq_old",
  source,
  columns,
  keys,
  deletedKeys,
  predicates = [],
}: Replacing): Sql {
  const keyNames = keys.map((_, index) => id(`dq_key_${index}`));
  const cellNames = columns.map((_, index) => id(`dq_cell_${index}`));
  const nulls = (list: readonly Sql[]): null[] => list.map(() => null);
  const matches = keys.map((key, index) => sql`${key} = ${keyNames[index] ?? null}`);
  return sql`merge into ${table} as ${raw(alias)}
    using (
      select ${[false, ...nulls(keys), ...columns]} from ${source}
      union all select true, dq_deleted.*, ${nulls(columns)} from (${deletedKeys}) as dq_deleted
    ) as dq_new (dq_clears, ${keyNames}, ${cellNames})
    on dq_clears and ${allOf([...matches, ...predicates])}
    when matched then delete
    when not matched and not dq_clears then insert (${columns}) values (${cellNames})`;
}
