import { GOOD_ROWS } from "../contract/row-rules.js";
import type { Rows } from "../database/executor.js";
import type { Engine, Value } from "../runtime/engine.js";
import { type Sql, sql } from "../sql/sql.js";
import { explainFailure } from "./dry-run.js";
import { countFailures, type ExampleSource, type Flagged } from "./flags.js";
import { hintsFor } from "./hints.js";
import type { Plan } from "./plan.js";
import { readProfiles } from "./profile.js";
import { emptyResult, sensitiveNames, type TableResult } from "./result.js";

/** Runs the plan's one pass. `write` must run the query of the good rows exactly once. */
export function runPlan<T>({ context, good }: Plan, write: (good: Rows) => Promise<T>): Promise<T> {
  return context.executor
    .track(`judging ${context.contract.name}`, () => write(good))
    .catch(explainFailure(context));
}

/** Reads what the pass left in the plan's side relations. `inputs` is indexed by `dq_file`. */
export async function collectResults(
  { context, rules, aggregates, fixes, sides }: Plan,
  published: number,
  inputs: readonly ExampleSource[],
): Promise<{ result: TableResult; flagged: Flagged }> {
  const { contract, executor } = context;
  const { engine } = executor;
  const conditions = aggregates.map((rule) => rule.holds);
  const holds = await totalsOf<boolean | null>(conditions, sides.aggregated, engine).catch(
    explainFailure(context),
  );
  const fixCounts = fixes.map(({ flag }) => sql`count_if(${flag})`);
  const fixed = await totalsOf<number>(fixCounts, sides.fixed, engine);
  const { rejected, failures, flagged } = await countFailures(
    sides.flagged as Sql,
    rules,
    contract,
    inputs,
    engine,
  );
  const result: TableResult = {
    ...emptyResult(),
    read: published + rejected,
    published,
    quarantined: rejected,
    inputs: inputs.map(({ name }) => name),
    failures,
    fixes: Object.fromEntries(
      fixes.flatMap(({ name }, index) => (fixed[index] ? [[name, fixed[index]]] : [])),
    ),
    objections: aggregates
      .filter((_, index) => holds[index] === false)
      .map(({ holds: _, ...objection }) => objection),
    notices: [...(contract.notRun ?? []), ...context.notices, ...hintsFor(failures, contract)],
    sensitive: sensitiveNames(contract),
    profiles: await readProfiles(contract, sides, published, engine),
  };
  return { result, flagged };
}

/** Guards the promise that no row is lost: each record that was read is published or quarantined. */
export function assertAllCounted(table: string, { read, published, quarantined }: TableResult): void {
  if (read !== published + quarantined)
    throw new Error(
      `${table}: ${read} records were read, but ${published} published and ${quarantined} quarantined.`,
    );
}

/** The values of aggregate expressions over a relation, if there is one. `count(*)` makes even constants one row. */
async function totalsOf<T extends Value>(
  expressions: Sql[],
  relation: Sql | undefined,
  engine: Engine,
): Promise<T[]> {
  if (!relation) return [];
  const { rows } = await engine.query(
    sql`with ${GOOD_ROWS} as (select * from ${relation}) select ${expressions}, count(*) from ${GOOD_ROWS}`,
  );
  return (rows[0] ?? []) as T[];
}
