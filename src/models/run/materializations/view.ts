import type { Outcome } from "../../result.js";
import { checkContract } from "./contract.js";
import { bracketed, type Materialization } from "./materialization.js";
import { materialize, ownCreate, replace } from "./materialize.js";

export const view: Materialization = {
  resourceType: "model",
  async run(context): Promise<Outcome> {
    const query = bracketed(await context.compile());
    return materialize(context, "view", async (database, target) => {
      await replace(database, target, ownCreate(context, "view", query) ?? query);
      await checkContract(context, database, target.table);
      return { message: "CREATE VIEW" };
    });
  },
};
