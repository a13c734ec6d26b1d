import type { Column, Contract } from "../contract/model.js";
import { rowsOf, type StoredTable } from "../database/catalog.js";
import type { Executor } from "../database/executor.js";
import { withClause } from "../database/store.js";
import { type Destination, withDestination } from "../destination/destination.js";
import { RefusedError, UsageError } from "../errors.js";
import { tryContract } from "../gate/dry-run.js";
import { emptyResult, type LoadResult, type TableResult } from "../gate/result.js";
import { type ContractSource, resolveContract, timed } from "../gate/run.js";
import { validate } from "../gate/validate.js";
import type { RunOptions } from "../options.js";
import { quarantineOf } from "../quarantine/tables.js";
import type { Inputs } from "../read/inputs/inputs.js";
import { selectValue } from "../runtime/engine.js";
import { hidingValues } from "../runtime/sensitive-errors.js";
import { type Workspace, withWorkspace } from "../runtime/workspace.js";
import { displayName } from "../sql/column-type.js";
import { sql } from "../sql/sql.js";
import { plural } from "../text.js";
import { batchOutlierRules } from "./batch-outliers.js";
import { batchWindowRules, withoutWindows } from "./batch-windows.js";
import { asBatch, type Candidates, doubtRules } from "./candidates.js";
import { readExport } from "./corrected-file.js";
import { correctedRows } from "./corrections.js";
import { listVerdicts, type ReplayedRow } from "./outcomes.js";
import { addition, release } from "./release.js";
import { holdQuarantine } from "./snapshot.js";

export interface ReplayOptions extends RunOptions {
  /** A folder, a `.duckdb` file or a `postgres://` URL. */
  to: string;
  /** A corrected export. Default: the quarantine as it is. */
  from?: Inputs;
  /** The encoding of a corrected CSV file. Default: UTF-8. */
  encoding?: string;
  /** Gives the verdicts and changes nothing. */
  dryRun?: boolean;
}

/** The status is `published`, `unchanged` when no row was released, or `checked` for a dry run. */
export interface ReplayResult extends LoadResult {
  /** The verdicts on the first 1,000 rows, edited ones first. */
  rows?: ReplayedRow[];
}

/** Sends quarantined rows through the gate again, and moves those that pass to their batch in one commit. */
export function replay(source: ContractSource, options: ReplayOptions): Promise<ReplayResult> {
  return timed(async () => {
    if (!options?.to) throw new UsageError("Say where the quarantine is with --to DEST, or set CRIVO_DEST.");
    const contract = await resolveContract(source);
    return withWorkspace({ ...options, columns: contract.columns.length }, (workspace) =>
      withDestination(options.to, { access: options.dryRun ? "read" : "write" }, workspace, (destination) =>
        replayTable(contract, options, destination, destination.executor, workspace),
      ),
    ).catch(hidingValues(() => contract.columns.some((column) => column.sensitive)));
  });
}

async function replayTable(
  given: Contract,
  options: ReplayOptions,
  destination: Destination,
  executor: Executor,
  workspace: Workspace,
): Promise<Omit<ReplayResult, "seconds">> {
  await tryContract(given, executor);
  const contract = withoutWindows(given);
  const stored = await storedTables(contract, destination);
  const held = await holdQuarantine(contract, stored, destination, executor);
  let candidates: Candidates = { rows: held.rows, spellings: held.spellings, edits: [], notices: [] };
  const { from, encoding } = options;
  if (from !== undefined) {
    const file = await readExport(
      contract,
      { from, encoding },
      stored.quarantine.columns,
      executor,
      workspace,
    );
    candidates = await correctedRows(contract, held, file, executor);
  }
  const { batch, unsplit } = await asBatch(contract, candidates, held, rowsOf(stored.quarantine), executor);

  let good = sql``;
  // Whatever the mode, a replay adds to the table, so its rows count for keys and references.
  const { result, flagged } = await validate({ ...contract, mode: "append" }, batch, {
    executor,
    workspace,
    destination,
    recorded: {},
    precedent: {
      ...candidates,
      quarantined: held.rows,
      outlierRules: async (judging) => [
        ...(await batchWindowRules(given, judging, held, candidates)),
        ...(await batchOutlierRules(judging, held.batches)),
        ...(await doubtRules(candidates, judging)),
      ],
    },
    published: async (columns, among) =>
      has(stored.table, columns)
        ? destination.read(contract, columns, among && { columns, rows: among })
        : undefined,
    async publish(rows): Promise<number> {
      good = await executor.keep(sql`${withClause(rows)}${rows.select}`);
      return selectValue(executor.engine, sql`select count(*) from ${good}`);
    },
  });
  const rows = await listVerdicts(
    contract,
    { ...candidates, rows: batch.rows },
    held.inputs,
    flagged,
    executor,
  );
  const isReleasing = !options.dryRun && result.published > 0;
  if (isReleasing)
    await release(contract, good, { held, batch, flagged, edits: candidates.edits }, destination, executor);

  const detail: TableResult = {
    ...emptyResult(),
    read: result.read + unsplit,
    published: result.published,
    quarantined: result.quarantined + unsplit,
    rows: rowsOf(destination.table(contract)),
    inputs: held.inputs,
    failures: result.failures,
    sensitive: result.sensitive,
    fixes: result.fixes,
    notices: [...candidates.notices, ...(unsplit > 0 ? [unsplitNotice(unsplit)] : []), ...result.notices],
    locations: { table: destination.locate(contract), quarantine: destination.locate(stored.quarantine) },
  };
  options.signal?.throwIfAborted();
  if (isReleasing) await destination.commit([{ table: contract.name, status: "replayed", detail }]);
  const outcome = isReleasing ? "published" : "unchanged";
  return { status: options.dryRun ? "checked" : outcome, tables: { [contract.name]: detail }, rows };
}

function unsplitNotice(count: number): string {
  return `Not split into cells, so not judged: ${plural(count, "record")}. In an export, fill in their cells from dq_raw.`;
}

function has(table: StoredTable, columns: readonly Column[]): boolean {
  return columns.every((column) => table.columns.some(({ name }) => name === column.name));
}

/** The table and its quarantine, if the table can take rows under this contract. */
async function storedTables(
  contract: Contract,
  destination: Destination,
): Promise<{ table: StoredTable; quarantine: StoredTable }> {
  const [table, quarantine] = [destination.table(contract), destination.table(quarantineOf(contract))];
  if (!table || !quarantine) {
    throw new UsageError(
      `${destination.label} has no ${table ? "quarantine for" : "table"} ${displayName(contract)}. Check the destination, or load the table first.`,
    );
  }
  const [first] = table.parts;
  await destination.plan(
    addition(contract, contract.mode === "append" ? { dq_batch: first?.key.dq_batch ?? "" } : {}),
  );
  const added = contract.columns.find((column) => !column.nullable.value && !has(table, [column]));
  if (!added) return { table, quarantine };
  throw new RefusedError(
    `${displayName(contract)} has rows without the new column "${added.name}". Make it nullable, or load the table again.`,
  );
}
