import { type Engine, select } from "../../engine/engine.js";
import { swapTable } from "../../engine/postgres-swap.js";
import { CrivoError, messageOf, UsageError } from "../../errors.js";
import { raw, type Sql, sql } from "../../sql/sql.js";
import type { Relation } from "../builtins/index.js";
import { dropStatement, named, type RelationKind, type Replacement } from "./adapter.js";

/** Two changes that reach one view from different tables would deadlock, so such changes take turns. */
const VIEW_LOCK = 0x63726976;

interface DependentView {
  schema: string;
  name: string;
  qualified: string;
  /** The statements that make it again, with its grants, comment and owner. */
  definition: string;
}

function oidOf(relation: Relation): Sql {
  return sql`to_regclass(${String(relation.with({ database: null }))})`;
}

/** Renames `fresh` to the relation's name, keeping the views on the old one. */
export async function putTableInPlace(
  engine: Engine,
  replacement: Replacement,
  fresh: Relation,
): Promise<void> {
  const { relation, existing } = replacement;
  const [schema, name, freshName] = await lockViews(engine, relation, fresh);
  if (existing === "table" && !(await faultOf(engine, () => swapTable(engine, schema, name, freshName))))
    return;
  const bare = relation.with({ database: null, schema: null });
  await rebuildAround(engine, replacement, sql`alter table ${named(fresh)} rename to ${named(bare)}`);
}

export async function putViewInPlace(engine: Engine, replacement: Replacement, create: Sql): Promise<void> {
  await lockViews(engine, replacement.relation, replacement.relation);
  if (replacement.existing === "view" && !(await faultOf(engine, () => engine.query(create)))) return;
  await rebuildAround(engine, replacement, create);
}

/** Waits for the lock if views stand on the relation. Returns the names as the catalog spells them. */
async function lockViews(engine: Engine, old: Relation, fresh: Relation): Promise<[string, string, string]> {
  const { rows } = await engine.query(
    sql`select pg_advisory_xact_lock(${VIEW_LOCK})
          from pg_depend where classid = 'pg_rewrite'::regclass and refobjid = ${oidOf(old)} limit 1;
        select n.nspname, o.relname, f.relname from pg_class o, pg_class f, pg_namespace n
          where o.oid = ${oidOf(old)} and f.oid = ${oidOf(fresh)} and n.oid = o.relnamespace`,
  );
  return (rows[0] ?? []) as [string, string, string];
}

/** Returns the fault of work that the server refused, and leaves the transaction usable. */
async function faultOf(engine: Engine, work: () => Promise<unknown>): Promise<CrivoError | undefined> {
  await engine.query(sql`savepoint attempt`);
  try {
    await work();
    return undefined;
  } catch (error) {
    if (!(error instanceof CrivoError)) throw error;
    await engine.query(sql`rollback to savepoint attempt`);
    return error;
  }
}

/** For a change that no view can follow in place: drops the views, changes the relation and makes them again. */
async function rebuildAround(
  engine: Engine,
  { relation, existing, isPending }: Replacement,
  create: Sql,
): Promise<void> {
  const views = await dependentViews(engine, relation);
  const drops = views.map(({ qualified }) => `drop view ${qualified};`).reverse();
  await engine.query(
    sql`${raw(drops.join(""))} ${dropStatement(relation, existing as RelationKind)}; ${create}`,
  );
  for (const view of views) {
    const fault = await faultOf(engine, () => engine.query(raw(view.definition)));
    if (fault && !isPending(view.schema, view.name)) {
      throw new UsageError(
        `The view ${view.qualified} does not fit the new ${relation.schema}.${relation.identifier}: ${messageOf(fault)}. ` +
          "Select that view too if it is a model; otherwise change or drop it.",
      );
    }
  }
}

/** Every view that stands on the relation, directly or not, each after those that it reads. */
function dependentViews(engine: Engine, relation: Relation): Promise<DependentView[]> {
  return select(
    engine,
    sql`with recursive above(oid, depth) as (
          select ${oidOf(relation)}::oid, 0
          union select r.ev_class, depth + 1 from above a
            join pg_depend d on d.classid = 'pg_rewrite'::regclass and d.refobjid = a.oid
            join pg_rewrite r on r.oid = d.objid and r.ev_class <> a.oid
            where depth < 1000)
        select n.nspname as schema, v.relname as name, q.qualified, concat_ws(';',
            format('create view %s %s as %s', q.qualified,
              'with (' || array_to_string(v.reloptions, ', ') || ')', pg_get_viewdef(v.oid)),
            (select string_agg(format('grant %s on %s to %s%s', g.privilege_type, q.qualified,
               case g.grantee when 0 then 'public' else g.grantee::regrole::text end,
               case when g.is_grantable then ' with grant option' end), ';') from aclexplode(v.relacl) g),
            format('comment on view %s is %L', q.qualified, obj_description(v.oid, 'pg_class')),
            format('alter view %s owner to %s', q.qualified, v.relowner::regrole)) as definition
          from (select oid, max(depth) as depth from above where depth > 0 group by oid) a
          join pg_class v on v.oid = a.oid and v.relkind = 'v' join pg_namespace n on n.oid = v.relnamespace,
          lateral format('%I.%I', n.nspname, v.relname) q(qualified)
          order by a.depth`,
  );
}
