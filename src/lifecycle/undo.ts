import {
  isWhole,
  isWithin,
  lastLoadOf,
  loadsOf,
  type PartKey,
  type Provenance,
  rowsOf,
  type StoredTable,
  type UndoMark,
} from "../database/catalog.js";
import { within } from "../database/write.js";
import type { Destination } from "../destination/destination.js";
import { madeStaleBy } from "../destination/lineage.js";
import { UsageError } from "../errors.js";
import { sum } from "../numbers.js";
import { archiveQuarantine } from "../quarantine/archive.js";
import { FINDINGS, quarantineOf } from "../quarantine/tables.js";
import { displayName, type TableName } from "../sql/column-type.js";
import { quotedList } from "../text.js";
import { type LifecycleOptions, loadedTable, noSuchTable, onDestination, wholeHistory } from "./common.js";
import { checkRestorable, type Reversal, restoreParts, restoreTable } from "./restore.js";
import { planUnmerge } from "./unmerge.js";

export interface UndoOptions extends LifecycleOptions {
  /** Under `append`, the batch to take out. Default: take back the last load. */
  batch?: string;
}

export interface UndoResult {
  /** `checked` is a dry run. */
  status: "undone" | "checked";
  table: string;
  /** The load that was taken back. */
  load: { run: string; batch: string; inputs: string[] };
  /** The rows that leave the table. A row that gets its earlier values back counts here and in `restored`. */
  removed: number;
  /** The earlier rows that come back. */
  restored: number;
  /** The rows in the table afterwards. */
  rows: number;
  /** The rows that leave the quarantine, for its history. */
  quarantined: number;
  /** The recipes whose inputs changed. */
  staleRecipes: string[];
}

/** Takes back a table's last load or one batch, with its quarantine and the rows released from that since. */
export function undo(name: string, options: UndoOptions): Promise<UndoResult> {
  return onDestination(options, async (destination) => {
    const { batch, dryRun } = options;
    const table = loadedTable(destination, name);
    if (!table) throw noSuchTable(destination, name);
    const load = chosenLoad(table, batch);
    const part = table.merge
      ? { dq_batch: load.batch }
      : (table.parts.find(({ provenance }) => provenance === load)?.key ?? {});
    const isOfLoad = (run: string, itsBatch: string | undefined): boolean =>
      batch === undefined ? run === load.run : itsBatch === batch;
    const retained = destination.tables.filter(
      ({ undo }) => undo?.table === table.name && isOfLoad(undo.run, undo.batch),
    );
    // Rows that were kept before the table changed its mode no longer fit it.
    const earlier = (of: UndoMark["of"]): StoredTable | undefined =>
      batch === undefined
        ? retained.find(({ undo }) => undo?.of === of && undo.batch === part.dq_batch)
        : undefined;
    const before = earlier(table.merge ? "merge" : "table");
    if (batch === undefined) requireEarlierRows(table, load, part, before);

    const reversal = table.merge
      ? await planUnmerge(destination, table, load, before)
      : await planTakeBack(destination, table, part, before);
    const { removed, restored } = reversal;
    const quarantined = rowsWithin(destination.table(quarantineOf(table)), part);
    const counts = { removed, restored, rows: rowsOf(table) - removed + restored, quarantined };
    const inputs = load.inputs.map((input) => input.name);
    const result = (status: UndoResult["status"]): UndoResult => ({
      status,
      table: table.name,
      load: { run: load.run, batch: load.batch, inputs },
      ...counts,
      staleRecipes: madeStaleBy(destination.run, destination.tables),
    });
    if (dryRun) {
      destination.update(table, {});
      return result("checked");
    }

    await archiveQuarantine(destination, table, { reason: "replaced", part }, destination.executor.dialect);
    await takeBack(destination, quarantineOf(table), part, earlier("quarantine"));
    await takeBack(destination, FINDINGS, { table_name: table.name, ...part }, earlier("findings"));
    await reversal.stage();
    for (const each of retained) await destination.dropTable(each);
    // Drift rules and the report learn from published loads only.
    const withdrawn = (await wholeHistory(destination, table.name)).filter(
      ({ run, status, detail }) => status === "published" && isOfLoad(run, detail.batch),
    );
    if (withdrawn.length > 0) await destination.database.state.forget(withdrawn);
    options.signal?.throwIfAborted();
    await destination.commit([
      {
        table: table.name,
        status: "undone",
        detail: { ...counts, undone: load.run, batch: load.batch, inputs },
      },
      ...withdrawn.map((entry) => ({ ...entry, status: "withdrawn" })),
    ]);
    return result("undone");
  });
}

async function planTakeBack(
  destination: Destination,
  table: StoredTable,
  part: PartKey,
  before: StoredTable | undefined,
): Promise<Reversal> {
  if (before && !isWhole(part)) await checkRestorable(destination, table, part, before);
  return {
    removed: rowsWithin(table, part),
    restored: rowsOf(before),
    stage: () => takeBack(destination, table, part, before),
  };
}

function rowsWithin(table: StoredTable | undefined, key: PartKey): number {
  return sum(table?.parts.filter((part) => isWithin(part, key)).map(({ rows }) => rows) ?? []);
}

function chosenLoad(table: StoredTable, batch: string | undefined): Provenance {
  const last = lastLoadOf(table);
  if (!last) throw new UsageError(`There is nothing to undo: ${displayName(table)} holds no load.`);
  if (batch === undefined) return last;
  if (table.merge || table.parts.some(({ key }) => key.dq_batch === undefined)) {
    throw new UsageError(
      `--batch takes out a batch under "mode: append" only. Leave it out to take back the last load of ${displayName(table)}.`,
    );
  }
  const loads = loadsOf(table);
  const load = loads.find((each) => each.batch === batch);
  if (load) return load;
  const names = quotedList(loads.map((each) => each.batch).reverse());
  throw new UsageError(`${displayName(table)} has no batch "${batch}". It has ${names}.`);
}

/** Refuses to take back a load whose predecessor's rows are gone. */
function requireEarlierRows(
  table: StoredTable,
  load: Provenance,
  part: PartKey,
  before: StoredTable | undefined,
): void {
  const isBatch = !isWhole(part) && !table.merge;
  const isFirst = load.isFirst && (isBatch || loadsOf(table).length === 1);
  if (before ? before.parts.length > 0 : isFirst) return;
  const other = !isBatch ? "" : `, or take the batch out with --batch ${load.batch}`;
  throw new UsageError(
    `There is nothing to undo: the rows that the last load of ${displayName(table)} replaced are not kept. ` +
      `Load the earlier files again${other}. "retain: { undo: N }" in the contract says how many loads can be undone.`,
  );
}

/** Empties a part of a table, and gives it its earlier rows if it had any. */
async function takeBack(
  destination: Destination,
  table: TableName,
  part: PartKey,
  earlier: StoredTable | undefined,
): Promise<void> {
  if (earlier && isWhole(part)) return restoreTable(destination, table, earlier);
  if (!destination.table(table)?.parts.some((each) => isWithin(each, part))) return;
  if (earlier) return restoreParts(destination, table, part, earlier);
  await destination.editRows(table, { where: within(part) });
  destination.dropParts(table, (each) => isWithin(each, part));
}
