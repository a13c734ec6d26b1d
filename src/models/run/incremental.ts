import { type Engine, selectValue } from "../../engine/engine.js";
import { UsageError } from "../../errors.js";
import { deleteAndInsert } from "../../sql/merge.js";
import { allOf, id, raw, type Sql, sql } from "../../sql/sql.js";
import { quotedList } from "../../text.js";
import { dropStatement, named } from "../adapters/adapter.js";
import type { Column, Relation } from "../builtins/index.js";
import { type NodeConfig, textsOf } from "../node.js";
import type { Outcome } from "../result.js";
import { checkContract } from "./contract.js";
import type { Job } from "./job.js";

const ON_SCHEMA_CHANGE = ["ignore", "fail", "append_new_columns", "sync_all_columns"];

export function strategyOf(config: NodeConfig): string {
  const strategy = String(config.incremental_strategy ?? "default");
  return strategy === "default" ? (config.unique_key ? "delete+insert" : "append") : strategy;
}

/** Adds the query's rows to the model's existing table. */
export async function mergeIncrement(
  job: Job,
  engine: Engine,
  query: Sql,
): Promise<Pick<Outcome, "message" | "rowsAffected">> {
  const { config } = job.node;
  const staged = await job.session.adapter.stage(engine, job.relation, query);
  await checkContract(job, engine, staged);
  const columns = await alignColumns(job, engine, staged);
  const [target, source] = [named(job.relation), named(staged)];
  const names = columns.map((name) => id(name));
  const keys = textsOf(config.unique_key).map(raw);
  const predicates = textsOf(config.incremental_predicates ?? config.predicates).map((each) =>
    raw(`(${each})`),
  );
  const strategy = keys.length === 0 ? "append" : strategyOf(config);
  // Projects' predicates use these two aliases.
  if (strategy === "delete+insert" && !job.session.adapter.supportsTransactions) {
    const doomed = sql`select distinct ${keys} from ${source}`;
    await engine.query(
      deleteAndInsert({
        table: target,
        alias: "DBT_INTERNAL_DEST",
        source,
        columns: names,
        keys,
        doomed,
        predicates,
      }),
    );
    const rowsAffected = await selectValue<number>(engine, sql`select count(*) from ${source}`);
    await engine.query(dropStatement(staged, "table"));
    return { message: `INSERT 0 ${rowsAffected}`, rowsAffected };
  }
  if (strategy === "delete+insert") {
    const isResent = sql`(${keys}) in (select ${keys} from ${source} as DBT_INTERNAL_SOURCE)`;
    await engine.query(
      sql`delete from ${target} as DBT_INTERNAL_DEST where ${allOf([isResent, ...predicates])}`,
    );
  }
  const updates = updatedColumns(config, columns).map((name) => sql`${name} = DBT_INTERNAL_SOURCE.${name}`);
  const sameKey = keys.map((key) => sql`DBT_INTERNAL_SOURCE.${key} = DBT_INTERNAL_DEST.${key}`);
  const { changed } = await engine.query(
    strategy === "merge"
      ? sql`merge into ${target} as DBT_INTERNAL_DEST using ${source} as DBT_INTERNAL_SOURCE on ${allOf([...sameKey, ...predicates])}
            when matched then update set ${updates}
            when not matched then insert (${names}) values (${names.map((name) => sql`DBT_INTERNAL_SOURCE.${name}`)})`
      : sql`insert into ${target} (${names}) select ${names} from ${source}`,
  );
  await engine.query(dropStatement(staged, "table"));
  return { message: `${strategy === "merge" ? "MERGE" : "INSERT 0"} ${changed}`, rowsAffected: changed };
}

function updatedColumns(config: NodeConfig, columns: string[]): Sql[] {
  const [only, excluded] = [textsOf(config.merge_update_columns), textsOf(config.merge_exclude_columns)];
  if (only.length > 0 && excluded.length > 0)
    throw new UsageError("Set merge_update_columns or merge_exclude_columns, not both.");
  if (only.length > 0) return only.map(raw);
  return columns
    .filter((name) => !excluded.some((each) => each.toLowerCase() === name.toLowerCase()))
    .map((name) => id(name));
}

/** Changes the table as `on_schema_change` says, and returns the columns to write. */
async function alignColumns(
  { node, relation, session }: Job,
  engine: Engine,
  staged: Relation,
): Promise<string[]> {
  const { adapter } = session;
  const mode = String(node.config.on_schema_change ?? "ignore");
  if (!ON_SCHEMA_CHANGE.includes(mode))
    throw new UsageError(`on_schema_change is one of ${quotedList(ON_SCHEMA_CHANGE)}, not "${mode}".`);
  const [old, fresh] = [await adapter.columnsOf(engine, relation), await adapter.columnsOf(engine, staged)];
  const twin = (column: Column, among: Column[]): Column | undefined =>
    among.find(({ name }) => adapter.nameKey(name, true) === adapter.nameKey(column.name, true));
  const added = fresh.filter((column) => !twin(column, old));
  const removed = old.filter((column) => !twin(column, fresh));
  const changed = fresh.filter((column) => (twin(column, old) ?? column).dataType !== column.dataType);
  // Text of another length is no change of type: the column grows if it must, and never shrinks.
  const resized = changed.filter((column) => lengthOf(column) && lengthOf(twin(column, old) as Column));
  const widened = resized.filter((column) => lengthOf(column) > lengthOf(twin(column, old) as Column));
  const retyped = changed.filter((column) => !resized.includes(column));

  if (mode === "fail" && added.length + removed.length + retyped.length > 0) {
    const found = Object.entries({ new: added, missing: removed, "of another type": retyped })
      .filter(([, columns]) => columns.length > 0)
      .map(([what, columns]) => `${what}: ${quotedList(columns.map(({ name }) => name))}`);
    throw new UsageError(
      `The model's columns are not its table's (${found.join("; ")}). Run with --full-refresh, or change on_schema_change.`,
    );
  }
  const isSynced = mode === "sync_all_columns";
  const changes = [
    ...(mode === "ignore" ? [] : added).map(
      ({ name, dataType }) => sql`add column ${id(name)} ${raw(dataType)}`,
    ),
    ...(isSynced ? removed : []).map(({ name }) => sql`drop column ${id(name)}`),
    ...[...widened, ...(isSynced ? retyped : [])].map(
      ({ name, dataType }) =>
        sql`alter column ${id(name)} type ${raw(dataType)} using cast(${id(name)} as ${raw(dataType)})`,
    ),
  ];
  for (const change of changes) await engine.query(sql`alter table ${named(relation)} ${change}`);
  return (mode === "ignore" ? old : fresh).map(({ name }) => name);
}

/** The most characters that a column of text takes; 0 for any other. */
function lengthOf({ dtype, charSize }: Column): number {
  return /^(text|character varying)$/.test(dtype) ? (charSize ?? Number.POSITIVE_INFINITY) : 0;
}
