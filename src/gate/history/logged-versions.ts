import { isDeepStrictEqual } from "node:util";
import type { Contract } from "../../contract/model.js";
import { columnsNamed } from "../../contract/row-rules.js";
import { lastLoadOf, rowsOf, type StoredTable } from "../../database/catalog.js";
import { storedColumn } from "../../database/column-changes.js";
import { keyLogOf } from "../../quarantine/tables.js";
import type { Sql } from "../../sql/sql.js";
import type { TableRun } from "../run.js";
import { tableColumns } from "../table-changes.js";
import { mergesRows } from "../write-modes.js";

/** The table's key log, unless it is left from a table that was since replaced, or from another key. */
export function keyLogFor({ contract, destination }: TableRun): StoredTable | undefined {
  const table = destination?.table(contract);
  const key = keyColumns(contract).map((column) => storedColumn(table?.columns ?? [], column)?.name);
  const isCurrent = mergesRows(contract) && isDeepStrictEqual(table?.merge?.key.toSorted(), key.toSorted());
  return isCurrent && lastLoadOf(table) ? destination?.table(keyLogOf(contract)) : undefined;
}

/** The logged versions, with the table's columns. Those whose key is not among `rows` may be left out. */
export async function loggedVersions(run: TableRun, rows: Sql): Promise<Sql | undefined> {
  const log = keyLogFor(run);
  if (!log || rowsOf(log) === 0) return undefined;
  return run.destination?.readAs(log, tableColumns(run), { columns: keyColumns(run.contract), rows });
}

export function keyColumns(contract: Contract): Contract["columns"] {
  return columnsNamed(contract, contract.key?.value ?? []);
}
