import { isDeepStrictEqual } from "node:util";
import type { Contract } from "../../contract/model.js";
import {
  lastLoadOf,
  loadsOf,
  STATE_SCHEMA,
  type StoredTable,
  type UndoMark,
} from "../../database/catalog.js";
import type { Change } from "../../database/write.js";
import { type Destination, undoTableName } from "../../destination/destination.js";
import { quarantineOf } from "../../quarantine/tables.js";
import type { TableName } from "../../sql/column-type.js";
import { haveSameKey } from "../../sql/merge.js";
import { type Sql, sql } from "../../sql/sql.js";
import { uniquenessRules } from "../rules/duplicates.js";
import type { LoadRun } from "../run.js";
import { writeModeOf } from "../write-modes.js";
import { ADDED_VALUES } from "./added-columns.js";

function retainedRuns({ retain }: Contract): number {
  return retain?.undo ?? 1;
}

/** Whether a load keeps what it replaces. A role that only writes to another's table does not. */
export async function mayRetain(contract: Contract, destination: Destination): Promise<boolean> {
  if (retainedRuns(contract) === 0 || !destination.table(contract)) return false;
  for (const table of [contract, quarantineOf(contract)])
    if (destination.table(table) && (await destination.database.owns?.(table)) === false) return false;
  return true;
}

export function undoMark(
  { contract, retains }: LoadRun,
  of: UndoMark["of"],
  batchName: string,
): Change["retain"] {
  if (!retains) return undefined;
  const unique = uniquenessRules(contract)
    .filter(({ onFail }) => onFail !== "warn")
    .map(({ columns }) => columns.map(({ name }) => name));
  return { table: contract.name, of, batch: writeModeOf(contract).partOf(batchName).dq_batch, unique };
}

/** Keeps the changes that take a load's merge back. `before` is the table as the load found it. */
export async function retainMerge(
  run: LoadRun,
  inverse: Sql,
  before: StoredTable | undefined,
  batchName: string,
): Promise<void> {
  const { contract, destination } = run;
  const mark = undoMark(run, "merge", batchName);
  if (!mark || !before) return;
  const table = { schema: STATE_SCHEMA, name: undoTableName("merge") };
  const change = { ...inverseChange(run, table), replaces: "table", derivedFrom: before } as const;
  await destination.stage(change, { select: inverse });
  destination.update(table, {
    undo: { ...mark, run: destination.run },
    indexing: { key: contract.key?.value },
  });
  const resent = loadsOf(before).find(({ batch }) => batch === batchName);
  if (resent) destination.setProvenance(table, {}, resent);
}

/**
 * After a replay's merge. Rows released from the last load's batch are undone with that load.
 * Those of an earlier batch would be lost by an undo, so they end it.
 */
export async function retainReplayedMerge(
  run: LoadRun,
  inverse: Sql,
  batches: readonly unknown[],
): Promise<void> {
  const { contract, destination } = run;
  const last = lastLoadOf(destination.table(contract));
  const retained = destination.tables.filter(({ undo }) => undo?.table === contract.name);
  const table = retained.find(({ undo }) => undo?.of === "merge" && undo.run === last?.run);
  const change =
    table && ({ ...inverseChange(run, table), replaces: "nothing", derivedFrom: table } as const);
  const isOwn =
    batches.every((batch) => batch === last?.batch) && isDeepStrictEqual(table?.columns, change?.columns);
  if (!isOwn || (table && (await destination.database.owns?.(table)) === false)) {
    // The mark, not the drop, ends the undo: this role may be unable to drop them.
    for (const each of retained) destination.update(each, { undo: each.undo && { ...each.undo, run: "" } });
  } else if (change) {
    const kept = (await destination.read(table)) as Sql;
    await destination.stage(change, {
      select: sql`select * from (${inverse}) as dq_new
        where not exists (select 1 from (${kept}) as dq_old where ${haveSameKey(contract.key?.value ?? [])})`,
    });
  }
}

function inverseChange({ contract, destination }: LoadRun, table: TableName): Omit<Change, "replaces"> {
  const columns = destination.table(contract)?.columns ?? [];
  return { table, role: "undo", columns: [...columns, { name: "dq_action", type: "text" }, ADDED_VALUES] };
}

/** Drops what is kept for more runs than the contract asks. */
export async function expireUndo(contract: Contract, destination: Destination): Promise<void> {
  const retained = destination.tables.filter(({ undo }) => undo?.table === contract.name);
  const runs = [...new Set(retained.map(({ undo }) => undo?.run))].sort().reverse();
  const expired = ["", ...runs.slice(retainedRuns(contract))];
  for (const table of retained.filter(({ undo }) => expired.includes(undo?.run ?? "")))
    if ((await destination.database.owns?.(table)) !== false) await destination.dropTable(table);
}
