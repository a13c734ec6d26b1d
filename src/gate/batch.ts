import { rowRules } from "../contract/row-rules.js";
import type { Batch } from "../read/batch.js";
import { leftOutNotices } from "../read/inputs/left-out.js";
import type { Tally } from "../read/spool/sink.js";
import { sql } from "../sql/sql.js";
import { findCurrencies } from "./convert/currencies.js";
import { FormatFinder } from "./convert/formats.js";
import { type Currencies, TypedRows, textRowsOf } from "./convert/typed-rows.js";
import { explainFailure } from "./dry-run.js";
import { countBroken, type Flagged, isMistyped } from "./flags.js";
import type { Baseline, LoadHistory } from "./history/loads.js";
import { type Reapplied, reapplyDecisions } from "./history/reapply.js";
import { type Plan, planValidation } from "./plan.js";
import type { MergeCounts, Statistic, TableResult } from "./result.js";
import { countObjections, inputObjections } from "./rules/batch.js";
import { ruleContext } from "./rules/context.js";
import { driftObjections } from "./rules/drift.js";
import { measureOutliers, outlierRules } from "./rules/outliers.js";
import { referencedContent, referencedKeys } from "./rules/references.js";
import { lastRows, totalRowRule, withShortTotals, withTotalRule } from "./rules/total-rows.js";
import { assertAllCounted, collectResults } from "./validate.js";

/** The plan for a batch of inputs, with what was learnt about the batch on the way. */
export interface BatchPlan extends Plan {
  /** With its earlier corrections, and without its discarded rows. */
  batch: Batch;
  reapplied: Reapplied;
  finder: FormatFinder;
  currencies: Currencies;
  statistics: Statistic[];
  references: Pick<Baseline, "referenced" | "referencedKeys">;
}

/** Applies earlier corrections, finds the batch's formats and statistics, and plans its validation. */
export async function planBatch(history: LoadHistory, read: Batch): Promise<BatchPlan> {
  const { run } = history;
  const { contract, executor } = run;
  const { checkFiles } = read;
  try {
    const references = {
      referenced: await referencedContent(run),
      referencedKeys: await referencedKeys(run),
    };
    const reapplied = await reapplyDecisions(run, read);
    const { corrected, released, notices } = reapplied;
    const batch = await withShortTotals(contract, reapplied.batch, executor);
    const { proved = {}, currencies: earlier = {} } = history.learnt;
    const currencies = await findCurrencies(contract, batch, earlier, executor);
    const rows = new TypedRows(contract, { ...textRowsOf(batch, currencies), corrected }, executor.dialect);
    const finder = new FormatFinder(contract, batch.sources, rows, proved, executor);
    const context = ruleContext(run, {
      rows,
      formats: await finder.find(),
      rowCount: batch.rowCount,
      isUnordered: batch.isUnordered,
      released,
      stored: (columns, among) => history.keptValues(columns, among),
      checkFiles,
      notices,
    });
    const rules = rowRules(contract, rows, executor.dialect);
    const totalRule = await totalRowRule(context, batch.rows, lastRows(batch), { mayBeData: true });
    const statistics = await measureOutliers(context, withTotalRule(rules, totalRule));
    const plan = await planValidation(context, [...rules, ...outlierRules(context, statistics)], totalRule);
    return { ...plan, batch, reapplied, finder, currencies, statistics, references };
  } catch (error) {
    return explainFailure({ contract, checkFiles })(error);
  }
}

/** The results of the pass, with what only the reader knows, such as broken records. Frees the batch's rows. */
export async function collectBatchResults(
  plan: BatchPlan,
  published: number,
  merged?: MergeCounts,
): Promise<{ result: TableResult; flagged: Flagged; baseline: Baseline }> {
  const { context, batch, reapplied, finder, currencies, statistics, references } = plan;
  const { contract, executor } = context;
  const { result: counted, flagged } = await collectResults(plan, published, batch.sources);
  const failing = textRowsOf(
    { rows: sql`select * from ${flagged.relation}`, sources: batch.sources },
    currencies,
  );
  await finder
    .confirm(new TypedRows(contract, failing, executor.dialect), (column) => isMistyped(flagged, column))
    .catch(explainFailure(context));
  const total = (count: keyof Tally): number =>
    batch.sources.reduce((sum, { tally }) => sum + tally[count], 0);
  const fixes = { ...counted.fixes };
  for (const [name, cells] of batch.sources.flatMap((source) => [...(source.fixes ?? [])]))
    fixes[name] = (fixes[name] ?? 0) + cells;
  const result: TableResult = {
    ...counted,
    fixes,
    ...merged,
    read: total("records") - reapplied.discarded,
    quarantined: counted.quarantined + total("broken") - reapplied.unbroken,
    alreadyLoaded: batch.known.map(({ name }) => name),
    lines: {
      title: total("title"),
      blank: total("blank"),
      skipped: total("skipped"),
      multiline: total("multiline"),
    },
    failures: [...(await countBroken(batch, contract, executor.engine)), ...counted.failures],
    notices: [...counted.notices, ...leftOutNotices(batch.sources)],
    statistics,
    readings: finder.readings,
  };
  assertAllCounted(contract.name, result);
  await batch.release();
  const converted = batch.sources.map((source) =>
    Object.fromEntries(
      [...(source.converted ?? [])].map((position) => [contract.columns[position]?.name, true]),
    ),
  );
  return {
    result,
    flagged,
    baseline: {
      spellings: context.formats,
      proved: finder.proved,
      currencies,
      converted,
      statistics,
      ...references,
    },
  };
}

/** Adds to the result what the breaker, the drift rules and the table's history object to. */
export async function checkBatch(
  history: LoadHistory,
  { batch, reapplied }: BatchPlan,
  result: TableResult,
): Promise<void> {
  const { contract, destination, hooks } = history.run;
  const { notice, breaker = contract.breaker } = hooks?.onReplace(history.replaced) ?? {};
  if (notice) result.notices.push(notice);
  result.objections = [
    ...history.repeatedContent(batch),
    ...history.erasedContent(batch),
    ...inputObjections(contract, batch.sources),
    ...countObjections({ ...contract, breaker }, result, history.replacedRows),
    ...result.objections,
    ...reapplied.objections,
    ...(destination ? await driftObjections(contract, result, destination) : []),
  ];
}
