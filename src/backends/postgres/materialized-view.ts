import { dropStatement } from "../../database/relation.js";
import type { Target } from "../../database/staged.js";
import { type Engine, selectValue } from "../../runtime/engine.js";
import { type Sql, sql } from "../../sql/sql.js";
import { rememberGrants } from "./access.js";
import { dropConfiguredIndexes } from "./indexes.js";
import { oidOf } from "./system-catalog.js";
import { rebuildViewsAround } from "./views.js";

/** Refreshes a materialized view that has this query, and otherwise makes it anew with the old one's grants and views. */
export async function materializeView(
  engine: Engine,
  name: Sql,
  { table, existing, isPending = () => false }: Target,
  query: Sql,
  isForced: boolean,
): Promise<"refreshed" | "created"> {
  if (existing === "materialized_view" && !isForced && (await hasQuery(engine, name, query))) {
    await dropConfiguredIndexes(engine, name);
    await engine.query(sql`refresh materialized view ${name}`);
    return "refreshed";
  }
  const restoreGrants = existing && (await rememberGrants(engine, name));
  await rebuildViewsAround(engine, { name, label: `${table.schema}.${table.name}`, isPending }, async () => {
    if (existing) await engine.query(dropStatement(name, existing));
    await engine.query(sql`create materialized view ${name} as ${query}`);
  });
  await restoreGrants?.();
  return "created";
}

/** Compares the two as the server prints them. */
async function hasQuery(engine: Engine, name: Sql, query: Sql): Promise<boolean> {
  await engine.query(sql`create temporary view crivo_query as ${query}`);
  const isSame = await selectValue<boolean>(
    engine,
    sql`select pg_get_viewdef('pg_temp.crivo_query'::regclass) = pg_get_viewdef(${oidOf(name)})`,
  );
  await engine.query(sql`drop view pg_temp.crivo_query`);
  return isSame;
}
