import { UsageError } from "../../../errors.js";
import { type Engine, selectValue } from "../../../runtime/engine.js";
import { deleteAndInsert } from "../../../sql/merge.js";
import { allOf, id, raw, type Sql, sql } from "../../../sql/sql.js";
import { type Adapter, dropStatement, named } from "../../adapters/adapter.js";
import { type NodeConfig, textsOf } from "../../node.js";
import type { Outcome } from "../../result.js";
import { checkContract } from "./contract.js";
import { bracketed, type Context, type Materialization } from "./materialization.js";
import { type Built, materialize } from "./materialize.js";
import { alignColumns } from "./schema-change.js";
import { rebuildTable } from "./table.js";

export const incremental: Materialization = {
  resourceType: "model",
  unsupportedFeature({ config }, adapter): string | undefined {
    const strategy = strategyOf(config);
    return adapter.incrementalStrategies.includes(strategy)
      ? undefined
      : `the incremental strategy "${strategy}"`;
  },
  async run(context): Promise<Outcome> {
    const query = bracketed(await context.compile());
    const fullRefresh = context.node.config.full_refresh ?? context.flags.fullRefresh;
    return materialize(context, "table", (engine, replacement) =>
      replacement.existing === "table" && !fullRefresh
        ? mergeIncrement(context, engine, query)
        : rebuildTable(context, engine, replacement, query),
    );
  },
};

function strategyOf(config: NodeConfig): string {
  const strategy = String(config.incremental_strategy ?? "default");
  return strategy === "default" ? (config.unique_key ? "delete+insert" : "append") : strategy;
}

/** New rows and where they go. Predicates name the two by dbt's aliases, DBT_INTERNAL_SOURCE and DBT_INTERNAL_DEST. */
interface Increment {
  table: Sql;
  source: Sql;
  columns: Sql[];
  keys: Sql[];
  predicates: Sql[];
}

/** Adds the query's rows to the model's existing table. */
async function mergeIncrement(context: Context, engine: Engine, query: Sql): Promise<Built> {
  const { config } = context.node;
  const { adapter } = context.session;
  const staged = await adapter.stage(engine, context.relation, query);
  await checkContract(context, engine, staged);
  const names = await alignColumns(context, engine, staged);
  const increment: Increment = {
    table: named(context.relation),
    source: named(staged),
    columns: names.map((name) => id(name)),
    keys: textsOf(config.unique_key).map(raw),
    predicates: textsOf(config.incremental_predicates ?? config.predicates).map((each) => raw(`(${each})`)),
  };
  const strategy = increment.keys.length === 0 ? "append" : strategyOf(config);
  let rowsAffected: number;
  if (strategy === "append") rowsAffected = await append(engine, increment);
  else if (strategy === "merge")
    rowsAffected = await merge(engine, adapter, increment, updatedColumns(config, names));
  else if (adapter.replaceRows) {
    await adapter.replaceRows(engine, { ...increment, columns: names, where: isResent(increment) });
    rowsAffected = await selectValue<number>(engine, sql`select count(*) from ${increment.source}`);
  } else if (adapter.supportsTransactions) rowsAffected = await deleteThenInsert(engine, increment);
  else rowsAffected = await deleteAndInsertAtOnce(engine, increment);
  await engine.query(dropStatement(staged, "table"));
  return { message: `${strategy === "merge" ? "MERGE" : "INSERT 0"} ${rowsAffected}`, rowsAffected };
}

async function append(engine: Engine, { table, source, columns }: Increment): Promise<number> {
  const { changed } = await engine.query(
    sql`insert into ${table} (${columns}) select ${columns} from ${source}`,
  );
  return changed;
}

function isResent({ source, keys, predicates }: Increment): Sql {
  return allOf([sql`(${keys}) in (select ${keys} from ${source} as DBT_INTERNAL_SOURCE)`, ...predicates]);
}

async function deleteThenInsert(engine: Engine, increment: Increment): Promise<number> {
  await engine.query(sql`delete from ${increment.table} as DBT_INTERNAL_DEST where ${isResent(increment)}`);
  return append(engine, increment);
}

/** With no transaction, a failure between two statements would lose the deleted rows. */
async function deleteAndInsertAtOnce(engine: Engine, increment: Increment): Promise<number> {
  const { source, keys } = increment;
  const resentKeys = sql`select distinct ${keys} from ${source}`;
  await engine.query(deleteAndInsert({ ...increment, alias: "DBT_INTERNAL_DEST", deletedKeys: resentKeys }));
  return selectValue<number>(engine, sql`select count(*) from ${source}`);
}

async function merge(
  engine: Engine,
  adapter: Adapter,
  increment: Increment,
  updated: Sql[],
): Promise<number> {
  const { table, source, columns, keys, predicates } = increment;
  const fresh = (name: Sql): Sql => sql`DBT_INTERNAL_SOURCE.${name}`;
  const sameKey = keys.map((key) => sql`${fresh(key)} = DBT_INTERNAL_DEST.${key}`);
  const on = allOf([...sameKey, ...predicates]);
  const names = updated.map(
    ({ text }) => /^"(.*)"$/.exec(text)?.[1]?.replaceAll('""', '"') ?? text.toLowerCase(),
  );
  const target = (await adapter.guardMerge?.(engine, { table, source, on, updated: names })) ?? table;
  const { changed } = await engine.query(
    sql`merge into ${target} as DBT_INTERNAL_DEST using ${source} as DBT_INTERNAL_SOURCE on ${on}
        when matched then update set ${updated.map((name) => sql`${name} = ${fresh(name)}`)}
        when not matched then insert (${columns}) values (${columns.map(fresh)})`,
  );
  return changed;
}

function updatedColumns(config: NodeConfig, columns: string[]): Sql[] {
  const only = textsOf(config.merge_update_columns);
  const excluded = textsOf(config.merge_exclude_columns);
  if (only.length > 0 && excluded.length > 0)
    throw new UsageError("Set merge_update_columns or merge_exclude_columns, not both.");
  if (only.length > 0) return only.map(raw);
  return columns
    .filter((name) => !excluded.some((each) => each.toLowerCase() === name.toLowerCase()))
    .map((name) => id(name));
}
