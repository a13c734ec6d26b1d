import type { Column } from "../../contract/model.js";
import { type Rule, ruleFrom } from "../../contract/row-rules.js";
import { select, selectValue } from "../../runtime/engine.js";
import { allOf, id, raw, type Sql, sql } from "../../sql/sql.js";
import { plural } from "../../text.js";
import type { Statistic } from "../result.js";
import { TOTAL_ROW } from "./batch.js";
import type { RuleContext } from "./context.js";

/** Scales the median absolute deviation to the standard deviation of a normal distribution. */
const MAD_TO_DEVIATION = 1 / 0.6745;
/** A value at exactly the limit must fail, however a parallel sum was rounded. */
const TOLERANCE = 1 - 1e-10;

/** Measures each column that has an outlier rule, over its values that pass the column's own row rules. */
export async function measureOutliers(context: RuleContext, rowRules: readonly Rule[]): Promise<Statistic[]> {
  const statistics: Statistic[] = [];
  for (const column of context.contract.columns) {
    for (const rule of ["zscore", "mad"] as const) {
      const limit = column[rule]?.value;
      if (limit === undefined) continue;
      const measure = rule === "zscore" ? meanAndDeviation : medianAndDeviation;
      const { count, centre, spread } = await context.executor.track(`measuring ${column.name}`, () =>
        measure(passingValues(context, column, rowRules), context),
      );
      statistics.push({ column: column.name, rule, count, centre, spread, limit });
      const name = `${column.name}: ${column[rule]?.name ?? rule}`;
      if (rule === "zscore" && (count === 0 || (count - 1) / Math.sqrt(count) < limit * TOLERANCE)) {
        context.notices.push(
          `${name} cannot fire, because a batch of ${plural(count, "value")} is too small for any to be ${limit} deviations out.`,
        );
      } else if (spread === 0) {
        context.notices.push(`${name} passes every row, because the deviation is zero.`);
      }
    }
  }
  return statistics;
}

export function outlierRules({ contract }: RuleContext, statistics: readonly Statistic[]): Rule[] {
  return contract.columns.flatMap((column) =>
    statistics.flatMap(({ column: name, rule, centre, spread }) => {
      const setting = column[rule];
      if (name !== column.name || !setting || spread === 0) return [];
      const middle = `${rule === "zscore" ? "mean" : "median"}${column.sensitive ? "" : ` (${rounded(centre)} +/- ${rounded(setting.value * spread)})`}`;
      return {
        ...ruleFrom(rule, setting, [column]),
        message: `must be less than ${setting.value} deviations from the batch's ${middle}`,
        fails: sql`abs(cast(${id(name)} as double) - ${double(centre)}) >= ${double(setting.value * spread * TOLERANCE)}`,
      };
    }),
  );
}

export function rounded(value: number): number {
  return Number(value.toPrecision(6));
}

function double(value: number): Sql {
  return raw(`(${value.toExponential()})`);
}

function passingValues({ values }: RuleContext, column: Column, rowRules: readonly Rule[]): Sql {
  const own = rowRules.filter(
    ({ name, columns }) => name === TOTAL_ROW || (columns.length === 1 && columns[0] === column),
  );
  const read = new Set([column, ...own.flatMap((rule) => rule.reads ?? [])]);
  const value = sql`cast(${id(column.name)} as double)`;
  // Squares of larger floats overflow. They are outliers by any measure.
  const isMeasurable = column.type === "float" ? [sql`abs(${value}) < 1e140`] : [];
  const passes = own
    .filter((rule) => rule.name !== "type" && rule.name !== "not_null")
    .map((rule) => sql`not coalesce(${rule.fails}, false)`);
  return sql`select case when ${allOf([...passes, ...isMeasurable])} then ${value} end as x from (${values([...read])}) as dq_values`;
}

type Measure = Pick<Statistic, "count" | "centre" | "spread">;

async function meanAndDeviation(values: Sql, { executor }: RuleContext): Promise<Measure> {
  const [measure] = await select<Measure>(
    executor.engine,
    sql`select count(x) as count, coalesce(avg(x), 0) as centre, coalesce(stddev_samp(x), 0) as spread from (${values}) as dq_passing`,
  );
  const { count = 0, centre = 0, spread = 0 } = measure ?? {};
  return { count, centre, spread: spread <= Math.abs(centre) * 1e-14 ? 0 : spread };
}

/** Medians from running counts of the distinct values: exact, and able to spill to disk. */
async function medianAndDeviation(values: Sql, { executor }: RuleContext): Promise<Measure> {
  const counts = await executor.keep(
    sql`select x, count(*) as weight from (${values}) as dq_passing where x is not null group by x`,
  );
  const count = await selectValue<number>(
    executor.engine,
    sql`select coalesce(sum(weight), 0) from ${counts}`,
  );
  const median = (value: Sql): Promise<number> =>
    selectValue(
      executor.engine,
      sql`select coalesce((min(v) filter (where 2 * below >= ${count}) + min(v) filter (where 2 * below > ${count})) / 2, 0)
          from (select ${value} as v, sum(weight) over (order by ${value}) as below from ${counts}) as dq_ranked`,
    );
  const centre = await median(sql`x`);
  return { count, centre, spread: MAD_TO_DEVIATION * (await median(sql`abs(x - ${double(centre)})`)) };
}
