import { messageOf, UsageError } from "../../errors.js";
import { type Engine, select } from "../../runtime/engine.js";
import { id, raw, type Sql, sql } from "../../sql/sql.js";
import { rememberGrants } from "./access.js";
import { oidOf } from "./rows.js";

/** What follows the name in `create view`, for the row `v` of `pg_class`. */
export const VIEW_DEFINITION: Sql = sql`coalesce('with (' || array_to_string(v.reloptions, ', ') || ') ', '') || 'as ' || pg_get_viewdef(v.oid)`;

/**
 * Puts the table `fresh` in the place of `name`, inside the caller's transaction.
 * PostgreSQL ties views and grants to a table's identity, not to its name, so they are carried over.
 */
export async function swapTable(engine: Engine, schema: string, name: string, fresh: string): Promise<void> {
  const old = oidOf(id(schema, name));
  const aside = `${fresh.slice(0, 58)}_old`;
  const views = await select<{ name: string; definition: string }>(
    engine,
    sql`select distinct v.oid::regclass::text as name, ${VIEW_DEFINITION} as definition
        from pg_depend d join pg_rewrite r on r.oid = d.objid join pg_class v on v.oid = r.ev_class
        where d.classid = 'pg_rewrite'::regclass and d.refobjid = ${old} and v.relkind = 'v'`,
  );
  const restoreGrants = await rememberGrants(engine, id(schema, name));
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
  await restoreGrants();
}
