import { typedColumns } from "../../contract/contract.js";
import type { Contract } from "../../contract/model.js";
import type { PartKey, StoredTable } from "../../destination/catalog.js";
import { within } from "../../destination/database-state.js";
import type { Destination } from "../../destination/destination.js";
import type { Change } from "../../destination/store.js";
import type { TableName } from "../../sql/column-type.js";
import { type Sql, sql } from "../../sql/sql.js";
import type { Bench } from "../bench.js";
import { archiveQuarantine, quarantineOf } from "../quarantine.js";

/** Further rows for a part of the contract's table. */
export function addition(contract: Contract, part: PartKey): Change {
  const batch = contract.mode === "append" ? [{ name: "dq_batch", type: "text" } as const] : [];
  return {
    table: contract,
    role: "data",
    columns: [...typedColumns(contract), ...batch],
    part,
    replaces: "nothing",
  };
}

/**
 * Moves the rows whose `dq_id` is in `leaving` from the quarantine to its history.
 * `quarantined` is a copy of the quarantine, which staging does not change; `leaving` also has `dq_batch`.
 */
export async function takeFromQuarantine(
  destination: Destination,
  table: TableName,
  { quarantined, leaving, reason }: { quarantined: Sql; leaving: Sql; reason: "released" | "discarded" },
  { engine, dialect }: Bench,
): Promise<void> {
  const { columns, parts } = destination.table(quarantineOf(table)) as StoredTable;
  const isLeaving = sql`dq_id in (select dq_id from ${leaving})`;
  await archiveQuarantine(destination, table, { reason, part: {}, where: isLeaving }, dialect);
  const batches = (await engine.query(sql`select distinct dq_batch from ${leaving}`)).rows.flat();
  for (const { key } of parts) {
    if (key.dq_batch !== undefined && !batches.includes(key.dq_batch)) continue;
    await destination.stage(
      { table: quarantineOf(table), role: "rejects", columns, part: key, replaces: "part" },
      { select: sql`select * from ${quarantined} where ${within(key)} and not ${isLeaving} order by dq_n` },
    );
  }
}
