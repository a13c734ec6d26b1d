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

type Reason = "replaced" | "released" | "discarded";

/** Copies a part's quarantined rows, which are about to go, into the history. */
export async function archiveQuarantine(
  destination: Destination,
  table: Source,
  { reason, part }: { reason: Reason; part: PartKey },
  dialect: Dialect,
): Promise<void> {
  const stored = destination.table(quarantineOf(table));
  const hasRows = stored?.parts.some((each) => each.rows > 0 && isWithin(each, part));
  const rows = hasRows && (await destination.read(quarantineOf(table)));
  if (!rows) return;
  const departing = sql`select *, cast(null as varchar) as dq_content, cast(null as varchar) as dq_corrected
    from (${rows}) as dq_old where ${within(part)}`;
  await stageHistory(destination, table, reason, departing, dialect);
}

/**
 * Moves rows from the quarantine to its history. `quarantined` is a copy of the quarantine, which staging does not
 * change, numbered by `dq_n`. `leaving` has the `dq_n`, `dq_batch` and `dq_corrected` of the rows to move.
 */
export async function takeFromQuarantine(
  destination: Destination,
  table: Source,
  { quarantined, leaving, reason }: { quarantined: Sql; leaving: Sql; reason: Reason },
  { engine, dialect }: Executor,
): Promise<void> {
  const { columns, parts } = destination.table(quarantineOf(table)) as StoredTable;
  const loads = loadsOf(destination.tables.find(({ role, name }) => role === "data" && name === table.name));
  const inputs = loads.flatMap(({ batch, inputs }) =>
    inputs.map(({ name, fingerprint }) => sql`(${batch}, ${name}, ${fingerprint})`),
  );
  // A batch may have two inputs of one name.
  const contents = sql`select batch, source, min(content) as dq_content
    from (values ${[sql`('', '', '')`, ...inputs]}) as dq_inputs (batch, source, content) group by 1, 2`;
  const departing = sql`select dq_old.*, dq_content, dq_corrected from ${quarantined} as dq_old
    join ${leaving} as dq_gone on dq_gone.dq_n = dq_old.dq_n
    left join (${contents}) as dq_contents on dq_old.dq_batch = dq_contents.batch and dq_old.dq_source = dq_contents.source`;
  await stageHistory(destination, table, reason, departing, dialect);
  const batches = (await engine.query(sql`select distinct dq_batch from ${leaving}`)).rows.flat();
  for (const { key } of parts) {
    if (key.dq_batch !== undefined && !batches.includes(key.dq_batch)) continue;
    await destination.stage(
      { table: quarantineOf(table), role: "rejects", columns, part: key, replaces: "part" },
      {
        select: sql`select * from ${quarantined} where ${within(key)} and dq_n not in (select dq_n from ${leaving}) order by dq_n`,
      },
    );
  }
}

/** Each row's cells become one JSON object. `departing` has the quarantine's columns, `dq_content` and `dq_corrected`. */
async function stageHistory(
  destination: Destination,
  table: Source,
  reason: Reason,
  departing: Sql,
  dialect: Dialect,
): Promise<void> {
  const { columns } = destination.table(quarantineOf(table)) as StoredTable;
  const cells = columns
    .filter(({ name }) => !name.startsWith("dq_"))
    .map(
      ({ name }) =>
        [table.columns.find((each) => each.renamed_from === name)?.name ?? name, id(name)] as const,
    );
  const key = { table_name: table.name, run: destination.run };
  await destination.stage(
    { table: QUARANTINE_HISTORY, role: "state", columns: HISTORY_COLUMNS, part: key, replaces: "nothing" },
    {
      select: sql`select ${table.name} as table_name, ${key.run} as run, ${reason} as reason, ${dialect.jsonObject(cells)} as cells,
        ${ORIGIN.map(({ name }) => id(name))}, dq_content as content, dq_corrected as corrected from (${departing}) as dq_departing`,
    },
  );
}
