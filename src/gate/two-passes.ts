import type { Column } from "../contract/model.js";
import { type Sql, sql } from "../sql/sql.js";
import type { Bench } from "./bench.js";
import { rejects } from "./duplicates.js";
import type { Judging } from "./judging.js";
import { rawOf } from "./typed-rows.js";
import { flaggedRows, goodRows, judgedRows, shownColumns, type Verdict } from "./verdicts.js";

/**
 * What `Bench.split` does, for rows too wide or too many to stream to several writers at once.
 * The side queries go first, and read only the columns that rules read. The main one runs no rule: it looks the verdicts up.
 */
export async function splitInTwoPasses(
  { contract, bench, rowCount, values }: Judging,
  verdicts: readonly Verdict[],
  otherSides: Record<string, Sql>,
): ReturnType<Bench["split"]> {
  const shown = new Set(verdicts.flatMap(shownColumns));
  const cellOf = (column: Column): Sql =>
    sql`${shown.has(column) ? rawOf(contract, column) : sql`cast(null as varchar)`} as ${rawOf(contract, column)}`;
  const queries = { flagged: flaggedRows(contract.columns.map(cellOf), verdicts), ...otherSides };
  const sides: Record<string, Sql> = {};
  for (const [name, query] of Object.entries(queries)) {
    const rows = sql`with judged as (${judgedRows(values(), verdicts)}) ${query}`;
    sides[name] = await bench.track(`judging ${contract.name}`, () => bench.keep(rows));
  }

  let flagged = sides.flagged as Sql;
  const settled: Verdict[] = [];
  // One of the rejecting rules stands for them all: the main query need not know why a row is out.
  for (const verdict of [
    ...verdicts.filter(rejects).slice(0, 1),
    ...verdicts.filter(({ onFail }) => onFail === "nullify"),
  ]) {
    const flag = rejects(verdict) ? sql`dq_rejected` : verdict.flag;
    const fails = await bench.rowSet(sql`select dq_n from ${flagged} where ${flag}`, rowCount);
    if (fails) settled.push({ ...verdict, fails });
  }
  // A quarantined row needs all its cells.
  if (settled.some(rejects)) {
    const cells = contract.columns.map(
      (column) => sql`dq_all.${rawOf(contract, column)} as ${rawOf(contract, column)}`,
    );
    flagged = await bench.keep(sql`select dq_few.* replace (${cells})
      from ${flagged} as dq_few join (${values([])}) as dq_all using (dq_n) order by dq_n`);
  }
  const good = sql`with judged as (${judgedRows(values(), settled)}) ${goodRows(contract, settled)}`;
  return { main: { select: good }, sides: { ...sides, flagged } };
}
