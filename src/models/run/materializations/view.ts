import type { Outcome } from "../../result.js";
import { checkContract } from "./contract.js";
import { bracketed, type Materialization } from "./materialization.js";
import { materialize, replace } from "./materialize.js";

export const view: Materialization = {
  resourceType: "model",
  async run(context): Promise<Outcome> {
    const query = bracketed(await context.compile());
    return materialize(context, "view", async (database, target) => {
      await replace(database, target, query);
      await checkContract(context, database, target.table);
      return { message: "CREATE VIEW" };
    });
  },
};
