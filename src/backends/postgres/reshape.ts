import { isReshaped, reshapeStatements } from "../../database/column-changes.js";
import type { Write } from "../../database/write.js";
import { type Engine, select } from "../../runtime/engine.js";
import { displayName } from "../../sql/column-type.js";
import { id, raw, type Sql, sql } from "../../sql/sql.js";
import { namesOf, OWN, oidOf, runAll } from "./system-catalog.js";
import { rebuildViewsAround } from "./views.js";

interface Constraint {
  name: string;
  index: string;
  key: string[];
  isPrimary: boolean;
  isOwn: boolean | null;
}

/** Whether a table that stays needs `reshape`, which locks its readers out. */
export async function needsReshape(engine: Engine, table: Sql, write: Write): Promise<boolean> {
  return isReshaped(write) || (await keyStatements(engine, table, write)).length > 0;
}

/** Gives a table that stays the write's columns and key. The views on it follow, or the change is refused. */
export async function reshape(engine: Engine, table: Sql, write: Write): Promise<void> {
  const { renames, casts, additions } = reshapeStatements(table, write);
  await runAll(engine, [...renames, ...additions]);
  const relation = { name: table, label: displayName(write.table), isPending: () => false };
  if (casts.length > 0) await rebuildViewsAround(engine, relation, () => runAll(engine, casts));

  const before = await constraintsOf(engine, table);
  await runAll(engine, await keyStatements(engine, table, write));
  const added = (await constraintsOf(engine, table)).filter(
    (each) => !before.some((old) => isOn(old, each.key)),
  );
  await runAll(
    engine,
    added.map(({ index }) => sql`comment on index ${raw(index)} is ${OWN}`),
  );
}

/** crivo's own constraint on an earlier key gives way. A merge needs one, or it would scan the table each time. */
async function keyStatements(engine: Engine, table: Sql, { key, kept, replaces }: Write): Promise<Sql[]> {
  if (!key || !kept) return [];
  const constraints = await constraintsOf(engine, table);
  const outdated = constraints.filter((each) => each.isOwn && !isOn(each, key));
  const freed = outdated
    .flatMap((each) => (each.isPrimary ? each.key : []))
    .filter((name) => !key.includes(name));
  const isWanted = outdated.length > 0 || (replaces === "keys" && String(kept.merge?.key) !== String(key));
  const isAdded = isWanted && key.length > 0 && !constraints.some((each) => isOn(each, key));
  const kind = constraints.some(({ isPrimary, isOwn }) => isPrimary && !isOwn) ? "unique" : "primary key";
  return [
    ...outdated.map(({ name }) => sql`drop constraint ${id(name)}`),
    ...freed.map((name) => sql`alter ${id(name)} drop not null`),
    ...(isAdded ? [sql`add ${raw(kind)} (${key.map((name) => id(name))})`] : []),
  ].map((action) => sql`alter table ${table} ${action}`);
}

function constraintsOf(engine: Engine, table: Sql): Promise<Constraint[]> {
  return select(
    engine,
    sql`select conname as name, conindid::regclass::text as index, ${namesOf("conrelid", "conkey")} as key,
          contype = 'p' as "isPrimary", obj_description(conindid, 'pg_class') = ${OWN} as "isOwn"
        from pg_constraint where conrelid = ${oidOf(table)} and contype in ('p', 'u')`,
  );
}

function isOn(constraint: Constraint, key: readonly string[]): boolean {
  return constraint.key.length === key.length && key.every((name) => constraint.key.includes(name));
}
