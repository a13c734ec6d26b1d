import type { Contract } from "../contract/model.js";
import type { Batch } from "../read/batch.js";
import { isNumeric } from "../sql/column-type.js";
import { anyOf, id, type Sql, sql } from "../sql/sql.js";
import type { Bench } from "./bench.js";
import { TOTAL_LABEL } from "./hints.js";
import type { Judgement } from "./judge.js";
import { rawOf, TypedRows } from "./typed-rows.js";

/** A report's total may be off the sum of its rounded rows by this share. */
const ROUNDING = 0.001;

/**
 * Finds the inputs whose last row has a label such as "Total" and passed every rule.
 * Where it also holds the sum of the rows above it, publishing it would double them, so it stops the run.
 */
export async function noteTotalRows(
  contract: Contract,
  batch: Batch,
  { result, flagged, baseline }: Judgement,
  { engine, dialect }: Bench,
): Promise<void> {
  const texts = contract.columns.filter(({ type }) => type === "text");
  const lastRows = batch.sources.flatMap(({ first, tally }) => {
    const count = tally.records - tally.broken;
    return count > 1 ? first + count - 1 : [];
  });
  const isWanted = contract.read.skip_rows?.length === 0;
  if (isWanted || batch.isUnordered || texts.length === 0 || lastRows.length === 0) return;

  const cells = texts.map((column) => rawOf(contract, column));
  const { rows } = await engine.query(
    sql`select dq_n, dq_file, dq_line, ${cells} from (${batch.rows}) as dq_all where dq_n in (${lastRows}) order by dq_n`,
  );
  for (const [row, file, line, ...values] of rows as [number, number, number, ...(string | null)[]][]) {
    if (!values.some((value) => value && TOTAL_LABEL.test(value))) continue;
    const rejections = await engine.query(
      sql`select 1 from ${flagged.relation} where dq_n = ${row} and dq_rejected`,
    );
    if (rejections.rows.length > 0) continue;

    const numbers = contract.columns.filter(({ type }) => isNumeric(type));
    const ofFile = new TypedRows(contract, batch, dialect).values(
      baseline.spellings,
      numbers,
      sql`dq_file = ${file}`,
    );
    const sums = await engine.query(
      sql`select 1 from (${ofFile}) as dq_values having count(*) > 2 and ${anyOf(numbers.map(({ name }) => isSumAt(row, id(name))))}`,
    );
    const where = `${batch.sources[file]?.name}:${line}`;
    const advice =
      'Remove it, or in CSV and xlsx leave it out with "skip_rows" under "read". "skip_rows: []" keeps it';
    if (sums.rows.length === 0) {
      result.notices.push(`${where} looks like a row of totals, and passes as data. ${advice}.`);
    } else {
      const message = `${where} is the total of the rows above it. ${advice}`;
      result.objections.push({ check: "total_row", onFail: "stop", message });
    }
  }
}

function isSumAt(row: number, column: Sql): Sql {
  const sumOf = (rows: Sql): Sql => sql`sum(cast(${column} as double)) filter (where ${rows})`;
  const total = sumOf(sql`dq_n = ${row}`);
  return sql`abs(${sumOf(sql`dq_n <> ${row}`)} - ${total}) < ${ROUNDING} * abs(${total})`;
}
