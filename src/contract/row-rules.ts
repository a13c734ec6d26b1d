import { decimalDigits, isTemporal } from "../sql/column-type.js";
import type { Dialect } from "../sql/dialect.js";
import { tokenize } from "../sql/script.js";
import { anyOf, authoredSql, id, raw, type Sql, sql } from "../sql/sql.js";
import { quotedList } from "../text.js";
import { CELL_ERROR, holdsCellError } from "./cell-errors.js";
import { zoneOf } from "./cells.js";
import { FORMATS, hasFormat } from "./formats.js";
import { type Scalar, typedLiteral } from "./literals.js";
import type { Column, Contract, ContractPath } from "./model.js";
import type { RowAction, Setting } from "./shape.js";

/**
 * A name and a SQL condition. The split, the error log and the counts all come from one list of these.
 * The condition sees each column's value under its name, and, where that is NULL, its text after the form fixes under `textOf`.
 */
export interface Rule {
  name: string;
  /** The columns that are blamed; none for a rule on the whole row. */
  columns: Column[];
  /** The columns whose cells explain a failure, where they are not the blamed ones. */
  reads?: Column[];
  onFail: RowAction;
  message: string;
  /** True for a row that breaks the rule; false or NULL otherwise. */
  fails: Sql;
  /** Set where the condition holds the author's own SQL or pattern, which only the engine can check. */
  authored?: { path: ContractPath; expression: Sql };
}

/** The name under which a subquery in an aggregate rule reads the batch's good rows. */
export const GOOD_ROWS: Sql = id("dq_good_rows");

export function textOf(contract: Contract, column: Column): Sql {
  return id(`dq_text_${contract.columns.indexOf(column)}`);
}

export function columnsNamed(contract: Contract, names: readonly string[]): Column[] {
  return names.flatMap((name) => contract.columns.filter((column) => column.name === name));
}

export function ruleFrom(
  key: string,
  setting: Omit<Setting<unknown>, "value">,
  columns: Column[],
): Omit<Rule, "message" | "fails"> {
  return { name: setting.name ?? key, columns, onFail: setting.on_fail ?? "quarantine" };
}

const BOUNDS = [
  ["gt", "<=", "greater than"],
  ["min", "<", "at least"],
  ["lt", ">=", "less than"],
  ["max", ">", "at most"],
] as const;

/** The columns in which the reader met a NUL, or a workbook's error. */
type Met = Record<"withNul" | "withErrors", ReadonlySet<Column>>;

/** The rules that need only one row. */
export function rowRules(contract: Contract, met: Met, dialect: Dialect): Rule[] {
  const ofColumns = contract.columns.flatMap((column) => [...columnRules(column, met, contract, dialect)]);
  const ofRows = contract.rules.flatMap((rule, index) =>
    rule.sql === undefined
      ? []
      : {
          ...ruleFrom(
            rule.name,
            rule,
            columnsNamed(contract, rule.column === undefined ? [] : [rule.column]),
          ),
          ...sqlRule(rule.sql, ["rules", index, "sql"], contract),
          ...(rule.description && { message: rule.description }),
        },
  );
  return [...ofColumns, ...ofRows];
}

function* columnRules(
  column: Column,
  { withNul, withErrors }: Met,
  contract: Contract,
  dialect: Dialect,
): Generator<Rule> {
  const value = id(column.name);
  const path = (key: string): ContractPath => ["columns", column.name, key];
  const literal = (given: Scalar): Sql => typedLiteral(given, column.type, zoneOf(column, contract), dialect);
  const rule = (key: string, setting: Setting<unknown>, message: string, fails: Sql): Rule => ({
    ...ruleFrom(key, setting, [column]),
    message,
    fails,
  });

  // A derived column is not blamed for a cell that keeps its row out already.
  const causes = columnsReadBy(column.derive ?? "", contract)
    .filter((read) => read !== column && !["warn", "nullify"].includes(read.typeRule.on_fail ?? ""))
    .map((read) =>
      read.derive && !read.nullable.value ? sql`${id(read.name)} is null` : failsType(contract, read),
    );
  const unlessCaused = (fails: Sql): Sql =>
    causes.length > 0 ? sql`(${fails} and not ${anyOf(causes)})` : fails;

  const onFail = column.typeRule.on_fail;
  // A cell with no value of its type can only be published as NULL, so its text must be recorded.
  const typeSetting = { ...column.typeRule, on_fail: onFail === "warn" ? "nullify" : onFail } as const;
  let isMistyped = failsType(contract, column);
  if (withErrors.has(column)) {
    const isError = holdsCellError(textOf(contract, column), dialect);
    const message =
      "holds a spreadsheet's error, or a formula with no saved value: recalculate the workbook, mend the cell and save it";
    yield rule(CELL_ERROR, { ...typeSetting, name: undefined }, message, sql`(${isMistyped} and ${isError})`);
    isMistyped = sql`(${isMistyped} and not ${isError})`;
  }
  if (column.type !== "text" || withNul.has(column) || column.parse || column.derive)
    yield rule("type", typeSetting, typeMessage(column, contract), unlessCaused(isMistyped));
  if (!column.nullable.value) {
    yield rule(
      "not_null",
      column.nullable,
      "must have a value",
      unlessCaused(sql`${value} is null and ${textOf(contract, column)} is null`),
    );
  }
  for (const [key, breach, words] of BOUNDS) {
    const bound = column[key];
    if (bound)
      yield rule(
        key,
        bound,
        `must be ${words} ${bound.value}`,
        sql`${value} ${raw(breach)} ${literal(bound.value)}`,
      );
  }
  const { in: allowed, not_in: forbidden, pattern, min_length, max_length, is } = column;
  if (allowed) {
    const isAllowed = dialect.isAmong(value, allowed.value.map(literal), {
      isUsualText: column.type === "text",
    });
    const fails = sql`${value} is not null and not ${isAllowed}`;
    yield rule("in", allowed, `must be one of ${quotedList(allowed.value.map(String))}`, fails);
  }
  if (forbidden) {
    const fails = dialect.isAmong(value, forbidden.value.map(literal));
    yield rule("not_in", forbidden, `must not be any of ${quotedList(forbidden.value.map(String))}`, fails);
  }
  if (pattern) {
    const fails = sql`not ${dialect.matches(value, pattern.value)}`;
    yield {
      ...rule("pattern", pattern, `must match ${pattern.value}`, fails),
      authored: { path: path("pattern"), expression: dialect.matches(sql`''`, pattern.value) },
    };
  }
  if (min_length) {
    yield rule(
      "min_length",
      min_length,
      `must have at least ${min_length.value} characters`,
      sql`length(${value}) < ${min_length.value}`,
    );
  }
  if (max_length) {
    yield rule(
      "max_length",
      max_length,
      `must have at most ${max_length.value} characters`,
      sql`length(${value}) > ${max_length.value}`,
    );
  }
  if (is)
    yield rule(
      "is",
      is,
      `must be ${FORMATS[is.value].noun}`,
      sql`not ${hasFormat(value, is.value, dialect)}`,
    );
  if (column.sql)
    yield { ...ruleFrom("sql", column.sql, [column]), ...sqlRule(column.sql.value, path("sql"), contract) };
}

function failsType(contract: Contract, column: Column): Sql {
  return sql`(${id(column.name)} is null and ${textOf(contract, column)} is not null)`;
}

function typeMessage(column: Column, contract: Contract): string {
  const key = column.derive ? "derive" : column.parse && "parse";
  if (key && column.type === "text") return `must get a text from "${key}"`;
  const fix = key ? `, after "${key}"` : column.implied_decimals && ", written as digits alone";
  return valueMessage(column, contract) + (fix || "");
}

function valueMessage(column: Column, contract: Contract): string {
  const digits = decimalDigits(column.type);
  if (digits)
    return `must be a number with at most ${digits.precision - digits.scale} digits and ${digits.scale} decimal places`;
  if (isTemporal(column.type)) {
    const formats = column.date_format ?? contract.read.date_format;
    const written = formats ? ` written as ${formats.join(" or ")}` : "";
    if (column.type === "date") return `must be a date${written}`;
    if (column.type === "timestamp") return `must be a timestamp${written}, with no UTC offset`;
    return `must be a timestamp${written}${zoneOf(column, contract) ? "" : ' with a UTC offset, unless "timezone" is set'}`;
  }
  const messages: Record<string, string> = {
    integer: "must be a whole number",
    float: "must be a finite number",
    time: `must be a time of day, written as ${column.date_format?.join(" or ") ?? "18:30 or 18:30:15"}`,
    boolean: "must be true or false",
  };
  return messages[column.type] ?? 'must not hold a NUL character, unless "strip_nul" is set';
}

/** Whether some SQL has one of these keywords or functions, outside its strings, quoted names and comments. */
function usesAny(text: string, words: readonly string[]): boolean {
  return [...tokenize(text)].some(
    ({ text, parts }) => !text.endsWith('"') && words.includes(parts?.at(-1) ?? ""),
  );
}

/** The columns that a piece of SQL names. */
export function columnsReadBy(text: string, contract: Contract): Column[] {
  const names = new Set(
    [...tokenize(text)].flatMap(({ parts = [] }) => parts.map((part) => part.toLowerCase())),
  );
  return contract.columns.filter((column) => names.has(column.name.toLowerCase()));
}

/** `try` takes no subquery, window or volatile function. */
export function canCatch(text: string): boolean {
  return !usesAny(text, ["select", "over", "random"]);
}

export function hasWindow(text: string): boolean {
  return usesAny(text, ["over"]);
}

function sqlRule(
  text: string,
  path: ContractPath,
  contract: Contract,
): Pick<Rule, "message" | "fails" | "authored" | "reads"> {
  const holds = sql`coalesce(${authoredSql(text)}, true)`;
  // A row that makes the condition throw fails it, and the others go on.
  const safe = canCatch(text) ? sql`coalesce(try(${holds}), false)` : holds;
  const reads = columnsReadBy(text, contract);
  const muted = anyOf(reads.map((column) => failsType(contract, column)));
  return {
    message: `must satisfy ${text.trim().replace(/\s+/g, " ")}`,
    fails: sql`not ${safe} and not ${muted}`,
    reads,
    authored: { path, expression: authoredSql(text) },
  };
}
