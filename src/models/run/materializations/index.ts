import type { Node } from "../../node.js";
import type { Environment } from "../../templates/environment.js";
import { dataTest } from "./data-test.js";
import { buildExternal } from "./external.js";
import { incremental } from "./incremental.js";
import type { Materialization } from "./materialization.js";
import { buildMaterializedView } from "./materialized-view.js";
import { runOwn } from "./own.js";
import { seed } from "./seed.js";
import { takeSnapshot } from "./snapshot.js";
import { table } from "./table.js";
import { view } from "./view.js";

/** Its SQL becomes a CTE in each node that reads it. */
const ephemeral: Materialization = { resourceType: "model", createsRelation: () => false };

const snapshot: Materialization = {
  resourceType: "snapshot",
  adapters: ["duckdb", "postgres"],
  run: takeSnapshot,
};

const external: Materialization = {
  resourceType: "model",
  adapters: ["duckdb"],
  unsupportedFeature: ({ config }) =>
    config.plugin || config.glue_register ? "dbt-duckdb's plugins" : undefined,
  run: buildExternal,
};

const materializedView: Materialization = {
  resourceType: "model",
  adapters: ["postgres"],
  run: buildMaterializedView,
};

const MATERIALIZATIONS = new Map(
  Object.entries({
    view,
    table,
    incremental,
    ephemeral,
    external,
    materialized_view: materializedView,
    seed,
    snapshot,
    test: dataTest,
  }),
);

/** A model chooses by its `materialized` setting, and so may a snapshot. The project's own comes before crivo's. */
export function materializationOf(node: Node, { adapter, macros }: Environment): Materialization | undefined {
  const { resource_type: type, config } = node;
  const name = type === "model" || type === "snapshot" ? String(config.materialized) : type;
  const builtIn = builtInMaterialization(name, node, adapter.type);
  const macro = config.materialized ? macros.materialization(name, builtIn !== undefined) : undefined;
  if (!macro) return builtIn;
  return {
    resourceType: type,
    isOwn: true,
    unsupportedFeature: () =>
      type === "seed" || type === "test" ? `a project's own "${type}" materialization` : undefined,
    run: (context) => runOwn(context, macro),
  };
}

export function builtInMaterialization(
  name: string,
  node: Node,
  adapter: string,
): Materialization | undefined {
  const found = MATERIALIZATIONS.get(name);
  return found?.resourceType === node.resource_type && found.adapters?.includes(adapter) !== false
    ? found
    : undefined;
}
