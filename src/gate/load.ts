import { withExecutor } from "../backends/index.js";
import type { Contract } from "../contract/model.js";
import { type ContractSource, resolveContract } from "../contract/resolve.js";
import { type FileFormat, rowsOf } from "../database/catalog.js";
import type { Executor } from "../database/executor.js";
import type { Destination } from "../destination/destination.js";
import { madeStaleBy } from "../destination/lineage.js";
import { withDestination } from "../destination/open.js";
import { noDestination, UsageError } from "../errors.js";
import { quarantineOf } from "../quarantine/tables.js";
import { holdStreamErrors } from "../read/inputs/data.js";
import { type InputFile, type Inputs, resolveInputs } from "../read/inputs/inputs.js";
import { leftOutNotices } from "../read/inputs/left-out.js";
import type { Workspace } from "../runtime/workspace.js";
import { checkBatch, collectBatchResults, planBatch } from "./batch.js";
import { dryRunContract } from "./dry-run.js";
import { adoptTable } from "./history/adoption.js";
import { stageKeyLog } from "./history/key-log.js";
import { LoadHistory } from "./history/loads.js";
import { recordingRefusal } from "./history/refusals.js";
import { expireUndo, mayRetain, retainMerge } from "./history/retention.js";
import { hasNewMark } from "./history/sensitive-marks.js";
import { planBatchMerge, stageMerge } from "./merge.js";
import { readAhead } from "./read-ahead.js";
import type { Rejects } from "./rejects.js";
import { emptyResult, isStopped, type LoadResult, type TableResult } from "./result.js";
import { refersTo } from "./rules/references.js";
import {
  type GateOptions,
  hidingSensitive,
  type LoadRun,
  type Outcome,
  type TableHooks,
  timed,
  withWorkspaceFor,
} from "./run.js";
import { nameBatch, recordProvenance, stageGoodRows, stageQuarantine, stageRejected } from "./stage.js";
import { checkFit } from "./table-changes.js";
import { mergesRows } from "./write-modes.js";

export interface LoadOptions extends GateOptions {
  /** A folder, a `.duckdb` file, or a `postgres://` or `trino://` URL. */
  to: string;
  /** Names the batch. Under `append`, loading again with the same name replaces that batch. */
  batch?: string;
  /** For a folder. Default: the format that the table has, or else Parquet. */
  format?: FileFormat;
  /** Publishes although the breaker or a batch rule objects. The history records it. */
  accept?: boolean;
  /** Under `append` or `merge`, takes over a table that crivo did not create, and keeps its rows. */
  adopt?: boolean;
  /** Under `replace`, replaces a table that crivo did not create, and loads again what would be `unchanged`. */
  force?: boolean;
}

export interface TableJob {
  contract: ContractSource;
  inputs: Inputs;
}

interface ResolvedJob extends TableJob {
  contract: Contract;
  hooks?: TableHooks;
}

type PreparedJob = ResolvedJob & { files: InputFile[] };

/** One table's state during a load. */
interface TableLoad {
  run: LoadRun;
  files: InputFile[];
  history: LoadHistory;
  result: TableResult;
  /** Set once a batch is staged. Absent when there was nothing new. */
  rejects?: Rejects;
}

/** Validates the inputs, publishes the good rows and quarantines the rest, all in one commit. */
export function load(contract: ContractSource, inputs: Inputs, options: LoadOptions): Promise<LoadResult> {
  return loadTables([{ contract, inputs }], options);
}

/** Loads several tables in one commit. One that trips stops them all. A table may refer to those before it. */
export function loadTables(
  jobs: readonly (TableJob & { hooks?: TableHooks })[],
  options: LoadOptions,
): Promise<LoadResult> {
  for (const { inputs } of jobs) holdStreamErrors(inputs);
  return timed(async () => {
    if (!options?.to) throw noDestination("where to load", "--to");
    const { to, format, force, encoding } = options;
    if (options.batch?.trim() === "") throw new UsageError("--batch needs a name.");
    const resolved = await Promise.all(
      jobs.map(async (job) => ({ ...job, contract: await resolveContract(job.contract, encoding) })),
    );
    const contracts = resolved.map(({ contract }) => contract);
    if (new Set(contracts.map(({ name }) => name)).size < contracts.length)
      throw new UsageError("A run loads each table once.");
    return withWorkspaceFor(contracts, options, async (workspace) => {
      // Before the destination is opened, so that a mistyped path neither creates nor locks it.
      const prepared = await withExecutor(to, "schema", workspace, (executor) =>
        prepare(resolved, workspace, executor),
      );
      return withDestination(to, { access: "write", format, force }, workspace, (destination) =>
        runLoad(prepared, options, destination, workspace).catch(recordingRefusal(destination, prepared)),
      );
    });
  });
}

/** As `load`, into a destination that the caller has opened for writing and will close. A refusal is thrown. */
export function loadInto(destination: Destination, workspace: Workspace, job: ResolvedJob): Promise<Outcome> {
  return prepare([job], workspace, destination.executor)
    .then((prepared) => runLoad(prepared, {}, destination, workspace))
    .catch(recordingRefusal(destination, [job]))
    .catch(hidingSensitive([job.contract]));
}

/** The load itself, from the first check to the commit. */
async function runLoad(
  jobs: readonly PreparedJob[],
  { batch: batchName, accept = false, adopt }: Pick<LoadOptions, "batch" | "accept" | "adopt">,
  destination: Destination,
  workspace: Workspace,
): Promise<Outcome> {
  const { executor } = destination;
  const tables: TableLoad[] = [];
  for (const { contract, files, hooks } of jobs) {
    if (adopt) await adoptTable(contract, destination);
    const retains = await mayRetain(contract, destination);
    const run = { contract, executor, workspace, destination, batchName, hooks, retains };
    await checkFit(run);
    tables.push({ run, files, history: await LoadHistory.open(run), result: emptyResult() });
  }

  const due: TableLoad[] = [];
  // These have the same inputs, and refer to a table that this run may yet change.
  const undecided = new Set<TableLoad>();
  for (const table of tables) {
    const { run, history, files } = table;
    if (!(await history.isUnchanged(files))) due.push(table);
    else if (due.some((earlier) => refersTo(run.contract, earlier.run.contract))) {
      undecided.add(table);
      due.push(table);
    } else if (await history.hasSameReferences()) table.result = await history.unchanged(files);
    else due.push(table);
  }

  for await (const [table, read] of readAhead(due)) {
    const { run, history } = table;
    if (read.sources.length === 0 || (undecided.has(table) && (await history.hasSameReferences()))) {
      table.result = await history.unchanged([...read.known, ...read.sources]);
      continue;
    }
    const names = nameBatch(run, read);
    const plan = await planBatch(history, read);
    const merge = mergesRows(run.contract) ? await planBatchMerge(run, plan, names.batchName) : undefined;
    const published = merge?.published ?? (await stageGoodRows(run, plan, names.batchName));
    const { result, flagged, baseline } = await collectBatchResults(plan, published, merge?.counts);
    await checkBatch(history, plan, result);
    table.result = { ...result, batch: names.batchName };
    table.rejects = { ...names, batch: plan.batch, flagged, count: result.quarantined };
    if (!accept && isStopped(result)) continue;
    if (merge) await retainMerge(run, await stageMerge(run, merge), history.table, names.batchName);
    recordProvenance(run, history, table.rejects, result, baseline);
    await stageKeyLog(run, merge, flagged);
    await stageQuarantine(run, table.rejects);
  }

  for (const { result, files } of tables) result.notices.push(...leftOutNotices(files));
  return commit(tables, accept, destination, workspace);
}

/** Tries each contract's SQL on the engine, and finds the files. */
async function prepare(
  jobs: readonly ResolvedJob[],
  workspace: Workspace,
  executor: Executor,
): Promise<PreparedJob[]> {
  for (const { contract } of jobs) await dryRunContract(contract, executor);
  return Promise.all(
    jobs.map(async (job) => ({
      ...job,
      files: await resolveInputs(job.inputs, job.contract, workspace, executor),
    })),
  );
}

/** Publishes what is staged. If any table trips, it saves only the rejected rows and the history. */
async function commit(
  tables: readonly TableLoad[],
  accept: boolean,
  destination: Destination,
  { options }: Workspace,
): Promise<Outcome> {
  const trips = ({ result }: TableLoad): boolean => !accept && isStopped(result);
  const staged = tables.filter(({ rejects }) => rejects);
  const status = tables.some(trips) ? "tripped" : staged.length === 0 ? "unchanged" : "published";
  const accepted = accept && staged.some(({ result }) => isStopped(result)) && { accepted: true };
  if (status === "tripped") await destination.rollback();

  const entries: Parameters<Destination["commit"]>[0] = [];
  for (const table of tables) {
    const { run, history, result, rejects } = table;
    const { contract } = run;
    if (status !== "tripped") {
      if (rejects) await expireUndo(contract, destination);
      result.rows = rowsOf(destination.table(contract));
      result.locations = {
        table: destination.locate(contract),
        quarantine: destination.locate(quarantineOf(contract)),
      };
    } else if (rejects) {
      result.rows = rowsOf(history.table);
      result.locations = { rejected: await stageRejected(run, rejects) };
    }
    // An erasure must know every content that was ever read, so that it can stop its return.
    const contents = rejects?.batch.sources.map(({ fingerprint }) => fingerprint);
    if (rejects || trips(table))
      entries.push({ table: contract.name, status, detail: { ...result, ...accepted, contents } });
    else if (await hasNewMark(destination, contract))
      entries.push({ table: contract.name, status: "unchanged", detail: result });
  }
  options.signal?.throwIfAborted();
  if (entries.length > 0) await destination.commit(entries);

  const staleRecipes = madeStaleBy(destination.run, destination.tables);
  return {
    status,
    tables: Object.fromEntries(tables.map(({ run, result }) => [run.contract.name, result])),
    ...accepted,
    ...(staleRecipes.length > 0 && { staleRecipes }),
  };
}
