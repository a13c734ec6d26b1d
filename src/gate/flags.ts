import type { Column, Contract } from "../contract/model.js";
import type { Rule } from "../contract/row-rules.js";
import type { Batch, Source } from "../read/batch.js";
import { type Engine, select } from "../runtime/engine.js";
import type { Dialect } from "../sql/dialect.js";
import { anyOf, firstOf, id, join, raw, type Sql, sql } from "../sql/sql.js";
import { shorten } from "../text.js";
import { extend, rawOf } from "./convert/typed-rows.js";
import type { Failure } from "./result.js";

/** A rule, with the column that says whether a row fails it. */
export interface CompiledRule extends Rule {
  flag: Sql;
}

/** The rows that failed any rule, with their flags and their cells as the file had them. */
export interface Flagged {
  relation: Sql;
  /** The rules that any row failed. */
  rules: CompiledRule[];
}

/** Whether a row that fails the rule is kept out of the table. */
export function rejects(rule: Pick<Rule, "onFail">): boolean {
  return rule.onFail === "quarantine" || rule.onFail === "stop";
}

/** Whether a row that fails the rule is published with NULL in this column. */
export function nullifies(rule: Rule, column: Column): boolean {
  return rule.onFail === "nullify" && rule.columns.includes(column) && column.nullable.value;
}

/** Holds for the flagged rows whose cell in this column has no value of its type. Nothing if there is none. */
export function isMistyped({ rules }: Flagged, column: Column): Sql | undefined {
  const { name = "type" } = column.typeRule;
  const flags = rules.flatMap((rule) =>
    rule.name === name && rule.columns.includes(column) ? rule.flag : [],
  );
  return flags.length > 0 ? anyOf(flags) : undefined;
}

export function compileRules(rules: readonly Rule[]): CompiledRule[] {
  return rules.map((rule, index) => ({ ...rule, flag: id(`dq_fails_${index}`) }));
}

/** Adds to each row a flag for each rule, and `dq_rejected`. */
export function withFlags(values: Sql, rules: readonly CompiledRule[]): Sql {
  return extend(
    values,
    rules.map(({ fails, flag }) => sql`coalesce(${fails}, false) as ${flag}`),
    [sql`${anyOf(rules.filter(rejects).map(({ flag }) => flag))} as dq_rejected`],
  );
}

/** From `validated`: a column's value, or NULL where a rule nullifies it. */
export function goodValue(column: Column, rules: readonly CompiledRule[]): Sql {
  const clearing = rules.filter((rule) => nullifies(rule, column)).map(({ flag }) => flag);
  return clearing.length === 0
    ? id(column.name)
    : sql`case when not ${anyOf(clearing)} then ${id(column.name)} end`;
}

/** From `validated`: the rows to publish. */
export function goodRows(contract: Contract, rules: readonly CompiledRule[]): Sql {
  const values = contract.columns.map((column) => sql`${goodValue(column, rules)} as ${id(column.name)}`);
  return sql`select dq_n, dq_file, ${values} from validated where not dq_rejected`;
}

/** From `validated`: whether a row fails any rule. */
export function isFlagged(rules: readonly CompiledRule[]): Sql {
  return anyOf([sql`dq_rejected`, ...rules.filter((rule) => !rejects(rule)).map(({ flag }) => flag)]);
}

/** From `validated`: the rows that `Flagged` holds. */
export function flaggedRows(cells: readonly Sql[], rules: readonly CompiledRule[]): Sql {
  const flags = rules.map(({ flag }) => flag);
  return sql`select dq_n, dq_file, dq_line, dq_rejected, ${[...cells, ...flags]} from validated where ${isFlagged(rules)}`;
}

/** From `validated`: `dq_values`, a published row as JSON, by which `erase` knows whose a finding is. Nothing if no rule nullifies. */
export function findingValues(
  { columns }: Contract,
  rules: readonly CompiledRule[],
  dialect: Dialect,
): Sql[] {
  const flags = rules.filter(({ onFail }) => onFail === "nullify").map(({ flag }) => flag);
  if (flags.length === 0) return [];
  const values = dialect.jsonObject(
    columns.map((column) => [column.name, sql`cast(${goodValue(column, rules)} as varchar)`]),
  );
  return [sql`case when not dq_rejected and ${anyOf(flags)} then ${values} end as dq_values`];
}

/** No database stores a NUL, so rejected text shows the symbol for one. */
export function storable(text: Sql): Sql {
  // To look for one costs a fifth of copying every text.
  return firstOf([[sql`strpos(${text}, chr(0)) > 0`, sql`replace(${text}, chr(0), '␀')`]], text);
}

export function blamedName({ columns }: Rule): string | null {
  return columns.length === 0 ? null : columns.map(({ name }) => name).join(", ");
}

function shownColumns({ columns, reads }: Rule): Column[] {
  return columns.length > 0 ? columns : (reads ?? []);
}

/** The log cuts long values: a copy of a huge cell for each failed rule would exhaust the memory. */
const MAX_LOGGED_LENGTH = 1000;

/** The text that a rule failed: its cell, or its cells joined. A nullified cell is never cut, since this is its only copy. */
export function blamedValue(rule: Rule, contract: Contract): Sql {
  const cells = shownColumns(rule).map((column) => {
    const cell = rawOf(contract, column);
    if (rule.onFail === "nullify") return storable(cell);
    const start = sql`${storable(sql`substr(${cell}, 1, ${MAX_LOGGED_LENGTH})`)} || '...'`;
    return firstOf([[sql`length(${cell}) > ${MAX_LOGGED_LENGTH}`, start]], storable(cell));
  });
  if (cells.length === 0) return sql`cast(null as varchar)`;
  if (cells.length === 1) return sql`${cells}`;
  return join(
    cells.map((cell) => sql`coalesce(${cell}, '')`),
    " || ', ' || ",
  );
}

/** An input, as far as an example needs it. A replay has no tally. */
export type ExampleSource = Pick<Source, "name"> & Partial<Pick<Source, "tally">>;

/** What a result may show of the first 201 characters that a rule failed. */
export function shownValue(
  value: string | null,
  rule: Rule,
  contract: Contract,
  source: ExampleSource | undefined,
): string | null {
  if (value === null) return null;
  // A multi-line cell or nested JSON may contain other rows, sensitive cells included. A cut value may hide its line break.
  const mayHoldRows = !!source?.tally?.multiline && /[\r\n]|.{201}/.test(value);
  if (mayHoldRows || /^\s*[[{]/.test(value)) return shownRecord(value, contract);
  return shownColumns(rule).some((column) => column.sensitive) ? null : shorten(value, 200);
}

/** What a result may show of a text that may hold any of the contract's columns. */
export function shownRecord(text: string, { columns }: Contract): string | null {
  return columns.some((column) => column.sensitive) ? null : shorten(text, 200);
}

/** Counts the rejected rows, and each rule's failures with its first example. */
export async function countFailures(
  relation: Sql,
  rules: readonly CompiledRule[],
  contract: Contract,
  inputs: readonly ExampleSource[],
  engine: Engine,
): Promise<{ rejected: number; failures: Failure[]; flagged: Flagged }> {
  const count = (condition: Sql): Sql => sql`count(nullif(${condition}, false))`;
  const firstRow = (condition: Sql): Sql => sql`min(${firstOf([[condition, sql`dq_n`]])})`;
  // Three figures for each rule: its rows, its example, and the rows that only another rule quarantines.
  const figures = rules.flatMap((rule) => {
    const { flag } = rule;
    if (rejects(rule)) return [count(flag), firstRow(flag), sql`0`];
    const example = sql`coalesce(${firstRow(sql`(${flag} and not dq_rejected)`)}, ${firstRow(flag)})`;
    return [count(flag), example, count(sql`(${flag} and dq_rejected)`)];
  });
  const [rejected = 0, ...totals] = (
    await engine.query(sql`select ${[count(sql`dq_rejected`), ...figures]} from ${relation}`)
  ).rows[0] as number[];
  const failed = rules.flatMap((rule, index) => {
    const [rows = 0, first, quarantined = 0] = totals.slice(3 * index, 3 * index + 3);
    return rows > 0 ? { rule, rows, quarantined, first: raw(String(first)) } : [];
  });
  const cells = failed.flatMap(({ rule, first }) =>
    [sql`dq_file`, sql`dq_line`, sql`substr(${blamedValue(rule, contract)}, 1, 201)`].map(
      (value) => sql`min(${firstOf([[sql`dq_n = ${first}`, value]])})`,
    ),
  );
  const ofFirsts = sql`select ${cells} from ${relation} where dq_n in (${failed.map(({ first }) => first)})`;
  const examples = failed.length === 0 ? [] : ((await engine.query(ofFirsts)).rows[0] ?? []);
  const failures = failed.map(({ rule, rows, quarantined }, index): Failure => {
    const [file, line, value] = examples.slice(3 * index) as [number, number | null, string | null];
    const reads = (rule.reads ?? [])
      .filter((column) => !rule.columns.includes(column))
      .map(({ name }) => name);
    return {
      check: rule.name,
      column: blamedName(rule),
      onFail: rule.onFail,
      message: rule.message,
      rows,
      ...(reads.length > 0 && { reads }),
      ...(quarantined > 0 && { quarantined }),
      example: {
        source: inputs[file]?.name ?? "",
        line,
        value: shownValue(value, rule, contract, inputs[file]),
      },
    };
  });
  return { rejected, failures, flagged: { relation, rules: failed.map(({ rule }) => rule) } };
}

/** The same counts for the records that could not be split into cells. */
export async function countBroken(batch: Batch, contract: Contract, engine: Engine): Promise<Failure[]> {
  if (batch.sources.every((source) => source.tally.broken === 0)) return [];
  const groups = await select<{
    dq_check: string;
    rows: number;
    message: string;
    file: number;
    line: number;
    value: string;
  }>(
    engine,
    sql`select dq_check, count(*) as rows, min_by(dq_message, dq_n) as message, min_by(dq_file, dq_n) as file,
          min_by(dq_line, dq_n) as line, min_by(substr(${storable(sql`dq_raw`)}, 1, 201), dq_n) as value
        from (${batch.broken}) as dq_broken group by dq_check order by min(dq_n)`,
  );
  return groups.map(({ dq_check, rows, message, file, line, value }) => ({
    check: dq_check,
    column: null,
    onFail: "quarantine",
    message,
    rows,
    example: { source: batch.sources[file]?.name ?? "", line, value: shownRecord(value, contract) },
  }));
}
