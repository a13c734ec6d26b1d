import { withExecutor } from "../backends/index.js";
import { type ContractSource, resolveContract } from "../contract/resolve.js";
import type { Executor } from "../database/executor.js";
import { withClause } from "../database/write.js";
import type { Destination } from "../destination/destination.js";
import { withDestination } from "../destination/open.js";
import { holdStreamErrors } from "../read/inputs/data.js";
import { type InputFile, type Inputs, resolveInputs } from "../read/inputs/inputs.js";
import { leftOutNotices } from "../read/inputs/left-out.js";
import { selectValue } from "../runtime/engine.js";
import { sql } from "../sql/sql.js";
import { checkBatch, collectBatchResults, planBatch } from "./batch.js";
import { dryRunContract } from "./dry-run.js";
import { LoadHistory } from "./history/loads.js";
import { planBatchMerge } from "./merge.js";
import { isStopped, type LoadResult, type RowError, type TableResult } from "./result.js";
import { checkRowLimit, rowErrors } from "./row-errors.js";
import { type GateOptions, type Outcome, type TableRun, timed, withWorkspaceFor } from "./run.js";
import { checkFit } from "./table-changes.js";
import { runPlan } from "./validate.js";
import { mergesRows } from "./write-modes.js";

export interface CheckOptions extends GateOptions {
  /** A destination, which is only read. The inputs are validated as a load into it would validate them. */
  on?: string;
  /** Under `append`, the batch that the inputs would replace there. */
  batch?: string;
  /** Returns `errors`, with every reason of the first so many bad rows. */
  rows?: number;
}

/** Validates the inputs and writes nothing. */
export function check(
  source: ContractSource,
  inputs: Inputs,
  options: CheckOptions = {},
): Promise<LoadResult> {
  holdStreamErrors(inputs);
  return timed(async () => {
    const { on, encoding, batch: batchName, rows } = options;
    checkRowLimit(rows);
    const contract = await resolveContract(source, encoding);
    return withWorkspaceFor([contract], options, async (workspace) => {
      const resolve = (executor: Executor): Promise<InputFile[]> =>
        resolveInputs(inputs, contract, workspace, executor);
      const checkOn = (files: InputFile[], executor: Executor, destination?: Destination): Promise<Outcome> =>
        runCheck({ contract, executor, workspace, destination, batchName }, files, rows);
      if (on === undefined)
        return withExecutor([inputs].flat()[0], "table", workspace, async (executor) =>
          checkOn(await resolve(executor), executor),
        );
      // Before the destination is opened, since an input may be one of its tables.
      const files = await withExecutor(on, "schema", workspace, resolve);
      return withDestination(on, { access: "read" }, workspace, (destination) =>
        checkOn(files, destination.executor, destination),
      );
    });
  });
}

/** The steps of a load, with the good rows counted and not staged. */
async function runCheck(run: TableRun, files: InputFile[], rows: number | undefined): Promise<Outcome> {
  const { contract, destination, executor } = run;
  await dryRunContract(contract, executor);
  if (destination?.table(contract)) await checkFit({ ...run, destination });
  const history = await LoadHistory.open(run);
  const outcome = (status: Outcome["status"], result: TableResult, errors: RowError[] = []): Outcome => ({
    status,
    ...(rows !== undefined && { errors }),
    tables: { [contract.name]: { ...result, notices: [...result.notices, ...leftOutNotices(files)] } },
  });

  const read = await history.read(files);
  if (read.sources.length === 0) {
    const result = await history.unchanged(read.known);
    return outcome(isStopped(result) ? "checked" : "unchanged", result);
  }
  const plan = await planBatch(history, read);
  const merge = mergesRows(contract) ? await planBatchMerge(run, plan, run.batchName ?? "") : undefined;
  const published =
    merge?.published ??
    (await runPlan(plan, (good) =>
      selectValue<number>(
        executor.engine,
        sql`${withClause(good)}select count(*) from (${good.select}) as dq_good`,
      ),
    ));
  const { result, flagged } = await collectBatchResults(plan, published, merge?.counts);
  await checkBatch(history, plan, result);
  return outcome("checked", result, rows ? await rowErrors(plan, flagged, rows) : []);
}
