import type { Column } from "../contract/model.js";
import type { Rule } from "../contract/row-rules.js";
import { within } from "../database/write.js";
import { hasColumns } from "../gate/history/stored-rows.js";
import type { Statistic } from "../gate/result.js";
import type { RuleContext } from "../gate/rules/context.js";
import { measureOutliers, outlierRules } from "../gate/rules/outliers.js";
import { firstOf, sql } from "../sql/sql.js";
import type { SnapshotBatch } from "./snapshot.js";

/** The outlier rules, with the statistics of each row's own batch. Measured among themselves, the outliers would all pass. */
export async function batchOutlierRules(
  context: RuleContext,
  batches: readonly SnapshotBatch[],
): Promise<Rule[]> {
  const rules: Rule[] = [];
  for (const column of context.contract.columns) {
    for (const rule of ["zscore", "mad"] as const) {
      if (!column[rule]) continue;
      const cases: [SnapshotBatch, Rule][] = [];
      for (const batch of batches) {
        const isWanted = (statistic: Statistic): boolean =>
          statistic.column === column.name && statistic.rule === rule;
        const statistics = batch.statistics.some(isWanted)
          ? batch.statistics
          : await measurePublished(context, column, batch);
        for (const each of outlierRules(context, statistics.filter(isWanted))) cases.push([batch, each]);
      }
      const [, first] = cases[0] ?? [];
      if (!first) continue;
      rules.push({
        ...first,
        // Each batch has figures of its own.
        message: cases.length === 1 ? first.message : first.message.replace(/ \(.*/, ""),
        fails: firstOf(cases.map(([{ owns }, { fails }]) => [owns, fails])),
      });
    }
  }
  return rules;
}

/** For a rule that the contract gained after the load. */
async function measurePublished(
  context: RuleContext,
  column: Column,
  { part }: SnapshotBatch,
): Promise<Statistic[]> {
  const { contract, destination } = context;
  const isStored = hasColumns(destination?.table(contract), [column]);
  const keys = Object.keys(part.key).map((name) => ({ name, type: "text" as const }));
  const table = isStored && (await destination?.readAs(contract, [column, ...keys]));
  if (!table) return [];
  const rows = sql`select * from (${table}) as dq_table where ${within(part.key)}`;
  return measureOutliers(
    { ...context, contract: { ...contract, columns: [column] }, values: () => rows },
    [],
  );
}
