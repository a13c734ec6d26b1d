import type { Column, Contract } from "../contract/model.js";
import type { Engine } from "../engine/engine.js";
import { isNumeric } from "../sql/column-type.js";
import { id, type Sql, sql } from "../sql/sql.js";
import type { Profile } from "./result.js";

/** Quantiles are exact up to this many rows, and come from a fixed sample of about this size beyond it. */
const SAMPLE_ROWS = 10_000;

function watched({ columns }: Contract): Column[] {
  return columns.filter((column) => column.drift ?? column.zscore ?? column.mad);
}

/** The queries on the good rows from which `readProfiles` works; none if no column is watched. */
export function profileQueries(contract: Contract, good: Sql, rowCount: number): Record<string, Sql> {
  const columns = watched(contract);
  if (columns.length === 0) return {};
  const number = (column: Column): Sql =>
    sql`cast(${isNumeric(column.type) ? id(column.name) : null} as double)`;
  const totals = columns.map(
    (column, index) =>
      sql`count(${id(column.name)}) as ${id(`count_${index}`)}, avg(${number(column)}) as ${id(`mean_${index}`)}`,
  );
  // Multiplying by the golden ratio of 2^32 scatters row numbers, so that no rhythm in the file can bias the sample.
  const isSampled = sql`dq_n * cast(2654435761 as bigint) % 4294967296 < ${Math.ceil((2 ** 32 * SAMPLE_ROWS) / Math.max(rowCount, 1))}`;
  return {
    totals: sql`select ${totals} from (${good}) as dq_good`,
    sample: sql`select ${columns.map((column, index) => sql`${number(column)} as ${id(`value_${index}`)}`)} from (${good}) as dq_good where ${isSampled}`,
  };
}

export async function readProfiles(
  contract: Contract,
  relations: Record<string, Sql>,
  published: number,
  engine: Engine,
): Promise<Profile[]> {
  if (!relations.totals || !relations.sample || published === 0) return [];
  const [totals = []] = (await engine.query(sql`select * from ${relations.totals}`)).rows;
  const sample = (await engine.query(sql`select * from ${relations.sample}`)).rows;
  return watched(contract).map((column, index) => {
    const [count, mean] = totals.slice(2 * index) as [number, number | null];
    const values = Float64Array.from(sample.flatMap((row) => (row[index] as number | null) ?? [])).sort();
    const quantiles =
      values.length > 0 ? Array.from({ length: 21 }, (_, step) => quantile(values, step / 20)) : undefined;
    return { column: column.name, nullShare: 1 - count / published, mean: mean ?? undefined, quantiles };
  });
}

function quantile(sorted: Float64Array, share: number): number {
  const place = share * (sorted.length - 1);
  const [below = 0, above = below] = sorted.subarray(Math.floor(place));
  return below + (above - below) * (place % 1);
}
