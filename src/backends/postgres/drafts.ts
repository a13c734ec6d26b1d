import type { Draft, Drafts } from "../../database/drafts.js";
import { UsageError } from "../../errors.js";
import type { RunOptions } from "../../options.js";
import { type Engine, selectValue } from "../../runtime/engine.js";
import { id, raw, type Sql, sql } from "../../sql/sql.js";
import { detailOf } from "./errors.js";
import { waitForLock } from "./locks.js";
import { type Prepared, prepare, publish } from "./publish.js";
import { CONFIGURED, GRANTEE, OWN, oidOf, runAll, runGenerated } from "./system-catalog.js";
import { withViewsAbove } from "./views.js";

export const POSTGRES_DRAFTS: Drafts = {
  lockStagingSchemas,
  publishesAllTables,
  versionOf,
  copyToDraft,
  publishDrafts,
};

async function lockStagingSchemas(
  engine: Engine,
  schemas: readonly string[],
  onWait: () => void,
): Promise<void> {
  await engine.query(
    sql`set transaction isolation level read committed; set local idle_in_transaction_session_timeout = 0`,
  );
  for (const schema of schemas.toSorted())
    await waitForLock(engine, sql`hashtextextended(${schema}, 0)`, onWait);
}

function publishesAllTables(engine: Engine): Promise<boolean> {
  return selectValue(engine, sql`select exists (select from pg_publication where puballtables)`);
}

/** The table with its partitions and without its children, if it is one. */
async function ownRows(engine: Engine, table: Sql): Promise<Sql | undefined> {
  const kind = await selectValue(
    engine,
    sql`select (select relkind from pg_class where oid = ${oidOf(table)})`,
  );
  if (kind === "p") return table;
  return kind === "r" ? sql`only ${table}` : undefined;
}

async function versionOf(engine: Engine, table: Sql): Promise<string | undefined> {
  const rows = await ownRows(engine, table);
  // `xmin` is the transaction that wrote a row. A vacuum keeps it, and a new table's rows have a later one.
  return (
    rows &&
    selectValue(
      engine,
      sql`select concat_ws(' ', count(*), sum(hashtextextended(xmin::text, 0)),
            (select relnatts from pg_class where oid = ${oidOf(table)})) from ${rows}`,
    )
  );
}

/** A copy lacks what others wrote to its table since. The lock keeps further writers out, and lets readers in. */
async function refuseChangedTables(engine: Engine, drafts: readonly Draft[]): Promise<void> {
  for (const { target, copiedVersion } of drafts) {
    const table = id(target.schema, target.name);
    const rows = copiedVersion && (await ownRows(engine, table));
    if (!rows) continue;
    await engine.query(sql`lock table ${rows} in share mode`);
    if ((await versionOf(engine, table)) === copiedVersion) continue;
    throw new UsageError(
      `${target.schema}.${target.name} was written to during the build, and publishing would undo that. ` +
        "Nothing was published. Build again when nothing else writes to it. In a hook, name it with this or ref.",
    );
  }
}

async function copyToDraft(engine: Engine, table: Sql, draft: Sql, isUnlogged: boolean): Promise<string[]> {
  const rowsOf = await ownRows(engine, table);
  if (!rowsOf) return [];
  // With row security off, a policy that would hide rows is an error.
  await engine.query(sql`set local row_security = off;
    create ${raw(isUnlogged ? "unlogged " : "")}table ${draft} as table ${rowsOf};
    set local row_security = on`);
  const { rows } = await engine.query(
    sql`select contype = 'f', format('alter table %1$s add constraint %2$I %3$s; comment on constraint %2$I on %1$s is %4$L',
            case contype when 'f' then ${table.text} else ${draft.text} end, conname, pg_get_constraintdef(oid), ${OWN})
          from pg_constraint where conrelid = ${oidOf(table)} and obj_description(oid, 'pg_constraint') = ${OWN}
        union all select false, format('create %s index %I on %s %s', case when indisunique then 'unique' end, relname,
            ${draft.text}, substring(pg_get_indexdef(c.oid) from ' USING .*'))
          from pg_index join pg_class c on c.oid = indexrelid
          where indrelid = ${oidOf(table)} and (relname ~ ${CONFIGURED} or obj_description(c.oid, 'pg_class') = ${OWN})
            and not exists (select from pg_constraint where conindid = c.oid and contype <> 'f')`,
  );
  for (const [isForeignKey, statement] of rows) if (!isForeignKey) await engine.query(raw(String(statement)));
  return rows.filter(([isForeignKey]) => isForeignKey).map(([, statement]) => String(statement));
}

async function publishDrafts(
  engine: Engine,
  drafts: readonly Draft[],
  statements: readonly string[],
  options: RunOptions,
): Promise<void> {
  const prepared: Prepared[] = [];
  for (const draft of drafts) prepared.push(await prepare(engine, { ...draft, origin: "sql" }));
  const replaced = prepared.filter(({ old, method }) => old && method !== "refill");
  const restore = await publish(engine, prepared, options, [
    () => refuseChangedTables(engine, drafts),
    () => lockTogether(engine, replaced),
  ]);
  await grantDefaults(
    engine,
    prepared.filter(({ old, method }) => !old && method === "swap"),
  );
  await runAll(engine, statements);
  await restore();
  for (const schema of new Set(drafts.map(({ staged }) => staged.schema))) {
    await engine.query(sql`drop schema ${id(schema)}`).catch((cause) => {
      throw new UsageError(
        `A hook or macro made something beside a model, which --atomic cannot publish: ${detailOf(cause)}\n` +
          "Name its schema with target.schema, not this.schema.",
        { cause },
      );
    });
  }
}

/**
 * Takes the locks at once and in a reader's order: views before what they read. Taken one by one,
 * they would keep crossing with those of busy readers, and the publish would never get through.
 */
async function lockTogether(engine: Engine, relations: readonly Prepared[]): Promise<void> {
  // `lock table` on a view would lock the sources under it too. Giving a relation to its owner only locks it.
  await runGenerated(
    engine,
    sql`${withViewsAbove(oidsOf(relations))}
        select format('alter table %s owner to %s', oid::regclass, relowner::regrole)
          from above join pg_class using (oid) where pg_has_role(relowner, 'usage')
          group by oid, relowner order by max(depth) desc, oid`,
  );
}

/** A table that moves into a schema does not get that schema's default privileges, as one made there would. */
function grantDefaults(engine: Engine, tables: readonly Prepared[]): Promise<void> {
  return runGenerated(
    engine,
    sql`select format('grant %s on %s to %s%s', g.privilege_type, c.oid::regclass, ${GRANTEE},
            case when g.is_grantable then ' with grant option' end)
          from pg_class c join pg_default_acl on (defaclrole, defaclnamespace, defaclobjtype) = (relowner, relnamespace, 'r'),
            aclexplode(defaclacl) g
          where c.oid in (${oidsOf(tables)})`,
  );
}

function oidsOf(relations: readonly Prepared[]): Sql[] {
  return [sql`0`, ...relations.map(({ target }) => oidOf(id(target.schema, target.name)))];
}
