import type { Database } from "../../../database/database.js";
import type { Target } from "../../../database/staged.js";
import type { Sql } from "../../../sql/sql.js";
import type { Outcome } from "../../result.js";
import { checkContract, contractedFill } from "./contract.js";
import { bracketed, type Context, type Materialization } from "./materialization.js";
import { type Built, createIndexes, materialize, ownCreate, replace } from "./materialize.js";

export const table: Materialization = {
  resourceType: "model",
  async run(context): Promise<Outcome> {
    const query = bracketed(await context.compile());
    return materialize(context, "table", (database, target) =>
      rebuildTable(context, database, target, query),
    );
  },
};

export async function rebuildTable(
  context: Context,
  database: Database,
  target: Target,
  query: Sql,
): Promise<Built> {
  const own = ownCreate(context, "table", query);
  const rowsAffected = await replace(
    database,
    target,
    own ?? contractedFill(context, database, query) ?? query,
  );
  if (own) await checkContract(context, database, target.table);
  await createIndexes(context, database, target);
  return { message: `SELECT ${rowsAffected}`, rowsAffected };
}
