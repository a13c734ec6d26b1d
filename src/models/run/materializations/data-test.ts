import { UsageError } from "../../../errors.js";
import { type Engine, QueryError, type Row, select } from "../../../runtime/engine.js";
import { raw, type Sql, sql } from "../../../sql/sql.js";
import type { Node } from "../../node.js";
import type { Outcome } from "../../result.js";
import { bracketed, type Context, type Flags, type Materialization } from "./materialization.js";
import { replace } from "./materialize.js";

const SAMPLE_ROWS = 5;

export const dataTest: Materialization = {
  resourceType: "test",
  createsRelation: (node, flags) => failureStore(node, flags) !== undefined,
  run: runTest,
};

/** How a test keeps its failing rows, if it does. */
function failureStore({ config }: Node, flags: Flags): "table" | "view" | undefined {
  if (config.store_failures_as === "table" || config.store_failures_as === "view")
    // A view could not outlast the rows of an atomic build that fails.
    return flags.atomic ? "table" : config.store_failures_as;
  return config.store_failures_as !== "ephemeral" && (config.store_failures ?? flags.storeFailures)
    ? "table"
    : undefined;
}

/** Runs a test's SELECT of violations, and has the database compare its count with the thresholds. */
async function runTest(context: Context): Promise<Outcome> {
  const { config } = context.node;
  const severity = String(config.severity).toLowerCase();
  if (severity !== "error" && severity !== "warn")
    throw new UsageError(`severity is "error" or "warn", not "${config.severity}".`);
  const found = bracketed(await context.compile());
  const violations = await stored(
    context,
    config.limit == null ? found : bracketed(`select * from ${found.text} dbt_limited limit ${config.limit}`),
  );
  const { engine } = await context.session.database();
  const count = raw(String(config.fail_calc));
  const warnIf = raw(String(config.warn_if));
  const errorIf = raw(String(config.error_if));
  const { rows } = await engine.query(
    sql`select ${count} as failures, ${count} ${warnIf} as should_warn, ${count} ${errorIf} as should_error from ${violations} dbt_internal_test`,
  );
  if (rows.length !== 1)
    throw new UsageError(`fail_calc gave ${rows.length} rows. Make it an aggregate, such as count(*).`);
  const [counted, shouldWarn, shouldError] = rows[0] ?? [];
  const isError = severity === "error" && shouldError === true;
  if (!isError && shouldWarn !== true) return { status: "pass", failures: 0, message: null };
  const status = isError || context.flags.warnError ? "fail" : "warn";
  const failures = Math.trunc(Number(counted));
  return {
    status,
    failures,
    message: `Got ${failures} result${failures === 1 ? "" : "s"}, configured to ${status} if ${(isError ? errorIf : warnIf).text}`,
    sample: await sampleOf(violations, engine),
  };
}

/** `count(*)` may skip a column that fails to compute. An error in the sample must not change the test's result. */
async function sampleOf(violations: Sql, engine: Engine): Promise<Row[]> {
  try {
    return await select(engine, sql`select * from ${violations} dbt_internal_test limit ${SAMPLE_ROWS}`);
  } catch (error) {
    if (error instanceof QueryError) return [];
    throw error;
  }
}

async function stored(context: Context, violations: Sql): Promise<Sql> {
  const { node, session, relation, flags } = context;
  const kind = failureStore(node, flags);
  if (!kind) return violations;
  await session.transaction(async (database) => {
    await replace(database, await context.target(kind), violations);
    await database.restoreIndexes?.();
  });
  await session.remember(relation, kind);
  node.relation_name = String(relation);
  return raw(node.relation_name);
}
