import type { Database } from "../../../database/database.js";
import { dropStatement } from "../../../database/relation.js";
import type { Target } from "../../../database/staged.js";
import { UsageError } from "../../../errors.js";
import { raw, type Sql } from "../../../sql/sql.js";
import { type NodeConfig, textsOf } from "../../node.js";
import type { Outcome } from "../../result.js";
import { checkContract } from "./contract.js";
import { bracketed, type Context, type Materialization } from "./materialization.js";
import { type Built, materialize } from "./materialize.js";
import { alignColumns } from "./schema-change.js";
import { rebuildTable } from "./table.js";

const STRATEGIES = ["append", "delete+insert", "merge"];

export const incremental: Materialization = {
  resourceType: "model",
  unsupportedFeature({ config }): string | undefined {
    const strategy = strategyOf(config);
    return STRATEGIES.includes(strategy) ? undefined : `the incremental strategy "${strategy}"`;
  },
  async run(context): Promise<Outcome> {
    const query = bracketed(await context.compile());
    const fullRefresh = context.node.config.full_refresh ?? context.flags.fullRefresh;
    return materialize(context, "table", (database, target) =>
      target.existing === "table" && !fullRefresh
        ? mergeIncrement(context, database, target, query)
        : rebuildTable(context, database, target, query),
    );
  },
};

function strategyOf(config: NodeConfig): string {
  const strategy = String(config.incremental_strategy ?? "default");
  return strategy === "default" ? (config.unique_key ? "delete+insert" : "append") : strategy;
}

/** Adds the query's rows to the model's existing table. */
async function mergeIncrement(
  context: Context,
  database: Database,
  { table }: Target,
  query: Sql,
): Promise<Built> {
  const { config } = context.node;
  const source = await database.stageTemporary(table, query);
  await checkContract(context, database, source);
  const columns = await alignColumns(context, database, table, source);
  const keys = textsOf(config.unique_key).map(raw);
  const predicates = textsOf(config.incremental_predicates ?? config.predicates).map((each) =>
    raw(`(${each})`),
  );
  const strategy = keys.length === 0 ? "append" : strategyOf(config);
  const increment = { table, source, columns, keys: strategy === "append" ? [] : keys, predicates };
  const rowsAffected =
    strategy === "merge"
      ? await database.merge(increment, updatedColumns(context, columns))
      : await database.append(increment);
  await database.engine.query(dropStatement(database.nameOf(source), "table"));
  return { message: `${strategy === "merge" ? "MERGE" : "INSERT 0"} ${rowsAffected}`, rowsAffected };
}

function updatedColumns({ node: { config }, session }: Context, columns: string[]): string[] {
  const only = textsOf(config.merge_update_columns);
  const excluded = textsOf(config.merge_exclude_columns);
  if (only.length > 0 && excluded.length > 0)
    throw new UsageError("Set merge_update_columns or merge_exclude_columns, not both.");
  if (only.length > 0) return only.map((name) => session.storedName(name, false));
  return columns.filter((name) => !excluded.some((each) => each.toLowerCase() === name.toLowerCase()));
}
