import { columnsReadBy, type Rule } from "../contract/row-rules.js";
import type { Rows } from "../database/executor.js";
import { columnNames } from "../sql/column-type.js";
import { anyOf, id, type Sql, sql } from "../sql/sql.js";
import { type CompiledRule, compileRules, findingValues, flaggedRows, goodRows, withFlags } from "./flags.js";
import { profileQueries } from "./profile.js";
import { type AggregateRule, aggregateRules } from "./rules/batch.js";
import type { RuleContext } from "./rules/context.js";
import { exemptingDeletions } from "./rules/deletions.js";
import { duplicateRules } from "./rules/duplicates.js";
import { referenceRules, selfReferenceRules } from "./rules/references.js";
import { withTotalRule } from "./rules/total-rows.js";

/** The SQL that validates some rows in one pass. */
export interface Plan {
  context: RuleContext;
  rules: CompiledRule[];
  aggregates: AggregateRule[];
  /** Each form fix, with the column of `sides.fixed` that says whether it changed a cell. */
  fixes: { name: string; flag: Sql }[];
  /** The good rows, with the contract's columns and `dq_n`. Running this query also fills `sides`. */
  good: Rows;
  /** Relations with the failing rows, and with what aggregate rules, fix counts and profiles need. An assembly puts its own here. */
  sides: Record<string, Sql>;
  /** The query of all the rows with their flags, and those that read it to fill `sides`. */
  validated: Sql;
  sideQueries: Record<string, Sql>;
}

/** Adds references and keys to the `given` rules, and builds the queries that apply them all. */
export async function planValidation(
  context: RuleContext,
  given: readonly Rule[],
  totalRule: Rule | undefined,
): Promise<Plan> {
  const { contract, executor, rows, formats } = context;
  const all = given.map((rule) => exemptingDeletions(contract, rule));
  // The order matters: a key prefers the copy that passes the rules before it.
  await executor.track(`comparing the rows of ${contract.name}`, async () => {
    all.push(...(await referenceRules(context)));
    all.push(...(await duplicateRules(context, all)));
    all.push(...(await selfReferenceRules(context, all)));
  });
  const rules = compileRules(withTotalRule(all, totalRule));

  const good = goodRows(contract, rules);
  const aggregates = aggregateRules(contract, executor.dialect);
  const aggregated = new Set(aggregates.flatMap(({ holds }) => columnsReadBy(holds.text, contract)));
  const fixes = rows.changes(formats).map((fix, index) => ({ ...fix, flag: id(`dq_changed_${index}`) }));
  const validated = withFlags(context.values(), rules);
  const sideQueries: Record<string, Sql> = {
    flagged: flaggedRows([...rows.cells, ...findingValues(contract, rules, executor.dialect)], rules),
    ...profileQueries(contract, rules, good, context.rowCount),
    ...(aggregates.length > 0 && {
      aggregated: sql`select ${[sql`dq_n`, sql`dq_file`, ...columnNames([...aggregated])]} from (${good}) as dq_good`,
    }),
    ...(fixes.length > 0 && {
      fixed: sql`select ${fixes.map(({ isChanged, flag }) => sql`${isChanged} as ${flag}`)} from validated where ${anyOf(fixes.map(({ isChanged }) => isChanged))}`,
    }),
  };
  const { main, sides } = await executor.split(validated, good, sideQueries);
  return { context, rules, aggregates, fixes, good: main, sides, validated, sideQueries };
}
