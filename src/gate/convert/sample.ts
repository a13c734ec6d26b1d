import type { Column, Contract } from "../../contract/model.js";
import { textOf } from "../../contract/row-rules.js";
import type { Executor } from "../../database/executor.js";
import type { Source } from "../../read/batch.js";
import { type Sql, sql } from "../../sql/sql.js";
import { groupByFile } from "./evidence.js";
import type { TypedRows } from "./typed-rows.js";

/** About how many cells are sampled at each end of the inputs, over all inputs and columns. */
const SAMPLE_CELLS = 20_000;

/** How many rows to take from each end of an input, when this many columns of all inputs are sampled. */
export function sampleSize(columns: number): number {
  return Math.max(20, Math.min(500, Math.floor(SAMPLE_CELLS / columns)));
}

export function rowsIn({ tally }: Source): number {
  return tally.records - tally.broken;
}

/** Gives the filled cells of a column in an input's first and last rows, after the form fixes. */
export async function sampleEnds(
  { contract, sources, rows }: { contract: Contract; sources: readonly Source[]; rows: TypedRows },
  columns: readonly Column[],
  size: number,
  { engine }: Executor,
): Promise<(file: number, column: Column) => string[]> {
  const headEnds = sources.map(({ first }) => first + size);
  const tailStarts = sources.map((source) => source.first + Math.max(size, rowsIn(source) - size));
  const ofFile = (bounds: number[]): Sql => sql`(array[${bounds}])[dq_file + 1]`;
  // The constant bounds let the engine skip the rows between.
  const ends = [sql`dq_n < ${Math.max(...headEnds)} and dq_n < ${ofFile(headEnds)}`];
  if (sources.some((source) => rowsIn(source) > size))
    ends.push(sql`dq_n >= ${Math.min(...tailStarts)} and dq_n >= ${ofFile(tailStarts)}`);
  const sample: [number, ...(string | null)[]][] = [];
  for (const end of ends) {
    const found = await engine.query(
      sql`select dq_file, ${columns.map((column) => textOf(contract, column))} from (${rows.text(end)}) as dq_sample`,
    );
    for (const row of found.rows) sample.push(row as (typeof sample)[number]);
  }
  const byFile = groupByFile(sample);
  return (file, column) => {
    const index = columns.indexOf(column);
    return (byFile.get(file) ?? []).flatMap((row) => row[index] ?? []);
  };
}
