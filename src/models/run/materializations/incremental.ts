import type { Outcome } from "../../result.js";
import { mergeIncrement } from "./increment.js";
import { bracketed, type Materialization } from "./materialization.js";
import { isFullRefresh, materialize } from "./materialize.js";
import { runBatches } from "./microbatch.js";
import { rebuildTable } from "./table.js";

export const incremental: Materialization = {
  resourceType: "model",
  async run(context): Promise<Outcome> {
    const { incremental_strategy: named, unique_key: key } = context.node.config;
    if (named === "microbatch") return runBatches(context);
    const strategy = (named ?? "default") === "default" ? (key ? "delete+insert" : "append") : String(named);
    const query = bracketed(await context.compile());
    return materialize(context, "table", (database, target) =>
      target.existing === "table" && !isFullRefresh(context)
        ? mergeIncrement(context, database, target, query, strategy)
        : rebuildTable(context, database, target, query),
    );
  },
};
