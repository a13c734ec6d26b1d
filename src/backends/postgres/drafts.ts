import type { Draft, Drafts } from "../../database/drafts.js";
import { messageOf, UsageError } from "../../errors.js";
import type { RunOptions } from "../../options.js";
import { type Engine, selectValue } from "../../runtime/engine.js";
import { id, raw, type Sql, sql } from "../../sql/sql.js";
import { CONFIGURED, OWN } from "./indexes.js";
import { withoutTimeouts } from "./locks.js";
import { type Prepared, prepare, publish } from "./publish.js";
import { oidOf } from "./rows.js";

export const POSTGRES_DRAFTS: Drafts = { lockStagingSchemas, publishesAllTables, copyToDraft, publishDrafts };

async function lockStagingSchemas(
  engine: Engine,
  schemas: readonly string[],
  onWait: () => void,
): Promise<void> {
  await engine.query(
    sql`set transaction isolation level read committed; set local idle_in_transaction_session_timeout = 0`,
  );
  for (const schema of schemas.toSorted()) {
    const key = sql`hashtextextended(${schema}, 0)`;
    if (await selectValue(engine, sql`select pg_try_advisory_xact_lock(${key})`)) continue;
    onWait();
    await withoutTimeouts(engine, () => engine.query(sql`select pg_advisory_xact_lock(${key})`));
  }
}

function publishesAllTables(engine: Engine): Promise<boolean> {
  return selectValue(engine, sql`select exists (select from pg_publication where puballtables)`);
}

async function copyToDraft(engine: Engine, table: Sql, draft: Sql, isUnlogged: boolean): Promise<string[]> {
  const kind = await selectValue(
    engine,
    sql`select (select relkind from pg_class where oid = ${oidOf(table)})`,
  );
  if (kind !== "r" && kind !== "p") return [];
  // With row security off, a policy that would hide rows is an error.
  await engine.query(sql`set local row_security = off;
    create ${raw(isUnlogged ? "unlogged " : "")}table ${draft} as table ${raw(kind === "r" ? "only " : "")}${table};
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
  const restore = await publish(engine, prepared, options, [() => lockTogether(engine, replaced)]);
  await grantDefaults(
    engine,
    prepared.filter(({ old, method }) => !old && method === "swap"),
  );
  for (const statement of statements) await engine.query(raw(statement));
  await restore();
  for (const schema of new Set(drafts.map(({ staged }) => staged.schema))) {
    await engine.query(sql`drop schema ${id(schema)}`).catch((cause) => {
      const [message, detail = message] = messageOf(cause).split("\n");
      throw new UsageError(
        `A hook or macro made something beside a model, which --atomic cannot publish: ${detail}\n` +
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
  await runEach(
    engine,
    sql`with recursive above(oid, depth) as (
          select oid, 0 from pg_class where oid in (${oidsOf(relations)})
          union select r.ev_class, depth + 1 from above a
            join pg_depend d on d.classid = 'pg_rewrite'::regclass and d.refobjid = a.oid
            join pg_rewrite r on r.oid = d.objid and r.ev_class <> a.oid
            where depth < 1000)
        select format('alter table %s owner to %s', oid::regclass, relowner::regrole)
          from above join pg_class using (oid) where pg_has_role(relowner, 'usage')
          group by oid, relowner order by max(depth) desc, oid`,
  );
}

/** A table that moves into a schema does not get that schema's default privileges, as one made there would. */
function grantDefaults(engine: Engine, tables: readonly Prepared[]): Promise<void> {
  return runEach(
    engine,
    sql`select format('grant %s on %s to %s%s', g.privilege_type, c.oid::regclass,
            case g.grantee when 0 then 'public' else g.grantee::regrole::text end,
            case when g.is_grantable then ' with grant option' end)
          from pg_class c join pg_default_acl on (defaclrole, defaclnamespace, defaclobjtype) = (relowner, relnamespace, 'r'),
            aclexplode(defaclacl) g
          where c.oid in (${oidsOf(tables)})`,
  );
}

function oidsOf(relations: readonly Prepared[]): Sql[] {
  return [sql`0`, ...relations.map(({ target }) => oidOf(id(target.schema, target.name)))];
}

/** Runs the statements that a query returns. */
async function runEach(engine: Engine, query: Sql): Promise<void> {
  const { rows } = await engine.query(query);
  if (rows.length > 0) await engine.query(raw(rows.join(";\n")));
}
