import type { Contract } from "../../contract/model.js";
import type { Executor } from "../../database/executor.js";
import type { Destination } from "../../destination/destination.js";
import { quarantineOf } from "../../quarantine/tables.js";
import { type Batch, rawName } from "../../read/batch.js";
import { select, selectValue } from "../../runtime/engine.js";
import { allOf, anyOf, id, type Sql, sql, unionAll } from "../../sql/sql.js";
import { plural } from "../../text.js";
import { correctionName } from "../convert/typed-rows.js";
import { storable } from "../flags.js";
import type { Objection } from "../result.js";
import type { TableRun } from "../run.js";
import { type Decisions, readDecisions } from "./decisions.js";

/** A batch, after what people did to its rows when the same content was loaded before. */
export interface Reapplied {
  /** The tallies of its sources still count the records as they were read. */
  batch: Batch;
  /** The columns, by position, that have a correction in some row. */
  corrected?: ReadonlySet<number>;
  /** A query for the `dq_n` of the released rows. */
  released?: Sql;
  /** How many records are left out. */
  discarded: number;
  /** How many broken records were given cells, or discarded. */
  unbroken: number;
  notices: string[];
  objections: Objection[];
}

/** Gives content that is loaded again the corrections that were made to its rows, and leaves out its discarded rows. */
export async function reapplyDecisions(
  { contract, destination, executor }: TableRun,
  batch: Batch,
): Promise<Reapplied> {
  const decisions = destination && (await readDecisions(contract, batch, destination, executor));
  if (!decisions) return { batch, discarded: 0, unbroken: 0, notices: [], objections: [] };
  const matched = await matchRows(contract, batch, decisions, executor);
  const objections = await lostDecisions(contract, batch, decisions, matched, destination, executor);

  const corrections = contract.columns.map((_, position) => id(correctionName(position)));
  const cells = contract.columns.map((_, position) => id(rawName(position)));
  const isDiscarded = sql`dq_reason = 'discarded'`;
  const isReleased = sql`dq_reason = 'released'`;
  const tests = [
    isDiscarded,
    sql`dq_broken and dq_reason is not null`,
    sql`${isReleased} and ${anyOf(corrections.map((cell) => sql`${cell} is not null`))}`,
    ...corrections.map((cell) => sql`${cell} is not null`),
  ];
  const totals = await executor.engine.query(
    sql`select ${tests.map((test) => sql`count(*) filter (where ${test})`)} from ${matched}`,
  );
  const [discarded = 0, unbroken = 0, corrected = 0, ...byColumn] = totals.rows[0] as number[];

  const split = sql`select dq_all.dq_n, dq_all.dq_file, dq_all.dq_line, ${cells.map((cell) => sql`dq_all.${cell}`)}, ${corrections}
    from (${batch.rows}) as dq_all left join ${matched} as dq_matched on dq_all.dq_n = dq_matched.dq_n and not dq_broken
    where not coalesce(${isDiscarded}, false)`;
  // A record that a person split into cells is numbered after the file's rows.
  const mended = sql`select ${batch.rowCount} + row_number() over (order by dq_n) - 1, dq_file, dq_line, ${[...cells, ...corrections]}
    from ${matched} as dq_matched where dq_broken and ${isReleased}`;
  const rows = await executor.keep(
    sql`select * from (${unionAll([split, mended])}) as dq_rows order by dq_n`,
  );
  const broken = sql`select * from (${batch.broken}) as dq_records
    where dq_n not in (select dq_n from ${matched} as dq_matched where dq_broken and dq_reason is not null)`;
  const notices = [
    corrected > 0 && `Corrected again, as in an earlier replay: ${plural(corrected, "row")}.`,
    discarded > 0 && `Left out, as discarded earlier: ${plural(discarded, "row")}.`,
  ].filter((notice) => notice !== false);
  return {
    batch: {
      ...batch,
      rows: sql`select * from ${rows}`,
      rowCount: batch.rowCount + unbroken,
      broken: unbroken > 0 ? broken : batch.broken,
      preparsed: undefined,
      spool: undefined,
    },
    corrected: new Set(byColumn.flatMap((count, position) => (count > 0 ? position : []))),
    released: sql`select dq_n from ${matched} as dq_matched where ${isReleased} and not dq_broken`,
    discarded,
    unbroken,
    notices,
    objections,
  };
}

function onSameLine(a: Sql, b: Sql): Sql {
  return sql`${a}.dq_file = ${b}.dq_file and coalesce(${a}.dq_line, 0) = coalesce(${b}.dq_line, 0)`;
}

/**
 * The records on the lines that the decisions name, each with its corrections and the last `dq_reason`.
 * A row is known by its line and its cells, since a line of JSON holds many rows, and a workbook many sheets.
 * A corrected row may have been quarantined and corrected again, so each round takes one more decision.
 */
async function matchRows(
  contract: Contract,
  batch: Batch,
  { relation, count, shared }: Decisions,
  { engine, dialect, keep }: Executor,
): Promise<Sql> {
  const none = sql`cast(null as varchar)`;
  const columns = contract.columns.map(({ name }, position) => ({
    name,
    cell: id(rawName(position)),
    correction: id(correctionName(position)),
  }));
  const cells = columns.map(({ cell }) => cell);
  const records = [
    sql`select dq_n, dq_file, dq_line, false as dq_broken, ${cells} from (${batch.rows}) as dq_all`,
  ];
  if (batch.sources.some(({ tally }) => tally.broken > 0))
    records.push(
      sql`select dq_n, dq_file, dq_line, true, ${cells.map(() => none)} from (${batch.broken}) as dq_all`,
    );
  let rows = await keep(sql`select *, ${columns.map(({ correction }) => sql`${none} as ${correction}`)},
      ${none} as dq_reason, '' as dq_run, ${none} as dq_id
    from (${unionAll(records)}) as dq_row
    where exists (select 1 from ${relation} as dq_decision where ${onSameLine(sql`dq_row`, sql`dq_decision`)})`);

  const compared = columns.filter((_, position) => shared.includes(position));
  const keyed = (from: Sql, texts: Sql[], order: Sql): Sql => sql`select *,
      row_number() over (partition by dq_file, dq_line, dq_cells order by ${order}) as dq_copy
    from (select *, concat_ws(chr(31), ${[sql`''`, ...texts.map((text) => sql`coalesce(${text}, '')`)]}) as dq_cells
      from ${from} as dq_source) as dq_keyed`;
  const present = compared.map(({ cell, correction }) => storable(sql`coalesce(${correction}, ${cell})`));
  const recorded = compared.map(({ name }) => dialect.jsonText(sql`cells`, name));
  const corrections = columns.map(
    ({ name, correction }) =>
      sql`coalesce(${dialect.jsonText(sql`corrected`, name)}, ${correction}) as ${correction}`,
  );
  let pending = relation;
  for (let left = count; ; ) {
    rows =
      await keep(sql`select dq_n, dq_row.dq_file, dq_row.dq_line, dq_broken, ${[...cells, ...corrections]},
        coalesce(reason, dq_reason) as dq_reason, coalesce(run, dq_run) as dq_run, coalesce(dq_decision.dq_id, dq_row.dq_id) as dq_id
      from (${keyed(rows, present, sql`dq_broken, dq_n`)}) as dq_row
      left join (${keyed(pending, recorded, sql`run desc, dq_id`)}) as dq_decision
        on ${allOf([onSameLine(sql`dq_row`, sql`dq_decision`), sql`dq_row.dq_cells = dq_decision.dq_cells`])}
        and dq_row.dq_copy = dq_decision.dq_copy and run > dq_run`);
    pending = await keep(sql`select * from ${pending} as dq_decision where not exists
      (select 1 from ${rows} as dq_row where dq_row.dq_id = dq_decision.dq_id and dq_run = run)`);
    const before = left;
    left = await selectValue<number>(engine, sql`select count(*) from ${pending}`);
    if (left === 0 || left === before) return rows;
  }
}

/** Objects where a load would undo a person's work that cannot be done again. */
async function lostDecisions(
  contract: Contract,
  { sources }: Batch,
  { relation }: Decisions,
  matched: Sql,
  destination: Destination,
  { engine, dialect }: Executor,
): Promise<Objection[]> {
  const before = destination.table(quarantineOf(contract))?.columns.map(({ name }) => name) ?? [];
  const now = contract.columns.map(({ name }) => name);
  const gone = now.every((name) => before.includes(name)) ? [] : before.filter((name) => !now.includes(name));
  const onLine = (where: Sql): Sql =>
    sql`exists (select 1 from ${matched} as dq_row where ${onSameLine(sql`dq_row`, sql`dq_decision`)} and ${where})`;
  const causes: [Sql, string][] = [
    [sql`dq_unrecorded`, "crivo 0.1.0 kept no record of what a replay changed"],
    [
      anyOf(gone.map((name) => sql`${dialect.jsonText(sql`corrected`, name)} is not null`)),
      "the corrected column has another name now",
    ],
    [
      sql`${onLine(sql`true`)} and not ${onLine(sql`dq_reason is not null`)}`,
      "the contract reads other cells on that line now",
    ],
  ];
  const objections: Objection[] = [];
  for (const [isLost, cause] of causes) {
    const [first] = await select<{ dq_file: number; dq_line: number | null; lost: number }>(
      engine,
      sql`select dq_file, dq_line, count(*) over () as lost from ${relation} as dq_decision where ${isLost} order by 1, 2 limit 1`,
    );
    if (!first) continue;
    const place = [sources[first.dq_file]?.name, first.dq_line ?? []].flat().join(":");
    const message = `${plural(first.lost, "row")} released or discarded earlier, from ${place} on, would be judged as the file has it: ${cause}`;
    objections.push({ check: "lost_corrections", onFail: "stop", message });
  }
  return objections;
}
