import { allOf, id, join, raw, type Sql, sql } from "./sql.js";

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

/** How many rows a merge changes in each way. */
export interface ChangeCounts {
  inserted: number;
  updated: number;
  deleted: number;
}

export interface KeyedChanges extends ChangeCounts {
  /** A relation with the table's columns, `dq_n` to order them, and `dq_action`: insert, update or delete. A key has one row. */
  rows: Sql;
  /** Columns of the user's own, with their types in the database's words. `rows` has their text, for the rows to insert. */
  added?: readonly { name: string; type: string }[];
}

/** Holds where the rows `dq_old` and `dq_new` have the same key. */
export function haveSameKey(key: readonly string[]): Sql {
  return allOf(key.map((name) => sql`dq_old.${id(name)} = dq_new.${id(name)}`));
}

/** Running it twice has the same effect as once. It names only the actions that it needs, since each asks for a right. */
export function mergeStatement(
  table: Sql,
  key: readonly string[],
  columns: readonly string[],
  { rows, inserted, updated, deleted, added = [] }: KeyedChanges,
  insertOptions: Sql = sql``,
): Sql {
  const names = [...columns, ...added.map(({ name }) => name)].map((name) => id(name));
  const values = [
    ...columns.map((name) => sql`dq_new.${id(name)}`),
    ...added.map(({ name, type }) => sql`cast(dq_new.${id(name)} as ${raw(type)})`),
  ];
  const settings = columns
    .filter((name) => !key.includes(name))
    .map((name) => sql`${id(name)} = dq_new.${id(name)}`);
  const clauses = [
    deleted > 0 && sql`when matched and dq_action = 'delete' then delete`,
    updated > 0 && sql`when matched then update set ${settings}`,
    inserted > 0 &&
      sql`when not matched and dq_action <> 'delete' then insert (${names}) ${insertOptions} values (${values})`,
  ].filter((clause) => clause !== false);
  return sql`merge into ${table} as dq_old using ${rows} as dq_new on ${haveSameKey(key)} ${join(clauses, " ")}`;
}

export function isEmpty({ inserted, updated, deleted }: ChangeCounts): boolean {
  return inserted + updated + deleted === 0;
}
