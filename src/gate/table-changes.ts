import { typedColumns } from "../contract/contract.js";
import type { Contract } from "../contract/model.js";
import { isSameTable, type PartKey } from "../database/catalog.js";
import type { Change } from "../database/store.js";
import type { Destination } from "../destination/destination.js";
import { RefusedError, UsageError } from "../errors.js";
import { quarantineColumns, quarantineOf } from "../quarantine/tables.js";
import { displayName } from "../sql/column-type.js";
import { rejects, uniquenessRules } from "./rules/duplicates.js";

export interface TableOptions {
  /** Names the batch. Under `append`, loading again with the same name replaces that batch. */
  batch?: string;
  /** The month that the data describes, for the manifest. */
  sourceMonth?: string;
  /** Under `replace`, stores every column as text once it is judged by its type. */
  asText?: { dateFormat: string };
}

/** What loading a batch does to the contract's table and to its quarantine. */
export function changesOf(
  contract: Contract,
  { batch = "new", asText }: TableOptions,
  destination: Destination,
): { table: Change; quarantine: Change } {
  const isAppend = contract.mode === "append";
  const part: PartKey = isAppend ? { dq_batch: batch } : {};
  const replaces = isAppend && destination.table(contract) ? "part" : "table";
  const columns = typedColumns(contract).map(({ name, type }) => ({ name, type: asText ? "text" : type }));
  if (isAppend) columns.push({ name: "dq_batch", type: "text" });
  const key = enforcedKey(contract);
  return {
    table: { table: contract, role: "data", columns, part, replaces, key, indexes: contract.indexes },
    quarantine: {
      table: quarantineOf(contract),
      role: "rejects",
      columns: quarantineColumns(contract),
      part,
      replaces,
    },
  };
}

/** Refuses now what staging would refuse after the work. */
export async function checkFit(
  contract: Contract,
  options: TableOptions,
  destination: Destination,
): Promise<void> {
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
  const { table, quarantine } = changesOf(contract, options, destination);
  const { kept } = await destination.plan(table);
  await destination.plan(quarantine);
  const added = contract.columns.find(
    (column) => kept && !column.nullable.value && !kept.columns.some(({ name }) => name === column.name),
  );
  if (added) {
    throw new RefusedError(
      `${displayName(contract)} has rows without the new column "${added.name}". Make it nullable, or give the contract a new name.`,
    );
  }
}

/** The contract's key, if no published row can repeat it or lack a part of it. */
function enforcedKey(contract: Contract): string[] | undefined {
  const key = uniquenessRules(contract).at(-1);
  const settings = key?.columns.flatMap(({ typeRule, nullable }) => [typeRule, nullable]) ?? [];
  const isComplete = settings.every(({ on_fail = "quarantine" }) => rejects({ onFail: on_fail }));
  return key && rejects(key) && isComplete ? contract.key?.value : undefined;
}
