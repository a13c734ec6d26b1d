import { messageOf, UsageError } from "../errors.js";
import { id, raw, type Sql, sql } from "../sql/sql.js";
import { type Engine, select } from "./engine.js";

/** What follows the name in `create view`, for the row `v` of `pg_class`. */
export const VIEW_DEFINITION: Sql = sql`coalesce('with (' || array_to_string(v.reloptions, ', ') || ') ', '') || 'as ' || pg_get_viewdef(v.oid)`;

function oidOf(schema: string, name: string): Sql {
  return sql`to_regclass(${id(schema, name).text})`;
}

/**
 * Puts the table `fresh` in the place of `name`, inside the caller's transaction.
 * PostgreSQL ties views and grants to a table's identity, not to its name, so they are carried over.
 */
export async function swapTable(engine: Engine, schema: string, name: string, fresh: string): Promise<void> {
  const old = oidOf(schema, name);
  const aside = `${fresh.slice(0, 58)}_old`;
  const views = await select<{ name: string; definition: string }>(
    engine,
    sql`select distinct v.oid::regclass::text as name, ${VIEW_DEFINITION} as definition
        from pg_depend d join pg_rewrite r on r.oid = d.objid join pg_class v on v.oid = r.ev_class
        where d.classid = 'pg_rewrite'::regclass and d.refobjid = ${old} and v.relkind = 'v'`,
  );
  const attributes = await attributeStatements(engine, old, oidOf(schema, fresh));
  await engine.query(sql`alter table ${id(schema, name)} rename to ${id(aside)};
    alter table ${id(schema, fresh)} rename to ${id(name)}`);
  for (const view of views) {
    await engine.query(raw(`create or replace view ${view.name} ${view.definition}`)).catch((error) => {
      throw new UsageError(
        `The view ${view.name} does not fit the new ${schema}.${name}: ${messageOf(error)}. ` +
          "Change or drop the view, then run this again.",
        { cause: error },
      );
    });
  }
  await engine.query(sql`drop table ${id(schema, aside)}`).catch((error) => {
    throw new UsageError(
      `Cannot replace ${schema}.${name}: ${messageOf(error).split("\n")[1] ?? messageOf(error)}. Drop that first.`,
      { cause: error },
    );
  });
  if (attributes.length > 0) await engine.query(raw(attributes.join(";\n")));
}

/** Statements that give the new table the old one's owner, grants and comments, and no other grants. */
async function attributeStatements(engine: Engine, old: Sql, fresh: Sql): Promise<string[]> {
  const grantee = sql`case when g.grantee = 0 then 'public' else g.grantee::regrole::text end`;
  const option = sql`case when g.is_grantable then ' with grant option' else '' end`;
  const keptColumns = sql`pg_attribute a join pg_attribute n on n.attrelid = ${fresh} and n.attname = a.attname`;
  const rows = await select<{ statement: string }>(
    engine,
    sql`select 1 as step, format('revoke all on %s from %s', ${old}, ${grantee}) as statement
          from pg_class c, aclexplode(c.relacl) g where c.oid = ${fresh} and g.grantee <> c.relowner
        union all select 2, format('grant %s on %s to %s%s', g.privilege_type, ${old}, ${grantee}, ${option})
          from pg_class c, aclexplode(c.relacl) g where c.oid = ${old}
        union all select 2, format('grant %s (%I) on %s to %s%s', g.privilege_type, a.attname, ${old}, ${grantee}, ${option})
          from ${keptColumns}, aclexplode(a.attacl) g where a.attrelid = ${old}
        union all select 3, format('comment on table %s is %L', ${old}, description)
          from pg_description where objoid = ${old} and classoid = 'pg_class'::regclass and objsubid = 0
        union all select 3, format('comment on column %s.%I is %L', ${old}, a.attname, col_description(a.attrelid, a.attnum))
          from ${keptColumns} where a.attrelid = ${old} and col_description(a.attrelid, a.attnum) is not null
        union all select 4, format('alter table %s owner to %s', ${old}, relowner::regrole)
          from pg_class where oid = ${old} and pg_get_userbyid(relowner) <> current_user
        order by step`,
  );
  return rows.map((row) => row.statement);
}
