import type { Column, Contract } from "../contract/model.js";
import { columnsReadBy, GOOD_ROWS, type Rule, rowRules } from "../contract/row-rules.js";
import type { Rows } from "../database/store.js";
import type { Batch } from "../read/batch.js";
import { leftOutNotices } from "../read/inputs/left-out.js";
import type { Tally } from "../read/spool/sink.js";
import { type Engine, QueryError, type Value } from "../runtime/engine.js";
import { columnNames } from "../sql/column-type.js";
import { anyOf, id, type Sql, sql } from "../sql/sql.js";
import { type Proved, SpellingFinder } from "./convert/formats.js";
import { type Spellings, TypedRows } from "./convert/typed-rows.js";
import { blameAuthoredSql } from "./dry-run.js";
import {
  countBroken,
  countFailures,
  type Flagged,
  flaggedRows,
  goodRows,
  judgedRows,
  toVerdicts,
} from "./flags.js";
import { hintsFor } from "./hints.js";
import { reapplyDecisions } from "./history/reapply.js";
import { profileQueries, readProfiles } from "./profile.js";
import { emptyResult, type Statistic, type TableResult } from "./result.js";
import { aggregateRules } from "./rules/batch.js";
import type { RuleContext } from "./rules/context.js";
import { duplicateRules } from "./rules/duplicates.js";
import { measureOutliers, outlierRules } from "./rules/outliers.js";
import { referenceRules, strandedRules } from "./rules/references.js";
import { totalRowRule, withTotalRule } from "./rules/total-rows.js";

/** What a run learnt from its batch, and a replay of that batch's rows must use again. */
export interface Baseline {
  spellings: Spellings;
  /** What this load or an earlier one proved. Format version 1 has none: its spellings were guesses. */
  proved?: Proved;
  statistics: Statistic[];
}

/** What a replay brings in place of what a run learns from its batch. */
export interface ReplayBaseline {
  /** The quarantined rows, with their `dq_error_log`. */
  quarantined: Sql;
  spellings: Spellings;
  /** Which of `spellings` reads a cell. Default: that of its input. */
  spellingOf?(column: Column): Sql;
  outlierRules(judging: RuleContext): Promise<Rule[]>;
}

export interface ValidateOptions
  extends Pick<RuleContext, "executor" | "workspace" | "destination" | "published"> {
  /** What earlier loads proved. */
  recorded: Proved;
  precedent?: ReplayBaseline;
  /** Takes the good rows, which have the contract's columns and `dq_n`, and returns how many it got. */
  publish(rows: Rows): Promise<number>;
}

export interface ValidationResult {
  result: TableResult;
  /** The batch with its earlier corrections, and without its discarded rows. */
  judged: Batch;
  flagged: Flagged;
  baseline: Baseline;
}

/** Gives every row of a batch its verdicts, in one pass that also hands over the good rows. */
export function validate(
  contract: Contract,
  batch: Batch,
  hearing: ValidateOptions,
): Promise<ValidationResult> {
  return judgeRows(contract, batch, hearing).catch(async (error) => {
    if (error instanceof QueryError) await batch.checkFiles?.();
    throw blameAuthoredSql(error, contract);
  });
}

async function judgeRows(
  contract: Contract,
  given: Batch,
  hearing: ValidateOptions,
): Promise<ValidationResult> {
  const { executor, precedent } = hearing;
  const { engine, dialect } = executor;
  const { batch, notices, objections } = await reapplyDecisions(
    contract,
    given,
    precedent ? undefined : hearing.destination,
    executor,
  );
  const rows = new TypedRows(contract, batch, dialect, precedent?.spellingOf);
  const finder = new SpellingFinder(contract, batch.sources, rows, hearing.recorded, executor);
  const spellings = precedent?.spellings ?? (await finder.find());
  const values: RuleContext["values"] = (columns, where) => rows.values(spellings, columns, where);
  const judging: RuleContext = {
    ...hearing,
    contract,
    rowCount: batch.rowCount,
    isUnordered: batch.isUnordered,
    released: batch.decided?.released,
    values,
    notices: [...(contract.notRun ?? []), ...notices],
  };

  const rules = rowRules(contract, rows.withNul, dialect);
  const totalRule = await totalRowRule(contract, batch, precedent?.quarantined, executor);
  const statistics = await executor.track(`comparing the rows of ${contract.name}`, async () => {
    const measured = precedent ? [] : await measureOutliers(judging, withTotalRule(rules, totalRule));
    const outliers = (await precedent?.outlierRules(judging)) ?? outlierRules(judging, measured);
    rules.push(...outliers, ...(await referenceRules(judging)));
    rules.push(...(await duplicateRules(judging, rules)));
    rules.push(...(await strandedRules(judging, rules)));
    return measured;
  });

  const verdicts = toVerdicts(withTotalRule(rules, totalRule));
  const good = goodRows(contract, verdicts);
  const aggregates = aggregateRules(contract, dialect);
  const aggregated = new Set(aggregates.flatMap(({ holds }) => columnsReadBy(holds.text, contract)));
  const changes = rows
    .changes(spellings)
    .map((change, index) => ({ ...change, flag: id(`dq_changed_${index}`) }));
  const measures: Record<string, Sql> = {
    ...profileQueries(contract, verdicts, good, batch.rowCount),
    ...(aggregates.length > 0 && {
      aggregated: sql`select ${[sql`dq_n`, sql`dq_file`, ...columnNames([...aggregated])]} from (${good}) as dq_good`,
    }),
    ...(changes.length > 0 && {
      changes: sql`select ${changes.map(({ isChanged, flag }) => sql`${isChanged} as ${flag}`)} from judged where ${anyOf(changes.map(({ isChanged }) => isChanged))}`,
    }),
  };
  const { main, sides } = await executor.split<string>(judgedRows(values(), verdicts), good, {
    flagged: flaggedRows(rows.cells, verdicts),
    ...measures,
  });
  const published = await executor.track(`judging ${contract.name}`, () => hearing.publish(main));

  const conditions = aggregates.map((rule) => rule.holds);
  const holds = await totalsOf<boolean | null>(conditions, sides.aggregated, engine);
  const counts = changes.map(({ flag }) => sql`count_if(${flag})`);
  const changed = await totalsOf<number>(counts, sides.changes, engine);
  const { rejected, failures, flagged } = await countFailures(
    sides.flagged as Sql,
    verdicts,
    contract,
    batch,
    executor,
  );
  await finder.confirm(
    new TypedRows(
      contract,
      { rows: sql`select * from ${flagged.relation}`, sources: batch.sources },
      dialect,
    ),
    ({ name }) => failures.some(({ column }) => column === name),
  );
  const total = (count: keyof Tally): number =>
    batch.sources.reduce((sum, source) => sum + source.tally[count], 0);
  const read = total("records") - (batch.decided?.discarded ?? 0);
  const quarantined = rejected + total("broken") - (batch.decided?.unbroken ?? 0);
  if (read !== published + quarantined) {
    throw new Error(
      `${contract.name}: ${read} records were read, but ${published} published and ${quarantined} quarantined.`,
    );
  }
  const result: TableResult = {
    ...emptyResult(),
    read,
    published,
    quarantined,
    statistics,
    readings: finder.readings,
    notices: [...judging.notices, ...hintsFor(failures, contract), ...leftOutNotices(batch.sources)],
    inputs: batch.sources.map(({ name }) => name),
    alreadyLoaded: batch.known.map(({ name }) => name),
    lines: {
      title: total("title"),
      blank: total("blank"),
      skipped: total("skipped"),
      multiline: total("multiline"),
    },
    failures: [...(await countBroken(batch, contract, executor)), ...failures],
    fixes: Object.fromEntries(
      changes.flatMap(({ name }, index) => (changed[index] ? [[name, changed[index]]] : [])),
    ),
    objections: aggregates
      .filter((_, index) => holds[index] === false)
      .map(({ holds: _, ...objection }) => objection),
    sensitive: contract.columns.filter((column) => column.sensitive).map(({ name }) => name),
    profiles: await readProfiles(contract, sides, published, engine),
  };
  result.objections.push(...objections);
  return { result, judged: batch, flagged, baseline: { spellings, proved: finder.proved, statistics } };
}

/** The values of aggregate expressions over a relation, if there is one. `count(*)` makes even constants one row. */
async function totalsOf<T extends Value>(
  expressions: Sql[],
  relation: Sql | undefined,
  engine: Engine,
): Promise<T[]> {
  if (!relation) return [];
  const { rows } = await engine.query(
    sql`with ${GOOD_ROWS} as (select * from ${relation}) select ${expressions}, count(*) from ${GOOD_ROWS}`,
  );
  return (rows[0] ?? []) as T[];
}
