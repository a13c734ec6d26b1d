import type { Column, Contract } from "../../contract/model.js";
import { columnsNamed, hasWindow, type Rule, ruleFrom } from "../../contract/row-rules.js";
import { UsageError } from "../../errors.js";
import { columnNames } from "../../sql/column-type.js";
import { allOf, anyOf, id, raw, type Sql, sql } from "../../sql/sql.js";
import { extend, rowOrder } from "../convert/typed-rows.js";
import { nullifies, rejects } from "../flags.js";
import { mergesRows } from "../write-modes.js";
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

/** The contract's key, if no published row can repeat it or lack a part of it. */
export function enforcedKey(contract: Contract): string[] | undefined {
  const key = uniquenessRules(contract).at(-1);
  const settings = key?.columns.flatMap(({ typeRule, nullable }) => [typeRule, nullable]) ?? [];
  const isComplete = settings.every(({ on_fail = "quarantine" }) => rejects({ onFail: on_fail }));
  return key && rejects(key) && isComplete ? contract.key?.value : undefined;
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

/** Rules that fail the values that the table already has, and the copies in the batch that `keep` does not choose. */
export async function duplicateRules(context: RuleContext, earlier: readonly Rule[]): Promise<Rule[]> {
  const { contract, executor, rowCount, values } = context;
  const rules: Rule[] = [];
  const mergeKey = columnsNamed(contract, (mergesRows(contract) && contract.key?.value) || []);
  for (const uniqueness of uniquenessRules(contract)) {
    const { columns } = uniqueness;
    // The rows with one key are versions of one row: they do not repeat each other, and the merge chooses among them.
    const isVersioned = mergeKey.length > 0 && mergeKey.every((column) => columns.includes(column));
    if (isVersioned && keepOrder(contract, context.isUnordered)) continue;
    const compared = [...new Set([...columns, ...mergeKey])];
    const candidates = (): Sql => keepingValues(context, compared, [...earlier, ...rules]);
    const existing = !isVersioned && (await context.stored(compared, { columns, rows: values(columns) }));
    const taken =
      existing &&
      (await executor.rowSet(
        sql`select dq_n from (${candidates()}) as dq_new where ${hasMatch(columns, existing, mergeKey)}`,
        rowCount,
      ));
    if (taken) rules.push({ ...uniqueness, message: "is already in the table", fails: taken });
    if (
      taken &&
      contract.mode === "append" &&
      String(contract.key?.value) === String(columns.map(({ name }) => name))
    )
      context.notices.push(
        'Some keys are already in the table. If these rows should update it, set "mode: merge".',
      );
    const duplicates = await duplicatesToReject(
      context,
      columns,
      mergeKey,
      candidates(),
      [...earlier, ...rules].filter(rejects),
    );
    if (duplicates) rules.push({ ...uniqueness, message: "is repeated in the batch", fails: duplicates });
  }
  return rules;
}

/** The rows whose values in these columns no rule nullifies. A NULL is never a duplicate. */
function keepingValues(context: RuleContext, columns: readonly Column[], rules: readonly Rule[]): Sql {
  // A cell that fails its type has no value to begin with.
  const clearing = rules.filter(
    (rule) => rule.name !== "type" && columns.some((column) => nullifies(rule, column)),
  );
  if (clearing.length === 0) return context.values(columns);
  return sql`select * from (${marked(context.values(), clearing)}) as dq_marked where not dq_failing`;
}

/** Adds `dq_failing`: whether a row fails any of the rules. */
function marked(values: Sql, rules: readonly Rule[]): Sql {
  return extend(values, [
    sql`${anyOf(rules.map(({ fails }) => sql`coalesce(${fails}, false)`))} as dq_failing`,
  ]);
}

/** Whether `other` has a row with the values that a row of `dq_new` has in these columns, and not its `key`. */
export function hasMatch(columns: readonly Column[], other: Sql, key: readonly Column[] = []): Sql {
  const isOther = key.length > 0 ? [sql`not ${haveSameValues(key)}`] : [];
  return sql`exists (select 1 from (${other}) as dq_other where ${allOf([haveSameValues(columns), ...isOther])})`;
}

/** Whether a row of `dq_other` and one of `dq_new` are equal in these columns. */
export function haveSameValues(columns: readonly Column[]): Sql {
  return allOf(columns.map(({ name }) => sql`dq_other.${id(name)} = dq_new.${id(name)}`));
}

export function hasValues(columns: readonly Column[]): Sql {
  return allOf(columnNames(columns).map((name) => sql`${name} is not null`));
}

async function duplicatesToReject(
  context: RuleContext,
  columns: Column[],
  mergeKey: readonly Column[],
  candidates: Sql,
  others: readonly Rule[],
): Promise<Sql | undefined> {
  const { contract, executor, rowCount, values, isUnordered } = context;
  const order = keepOrder(contract, isUnordered);
  const names = columnNames(columns);
  // One number for each row is much cheaper to compare than the values, and leaves few rows to look at.
  const isValueItsDigest = columns.length === 1 && columns[0]?.type === "integer";
  const digest = isValueItsDigest
    ? sql`${names}`
    : sql`case when ${hasValues(columns)} then ${executor.dialect.hash(names)} end`;
  const digests = sql`select dq_n, ${digest} as digest from (${candidates}) as dq_values`;
  const suspects = await executor.repeatedRows(digests, rowCount);
  if (!suspects) return undefined;
  // A copy that a person chose in a replay is chosen again.
  const isChosen = context.released && sql`dq_n in (${context.released})`;
  if (isValueItsDigest && !order && !isChosen) return executor.rowSet(suspects, rowCount);

  const isSuspect = sql`dq_n in (${suspects})`;
  const rankedLower = (rank: Sql, rows: Sql): Promise<Sql | undefined> =>
    executor.rowSet(
      sql`select dq_n from (select dq_n, ${rank} as dq_rank from (${rows}) as dq_values) as dq_ranked where dq_rank > 1`,
      rowCount,
    );
  if (!order) {
    const copies = sql`count(*) over (partition by ${names})`;
    const chosen =
      isChosen &&
      sql`case when ${isChosen} then count_if(${isChosen}) over (partition by ${names}) else ${copies} end`;
    return rankedLower(chosen ?? copies, values(columns, isSuspect));
  }
  // Only the suspects are converted, unless a rule has a window, which must see every row.
  const rows = others.some((rule) => rule.authored && hasWindow(rule.fails.text))
    ? sql`select * from (${marked(values(), others)}) as dq_marked where ${isSuspect}`
    : marked(values(undefined, isSuspect), others);
  const window = sql`(partition by ${names} order by ${[sql`dq_failing`, ...(isChosen ? [sql`${isChosen} desc`] : []), order]})`;
  const isChosenKey = allOf(
    columnNames(mergeKey).map((name) => sql`${name} = first_value(${name}) over ${window}`),
  );
  const rank = sql`row_number() over ${window}`;
  return rankedLower(
    mergeKey.length > 0 ? sql`case when ${isChosenKey} then 1 else ${rank} end` : rank,
    rows,
  );
}
