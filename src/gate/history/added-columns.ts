import { columnsNamed } from "../../contract/row-rules.js";
import type { StoredTable } from "../../database/catalog.js";
import { type Column, only } from "../../database/relation.js";
import type { Destination } from "../../destination/destination.js";
import type { TypedColumn } from "../../sql/column-type.js";
import { haveSameKey, type KeyedChanges } from "../../sql/merge.js";
import { id, type Sql, sql } from "../../sql/sql.js";
import type { LoadRun } from "../run.js";

/** In the rows kept to undo a merge: a JSON object with the text of each column that the user added to the table. */
export const ADDED_VALUES: TypedColumn = { name: "dq_added", type: "text" };

/** The columns that a database's table has beside crivo's, and that can be written. */
export async function addedColumnsOf({ database }: Destination, table: StoredTable): Promise<Column[]> {
  if (table.format || !database.traits.castsAllToText) return [];
  const columns = await database.columns(
    only({ schema: table.schema ?? database.defaultSchema, name: table.name }),
  );
  return columns.filter(
    ({ name, isGenerated }) => !isGenerated && !table.columns.some((own) => own.name === name),
  );
}

/** Adds `ADDED_VALUES` to the changes that take a merge back. It reads the table, so it comes before the merge. */
export async function withAddedValues(
  { contract, destination, executor, retains }: LoadRun,
  { changes, inverse }: { changes: KeyedChanges; inverse: Sql },
): Promise<Sql> {
  const table = destination.table(contract);
  const isNeeded = table && retains !== false && changes.updated + changes.deleted > 0;
  const added = isNeeded ? await addedColumnsOf(destination, table) : [];
  if (added.length === 0)
    return sql`select *, cast(null as varchar) as dq_added from (${inverse}) as dq_inverse`;

  const key = contract.key?.value ?? [];
  const columns = columnsNamed(contract, key);
  const texts = added.map(({ name }): TypedColumn => ({ name, type: "text" }));
  const among = { columns, rows: sql`select * from ${changes.rows} where dq_action <> 'insert'` };
  const stored = (await destination.readAs(contract, columns, among, texts)) as Sql;
  const values = executor.dialect.jsonObject(added.map(({ name }) => [name, id("dq_old", name)]));
  const kept =
    await executor.keep(sql`select dq_new.*, case when dq_new.dq_action <> 'delete' then ${values} end as dq_added
    from (${inverse}) as dq_new left join (${stored}) as dq_old on ${haveSameKey(key)}`);
  return sql`select * from ${kept}`;
}
