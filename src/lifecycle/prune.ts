import {
  type HistoryEntry,
  lastLoadOf,
  loadsOf,
  rowsOf,
  runPrefix,
  type StoredTable,
} from "../database/catalog.js";
import type { Destination } from "../destination/destination.js";
import { UsageError } from "../errors.js";
import { sum } from "../numbers.js";
import { QUARANTINE_HISTORY, rejectedOf } from "../quarantine/tables.js";
import { allOf, sql } from "../sql/sql.js";
import { type LifecycleOptions, onDestination, type RunDetail, wholeHistory } from "./common.js";

export interface PruneOptions extends LifecycleOptions {
  /** An age in seconds, minutes, hours, days or weeks, such as "90d" or "12h". */
  olderThan: string;
}

interface PruneCounts {
  /** Runs in the history. */
  history: number;
  /** Rows of the quarantine's history. */
  quarantineHistory: number;
  /** Rows that tripped runs saved. */
  rejected: number;
  /** Loads that can no longer be undone. */
  undo: number;
}

export interface PruneResult extends PruneCounts {
  /** `checked` is a dry run. */
  status: "pruned" | "unchanged" | "checked";
  /** What finished before this instant was old. */
  before: string;
}

const SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };

/** Drops old history, quarantine history, rejected rows and undo data. What a retry needs stays. */
export function prune(options: PruneOptions): Promise<PruneResult> {
  return onDestination(options, async (destination) => {
    const before = new Date(Math.max(0, Date.now() - 1000 * secondsOf(options.olderThan))).toISOString();
    const firstKept = runPrefix(before);
    const entries = await wholeHistory(destination);
    const names = new Set([
      ...entries.map(({ table }) => table),
      ...destination.tables.flatMap(({ role, name, undo }) => undo?.table ?? (role === "data" ? name : [])),
    ]);
    const sums: PruneCounts = { history: 0, quarantineHistory: 0, rejected: 0, undo: 0 };
    const forgotten: HistoryEntry[] = [];
    const records = [];
    for (const name of names) {
      const own = destination.tables.filter(
        (table) => (table.undo?.table ?? (table.role === "data" && table.name)) === name,
      );
      const expired = own.filter(({ undo }) => undo && undo.run < firstKept);
      const live = own.filter((table) => !expired.includes(table));
      const rejected = [destination.table(rejectedOf({ name })) ?? []]
        .flat()
        .filter(({ revision }) => revision < firstKept);
      const runs = oldRuns(
        entries.filter(({ table }) => table === name),
        live,
        before,
      );
      const counts: PruneCounts = {
        history: runs.length,
        quarantineHistory: await pruneQuarantineHistory(destination, name, live, firstKept),
        rejected: sum(rejected.map(rowsOf)),
        undo: new Set(expired.map(({ undo }) => undo?.run)).size,
      };
      if (sum(Object.values(counts)) === 0) continue;
      for (const table of [...expired, ...rejected]) await destination.dropTable(table);
      for (const key of Object.keys(sums) as (keyof PruneCounts)[]) sums[key] += counts[key];
      forgotten.push(...runs);
      records.push({ table: name, status: "pruned", detail: { ...counts, before } });
    }
    if (options.dryRun || records.length === 0)
      return { status: options.dryRun ? "checked" : "unchanged", before, ...sums };
    destination.dropParts(QUARANTINE_HISTORY, ({ rows }) => rows === 0);
    if (forgotten.length > 0) await destination.database.state.forget(forgotten);
    options.signal?.throwIfAborted();
    await destination.commit(records);
    return { status: "pruned", before, ...sums };
  });
}

function secondsOf(age: string | undefined): number {
  const [, count, unit = ""] = /^(\d+)\s*([smhdw])$/.exec(age ?? "") ?? [];
  if (count === undefined)
    throw new UsageError("--older-than takes an age such as 90d: a number, then s, m, h, d or w.");
  return Number(count) * (SECONDS[unit] as number);
}

/** An erasure stays, as its proof. So do the table's last load and any later `sensitive` mark, which the report needs. */
function oldRuns(
  entries: HistoryEntry<RunDetail>[],
  live: readonly StoredTable[],
  before: string,
): HistoryEntry[] {
  const lastLoads = live.flatMap((table) => lastLoadOf(table)?.run ?? []).sort();
  const [oldest = ""] = lastLoads;
  return entries.filter(({ run, status, finishedAt, detail }) => {
    const isNeeded =
      status === "erased" ||
      lastLoads.includes(run) ||
      (run > oldest && status !== "published" && detail.sensitive?.length);
    return finishedAt < before && !isNeeded;
  });
}

/** A correction or discard stays while the table holds its file, since loading that again must apply it again. */
async function pruneQuarantineHistory(
  destination: Destination,
  name: string,
  live: readonly StoredTable[],
  firstKept: string,
): Promise<number> {
  const stored = destination.table(QUARANTINE_HISTORY);
  if (!stored?.parts.some(({ key }) => key.table_name === name && (key.run ?? "") < firstKept)) return 0;
  const held = live.flatMap(loadsOf).flatMap(({ inputs }) => inputs.map(({ fingerprint }) => fingerprint));
  // Format 1 did not record the content.
  const isOrphan =
    stored.columns.some((column) => column.name === "content") && sql`content not in (${["", ...held]})`;
  const where = allOf([
    sql`table_name = ${name}`,
    sql`run < ${firstKept}`,
    sql`(reason = 'replaced' or ${isOrphan})`,
  ]);
  return sum(await destination.editRows(QUARANTINE_HISTORY, { where }));
}
