import type { Database } from "../../../database/database.js";
import { dropStatement, type RelationName } from "../../../database/relation.js";
import type { Target } from "../../../database/staged.js";
import { UsageError } from "../../../errors.js";
import { fromJs, toText } from "../../../jinja/index.js";
import { raw, type Sql } from "../../../sql/sql.js";
import { Relation } from "../../builtins/index.js";
import { textsOf } from "../../node.js";
import { checkContract } from "./contract.js";
import type { Context } from "./materialization.js";
import type { Built } from "./materialize.js";
import { alignColumns } from "./schema-change.js";

/** Each built-in strategy, with the macro that its `get_incremental_NAME_sql` calls in dbt. */
const STRATEGIES = new Map([
  ["append", "get_insert_into_sql"],
  ["delete+insert", "get_delete_insert_merge_sql"],
  ["merge", "get_merge_sql"],
]);

/** Adds the query's rows to the model's existing table. */
export async function mergeIncrement(
  context: Context,
  database: Database,
  { table }: Target,
  query: Sql,
  strategy: string,
): Promise<Built> {
  const { config } = context.node;
  const macro = `get_incremental_${strategy.replace("+", "_")}_sql`;
  const isOwn = context.hasOwnMacro(macro) || context.hasOwnMacro(STRATEGIES.get(strategy) ?? macro);
  if (!isOwn && !STRATEGIES.has(strategy))
    throw new UsageError(
      `There is no incremental strategy "${strategy}". Check the name, or write the macro ${macro}.`,
    );
  const source = await database.stageTemporary(table, query);
  await checkContract(context, database, source);
  const columns = await alignColumns(context, database, table, source);
  const keys = strategy === "append" ? [] : textsOf(config.unique_key).map(raw);
  const predicates = textsOf(config.incremental_predicates ?? config.predicates);
  const increment = { table, source, columns, keys, predicates: predicates.map((each) => raw(`(${each})`)) };
  const isMerge = strategy === "merge" && keys.length > 0;
  let rowsAffected: number;
  if (isOwn) rowsAffected = await runOwnStrategy(context, macro, source, columns, predicates);
  else if (isMerge) rowsAffected = await database.merge(increment, updatedColumns(context, columns));
  else rowsAffected = await database.append(increment);
  await database.engine.query(dropStatement(database.nameOf(source), "table"));
  return { message: `${isMerge ? "MERGE" : "INSERT 0"} ${rowsAffected}`, rowsAffected };
}

async function runOwnStrategy(
  { node, relation, session, call }: Context,
  macro: string,
  source: RelationName,
  columns: string[],
  predicates: string[],
): Promise<number> {
  const args = {
    target_relation: relation,
    temp_relation: new Relation({ ...source, identifier: source.name, type: "table" }),
    unique_key: node.config.unique_key,
    dest_columns: (await session.columnsOf(session.nameOf(relation))).filter(({ name }) =>
      columns.includes(name),
    ),
    incremental_predicates: predicates.length > 0 ? predicates : null,
  };
  return (await session.execute(toText(await call(macro, [fromJs(args)])))).changed;
}

function updatedColumns({ node: { config }, session }: Context, columns: string[]): string[] {
  const only = textsOf(config.merge_update_columns);
  const excluded = textsOf(config.merge_exclude_columns);
  if (only.length > 0 && excluded.length > 0)
    throw new UsageError("Set merge_update_columns or merge_exclude_columns, not both.");
  if (only.length > 0) return only.map((name) => session.storedName(name, false));
  return columns.filter((name) => !excluded.some((each) => each.toLowerCase() === name.toLowerCase()));
}
