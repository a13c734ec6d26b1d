import { CrivoError, messageOf, UsageError } from "../../errors.js";
import { dropStatement, named, type RelationKind, type Replacement } from "../../models/adapters/adapter.js";
import type { Relation } from "../../models/builtins/index.js";
import { type Engine, select } from "../../runtime/engine.js";
import { raw, type Sql, sql } from "../../sql/sql.js";
import { type Restore, rememberGrants, rememberGuards } from "./access.js";
import { refill, tiesOf } from "./rows.js";
import { swapTable } from "./swap.js";

/** Two changes that reach one view from different tables would deadlock, so such changes take turns. */
const VIEW_LOCK = 0x63726976;

interface DependentView {
  schema: string;
  name: string;
  qualified: string;
  /** The statement that makes it again. */
  definition: string;
}

function oidOf(relation: Relation): Sql {
  return sql`to_regclass(${String(relation.with({ database: null }))})`;
}

/** Renames `fresh` to the relation's name, keeping the views on the old one. A table that is tied to others takes its rows instead. */
export async function putTableInPlace(
  engine: Engine,
  replacement: Replacement,
  fresh: Relation,
): Promise<void> {
  const { relation, existing } = replacement;
  const [schema, name, freshName] = await lockViews(engine, relation, fresh);
  const ties = existing === "table" ? await tiesOf(engine, named(relation)) : [];
  if (ties.length > 0) {
    await dropConfiguredIndexes(engine, relation);
    await refill(engine, named(relation), named(fresh), ties);
    await engine.query(dropStatement(fresh, "table"));
    return;
  }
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

/** The build makes those of `indexes` anew, each under a name of 32 hex digits. One that a foreign key uses stays. */
async function dropConfiguredIndexes(engine: Engine, relation: Relation): Promise<void> {
  const { rows } = await engine.query(
    sql`select c.oid::regclass::text from pg_index join pg_class c on c.oid = indexrelid
        where indrelid = ${oidOf(relation)} and relname ~ '^[0-9a-f]{32}$' and not relispartition
          and not exists (select from pg_constraint where conindid = c.oid)`,
  );
  if (rows.length > 0) await engine.query(raw(`drop index ${rows.join(", ")}`));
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
  const ties = existing === "table" ? await tiesOf(engine, named(relation)) : [];
  if (ties.length > 0)
    throw new UsageError(
      `As a view, ${relation.identifier} would lose its ${ties.join(", ")}. Drop these first.`,
    );
  const restoreGrants = await rememberGrants(engine, named(relation));
  const restores = new Map<DependentView, Restore[]>();
  for (const view of views) {
    const name = raw(view.qualified);
    restores.set(view, [await rememberGuards(engine, name), await rememberGrants(engine, name)]);
  }
  const drops = views.map(({ qualified }) => `drop view ${qualified};`).reverse();
  await engine.query(
    sql`${raw(drops.join(""))} ${dropStatement(relation, existing as RelationKind)}; ${create}`,
  );
  await restoreGrants();
  for (const view of views) {
    const fault = await faultOf(engine, () => engine.query(raw(view.definition)));
    if (!fault) for (const restore of restores.get(view) ?? []) await restore();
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
        select n.nspname as schema, v.relname as name, q.qualified,
            format('create view %s as %s', q.qualified, pg_get_viewdef(v.oid)) as definition
          from (select oid, max(depth) as depth from above where depth > 0 group by oid) a
          join pg_class v on v.oid = a.oid and v.relkind = 'v' join pg_namespace n on n.oid = v.relnamespace,
          lateral format('%I.%I', n.nspname, v.relname) q(qualified)
          order by a.depth`,
  );
}
