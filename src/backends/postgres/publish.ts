import { UsageError } from "../../errors.js";
import type { RunOptions } from "../../options.js";
import { type Engine, selectValue } from "../../runtime/engine.js";
import { id, raw, type Sql, sql } from "../../sql/sql.js";
import { type Restore, rememberGrants, rememberGuards } from "./access.js";
import { detailOf } from "./errors.js";
import { adoptParts, buildIndexes, dropConfiguredIndexes } from "./indexes.js";
import { refusalOf, withLockRetries } from "./locks.js";
import { makeDurable, publications, rememberPublications } from "./replication.js";
import { moveAside } from "./retain.js";
import { haveSameColumns, refill } from "./rows.js";
import { rememberStructure } from "./structure.js";
import { oidOf, runAll, runGenerated } from "./system-catalog.js";
import { attachmentsOf, sequencesOf, tiesOf } from "./ties.js";
import { dependentViews, type IsPending, rebuildViewsAround, VIEW_DEFINITION } from "./views.js";

/** Two changes that reach one view from different tables would deadlock, so each first takes this advisory lock. */
const VIEW_LOCK = 0x63726976;

/** A name as the catalog spells it. */
interface Name {
  schema: string;
  name: string;
}

/** A finished table or view that is to take a name. */
export interface Staged {
  target: Name;
  /** In the target's schema or in a staging schema. A new relation may have been made under the target's own name. */
  staged: Name;
  /** A load makes only columns and indexes. SQL may also make its own triggers, policies and constraints each time. */
  origin: "load" | "sql";
  key?: string[] | undefined;
  indexes?: string[][] | undefined;
  /** The contract's columns are those of the last load, whatever else the table has gained. */
  hasSameColumns?: boolean;
  /** crivo did not make the old table, so its indexes are not carried over. */
  isForeign?: boolean;
  /** Hooks will run before the `Restore`, and may make the old table's indexes anew. */
  hasHooks?: boolean;
  isUnlogged?: boolean;
  isPending?: IsPending;
  /** The name under which the old table stays, for `undo`. */
  retainAs?: string | undefined;
}

type Kind = "table" | "view" | "materialized view";

export interface Prepared extends Staged {
  /** Where the new rows are until they are published. */
  current: Sql;
  old: Kind | undefined;
  /** `swap` renames the new table, `refill` moves its rows into the old one, and `view` copies its definition. */
  method: "swap" | "refill" | "view" | "done";
  /** What a swap would lose, in words. */
  ties: string[];
  /** The statements that give indexes and sequences their final names, once the old table is gone. */
  renames: Sql[];
}

/** The slow part of a replace, which blocks no reader. */
export async function prepare(engine: Engine, staged: Staged): Promise<Prepared> {
  const [target, current] = [nameOf(staged.target), nameOf(staged.staged)];
  const { old, kind, oid } = await describe(engine, target, current);
  const isInPlace = current.text === target.text;
  const ties = old === "table" && !isInPlace ? await reasonsToRefill(engine, staged, kind) : [];
  if (kind === "table" && !staged.isUnlogged && (staged.origin === "sql" || ties.length === 0))
    await makeDurable(engine, staged.staged);
  const prepared = { ...staged, current, old, ties, renames: [] };
  if (isInPlace) {
    if (kind === "table") await adoptParts(engine, staged, "");
    return { ...prepared, method: "done" };
  }
  if (kind === "view") {
    if (ties.length === 0) return { ...prepared, method: "view" };
    throw new UsageError(
      `As a view, ${staged.target.name} would lose its ${ties.join(", ")}. Drop these first.`,
    );
  }
  if (ties.length > 0) {
    // A recipe's table must wait: an old table that refers to it may be replaced in the same run.
    if (staged.origin === "sql") return { ...prepared, method: "refill" };
    await refill(engine, target, current, ties, staged.hasSameColumns);
    await engine.query(sql`drop table ${current}`);
    return { ...prepared, current: target, method: "done" };
  }
  const { schema } = staged.target;
  const temporary = `crivo_${oid}`;
  const renames = staged.origin === "sql" ? await adoptParts(engine, staged, temporary) : [];
  await engine.query(sql`alter table ${current} rename to ${id(temporary)};
    alter table ${id(staged.staged.schema, temporary)} set schema ${id(schema)}`);
  renames.push(
    ...(await buildIndexes(engine, staged, temporary, !!old && !staged.isForeign && !staged.hasHooks)),
  );
  return { ...prepared, current: id(schema, temporary), method: "swap", renames };
}

/** What a swap would lose. A refill is slower, and cannot change the columns. */
async function reasonsToRefill(engine: Engine, staged: Staged, kind: Kind): Promise<string[]> {
  const target = nameOf(staged.target);
  const ties = await tiesOf(engine, target);
  if (ties.length === 0 && staged.origin === "load") ties.push(...(await attachmentsOf(engine, target)));
  // A hook that adds a serial column expects a new table on each run.
  if (staged.origin === "sql" && kind === "table" && !staged.hasHooks && !staged.isForeign)
    ties.push(...(await sequencesOf(engine, target)));
  // Subscribers follow a refill row by row. A table with hooks is swapped instead, since hooks expect a new table.
  const published = kind === "table" && !staged.hasHooks ? await publications(engine, target) : [];
  const fits =
    published.length > 0 &&
    (staged.hasSameColumns || (await haveSameColumns(engine, target, nameOf(staged.staged))));
  return fits ? [...ties, ...published] : ties;
}

/**
 * The short part of a replace, which locks readers out until the commit. `steps` are the caller's own such work.
 * The caller runs the returned step before it commits, after any hooks.
 */
export function publish(
  engine: Engine,
  relations: readonly Prepared[],
  options: RunOptions,
  steps: readonly (() => Promise<unknown>)[] = [],
): Promise<Restore> {
  const by = (method: Prepared["method"]): Prepared[] => relations.filter((each) => each.method === method);
  const [swaps, refills, views] = [by("swap"), by("refill"), by("view")];
  const replaced = [...swaps, ...views].filter(({ old }) => old);
  const lockViews = sql`select pg_advisory_xact_lock(${VIEW_LOCK}) from pg_depend
    where classid = 'pg_rewrite'::regclass and refobjid in (${[sql`0`, ...replaced.map(({ target }) => oidOf(nameOf(target)))]}) limit 1`;
  const isPending: IsPending = (schema, name) =>
    views.some(({ target }) => target.schema === schema && target.name === name) ||
    relations.some((each) => each.isPending?.(schema, name));

  return withLockRetries(engine, options, lockViews, async () => {
    const restores: Restore[] = [];
    for (const { target, old, method, isForeign } of replaced) {
      restores.push(await rememberGuards(engine, nameOf(target)));
      if (old === "table" && method === "swap" && !isForeign)
        restores.push(await rememberStructure(engine, nameOf(target)));
    }
    for (const step of steps) await step();
    for (const table of swaps) await swapTable(engine, table, isPending);
    for (const table of refills) await refillTable(engine, table);
    for (const view of views) await replaceView(engine, view, relations, isPending);
    for (const [kind, used] of [
      ["view", views],
      ["table", refills],
    ] as const) {
      if (used.length > 0)
        await engine.query(sql`drop ${raw(kind)} ${used.map(({ current }) => current)} cascade`);
    }
    return async () => {
      for (const restore of restores) await restore();
    };
  });
}

/** PostgreSQL ties views and grants to a table's identity, not to its name, so they are carried over. */
async function swapTable(engine: Engine, table: Prepared, isPending: IsPending): Promise<void> {
  const { target, current, renames } = table;
  const name = nameOf(target);
  const rename = sql`alter table ${current} rename to ${id(target.name)}`;
  const keepingViews = async (): Promise<void> => {
    const views = (await dependentViews(engine, name)).filter(({ isDirect }) => isDirect);
    const aside = `crivo_${await selectValue(engine, sql`select ${oidOf(name)}::oid`)}`;
    await engine.query(sql`alter table ${name} rename to ${id(aside)}; ${rename};
      ${raw(views.map(({ label, definition }) => `create or replace view ${label} ${definition}`).join("\n"))}`);
    if (table.retainAs) await moveAside(engine, { ...target, name: aside }, table.retainAs);
    else await engine.query(sql`drop table ${id(target.schema, aside)}`);
  };
  await replace(engine, table, isPending, rename, table.old === "table" ? keepingViews : undefined);
  await runAll(engine, renames);
}

/** Creates the view from the staged one's text, which names each staged relation in full. */
async function replaceView(
  engine: Engine,
  view: Prepared,
  relations: readonly Prepared[],
  isPending: IsPending,
): Promise<void> {
  let definition = await selectValue<string>(
    engine,
    sql`select ${VIEW_DEFINITION} from pg_class v where oid = ${oidOf(view.current)}`,
  );
  for (const { staged, target } of relations.filter(({ staged, target }) => staged.schema !== target.schema))
    definition = definition.replaceAll(`${staged.schema}.`, () => `${id(target.schema).text}.`);
  const create = sql`create or replace view ${nameOf(view.target)} ${raw(definition)}`;
  // The server lets a view gain columns in place, and no more.
  await replace(
    engine,
    view,
    isPending,
    create,
    view.old === "view" ? () => engine.query(create) : undefined,
  );
}

/** Tries `keepingViews` first. Otherwise drops the old relation and the views on it, runs `create`, and remakes the views. */
async function replace(
  engine: Engine,
  { target, old, retainAs }: Prepared,
  isPending: IsPending,
  create: Sql,
  keepingViews: (() => Promise<unknown>) | undefined,
): Promise<void> {
  if (!old) return void (await engine.query(create));
  const [name, label] = [nameOf(target), `${target.schema}.${target.name}`];
  const restoreGrants = await rememberGrants(engine, name);
  const restorePublications = old === "table" ? await rememberPublications(engine, name) : undefined;
  if (!keepingViews || (await refusalOf(engine, keepingViews))) {
    await rebuildViewsAround(engine, { name, label, isPending }, async () => {
      const drop = sql`drop ${raw(old)} if exists ${name}`;
      await (retainAs ? moveAside(engine, target, retainAs) : engine.query(drop)).catch((error) => {
        throw new UsageError(`Cannot replace ${label}: ${detailOf(error)}. Drop that first.`, {
          cause: error,
        });
      });
      await engine.query(create);
    });
  }
  await restoreGrants();
  await restorePublications?.();
}

/** Gives the old table the new rows, and the foreign keys that the run pointed at the staged table. */
async function refillTable(engine: Engine, { target, current, ties }: Prepared): Promise<void> {
  const name = nameOf(target);
  await dropConfiguredIndexes(engine, name);
  await refill(engine, name, current, ties);
  await runGenerated(
    engine,
    sql`select format('alter table %s drop constraint %I, add constraint %2$I %s', conrelid::regclass, conname,
          replace(pg_get_constraintdef(oid), confrelid::regclass::text, ${name.text}))
        from pg_constraint where confrelid = ${oidOf(current)} and conrelid <> confrelid`,
  );
}

async function describe(
  engine: Engine,
  target: Sql,
  staged: Sql,
): Promise<{ old: Kind | undefined; kind: Kind; oid: string }> {
  const kindOf = (relation: Sql): Sql =>
    sql`(select case relkind when 'v' then 'view' when 'm' then 'materialized view' else 'table' end
         from pg_class where oid = ${oidOf(relation)})`;
  const { rows } = await engine.query(
    sql`select ${kindOf(target)}, ${kindOf(staged)}, ${oidOf(staged)}::oid`,
  );
  const [old, kind, oid] = rows[0] as [Kind | null, Kind, string];
  return { old: old ?? undefined, kind, oid };
}

function nameOf({ schema, name }: Name): Sql {
  return id(schema, name);
}
