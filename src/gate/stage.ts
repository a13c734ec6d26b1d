import { isDeepStrictEqual } from "node:util";
import type { Change } from "../database/write.js";
import { archiveQuarantine } from "../quarantine/archive.js";
import { idPrefixOf, quarantineColumns, rejectedOf } from "../quarantine/tables.js";
import type { Batch } from "../read/batch.js";
import { id, sql } from "../sql/sql.js";
import { assemblerOf } from "./assembly/assembly.js";
import type { BatchPlan } from "./batch.js";
import type { Baseline, LoadHistory } from "./history/loads.js";
import { renameInRecords } from "./history/renames.js";
import { quarantineRows, type Rejects, stageFindings } from "./rejects.js";
import { failureLabel, type TableResult } from "./result.js";
import type { LoadRun } from "./run.js";
import { changesOf, followInQuarantine } from "./table-changes.js";
import { runPlan } from "./validate.js";
import { mergesRows, writeModeOf } from "./write-modes.js";

/** A batch that was given no name is named for its content. */
export function nameBatch(run: LoadRun, { sources }: Batch): Pick<Rejects, "batchName" | "idPrefix"> {
  // Empty inputs all have the same content, and must not take the name of a batch that has since been given rows.
  const isEmpty = sources.every(({ tally }) => tally.records === 0);
  const idPrefix = idPrefixOf(isEmpty ? [{ fingerprint: run.destination.run }] : sources);
  return { batchName: run.batchName ?? idPrefix, idPrefix };
}

/** Runs the plan into the table, and returns the number of good rows. */
export function stageGoodRows(run: LoadRun, plan: BatchPlan, batchName: string): Promise<number> {
  const { contract, destination, hooks } = run;
  const values = contract.columns.map(
    (column) => sql`${hooks?.storeAs?.(column).value ?? id(column.name)} as ${id(column.name)}`,
  );
  return runPlan(plan, (good) =>
    destination.stage(changesOf(run, batchName).table, {
      ...good,
      select: sql`select ${values}, ${batchName} as dq_batch from (${good.select}) as dq_good`,
      writeParquet: hooks?.storeAs ? undefined : assemblerOf(plan, { dq_batch: batchName }),
    }),
  );
}

/** Records in the catalog where the staged rows came from. */
export function recordProvenance(
  { contract, destination, hooks }: LoadRun,
  history: LoadHistory,
  { batch, batchName }: Rejects,
  result: TableResult,
  baseline: Baseline,
): void {
  const mode = writeModeOf(contract);
  const failures: Record<string, number> = Object.create(null);
  for (const failure of result.failures)
    failures[failureLabel(failure)] = (failures[failureLabel(failure)] ?? 0) + failure.rows;
  const [before] = mode.loadsContentOnce ? history.replaced : [];
  destination.setProvenance(contract, mode.partOf(batchName), {
    run: destination.run,
    batch: batchName,
    contract: contract.fingerprint,
    schemaVersion: contract.version,
    ...hooks?.labels,
    inputs: batch.sources.map(({ name, fingerprint, sizeBytes, tally }) => ({
      name,
      fingerprint,
      sizeBytes,
      ...(tally.records === 0 && { isEmpty: true }),
    })),
    superseded: before && [...(before.superseded ?? []), ...before.inputs],
    isFirst: (history.replaced.length === 0 && history.replacedRows === 0) || undefined,
    read: result.read,
    quarantined: result.quarantined,
    failures,
    fixes: result.fixes,
    baseline,
  });
}

/** Archives the quarantined rows of what the batch replaces, and stages the batch's own, with its findings. */
export async function stageQuarantine(run: LoadRun, rejects: Rejects): Promise<void> {
  const { contract, destination, executor } = run;
  const part = writeModeOf(contract).partOf(rejects.batchName);
  await renameInRecords(run);
  await archiveQuarantine(destination, contract, { reason: "replaced", part }, executor.dialect);
  const { quarantine } = changesOf(run, rejects.batchName);
  const { kept, cleared, columns } = await destination.plan(quarantine);
  // Merges are many and mostly clean, and an empty part for each would add up.
  const isNeedless =
    mergesRows(contract) && rejects.count + cleared.length === 0 && isDeepStrictEqual(kept?.columns, columns);
  if (!isNeedless) await stageRejects(run, quarantine, rejects);
  await followInQuarantine(run);
  await stageFindings(run, { ...rejects, inputs: rejects.batch.sources }, "part");
}

/** After a trip, saves the rows that would have been quarantined, and returns where they are. */
export async function stageRejected(run: LoadRun, rejects: Rejects): Promise<string | undefined> {
  const table = rejectedOf(run.contract);
  const columns = quarantineColumns(run.contract);
  await stageRejects(run, { table, role: "rejects", columns, replaces: "table" }, rejects);
  return run.destination.locate(table);
}

async function stageRejects(run: LoadRun, change: Change, rejects: Rejects): Promise<void> {
  const { contract, destination, executor } = run;
  const saved = await destination.stage(change, {
    select: quarantineRows(contract, rejects, executor.dialect),
  });
  if (saved !== rejects.count)
    throw new Error(`${contract.name}: ${saved} of ${rejects.count} rows reached the quarantine.`);
}
