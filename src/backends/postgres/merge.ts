import type { MergeWrite } from "../../database/write.js";
import { type Engine, selectValue } from "../../runtime/engine.js";
import { haveSameKey, isEmpty, type KeyedChanges, mergeStatement } from "../../sql/merge.js";
import { allOf, id, type Sql, sql } from "../../sql/sql.js";
import { ensureReplicaIdentity } from "./replication.js";
import { requireTableRights } from "./rights.js";
import { checkLeaving, ownRows, referencesTo, seeingAllRows } from "./rows.js";

/** Applies a merge in place. It changes no other table: a key that other rows refer to cannot leave. */
export async function mergeRows(
  engine: Engine,
  table: Sql,
  write: MergeWrite,
  changes: KeyedChanges,
): Promise<void> {
  const { key } = write;
  if (isEmpty(changes)) return;
  const counts = { INSERT: changes.inserted, UPDATE: changes.updated, DELETE: changes.deleted };
  const rights = Object.entries(counts).flatMap(([right, rows]) => (rows > 0 ? right : []));
  await requireTableRights(engine, table, rights);
  await ensureReplicaIdentity(engine, table);
  const rows = await ownRows(engine, table);
  const columns = write.columns.map(({ name }) => name);
  await refuseLeavingKeys(engine, table, rows, { key, columns }, changes);
  // The matching rows were just read, so their pages are cached. Priced as disk seeks, they would lose to a scan of the whole table.
  const ownCost = await selectValue<string>(engine, sql`show random_page_cost`);
  await engine.query(sql`select set_config('random_page_cost', current_setting('seq_page_cost'), true)`);
  await seeingAllRows(engine, mergeStatement(rows, key, columns, changes, sql`overriding system value`));
  await engine.query(sql`set local random_page_cost = ${ownCost}`);
}

async function refuseLeavingKeys(
  engine: Engine,
  table: Sql,
  rows: Sql,
  { key, columns }: { key: string[]; columns: string[] },
  changes: KeyedChanges,
): Promise<void> {
  for (const reference of await referencesTo(engine, table)) {
    const changing = reference.key.filter((name) => columns.includes(name) && !key.includes(name));
    if (changes.deleted === 0 && (changes.updated === 0 || changing.length === 0)) continue;
    // Readers go on, but no new reference can come between the check and the change.
    await engine.query(sql`lock table only ${table} in exclusive mode`);
    const stays = allOf([sql`dq_action <> 'delete'`, haveSameKey(changing)]);
    const leaving = sql`select ${reference.key.map((name) => sql`dq_old.${id(name)}`)}
      from ${rows} as dq_old join ${changes.rows} as dq_new on ${haveSameKey(key)} where ${stays} is not true`;
    const names = reference.referrerColumns.map((name) => id(name));
    const remaining =
      reference.isSelf && reference.referrerColumns.every((name) => columns.includes(name))
        ? sql`(select ${names} from ${rows} as dq_old where not exists (select from ${changes.rows} as dq_new where ${haveSameKey(key)})
            union all select ${names} from ${changes.rows} where dq_action <> 'delete') as remaining`
        : undefined;
    await checkLeaving(engine, table, reference, leaving, remaining);
  }
}
