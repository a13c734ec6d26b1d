import type { Column, Contract } from "../../contract/model.js";
import { columnsNamed, hasWindow, type Rule, ruleFrom } from "../../contract/row-rules.js";
import { UsageError } from "../../errors.js";
import { selectValue } from "../../runtime/engine.js";
import { columnNames } from "../../sql/column-type.js";
import { allOf, anyOf, id, raw, type Sql, sql } from "../../sql/sql.js";
import { extend, rowOrder } from "../convert/typed-rows.js";
import type { RuleContext } from "./context.js";

export type Uniqueness = Omit<Rule, "message" | "fails">;

/** The key comes last, so that it chooses among the rows that pass every other rule. */
export function uniquenessRules(contract: Contract): Uniqueness[] {
  const { columns, rules, key } = contract;
  return [
    ...columns.flatMap((column) => (column.unique?.value ? ruleFrom("unique", column.unique, [column]) : [])),
    ...rules.flatMap((rule) =>
      rule.unique ? ruleFrom(rule.name, rule, columnsNamed(contract, rule.unique)) : [],
    ),
    ...(key ? [ruleFrom("key", key, columnsNamed(contract, key.value))] : []),
  ];
}

export function rejects(rule: Pick<Rule, "onFail">): boolean {
  return rule.onFail === "quarantine" || rule.onFail === "stop";
}

/** Whether a row that fails the rule is published with NULL in this column. */
export function nullifies(rule: Rule, column: Column): boolean {
  return rule.onFail === "nullify" && rule.columns.includes(column) && column.nullable.value;
}

/** How `keep` orders the copies of a key; the first is published. */
export function keepOrder(contract: Contract, isUnordered = false): Sql | undefined {
  const { keep } = contract;
  if (keep === "none") return undefined;
  if (typeof keep === "object") return sql`${raw(keep.order_by)}\n, ${rowOrder(contract, isUnordered)}`;
  if (isUnordered) {
    throw new UsageError(
      `${contract.locate(["keep"])}: "keep: ${keep}" cannot run on a table, whose rows have no order. Write keep: { order_by: COLUMN }.`,
    );
  }
  return keep === "first" ? sql`dq_file, dq_n` : sql`dq_file desc, dq_n desc`;
}

/** Rules that fail the losing copies in the batch, and the values that the table has. */
export async function duplicateRules(judging: RuleContext, earlier: readonly Rule[]): Promise<Rule[]> {
  const { contract, executor, rowCount, values } = judging;
  const rules: Rule[] = [];
  for (const uniqueness of uniquenessRules(contract)) {
    const { columns } = uniqueness;
    const rivals = (): Sql => keepingValues(judging, columns, [...earlier, ...rules]);
    const existing = await judging.published(columns, values(columns));
    const taken =
      existing &&
      (await executor.rowSet(
        sql`select dq_n from (${rivals()}) as dq_new where ${hasMatch(columns, existing)}`,
        rowCount,
      ));
    if (taken) rules.push({ ...uniqueness, message: "is already in the table", fails: taken });
    const losers = await losingCopies(judging, columns, rivals(), [...earlier, ...rules].filter(rejects));
    if (losers) rules.push({ ...uniqueness, message: "is repeated in the batch", fails: losers });
  }
  return rules;
}

/** The rows that keep their values in these columns. One that a rule nullifies there is nobody's duplicate. */
function keepingValues(judging: RuleContext, columns: readonly Column[], rules: readonly Rule[]): Sql {
  // A cell that fails its type has no value to begin with.
  const clearing = rules.filter(
    (rule) => rule.name !== "type" && columns.some((column) => nullifies(rule, column)),
  );
  if (clearing.length === 0) return judging.values(columns);
  return sql`select * from (${marked(judging.values(), clearing)}) as dq_marked where not dq_failing`;
}

/** Adds `dq_failing`: whether a row fails any of the rules. */
function marked(values: Sql, rules: readonly Rule[]): Sql {
  return extend(values, [
    sql`${anyOf(rules.map(({ fails }) => sql`coalesce(${fails}, false)`))} as dq_failing`,
  ]);
}

/** Whether `other` has a row with the values that a row of `dq_new` has in these columns. */
export function hasMatch(columns: readonly Column[], other: Sql): Sql {
  const equal = columns.map(({ name }) => sql`dq_other.${id(name)} = dq_new.${id(name)}`);
  return sql`exists (select 1 from (${other}) as dq_other where ${allOf(equal)})`;
}

export function hasValues(columns: readonly Column[]): Sql {
  return allOf(columnNames(columns).map((name) => sql`${name} is not null`));
}

async function losingCopies(
  judging: RuleContext,
  columns: Column[],
  rivals: Sql,
  others: readonly Rule[],
): Promise<Sql | undefined> {
  const { contract, executor, rowCount, values, isUnordered } = judging;
  const order = keepOrder(contract, isUnordered);
  const names = columnNames(columns);
  // Sorting one number a row finds the few suspects faster than grouping would, and spills well.
  const isOwnDigest = columns.length === 1 && columns[0]?.type === "integer";
  const digest = isOwnDigest
    ? sql`${names}`
    : sql`case when ${hasValues(columns)} then ${executor.dialect.hash(names)} end`;
  const pairs = await executor.keep(
    executor.duplicatePairs(sql`select dq_n, ${digest} as digest from (${rivals}) as dq_values`),
  );
  const suspects = sql`select dq_n from ${pairs} union all select dq_before from ${pairs}`;
  // A copy that a person chose in a replay is chosen again.
  const isChosen = judging.released && sql`dq_n in (${judging.released})`;
  if (isOwnDigest && !order && !isChosen) return executor.rowSet(suspects, rowCount);
  if (!(await selectValue(executor.engine, sql`select 1 from ${pairs} limit 1`))) return undefined;

  const isSuspect = sql`dq_n in (${suspects})`;
  const losersBy = (rank: Sql, rows: Sql): Promise<Sql | undefined> =>
    executor.rowSet(
      sql`select dq_n from (select dq_n, ${rank} as dq_rank from (${rows}) as dq_values) as dq_ranked where dq_rank > 1`,
      rowCount,
    );
  if (!order) {
    const copies = sql`count(*) over (partition by ${names})`;
    const chosen =
      isChosen &&
      sql`case when ${isChosen} then count_if(${isChosen}) over (partition by ${names}) else ${copies} end`;
    return losersBy(chosen ?? copies, values(columns, isSuspect));
  }
  // Only the suspects are converted, unless a rule has a window, which must see every row.
  const rows = others.some((rule) => rule.authored && hasWindow(rule.fails.text))
    ? sql`select * from (${marked(values(), others)}) as dq_marked where ${isSuspect}`
    : marked(values(undefined, isSuspect), others);
  return losersBy(
    sql`row_number() over (partition by ${names} order by ${[sql`dq_failing`, ...(isChosen ? [sql`${isChosen} desc`] : []), order]})`,
    rows,
  );
}
