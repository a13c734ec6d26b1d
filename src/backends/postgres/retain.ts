import { STATE_SCHEMA } from "../../database/catalog.js";
import { type Engine, selectValue } from "../../runtime/engine.js";
import { id, raw, type Sql, sql } from "../../sql/sql.js";
import { refusalOf } from "./locks.js";
import { createStaged, publications, publishesNewTables } from "./replication.js";
import { ownRows, seeingAllRows } from "./rows.js";
import { GRANTEE, oidOf, runAll, runGenerated, selectTexts } from "./system-catalog.js";
import { attachmentsOf, tiesOf } from "./ties.js";

/** Whether this role acts as the table's owner, and may make tables among crivo's own. It is about to make their schema if there is none. */
export async function owns(engine: Engine, table: Sql): Promise<boolean> {
  return Boolean(
    await selectValue(
      engine,
      sql`select pg_has_role(relowner, 'usage') and coalesce(has_schema_privilege(to_regnamespace(${STATE_SCHEMA}), 'create'), true)
          from pg_class where oid = ${oidOf(table)}`,
    ),
  );
}

/** Whether a replace swaps the table, and nothing of its user's would follow the old one to another schema. */
export async function isMovable(engine: Engine, table: Sql): Promise<boolean> {
  for (const obstacles of [tiesOf, attachmentsOf, publications])
    if ((await obstacles(engine, table)).length > 0) return false;
  if (await publishesNewTables(engine, STATE_SCHEMA)) return false;
  return selectValue(
    engine,
    sql`select not exists (select from pg_depend d join pg_type t on d.refobjid in (t.oid, t.typarray)
          where d.refclassid = 'pg_type'::regclass and t.typrelid = ${oidOf(table)} and d.deptype <> 'i')`,
  );
}

/** Makes a replaced table one of crivo's own, without its indexes and most grants. */
export async function moveAside(
  engine: Engine,
  { schema, name }: { schema: string; name: string },
  as: string,
): Promise<void> {
  const table = id(schema, name);
  await runGenerated(
    engine,
    sql`select coalesce(
            (select format('alter table %s drop constraint %I', ${table.text}, conname) from pg_constraint
              where conindid = indexrelid and conrelid = indrelid),
            format('drop index %s', indexrelid::regclass))
        from pg_index where indrelid = ${oidOf(table)}`,
  );
  await engine.query(
    sql`alter table ${table} rename to ${id(as)}; alter table ${id(schema, as)} set schema ${id(STATE_SCHEMA)}`,
  );
  await restrict(engine, id(STATE_SCHEMA, as), id(STATE_SCHEMA, as));
}

/** Copies rows of a table that stays in place. */
export async function copyAside(engine: Engine, table: Sql, where: Sql, as: string): Promise<void> {
  const head = await createStaged(engine, { schema: STATE_SCHEMA, name: as });
  await seeingAllRows(engine, sql`${head} as select * from ${await ownRows(engine, table)} where ${where}`);
  await restrict(engine, id(STATE_SCHEMA, as), table);
}

/**
 * Leaves retained rows to their table's owner, and to its readers who also read crivo's history, as a role that takes
 * backups does. Under row security, no grant shows them.
 */
export async function restrict(engine: Engine, retained: Sql, original: Sql): Promise<void> {
  const grants = await selectTexts(
    engine,
    sql`select format('grant select on %s to %s', ${retained.text}, ${GRANTEE}) from pg_class c, aclexplode(relacl) g
        where c.oid = ${oidOf(original)} and g.privilege_type = 'SELECT' and g.grantee <> relowner
          and has_table_privilege(g.grantee, ${oidOf(id(STATE_SCHEMA, "history"))}, 'select')`,
  );
  await runGenerated(
    engine,
    sql`select format('revoke all on %s from %s cascade', ${retained.text}, ${GRANTEE})
          from pg_class c, lateral (select relacl as acl union all select attacl from pg_attribute where attrelid = c.oid) acls,
            aclexplode(acl) g
          where c.oid = ${oidOf(retained)} and g.grantee <> relowner
        union select format('alter table %s enable row level security', ${retained.text})
          from pg_class where oid = ${oidOf(original)} and relrowsecurity`,
  );
  await runAll(engine, grants);
  const owner = await selectValue<string | null>(
    engine,
    sql`select relowner::regrole::text from pg_class
        where oid = ${oidOf(original)} and relowner <> (select relowner from pg_class where oid = ${oidOf(retained)})`,
  );
  // The server refuses an owner who may not create in the schema. This role, which acts as that owner, then keeps it.
  if (owner) await refusalOf(engine, () => engine.query(sql`alter table ${retained} owner to ${raw(owner)}`));
}
