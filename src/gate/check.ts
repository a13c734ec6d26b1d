import { withExecutor } from "../backends/index.js";
import type { Contract } from "../contract/model.js";
import type { Executor } from "../database/executor.js";
import { withClause } from "../database/store.js";
import { type Destination, withDestination } from "../destination/destination.js";
import { type Inputs, resolveInputs } from "../read/inputs/inputs.js";
import { leftOutNotices } from "../read/inputs/left-out.js";
import { selectValue } from "../runtime/engine.js";
import { hidingValues } from "../runtime/sensitive-errors.js";
import { type Workspace, withWorkspace } from "../runtime/workspace.js";
import { sql } from "../sql/sql.js";
import { tryContract } from "./dry-run.js";
import { LoadHistory } from "./history/loads.js";
import { isStopped, type LoadResult } from "./result.js";
import { type ContractSource, type GateOptions, resolveContract, timed } from "./run.js";
import { checkFit } from "./table-changes.js";

export interface CheckOptions extends GateOptions {
  /** A destination, which is only read. The inputs are judged as a load into it would judge them. */
  on?: string;
  /** Under `append`, the batch that the inputs would replace there. */
  batch?: string;
}

/** Validates the inputs and writes nothing. */
export function check(
  source: ContractSource,
  inputs: Inputs,
  options: CheckOptions = {},
): Promise<LoadResult> {
  return timed(async () => {
    const contract = await resolveContract(source, options);
    return withWorkspace({ ...options, columns: contract.columns.length }, async (workspace) => {
      const checkOn = (executor: Executor, destination?: Destination): ReturnType<typeof checkTable> =>
        checkTable(contract, inputs, options.batch, workspace, executor, destination);
      if (options.on !== undefined)
        return withDestination(options.on, { access: "read" }, workspace, (destination) =>
          checkOn(destination.executor, destination),
        );
      return withExecutor([inputs].flat()[0], "table", workspace, checkOn);
    }).catch(hidingValues(() => contract.columns.some((column) => column.sensitive)));
  });
}

async function checkTable(
  contract: Contract,
  inputs: Inputs,
  batchName: string | undefined,
  workspace: Workspace,
  executor: Executor,
  destination: Destination | undefined,
): Promise<Omit<LoadResult, "seconds">> {
  await tryContract(contract, executor);
  const past = new LoadHistory(contract, destination, batchName);
  if (destination && past.table) await checkFit(contract, { batch: batchName }, destination);
  await past.checkUniqueness(executor);
  const files = await resolveInputs(inputs, contract, workspace, executor);
  const batch = await past.read(files, workspace, executor);
  if (batch.sources.length === 0) {
    const result = await past.unchanged(batch.known, executor);
    result.notices.push(...leftOutNotices(files));
    return { status: isStopped(result) ? "checked" : "unchanged", tables: { [contract.name]: result } };
  }
  const { result } = await past.validate(batch, {
    executor,
    workspace,
    publish: (rows) =>
      selectValue(executor.engine, sql`${withClause(rows)}select count(*) from (${rows.select}) as dq_good`),
  });
  await batch.release();
  result.notices.push(...leftOutNotices(files));
  return { status: "checked", tables: { [contract.name]: result } };
}
