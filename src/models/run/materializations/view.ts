import type { Outcome } from "../../result.js";
import { checkContract } from "./contract.js";
import { bracketed, type Materialization } from "./materialization.js";
import { materialize } from "./materialize.js";

export const view: Materialization = {
  resourceType: "model",
  async run(context): Promise<Outcome> {
    const query = bracketed(await context.compile());
    return materialize(context, "view", async (engine, replacement) => {
      await context.session.adapter.replaceView(engine, replacement, query);
      await checkContract(context, engine, replacement.relation);
      return { message: "CREATE VIEW" };
    });
  },
};
