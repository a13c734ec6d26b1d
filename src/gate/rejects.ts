import type { Contract } from "../contract/model.js";
import { isWithin } from "../database/catalog.js";
import { FINDINGS, FINDINGS_COLUMNS } from "../quarantine/tables.js";
import type { Batch } from "../read/batch.js";
import { noRows } from "../sql/column-type.js";
import type { Dialect } from "../sql/dialect.js";
import { id, type Sql, sql, unionAll } from "../sql/sql.js";
import { rawOf, rowOrder, sourceName } from "./convert/typed-rows.js";
import { blamedName, blamedValue, type Flagged, storable } from "./flags.js";
import { undoMark } from "./history/retention.js";
import type { LoadRun } from "./run.js";
import { writeModeOf } from "./write-modes.js";

/** The failing rows of a validated batch. */
export interface Rejects {
  batch: Batch;
  flagged: Flagged;
  /** How many records go to the quarantine, broken ones included. */
  count: number;
  batchName: string;
  /** Starts each `dq_id`. */
  idPrefix: string;
}

/** The rejected rows and broken records, with the columns of the quarantine. */
export function quarantineRows(
  contract: Contract,
  { batch, flagged, batchName, idPrefix }: Rejects,
  dialect: Dialect,
): Sql {
  const none = sql`cast(null as varchar)`;
  const entries = flagged.rules.map((rule) => {
    // Only the value differs from row to row, so the engine writes no other JSON.
    const start = `{"column":${JSON.stringify(blamedName(rule))},"check":${JSON.stringify(rule.name)},"value":`;
    const end = `,"message":${JSON.stringify(rule.message)}}`;
    const value = dialect.jsonString(blamedValue(rule, contract));
    return sql`case when ${rule.flag} then concat(${start}, ${value}, ${end}) end`;
  });
  const number = batch.isUnordered
    ? sql`row_number() over (order by ${rowOrder(contract, true)})`
    : sql`dq_n + 1`;
  const select = (cells: Sql[], log: Sql, idStart: string, raw: Sql): Sql => sql`select dq_file, dq_n,
    ${contract.columns.map(({ name }, index) => sql`${cells[index] ?? none} as ${id(name)}`)},
    concat('[', ${log}, ']') as dq_error_log, ${idStart} || cast(${number} as varchar) as dq_id, ${sourceName(batch.sources)} as dq_source,
    cast(dq_line as bigint) as dq_line, ${batchName} as dq_batch, ${raw} as dq_raw`;
  const cells = contract.columns.map((column) => storable(rawOf(contract, column)));
  const failing = sql`${select(cells, sql`concat_ws(',', ${[...entries, none]})`, `${idPrefix}-`, none)} from ${flagged.relation} where dq_rejected`;
  if (batch.sources.every((source) => source.tally.broken === 0)) return failing;
  const reason = dialect.jsonObject([
    ["column", none],
    ["check", sql`dq_check`],
    ["value", none],
    ["message", sql`dq_message`],
  ]);
  const broken = sql`${select([], reason, `${idPrefix}-r`, storable(sql`dq_raw`))} from (${batch.broken}) as dq_broken`;
  return sql`select * from (${unionAll([failing, broken])}) as dq_rejects order by dq_file, dq_line, dq_n`;
}

/** Stages the text of each cell that was published as NULL, in place of the batch's earlier findings or beside them. */
export async function stageFindings(
  run: LoadRun,
  {
    flagged,
    batchName,
    inputs,
  }: Pick<Rejects, "flagged" | "batchName"> & { inputs: readonly { name: string }[] },
  replaces: "part" | "nothing",
): Promise<void> {
  const { contract, destination } = run;
  const part = { table_name: contract.name, ...writeModeOf(contract).partOf(batchName) };
  const findings = flagged.rules
    .filter((rule) => rule.onFail === "nullify")
    .map((rule) => {
      const finding = [contract.name, blamedName(rule), rule.name, blamedValue(rule, contract), rule.message];
      return sql`select ${finding}, ${sourceName(inputs)}, dq_line, ${batchName}, dq_values
        from ${flagged.relation} where ${rule.flag} and not dq_rejected`;
    });
  const clearsOld =
    replaces === "part" && destination.table(FINDINGS)?.parts.some((each) => isWithin(each, part));
  if (findings.length === 0 && !clearsOld) return;
  await destination.stage(
    {
      table: FINDINGS,
      role: "state",
      columns: FINDINGS_COLUMNS,
      part,
      replaces,
      retain: undoMark(run, "findings", batchName),
    },
    { select: unionAll([noRows(FINDINGS_COLUMNS), ...findings]) },
  );
}
