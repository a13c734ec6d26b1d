import type { MergeWrite } from "../../database/write.js";
import { type Engine, select } from "../../runtime/engine.js";
import { haveSameKey, isEmpty, type KeyedChanges, mergeStatement } from "../../sql/merge.js";
import { allOf, id, raw, type Sql, sql } from "../../sql/sql.js";
import { OWN } from "./indexes.js";
import { ensureReplicaIdentity } from "./replication.js";
import { requireTableRights } from "./rights.js";
import { checkLeaving, namesOf, oidOf, ownRows, referencesTo, seeingAllRows } from "./rows.js";

/** Applies a merge in place. It changes no other table: a key that other rows refer to cannot leave. */
export async function mergeRows(
  engine: Engine,
  table: Sql,
  write: MergeWrite,
  changes: KeyedChanges,
): Promise<void> {
  const { key, kept } = write;
  if (String(kept?.merge?.key) !== String(key)) await ensureKeyIndex(engine, table, key);
  if (isEmpty(changes)) return;
  const counts = { INSERT: changes.inserted, UPDATE: changes.updated, DELETE: changes.deleted };
  const rights = Object.entries(counts).flatMap(([right, rows]) => (rows > 0 ? right : []));
  await requireTableRights(engine, table, rights);
  await ensureReplicaIdentity(engine, table);
  const rows = await ownRows(engine, table);
  const columns = write.columns.map(({ name }) => name);
  await refuseLeavingKeys(engine, table, rows, { key, columns }, changes);
  await seeingAllRows(engine, mergeStatement(rows, key, columns, changes));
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

/** Without an index on the key, each merge would scan the table. crivo's primary key on an earlier key gives way. */
async function ensureKeyIndex(engine: Engine, table: Sql, key: readonly string[]): Promise<void> {
  const constraints = await select<{
    name: string;
    key: string[];
    isPrimary: boolean;
    isOwn: boolean | null;
  }>(
    engine,
    sql`select conname as name, ${namesOf("conrelid", "conkey")} as key, contype = 'p' as "isPrimary",
          obj_description(conindid, 'pg_class') = ${OWN} as "isOwn"
        from pg_constraint where conrelid = ${oidOf(table)} and contype in ('p', 'u')`,
  );
  const isOnKey = (other: { key: string[] }): boolean =>
    String(other.key.toSorted()) === String(key.toSorted());
  for (const { name } of constraints.filter((each) => each.isOwn && !isOnKey(each)))
    await engine.query(sql`alter table ${table} drop constraint ${id(name)}`);
  if (constraints.some(isOnKey)) return;
  const kind = constraints.some(({ isPrimary, isOwn }) => isPrimary && !isOwn)
    ? sql`unique`
    : sql`primary key`;
  await engine.query(sql`alter table ${table} add ${kind} (${key.map((name) => id(name))})`);
  const [added] = await select<{ index: string }>(
    engine,
    sql`select conindid::regclass::text as index from pg_constraint
        where conrelid = ${oidOf(table)} and ${namesOf("conrelid", "conkey")} = array[${[...key]}] and contype in ('p', 'u')`,
  );
  if (added) await engine.query(sql`comment on index ${raw(added.index)} is ${OWN}`);
}
