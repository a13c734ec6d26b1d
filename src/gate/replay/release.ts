import { typedColumns } from "../../contract/contract.js";
import type { Contract } from "../../contract/model.js";
import type { PartKey, StoredTable } from "../../destination/catalog.js";
import { within } from "../../destination/database-state.js";
import type { Destination } from "../../destination/destination.js";
import type { Change } from "../../destination/store.js";
import type { Batch } from "../../read/batch.js";
import type { TableName } from "../../sql/column-type.js";
import { type Sql, sql } from "../../sql/sql.js";
import type { Bench } from "../bench.js";
import { archiveQuarantine, FINDINGS, FINDINGS_COLUMNS, findingsRows, quarantineOf } from "../quarantine.js";
import type { Flagged } from "../verdicts.js";
import type { Held } from "./held.js";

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

/** Stages the good rows, each in its own batch, and the quarantine without them. */
export async function release(
  contract: Contract,
  good: Sql,
  { held, batch, flagged }: { held: Held; batch: Batch; flagged: Flagged },
  destination: Destination,
  bench: Bench,
): Promise<void> {
  const leaving = await bench.keep(sql`select dq_good.*, dq_id, dq_batch
    from ${good} as dq_good join ${held.relation} as dq_held on dq_held.dq_n = dq_good.dq_n`);
  const touched = (await bench.engine.query(sql`select distinct dq_batch from ${leaving}`)).rows.flat();
  for (const { name, part, owns } of held.batches.filter(({ name }) => touched.includes(name))) {
    const released = await destination.stage(addition(contract, part.key), {
      select: sql`select * from ${leaving} where dq_batch = ${name} order by dq_n`,
    });
    const { provenance } = part;
    if (provenance)
      destination.describe(contract, part.key, {
        ...provenance,
        quarantined: provenance.quarantined - released,
      });
    if (!flagged.verdicts.some(({ onFail }) => onFail === "nullify")) continue;
    const own = {
      ...flagged,
      relation: sql`(select * from ${flagged.relation} where ${owns}) as dq_flagged`,
    };
    await destination.stage(
      {
        table: FINDINGS,
        role: "state",
        columns: FINDINGS_COLUMNS,
        part: { table_name: contract.name, ...part.key },
        replaces: "nothing",
      },
      { select: findingsRows({ contract, batch, flagged: own, batchName: name }) },
    );
  }
  await takeFromQuarantine(
    destination,
    contract,
    { quarantined: held.relation, leaving, reason: "released" },
    bench,
  );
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
