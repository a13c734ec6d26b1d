import type { Contract } from "../../contract/model.js";
import { loadsOf, type StoredTable } from "../../database/catalog.js";
import { FINDINGS, QUARANTINE_HISTORY, quarantineOf } from "../../quarantine/tables.js";
import type { TableName } from "../../sql/column-type.js";
import { firstOf, id, type Sql, sql } from "../../sql/sql.js";
import type { LoadRun } from "../run.js";
import type { Baseline } from "./loads.js";

/** The columns of the quarantine's history and of the findings that hold cells by their column's name. */
export const CELL_OBJECTS: string[] = ["cells", "corrected"];

/** The contract's renames that a table has yet to follow. */
export function pendingRenames(
  { columns }: Contract,
  table: StoredTable | undefined,
): [from: string, to: string][] {
  return columns.flatMap(({ name, renamed_from }) =>
    renamed_from !== undefined && table?.columns.some((own) => own.name === renamed_from)
      ? [[renamed_from, name]]
      : [],
  );
}

/** A JSON object of cells, under their columns' new names. Inside a value, a quote is escaped and so never matches. */
export function withRenamedKeys(json: Sql, renames: readonly [from: string, to: string][]): Sql {
  return renames
    .flatMap((names) => ["{", ","].map((start) => names.map((name) => `${start}${JSON.stringify(name)}:`)))
    .reduce((text, names) => sql`replace(${text}, ${names})`, json);
}

/** Lists what earlier loads learnt about a column under its new name too. The old one stays, since the run may not commit. */
export function followRenamesInBaselines(contract: Contract, table: StoredTable | undefined): void {
  for (const [from, to] of pendingRenames(contract, table)) {
    for (const { baseline } of loadsOf(table)) {
      const { spellings, proved = {}, currencies = {}, converted = [], statistics } = baseline as Baseline;
      for (const formats of [...spellings, ...converted, proved, currencies] as Record<string, unknown>[])
        if (Object.hasOwn(formats, from)) formats[to] = formats[from];
      if (statistics.some(({ column }) => column === to)) continue;
      statistics.push(
        ...statistics.filter(({ column }) => column === from).map((each) => ({ ...each, column: to })),
      );
    }
  }
}

/** Stages the renames in the stored corrections and findings. It comes before the quarantine itself follows them. */
export async function renameInRecords({ contract, destination }: LoadRun): Promise<void> {
  const renames = pendingRenames(contract, destination.table(quarantineOf(contract)));
  if (renames.length === 0) return;
  const where = sql`table_name = ${contract.name}`;
  const renamedObjects = (table: TableName): Record<string, Sql> => {
    const objects = destination.table(table)?.columns.filter(({ name }) => CELL_OBJECTS.includes(name)) ?? [];
    return Object.fromEntries(objects.map(({ name }) => [name, withRenamedKeys(id(name), renames)]));
  };
  await destination.editRows(QUARANTINE_HISTORY, { where, set: renamedObjects(QUARANTINE_HISTORY) });
  const names = renames.map(([from, to]) => [sql`column_name = ${from}`, sql`${to}`] as const);
  const set = { ...renamedObjects(FINDINGS), column_name: firstOf(names, sql`column_name`) };
  await destination.editRows(FINDINGS, { where, set });
}
