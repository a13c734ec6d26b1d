import { createHash } from "node:crypto";
import type { Contract } from "../contract/model.js";
import { isWithin, type PartKey, STATE_SCHEMA } from "../database/catalog.js";
import { within } from "../database/database-state.js";
import type { Destination } from "../destination/destination.js";
import { rawOf, rowOrder } from "../gate/convert/typed-rows.js";
import { blamedName, blamedValue, type Flagged, storable } from "../gate/flags.js";
import type { Batch } from "../read/batch.js";
import { noRows, type TableName, type TypedColumn } from "../sql/column-type.js";
import type { Dialect } from "../sql/dialect.js";
import { id, type Sql, sql, unionAll } from "../sql/sql.js";

export const quarantineOf = ({ name }: TableName): TableName => ({ schema: "quarantine", name });

/** The rows that the last tripped run would have quarantined. */
export const rejectedOf = ({ name }: TableName): TableName => ({
  schema: STATE_SCHEMA,
  name: `rejected_${name}`,
});

export const FINDINGS: TableName = { schema: STATE_SCHEMA, name: "findings" };
export const QUARANTINE_HISTORY: TableName = { schema: STATE_SCHEMA, name: "quarantine_history" };

function columns(...names: string[]): TypedColumn[] {
  return names.map((name) => ({ name, type: name === "dq_line" ? "integer" : "text" }));
}

const ORIGIN: TypedColumn[] = columns("dq_error_log", "dq_id", "dq_source", "dq_line", "dq_batch", "dq_raw");

/** `content` is the fingerprint of the row's input, and `corrected` a JSON object of the cells that a person changed. */
export const HISTORY_COLUMNS: TypedColumn[] = [
  ...columns("table_name", "run", "reason", "cells"),
  ...ORIGIN,
  ...columns("content", "corrected"),
];

export const FINDINGS_COLUMNS: TypedColumn[] = columns(
  "table_name",
  "column_name",
  "check_name",
  "value",
  "message",
  "dq_source",
  "dq_line",
  "dq_batch",
);

export function quarantineColumns(contract: Contract): TypedColumn[] {
  return [...columns(...contract.columns.map(({ name }) => name)), ...ORIGIN];
}

/** A judged batch's failures, with what names its rows. */
export interface Rejects {
  contract: Contract;
  batch: Batch;
  flagged: Flagged;
  dialect: Dialect;
  batchName: string;
  /** Starts each `dq_id`. It comes from the inputs' content, so a retry gives the same ids. */
  idPrefix: string;
}

export function idPrefixOf(inputs: readonly { fingerprint: string }[]): string {
  const content = inputs.map(({ fingerprint }) => fingerprint).join();
  return createHash("sha256").update(content).digest("hex").slice(0, 12);
}

function sourceName({ sources }: Batch): Sql {
  return sql`(array[${[...sources.map(({ name }) => name), ""]}])[dq_file + 1]`;
}

export function quarantineRows({ contract, batch, flagged, dialect, batchName, idPrefix }: Rejects): Sql {
  const entry = (column: Sql, check: Sql, value: Sql, message: Sql): Sql =>
    dialect.jsonObject([
      ["column", column],
      ["check", check],
      ["value", value],
      ["message", message],
    ]);
  const none = sql`cast(null as varchar)`;
  const entries = flagged.verdicts.map((verdict) => {
    const logged = entry(
      sql`cast(${blamedName(verdict)} as varchar)`,
      sql`${verdict.name}`,
      blamedValue(verdict, contract),
      sql`${verdict.message}`,
    );
    return sql`case when ${verdict.flag} then ${logged} end`;
  });
  const number = batch.isUnordered
    ? sql`row_number() over (order by ${rowOrder(contract, true)})`
    : sql`dq_n + 1`;
  const select = (cells: Sql[], log: Sql, idStart: string, raw: Sql): Sql => sql`select dq_file, dq_n,
    ${contract.columns.map(({ name }, index) => sql`${cells[index] ?? none} as ${id(name)}`)},
    '[' || ${log} || ']' as dq_error_log, ${idStart} || cast(${number} as varchar) as dq_id, ${sourceName(batch)} as dq_source,
    cast(dq_line as bigint) as dq_line, ${batchName} as dq_batch, ${raw} as dq_raw`;
  const cells = contract.columns.map((column) => storable(rawOf(contract, column)));
  const failing = sql`${select(cells, sql`concat_ws(',', ${[...entries, none]})`, `${idPrefix}-`, none)} from ${flagged.relation} where dq_rejected`;
  if (batch.sources.every((source) => source.tally.broken === 0)) return failing;
  const broken = sql`${select([], entry(none, sql`dq_check`, none, sql`dq_message`), `${idPrefix}-r`, storable(sql`dq_raw`))} from (${batch.broken}) as dq_broken`;
  return sql`select * from (${unionAll([failing, broken])}) as dq_rejects order by dq_file, dq_line, dq_n`;
}

/** The text of each cell that was published as NULL. */
export function findingsRows({
  contract,
  batch,
  flagged,
  batchName,
}: Omit<Rejects, "dialect" | "idPrefix">): Sql {
  const findings = flagged.verdicts
    .filter((verdict) => verdict.onFail === "nullify")
    .map((verdict) => {
      const finding = [
        contract.name,
        blamedName(verdict),
        verdict.name,
        blamedValue(verdict, contract),
        verdict.message,
      ];
      return sql`select ${finding}, ${sourceName(batch)}, dq_line, ${batchName}
        from ${flagged.relation} where ${verdict.flag} and not dq_rejected`;
    });
  return unionAll([noRows(FINDINGS_COLUMNS), ...findings]);
}

/** Which rows leave a quarantine, and why. Default: all those of the part. */
interface Departure {
  reason: "replaced" | "released" | "discarded";
  part: PartKey;
  /** Picks the rows by its `dq_id`, and has their `dq_content` and `dq_corrected`. */
  leaving?: Sql;
}

/** Copies quarantined rows that are about to go into the history, each with its cells as one JSON object. */
export async function archiveQuarantine(
  destination: Destination,
  table: TableName,
  { reason, part, leaving }: Departure,
  dialect: Dialect,
): Promise<void> {
  const stored = destination.table(quarantineOf(table));
  const hasRows = stored?.parts.some((each) => each.rows > 0 && isWithin(each, part));
  const rows = hasRows && (await destination.read(quarantineOf(table)));
  if (!stored || !rows) return;
  const cells = stored.columns
    .filter(({ name }) => !name.startsWith("dq_"))
    .map(({ name }) => [name, id(name)] as const);
  const key = { table_name: table.name, run: destination.run };
  const departing = leaving
    ? sql`select dq_old.*, dq_content, dq_corrected from (${rows}) as dq_old join ${leaving} as dq_leaving on dq_old.dq_id = dq_leaving.dq_id and dq_old.dq_batch = dq_leaving.dq_batch`
    : sql`select *, cast(null as varchar) as dq_content, cast(null as varchar) as dq_corrected from (${rows}) as dq_old where ${within(part)}`;
  await destination.stage(
    {
      table: QUARANTINE_HISTORY,
      role: "state",
      columns: HISTORY_COLUMNS,
      part: key,
      replaces: "nothing",
    },
    {
      select: sql`select ${table.name} as table_name, ${key.run} as run, ${reason} as reason, ${dialect.jsonObject(cells)} as cells,
        ${ORIGIN.map(({ name }) => id(name))}, dq_content as content, dq_corrected as corrected from (${departing}) as dq_departing`,
    },
  );
}
