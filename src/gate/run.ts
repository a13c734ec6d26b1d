import type { Column, Contract } from "../contract/model.js";
import type { Provenance } from "../database/catalog.js";
import type { Executor } from "../database/executor.js";
import type { Destination } from "../destination/destination.js";
import { RefusedError } from "../errors.js";
import { secondsSince } from "../numbers.js";
import type { InputOptions, RunOptions } from "../options.js";
import { hidingValues } from "../runtime/sensitive-errors.js";
import { type Workspace, withWorkspace } from "../runtime/workspace.js";
import type { ColumnType } from "../sql/column-type.js";
import type { Sql } from "../sql/sql.js";
import { type LoadResult, sensitiveNames } from "./result.js";

export interface GateOptions extends RunOptions, InputOptions {
  /** Overrides the contract's `read.encoding`. */
  encoding?: string;
}

/** What every step needs while one table goes through a load, a check or a replay. */
export interface TableRun {
  contract: Contract;
  executor: Executor;
  workspace: Workspace;
  /** Absent when a `check` was given none. */
  destination: Destination | undefined;
  /** The name given with `--batch`. */
  batchName?: string;
  hooks?: TableHooks;
}

export interface LoadRun extends TableRun {
  destination: Destination;
  /** Whether what the load replaces is kept for `undo`. */
  retains?: boolean;
}

/** Lets a pack, such as CNPJ's, adapt the load of a table. */
export interface TableHooks {
  /** Added to the batch's provenance. The same inputs with other labels are loaded again. */
  labels: Partial<Provenance>;
  /** How a validated column is stored. Default: as it is. */
  storeAs?(column: Column): { type: ColumnType; value: Sql };
  /** Given the loads that the batch replaces, may add a notice and change the breaker. */
  onReplace(loads: readonly Provenance[]): { notice: string; breaker: Contract["breaker"] } | undefined;
}

export type Outcome = Omit<LoadResult, "seconds">;

/** Times a run, and returns a `RefusedError` as the status `refused`. */
export async function timed<T extends Outcome>(run: () => Promise<T>): Promise<LoadResult & Partial<T>> {
  const start = performance.now();
  const outcome = await run().catch((error) => {
    if (!(error instanceof RefusedError)) throw error;
    return { status: "refused", tables: {}, error: error.message, refusal: error.refusal };
  });
  return { ...outcome, seconds: secondsSince(start) } as LoadResult & Partial<T>;
}

/** Opens a workspace with room for the widest contract. */
export function withWorkspaceFor<T>(
  contracts: readonly Contract[],
  options: RunOptions,
  work: (workspace: Workspace) => Promise<T>,
): Promise<T> {
  const columns = Math.max(0, ...contracts.map((contract) => contract.columns.length));
  return withWorkspace({ ...options, columns }, work).catch(hidingSensitive(contracts));
}

/** For `.catch`: cuts the values out of a database's error if any of the contracts has a sensitive column. */
export function hidingSensitive(contracts: readonly Contract[]): (error: unknown) => Promise<never> {
  return hidingValues(() => contracts.flatMap(sensitiveNames).length > 0);
}
