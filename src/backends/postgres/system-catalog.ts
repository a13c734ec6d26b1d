import type { Engine } from "../../runtime/engine.js";
import { id, raw, type Sql, sql } from "../../sql/sql.js";

/** The comment that tells what a contract, recipe or model made from what a user added, which is carried over. */
export const OWN = "crivo";

/** The names that dbt's `indexes` get: each build makes those anew. */
export const CONFIGURED = "^[0-9a-f]{32}$";

/** The role that the row `g` of `aclexplode` grants to. */
export const GRANTEE: Sql = sql`case g.grantee when 0 then 'public' else g.grantee::regrole::text end`;

export function oidOf(relation: Sql): Sql {
  return sql`to_regclass(${relation.text})`;
}

/** The names of a constraint's columns, from two fields of `pg_constraint`. */
export function namesOf(relation: string, numbers: string): Sql {
  return sql`array(select attname::text from unnest(${id(numbers)}) with ordinality as k (number, place)
    join pg_attribute on attrelid = ${id(relation)} and attnum = number order by place)`;
}

/** The first column of a query's rows. */
export async function selectTexts(engine: Engine, query: Sql): Promise<string[]> {
  return (await engine.query(query)).rows.map(([text]) => String(text));
}

export async function runAll(engine: Engine, statements: readonly (string | Sql)[]): Promise<void> {
  const texts = statements.map((each) => (typeof each === "string" ? each : each.text));
  if (texts.length > 0) await engine.query(raw(texts.join(";\n")));
}

/** Runs the statements that a query returns. */
export async function runGenerated(engine: Engine, query: Sql): Promise<void> {
  await runAll(engine, await selectTexts(engine, query));
}
