import { isSameTable } from "../database/catalog.js";
import type { Change } from "../database/write.js";
import { RefusedError, UsageError } from "../errors.js";
import { quarantineColumns, quarantineOf } from "../quarantine/tables.js";
import { displayName, noRows, type TypedColumn } from "../sql/column-type.js";
import { assumeBatches } from "./history/adoption.js";
import { followRenamesInBaselines, pendingRenames } from "./history/renames.js";
import { undoMark } from "./history/retention.js";
import { checkWidening, hasColumns } from "./history/stored-rows.js";
import { enforcedKey } from "./rules/duplicates.js";
import type { LoadRun, TableRun } from "./run.js";
import { writeModeOf } from "./write-modes.js";

/** The columns of the contract's table. */
export function tableColumns({ contract, hooks }: TableRun): TypedColumn[] {
  return [
    ...contract.columns.map((column) => ({
      name: column.name,
      renamed_from: column.renamed_from,
      type: (hooks?.storeAs?.(column) ?? column).type,
    })),
    ...writeModeOf(contract).addedColumns,
  ];
}

/** What loading a batch of this name does to the contract's table and to its quarantine. */
export function changesOf(run: LoadRun, batchName: string): { table: Change; quarantine: Change } {
  const { contract, destination } = run;
  const mode = writeModeOf(contract);
  const part = mode.partOf(batchName);
  const replaces = destination.table(contract) ? mode.replaces : "table";
  const { indexes } = contract;
  return {
    table: {
      table: contract,
      role: "data",
      columns: tableColumns(run),
      part,
      replaces,
      key: enforcedKey(contract) ?? [],
      indexes,
      retain: undoMark(run, "table", batchName),
    },
    quarantine: {
      table: quarantineOf(contract),
      role: "rejects",
      columns: quarantineColumns(contract),
      part,
      replaces: replaces === "keys" ? "part" : replaces,
      retain: undoMark(run, "quarantine", batchName),
    },
  };
}

/** Refuses, before any file is read, a contract whose rows the destination could not take. */
export async function checkFit(run: LoadRun): Promise<void> {
  const { contract, destination, batchName = "new" } = run;
  const namesake = destination.tables.find(
    (table) =>
      table.role === "data" &&
      table.name.toLowerCase() === contract.name.toLowerCase() &&
      !isSameTable(table, contract),
  );
  if (namesake) {
    throw new UsageError(
      `${destination.label} already has ${displayName(namesake)}, and a name is unique within a destination. Drop that table, or rename the contract.`,
    );
  }
  assumeBatches(run);
  followRenamesInBaselines(contract, destination.table(contract));
  const { table, quarantine } = changesOf(run, batchName);
  const write = await destination.plan(table);
  const { kept } = write;
  await checkWidening(run, write);
  await destination.plan(quarantine);
  const added = contract.columns.find(
    (column) => kept && !column.nullable.value && !hasColumns(kept, [column]),
  );
  if (added) {
    throw new RefusedError(
      `${displayName(contract)} has rows without the new column "${added.name}". Make it nullable, or give the contract a new name.`,
    );
  }
}

/** Brings the quarantine to the contract's mode and column names, where the run's own rows have not. */
export async function followInQuarantine({ contract, destination }: LoadRun): Promise<void> {
  const table = quarantineOf(contract);
  const stored = destination.table(table);
  if (!destination.isAssumed(table) && pendingRenames(contract, stored).length === 0) return;
  const columns = quarantineColumns(contract);
  await destination.stage(
    { table, role: "rejects", columns, part: stored?.parts[0]?.key, replaces: "nothing" },
    { select: noRows(columns) },
  );
}
