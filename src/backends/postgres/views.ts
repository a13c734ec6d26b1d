import { messageOf, UsageError } from "../../errors.js";
import { type Engine, select } from "../../runtime/engine.js";
import { raw, type Sql, sql } from "../../sql/sql.js";
import { rememberGrants, rememberGuards } from "./access.js";
import { refusalOf } from "./locks.js";
import { oidOf } from "./system-catalog.js";

/** What follows the name in `create view`, for the row `v` of `pg_class`. */
export const VIEW_DEFINITION: Sql = sql`coalesce('with (' || array_to_string(v.reloptions, ', ') || ') ', '') || 'as ' || pg_get_viewdef(v.oid)`;

/** Whether this run has yet to build a view, which therefore need not fit what it reads. */
export type IsPending = (schema: string, name: string) => boolean;

interface DependentView {
  schema: string;
  name: string;
  /** Its name as SQL. */
  label: string;
  definition: string;
  /** A select list of nulls, with its columns' names and types. */
  columns: string;
  isDirect: boolean;
}

/** Defines `above`: these relations at `depth` 0, and each view at every distance at which it reads one. */
export function withViewsAbove(oids: readonly Sql[]): Sql {
  return sql`with recursive above(oid, depth) as (
    select oid, 0 from pg_class where oid in (${oids})
    union select r.ev_class, depth + 1 from above a
      join pg_depend d on d.classid = 'pg_rewrite'::regclass and d.refobjid = a.oid
      join pg_rewrite r on r.oid = d.objid and r.ev_class <> a.oid
      where depth < 1000)`;
}

/** Every view that reads the relation, directly or not, each after those that it reads. */
export function dependentViews(engine: Engine, relation: Sql): Promise<DependentView[]> {
  return select(
    engine,
    sql`${withViewsAbove([oidOf(relation)])}
        select n.nspname as schema, v.relname as name, v.oid::regclass::text as label, a."isDirect",
            ${VIEW_DEFINITION} as definition,
            (select string_agg(format('null::%s as %I', format_type(atttypid, atttypmod), attname), ', ' order by attnum)
              from pg_attribute where attrelid = v.oid and attnum > 0) as columns
          from (select oid, max(depth) as depth, min(depth) = 1 as "isDirect" from above where depth > 0 group by oid) a
          join pg_class v on v.oid = a.oid and v.relkind = 'v' join pg_namespace n on n.oid = v.relnamespace
          order by a.depth`,
  );
}

/** For a change that no view can follow in place: drops the views on a relation, changes it and makes them again. */
export async function rebuildViewsAround(
  engine: Engine,
  relation: { name: Sql; label: string; isPending: IsPending },
  change: () => Promise<void>,
): Promise<void> {
  const views = [];
  for (const view of await dependentViews(engine, relation.name)) {
    const name = raw(view.label);
    views.push({
      ...view,
      restores: [await rememberGuards(engine, name), await rememberGrants(engine, name)],
    });
  }
  if (views.length > 0) await engine.query(raw(`drop view ${views.map(({ label }) => label).join(", ")}`));
  await change();
  for (const { schema, name, label, definition, columns, restores } of views) {
    const refusal = await refusalOf(engine, () => engine.query(raw(`create view ${label} ${definition}`)));
    if (refusal && relation.isPending(schema, name)) {
      // Until it is rebuilt, a placeholder keeps its grants, its options and the views on it. Reading it fails with this text.
      const text = `${label} does not fit the new ${relation.label}, and has yet to be rebuilt`;
      await engine.query(
        sql`create view ${raw(label)} as select ${raw(columns)} where ${text}::text::boolean`,
      );
    } else if (refusal) {
      throw new UsageError(
        `The view ${label} does not fit the new ${relation.label}: ${messageOf(refusal)}. ` +
          "Change or drop the view, or select it too if it is a model, then run this again.",
        { cause: refusal },
      );
    }
    for (const restore of restores) await restore();
  }
}
