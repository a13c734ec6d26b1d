import { isWithin, loadsOf, type PartKey, type StoredTable } from "../database/catalog.js";
import type { Executor } from "../database/executor.js";
import { within } from "../database/write.js";
import type { Destination } from "../destination/destination.js";
import type { TableName, TypedColumn } from "../sql/column-type.js";
import type { Dialect } from "../sql/dialect.js";
import { id, type Sql, sql } from "../sql/sql.js";
import { HISTORY_COLUMNS, ORIGIN, QUARANTINE_HISTORY, quarantineOf } from "./tables.js";

/** The loaded table, or its contract, whose new names the cells take. */
type Source = TableName & { columns: TypedColumn[] };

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
  table: Source,
  { reason, part, leaving }: Departure,
  dialect: Dialect,
): Promise<void> {
  const stored = destination.table(quarantineOf(table));
  const hasRows = stored?.parts.some((each) => each.rows > 0 && isWithin(each, part));
  const rows = hasRows && (await destination.read(quarantineOf(table)));
  if (!stored || !rows) return;
  const cells = stored.columns
    .filter(({ name }) => !name.startsWith("dq_"))
    .map(
      ({ name }) =>
        [table.columns.find((each) => each.renamed_from === name)?.name ?? name, id(name)] as const,
    );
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

/**
 * Moves the rows whose `dq_id` is in `leaving` from the quarantine to its history.
 * `quarantined` is a copy of the quarantine, which staging does not change; `leaving` also has `dq_batch` and `dq_corrected`.
 */
export async function takeFromQuarantine(
  destination: Destination,
  table: Source,
  { quarantined, leaving, reason }: { quarantined: Sql; leaving: Sql; reason: "released" | "discarded" },
  { engine, dialect }: Executor,
): Promise<void> {
  const { columns, parts } = destination.table(quarantineOf(table)) as StoredTable;
  // Two batches with the same content have the same ids.
  const isLeaving = sql`dq_batch || dq_id in (select dq_batch || dq_id from ${leaving})`;
  const loads = loadsOf(destination.tables.find(({ role, name }) => role === "data" && name === table.name));
  const inputs = loads.flatMap(({ batch, inputs }) =>
    inputs.map(({ name, fingerprint }) => sql`(${batch}, ${name}, ${fingerprint})`),
  );
  const recorded = sql`(select dq_quarantined.dq_id, dq_quarantined.dq_batch, min(dq_corrected) as dq_corrected, min(dq_inputs.content) as dq_content
    from ${quarantined} as dq_quarantined
    join ${leaving} as dq_gone on dq_gone.dq_id = dq_quarantined.dq_id and dq_gone.dq_batch = dq_quarantined.dq_batch
    left join (values ${[sql`('', '', '')`, ...inputs]}) as dq_inputs (batch, source, content)
      on dq_quarantined.dq_batch = dq_inputs.batch and dq_quarantined.dq_source = dq_inputs.source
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
