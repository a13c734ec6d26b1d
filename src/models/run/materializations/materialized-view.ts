import type { Outcome } from "../../result.js";
import { bracketed, type Context } from "./materialization.js";
import { createIndexes, isFullRefresh, materialize } from "./materialize.js";

export async function buildMaterializedView(context: Context): Promise<Outcome> {
  const query = bracketed(await context.compile());
  return materialize(context, "materialized_view", async (database, target) => {
    const done = await context.session.adapter.materializeView?.(
      database,
      target,
      query,
      isFullRefresh(context),
    );
    await createIndexes(context, database, target);
    return { message: `${done === "refreshed" ? "REFRESH" : "CREATE"} MATERIALIZED VIEW` };
  });
}
