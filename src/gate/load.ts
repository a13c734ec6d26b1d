import { withExecutor } from "../backends/index.js";
import type { FileFormat } from "../database/catalog.js";
import { type Destination, withDestination } from "../destination/destination.js";
import { madeStaleBy } from "../destination/lineage.js";
import { inBackground, UsageError } from "../errors.js";
import { type InputFile, type Inputs, resolveInputs } from "../read/inputs/inputs.js";
import { leftOutNotices } from "../read/inputs/left-out.js";
import { hidingValues } from "../runtime/sensitive-errors.js";
import { type Workspace, withWorkspace } from "../runtime/workspace.js";
import { tryContract } from "./dry-run.js";
import { isStopped, type LoadResult } from "./result.js";
import { type ContractSource, type GateOptions, resolveContract, timed } from "./run.js";
import type { TableOptions } from "./table-changes.js";
import { TableLoad } from "./table-load.js";

export interface LoadOptions extends GateOptions, TableOptions {
  /** A folder, a `.duckdb` file, or a `postgres://` or `trino://` URL. */
  to: string;
  /** For a folder. Default: the format that the table has, or else Parquet. */
  format?: FileFormat;
  /** Publishes although the breaker or a batch rule objects. The history records it. */
  accept?: boolean;
  /** Replaces a table that crivo did not create, and loads again what would be `unchanged` under `replace`. */
  force?: boolean;
}

export interface TableJob {
  contract: ContractSource;
  inputs: Inputs;
}

/** Validates the inputs, publishes the good rows and quarantines the rest, all in one commit. */
export function load(contract: ContractSource, inputs: Inputs, options: LoadOptions): Promise<LoadResult> {
  return loadTables([{ contract, inputs }], options);
}

/** Loads several tables in one commit. One that trips stops them all. A table may refer to those before it. */
export function loadTables(jobs: readonly TableJob[], options: LoadOptions): Promise<LoadResult> {
  return timed(async () => {
    if (!options?.to) throw new UsageError("Say where to load with --to DEST, or set CRIVO_DEST.");
    if (options.batch?.trim() === "") throw new UsageError("--batch needs a name.");
    const contracts = await Promise.all(jobs.map((job) => resolveContract(job.contract, options)));
    if (new Set(contracts.map(({ name }) => name)).size < contracts.length)
      throw new UsageError("A run loads each table once.");
    const columns = Math.max(0, ...contracts.map((contract) => contract.columns.length));
    return withWorkspace({ ...options, columns }, async (workspace) => {
      // Before the destination is opened, so that a slip in the command creates nothing and waits for no lock.
      const files = await withExecutor(options.to, "schema", workspace, async (executor) => {
        for (const contract of contracts) await tryContract(contract, executor);
        return Promise.all(
          contracts.map((contract, index) =>
            resolveInputs(jobs[index]?.inputs ?? [], contract, workspace, executor),
          ),
        );
      });
      return withDestination(
        options.to,
        { access: "write", format: options.format, force: options.force },
        workspace,
        async (destination) => {
          const tables = contracts.map(
            (contract) => new TableLoad(contract, options, destination, workspace, destination.executor),
          );
          for (const table of tables) await table.checkFit();
          const due = new Map<TableLoad, InputFile[]>();
          for (const [index, table] of tables.entries()) {
            const inputs = files[index] ?? [];
            if (!(await table.isUnchanged(inputs))) due.set(table, inputs);
          }
          await stageAll(due);
          for (const [index, { result }] of tables.entries())
            result.notices.push(...leftOutNotices(files[index] ?? []));
          return conclude(tables, destination, workspace);
        },
      );
    }).catch(hidingValues(() => contracts.some(({ columns }) => columns.some((column) => column.sensitive))));
  });
}

/** Reads each table while the engine works on those before it. After a failure of either, neither starts another. */
async function stageAll(due: ReadonlyMap<TableLoad, InputFile[]>): Promise<void> {
  for (const file of [...due.values()].flat()) file.expect?.();
  let staging: Promise<void> = Promise.resolve();
  let hasFailed = false;
  try {
    for (const [table, inputs] of due) {
      const batch = await table.read(inputs);
      staging = inBackground(staging.then(() => (hasFailed ? undefined : table.stage(batch))));
      // Waits for nothing, but throws if a table has failed.
      await Promise.race([staging, undefined]);
    }
  } catch (error) {
    hasFailed = true;
    throw error;
  } finally {
    await staging;
  }
}

async function conclude(
  tables: TableLoad[],
  destination: Destination,
  { options }: Workspace,
): Promise<Omit<LoadResult, "seconds">> {
  const staged = tables.filter((table) => table.rejects);
  const trips = tables.some((table) => table.trips);
  const status = trips ? "tripped" : staged.length === 0 ? "unchanged" : "published";
  if (status === "tripped") {
    await destination.rollback();
    for (const table of staged) await table.stageRejected();
  } else {
    for (const table of tables) table.noteLocations();
  }
  const accepted = !trips && staged.some((table) => isStopped(table.result)) ? { accepted: true } : {};
  options.signal?.throwIfAborted();
  const entries: Parameters<Destination["commit"]>[0] = [];
  for (const table of tables) {
    const { contract, result } = table;
    if (table.rejects || table.trips)
      entries.push({ table: contract.name, status, detail: { ...result, ...accepted } });
    else if (await table.hasNewMark())
      entries.push({ table: contract.name, status: "unchanged", detail: result });
  }
  if (entries.length > 0) await destination.commit(entries);
  const staleRecipes = madeStaleBy(destination.run, destination.tables);
  return {
    status,
    tables: Object.fromEntries(tables.map(({ contract, result }) => [contract.name, result])),
    ...accepted,
    ...(staleRecipes.length > 0 && { staleRecipes }),
  };
}
