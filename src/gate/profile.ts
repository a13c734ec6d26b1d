import type { Column, Contract } from "../contract/model.js";
import type { Engine, Value } from "../runtime/engine.js";
import { isNumeric } from "../sql/column-type.js";
import { anyOf, id, type Sql, sql } from "../sql/sql.js";
import type { CompiledRule } from "./flags.js";
import type { Profile } from "./result.js";

/** Beyond this many rows a profile comes from a fixed sample, unless a drift rule needs the exact mean or null share. */
const SAMPLE_ROWS = 10_000;
const HISTOGRAM_BINS = 30;
const OUTLIER_ROWS = 40;

function profiledColumns({ columns }: Contract): Column[] {
  return columns.filter((column) => column.drift ?? column.zscore ?? column.mad);
}

/** The queries on `validated` from which `readProfiles` works; none if no column has a drift or outlier rule. */
export function profileQueries(
  contract: Contract,
  rules: readonly CompiledRule[],
  good: Sql,
  rowCount: number,
): Record<string, Sql> {
  const columns = profiledColumns(contract);
  if (columns.length === 0) return {};
  const number = (column: Column): Sql =>
    sql`cast(${isNumeric(column.type) ? id(column.name) : null} as double)`;

  // Multiplying by the golden ratio of 2^32 scatters row numbers, so that no repeating pattern in the file can bias the sample.
  // In a cluster, the product of a row number past 2^31 would overflow.
  const row = rowCount < 2 ** 30 ? sql`dq_n` : sql`dq_n % 2147483648`;
  const isSampled = sql`${row} * cast(2654435761 as bigint) % 4294967296 < ${Math.ceil((2 ** 32 * SAMPLE_ROWS) / Math.max(rowCount, 1))}`;
  const needsAll = columns.some(({ drift }) => drift?.some(({ of }) => of === "mean" || of === "null_share"));
  const values = columns.flatMap((column, index) => [
    sql`${number(column)} as ${id(`value_${index}`)}`,
    sql`${id(column.name)} is null as ${id(`null_${index}`)}`,
  ]);
  const flags = columns.map((column) => outlierFlags(column, rules));
  const outliers = columns.map(
    (column, index) =>
      sql`case when ${anyOf(flags[index] ?? [])} then ${number(column)} end as ${id(`value_${index}`)}`,
  );
  return {
    ...(flags.flat().length > 0 && {
      outliers: sql`select dq_n, ${outliers} from validated where ${anyOf(flags.flat())}`,
    }),
    profiled: sql`select ${values}, ${isSampled} as is_sampled from (${good}) as dq_good where ${needsAll ? sql`true` : isSampled}`,
  };
}

export async function readProfiles(
  contract: Contract,
  relations: Record<string, Sql>,
  published: number,
  engine: Engine,
): Promise<Profile[]> {
  if (!relations.profiled || published === 0) return [];
  const columns = profiledColumns(contract);
  const means = columns.flatMap((_, index) => [
    sql`avg(cast(cast(${id(`null_${index}`)} as integer) as double))`,
    sql`avg(${id(`value_${index}`)})`,
  ]);
  const [totals = []] = (await engine.query(sql`select ${means} from ${relations.profiled}`)).rows;
  const sampled = sql`select ${columns.map((_, index) => id(`value_${index}`))} from ${relations.profiled} where is_sampled`;
  const sample = (await engine.query(sampled)).rows;
  const outliers = relations.outliers ? await someOutliers(relations.outliers, columns, engine) : [];
  return columns.map((column, index) => {
    const [nullShare, mean] = totals.slice(2 * index) as (number | null)[];
    const valuesIn = (rows: Value[][]): Float64Array =>
      Float64Array.from(rows.flatMap((row) => (row[index] as number | null) ?? [])).sort();
    const values = valuesIn(sample);
    const shape = values.length > 0 && {
      quantiles: Array.from({ length: 21 }, (_, step) => quantile(values, step / 20)),
      histogram: histogram(values),
      outliers: [...new Set(valuesIn(outliers))],
    };
    return { column: column.name, nullShare: nullShare ?? 0, mean: mean ?? undefined, ...shape };
  });
}

function outlierFlags(column: Column, rules: readonly CompiledRule[]): Sql[] {
  const names = (["zscore", "mad"] as const).flatMap((rule) =>
    column[rule] ? (column[rule].name ?? rule) : [],
  );
  return rules
    .filter(({ name, columns }) => columns[0] === column && names.includes(name))
    .map(({ flag }) => flag);
}

async function someOutliers(relation: Sql, columns: readonly Column[], engine: Engine): Promise<Value[][]> {
  const values = columns.map((_, index) => id(`value_${index}`));
  const { rows } =
    await engine.query(sql`(select ${values} from ${relation} order by dq_n limit ${OUTLIER_ROWS})
    union all select ${values.map((value) => sql`min(${value})`)} from ${relation}
    union all select ${values.map((value) => sql`max(${value})`)} from ${relation}`);
  return rows;
}

function histogram(sorted: Float64Array): number[] {
  const least = sorted[0] ?? 0;
  const greatest = sorted.at(-1) ?? 0;
  const counts = new Array<number>(least === greatest ? 1 : HISTOGRAM_BINS).fill(0);
  for (const value of sorted) {
    const bin = Math.min(
      counts.length - 1,
      Math.floor((counts.length * (value - least)) / (greatest - least)) || 0,
    );
    counts[bin] = (counts[bin] ?? 0) + 1;
  }
  return counts.map((count) => Number((count / sorted.length).toPrecision(3)));
}

function quantile(sorted: Float64Array, share: number): number {
  const place = share * (sorted.length - 1);
  const [below = 0, above = below] = sorted.subarray(Math.floor(place));
  return below + (above - below) * (place % 1);
}
