import type { Contract } from "../contract/model.js";
import { rowsOf } from "../destination/catalog.js";
import { type Destination, withDestination } from "../destination/destination.js";
import { withClause } from "../destination/store.js";
import { joinCluster } from "../engine/cluster.js";
import { selectValue } from "../engine/engine.js";
import { type Workspace, withWorkspace } from "../engine/workspace.js";
import { type Inputs, resolveInputs } from "../read/inputs.js";
import { readBatch } from "../read/read.js";
import { sql } from "../sql/sql.js";
import { countObjections } from "./batch-rules.js";
import { benchOf } from "./bench.js";
import { driftObjections } from "./drift.js";
import { judge } from "./judge.js";
import type { LoadResult, TableResult } from "./result.js";
import { type ContractSource, type GateOptions, resolveContract, timed } from "./run.js";
import { recordedSpellings } from "./table-load.js";
import { tryContract } from "./trial.js";

export interface CheckOptions extends GateOptions {
  /** A destination, which is only read: for the tables that the contract refers to, and for history. */
  on?: string;
}

/** Validates the inputs and writes nothing. */
export function check(
  source: ContractSource,
  inputs: Inputs,
  options: CheckOptions = {},
): Promise<LoadResult> {
  return timed(async () => {
    const contract = await resolveContract(source, options);
    const result = await withWorkspace(options, async (workspace) => {
      if (options.on === undefined) await joinCluster(workspace, [inputs].flat()[0], "table");
      return options.on === undefined
        ? checkTable(contract, inputs, workspace, undefined)
        : withDestination(options.on, { access: "read" }, workspace, (destination) =>
            checkTable(contract, inputs, workspace, destination),
          );
    });
    return { status: "checked" as const, tables: { [contract.name]: result } };
  });
}

async function checkTable(
  contract: Contract,
  inputs: Inputs,
  workspace: Workspace,
  destination: Destination | undefined,
): Promise<TableResult> {
  const bench = benchOf(workspace);
  await tryContract(contract, bench);
  const batch = await readBatch(await resolveInputs(inputs, contract, workspace), contract, [], workspace);
  const stored = destination?.table(contract);
  const { result } = await judge(contract, batch, {
    ...{ bench, workspace, destination },
    recorded: recordedSpellings(stored),
    published: async () => undefined,
    publish: (rows) =>
      selectValue(bench.engine, sql`${withClause(rows)}select count(*) from (${rows.select}) as dq_good`),
  });
  result.objections.unshift(...countObjections(contract, result, rowsOf(stored)));
  if (destination) result.objections.push(...(await driftObjections(contract, result, destination)));
  return result;
}
