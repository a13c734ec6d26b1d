import type { Node } from "../../node.js";
import { dataTest } from "./data-test.js";
import { incremental } from "./incremental.js";
import type { Materialization } from "./materialization.js";
import { seed } from "./seed.js";
import { table } from "./table.js";
import { view } from "./view.js";

/** Its SQL becomes a CTE in each node that reads it. */
const ephemeral: Materialization = { resourceType: "model", createsRelation: () => false };

const MATERIALIZATIONS = new Map(
  Object.entries({ view, table, incremental, ephemeral, seed, test: dataTest }),
);

/** A model chooses by its `materialized` setting. Any other node has the one named after its type. */
export function materializationOf({ resource_type: type, config }: Node): Materialization | undefined {
  const found = MATERIALIZATIONS.get(type === "model" ? String(config.materialized) : type);
  return found?.resourceType === type ? found : undefined;
}
