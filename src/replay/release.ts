import { typedColumns } from "../contract/contract.js";
import type { Column, Contract } from "../contract/model.js";
import type { PartKey, StoredTable } from "../database/catalog.js";
import { within } from "../database/database-state.js";
import type { Executor } from "../database/executor.js";
import type { Change } from "../database/store.js";
import type { Destination } from "../destination/destination.js";
import { rawOf } from "../gate/convert/typed-rows.js";
import { type Flagged, storable } from "../gate/flags.js";
import {
  archiveQuarantine,
  FINDINGS,
  FINDINGS_COLUMNS,
  findingsRows,
  quarantineOf,
} from "../quarantine/tables.js";
import type { Batch } from "../read/batch.js";
import { isNumeric, isTemporal, type TableName } from "../sql/column-type.js";
import type { Dialect } from "../sql/dialect.js";
import { firstOf, id, type Sql, sql } from "../sql/sql.js";
import type { Candidates } from "./candidates.js";
import type { Held } from "./snapshot.js";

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
  { held, batch, flagged, edits }: { held: Held; batch: Batch; flagged: Flagged } & Pick<Candidates, "edits">,
  destination: Destination,
  executor: Executor,
): Promise<void> {
  // A number or date is recorded as its value, which no later reading of the file's formats can change.
  const corrected = edits.map(({ column, isEdited }): [string, Sql] => {
    const isSpelled = isNumeric(column.type) || isTemporal(column.type);
    const value = isSpelled ? [plainText(column, sql`dq_good.${id(column.name)}`, executor.dialect)] : [];
    const text = sql`coalesce(${[...value, storable(rawOf(contract, column))]}, '')`;
    return [column.name, firstOf([[isEdited, text]])];
  });
  const leaving = await executor.keep(sql`select dq_good.*, dq_held.dq_id, dq_batch,
      ${corrected.length > 0 ? executor.dialect.jsonObject(corrected) : sql`'{}'`} as dq_corrected
    from ${good} as dq_good join (select dq_n, dq_id, dq_batch from ${held.relation}) as dq_held on dq_held.dq_n = dq_good.dq_n
    join (${batch.rows}) as dq_row on dq_row.dq_n = dq_good.dq_n`);
  const touched = (await executor.engine.query(sql`select distinct dq_batch from ${leaving}`)).rows.flat();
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
    executor,
  );
}

/** `1.234` gets a further zero, so that it is never taken for thousands if its row is quarantined again. */
function plainText({ type }: Column, value: Sql, dialect: Dialect): Sql {
  const text = sql`cast(${value} as varchar)`;
  if (!isNumeric(type)) return text;
  return firstOf([[dialect.matches(text, String.raw`-?\d+\.\d{3}`), sql`${text} || '0'`]], text);
}

/**
 * Moves the rows whose `dq_id` is in `leaving` from the quarantine to its history.
 * `quarantined` is a copy of the quarantine, which staging does not change; `leaving` also has `dq_batch` and `dq_corrected`.
 */
export async function takeFromQuarantine(
  destination: Destination,
  table: TableName,
  { quarantined, leaving, reason }: { quarantined: Sql; leaving: Sql; reason: "released" | "discarded" },
  { engine, dialect }: Executor,
): Promise<void> {
  const { columns, parts } = destination.table(quarantineOf(table)) as StoredTable;
  // Two batches with the same content have the same ids.
  const isLeaving = sql`dq_batch || dq_id in (select dq_batch || dq_id from ${leaving})`;
  const loads = destination.tables
    .filter(({ role, name }) => role === "data" && name === table.name)
    .flatMap((each) => each.parts.flatMap((part) => part.provenance ?? []));
  const inputs = loads.flatMap(({ batch, inputs }) =>
    inputs.map(({ name, fingerprint }) => sql`(${batch}, ${name}, ${fingerprint})`),
  );
  const recorded = sql`(select dq_held.dq_id, dq_held.dq_batch, min(dq_corrected) as dq_corrected, min(dq_inputs.content) as dq_content
    from ${quarantined} as dq_held
    join ${leaving} as dq_gone on dq_gone.dq_id = dq_held.dq_id and dq_gone.dq_batch = dq_held.dq_batch
    left join (values ${[sql`('', '', '')`, ...inputs]}) as dq_inputs (batch, source, content)
      on dq_held.dq_batch = dq_inputs.batch and dq_held.dq_source = dq_inputs.source
    group by 1, 2)`;
  await archiveQuarantine(destination, table, { reason, part: {}, leaving: recorded }, dialect);
  const batches = (await engine.query(sql`select distinct dq_batch from ${leaving}`)).rows.flat();
  for (const { key } of parts) {
    if (key.dq_batch !== undefined && !batches.includes(key.dq_batch)) continue;
    await destination.stage(
      { table: quarantineOf(table), role: "rejects", columns, part: key, replaces: "part" },
      { select: sql`select * from ${quarantined} where ${within(key)} and not ${isLeaving} order by dq_n` },
    );
  }
}
