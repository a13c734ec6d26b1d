import type { Target } from "../../database/staged.js";
import { type Callable, define, fail, fromJs, toJs, toText, type Value } from "../../jinja/index.js";
import { sql } from "../../sql/sql.js";
import { settingsOf } from "../node.js";
import { asRelation } from "./database-methods.js";
import { externalFile } from "./materializations/external.js";
import { builtInMaterialization } from "./materializations/index.js";
import { bracketed, type Context } from "./materializations/materialization.js";
import { applyGrants, createIndexes, persistDocs } from "./materializations/materialize.js";
import { alignColumns } from "./materializations/schema-change.js";
import type { RunInfo } from "./run-context.js";

/** The methods of `adapter` that give a project's own materialization the steps of crivo's. */
export function materializationMethods(context: Context, run: RunInfo): Record<string, Callable> {
  const { session } = context;
  const targetOf = async (value: Value | undefined): Promise<Target> => {
    const relation = asRelation(value);
    return { table: session.nameOf(relation), kind: (await session.kindOf(relation)) ?? "table" };
  };
  const align = async (from: Value | undefined, to: Value | undefined, mode: string): Promise<Value> => {
    const [source, table] = [session.nameOf(asRelation(from)), session.nameOf(asRelation(to))];
    await alignColumns(context, await session.database(), table, source, mode);
    return session.columnsOf(source);
  };
  return {
    apply_grants: define("apply_grants", ["relation", "grants"], async (relation, grants) => {
      await applyGrants(
        await session.database(),
        session.nameOf(asRelation(relation)),
        settingsOf(toJs(grants)),
      );
      return "";
    }),
    persist_docs: define("persist_docs", ["relation"], async (relation) => {
      await persistDocs(context, await session.database(), await targetOf(relation));
      return "";
    }),
    create_indexes: define("create_indexes", ["relation"], async (relation) => {
      await createIndexes(context, await session.database(), await targetOf(relation));
      return "";
    }),
    align_columns: define("align_columns", ["from_relation", "to_relation", "mode"], (from, to, mode) =>
      align(from, to, toText(mode)),
    ),
    expand_target_column_types: define(
      "expand_target_column_types",
      ["from_relation", "to_relation"],
      (from, to) => align(from, to, "ignore").then(() => ""),
    ),
    get_incremental_strategy_macro: define(
      "get_incremental_strategy_macro",
      ["model_context", "strategy"],
      (_, strategy) => (args) =>
        context.call(`get_incremental_${toText(strategy).replace("+", "_")}_sql`, args),
    ),
    get_column_schema_from_query: define("get_column_schema_from_query", ["sql"], async (query) => {
      const database = await session.database();
      const empty = sql`select * from ${bracketed(toText(query))} as empty_subquery limit 0`;
      const shape = await database.stageTemporary(
        { ...session.nameOf(context.relation), name: "shape" },
        empty,
      );
      const columns = await session.columnsOf(shape);
      await database.engine.query(sql`drop table ${database.nameOf(shape)}`);
      return columns;
    }),
    run_built_in: define("run_built_in", ["materialization"], async (name) => {
      const found = builtInMaterialization(toText(name), context.node, session.adapter.type);
      if (!found?.run) fail(`There is no materialization "${name}" for this node.`);
      await found?.run?.(context);
      return fromJs({ relations: [context.relation] });
    }),
    register_external_models: () => registerExternalModels(context, run).then(() => ""),
  };
}

/** Makes the views of the external models that the selected nodes read, which a database in memory has forgotten. */
async function registerExternalModels(context: Context, { project, selected }: RunInfo): Promise<void> {
  const { session } = context;
  for (const node of new Set(selected.flatMap((each) => project.graph.parentsOf(each)))) {
    if (node.config.materialized !== "external" || selected.includes(node)) continue;
    const { read } = await externalFile(node, context.render, session.adapter.target);
    const relation = project.environment.relationOf(node);
    await session.ensureSchema(relation);
    await session.execute(`create or replace view ${relation} as ${read.text}`);
  }
}
