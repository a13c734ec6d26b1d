import type { Engine } from "../../../runtime/engine.js";
import { type Sql, sql } from "../../../sql/sql.js";
import { type Replacement, rowsWritten } from "../../adapters/adapter.js";
import type { Outcome } from "../../result.js";
import { contractedFill } from "./contract.js";
import { bracketed, type Context, type Materialization } from "./materialization.js";
import { type Built, createIndexes, materialize } from "./materialize.js";

export const table: Materialization = {
  resourceType: "model",
  async run(context): Promise<Outcome> {
    const query = bracketed(await context.compile());
    return materialize(context, "table", (engine, replacement) =>
      rebuildTable(context, engine, replacement, query),
    );
  },
};

export async function rebuildTable(
  context: Context,
  engine: Engine,
  replacement: Replacement,
  query: Sql,
): Promise<Built> {
  const fill =
    contractedFill(context, engine, query) ??
    (async (head: Sql) => rowsWritten(await engine.query(sql`${head} as ${query}`)));
  const rowsAffected = await context.session.adapter.replaceTable(engine, replacement, fill);
  await createIndexes(context, engine);
  return { message: `SELECT ${rowsAffected}`, rowsAffected };
}
