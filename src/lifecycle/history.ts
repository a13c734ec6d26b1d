import type { HistoryFilter } from "../database/state.js";
import type { Destination } from "../destination/destination.js";
import { UsageError } from "../errors.js";
import { sensitiveColumns } from "../gate/history/sensitive-marks.js";
import { type LifecycleOptions, loadedTable, noSuchTable, onDestination, type RunDetail } from "./common.js";

export interface HistoryOptions extends Omit<LifecycleOptions, "dryRun"> {
  /** Default: every table. */
  table?: string;
  /** How many of the newest runs to list. Default: all. */
  limit?: number;
}

const COUNTS = [
  ...["read", "published", "quarantined", "inserted", "updated", "deleted", "unchanged"],
  ...["discarded", "removed", "restored", "rows"],
] as const;

/** One table's share of a run. It has the counts that its kind of run makes. */
export interface HistoryRun extends Partial<Record<(typeof COUNTS)[number], number>> {
  /** Sorts in time. */
  run: string;
  table: string;
  /** `withdrawn` is a published load that `undo` took back, and `undone` the run that did so. */
  status:
    | "published"
    | "withdrawn"
    | "unchanged"
    | "tripped"
    | "refused"
    | "replayed"
    | "discarded"
    | "undone"
    | "erased"
    | "pruned";
  finishedAt: string;
  batch?: string;
  inputs: string[];
  /** Set when the run was published over objections. */
  accepted?: boolean;
  /** Why it was refused, which checks tripped it, or why rows were discarded. */
  reason?: string;
}

/** The recorded runs, newest first. */
export function history(options: HistoryOptions): Promise<HistoryRun[]> {
  return onDestination({ ...options, dryRun: true }, async (destination) => {
    const { table: name, limit } = options;
    if (limit !== undefined && (!Number.isInteger(limit) || limit < 1))
      throw new UsageError("--limit takes a whole number from 1.");
    const loaded = name === undefined ? undefined : loadedTable(destination, name);
    const runs = await listRuns(destination, { table: loaded?.name ?? name, limit });
    if (name !== undefined && !loaded && runs.length === 0) throw noSuchTable(destination, name);
    return runs;
  });
}

export async function listRuns(destination: Destination, filter: HistoryFilter): Promise<HistoryRun[]> {
  const entries = await destination.history<RunDetail & Partial<HistoryRun>>(filter);
  // A refusal may quote a value of a column that was marked later.
  const hidden = new Set<string>();
  for (const table of new Set(entries.flatMap(({ table, detail }) => (detail.error ? table : []))))
    if ((await sensitiveColumns(destination, table)).length > 0) hidden.add(table);
  return entries.map(({ detail, ...entry }) => {
    const stops = detail.objections?.filter(({ onFail }) => onFail === "stop").map(({ check }) => check);
    const reason = (!hidden.has(entry.table) && detail.error) || detail.reason || stops?.join(", ");
    const counts = entry.status === "refused" ? [] : COUNTS.filter((key) => detail[key] !== undefined);
    return {
      ...(entry as Pick<HistoryRun, keyof typeof entry>),
      ...(detail.batch !== undefined && { batch: detail.batch }),
      inputs: detail.inputs ?? [],
      ...Object.fromEntries(counts.map((key) => [key, detail[key]])),
      ...(detail.accepted && { accepted: true }),
      ...(reason && { reason }),
    };
  });
}
