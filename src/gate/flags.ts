import type { Column, Contract } from "../contract/model.js";
import type { Rule } from "../contract/row-rules.js";
import type { Executor } from "../database/executor.js";
import type { Batch } from "../read/batch.js";
import { select } from "../runtime/engine.js";
import { anyOf, firstOf, id, join, raw, type Sql, sql } from "../sql/sql.js";
import { shorten } from "../text.js";
import { extend, rawOf } from "./convert/typed-rows.js";
import type { Failure } from "./result.js";
import { nullifies, rejects } from "./rules/duplicates.js";

/** A rule, with the column that holds its verdict on each row. */
export interface Verdict extends Rule {
  flag: Sql;
}

/** The rows that failed any rule, with their verdicts and their cells as the file had them. */
export interface Flagged {
  relation: Sql;
  /** The rules that any row failed. */
  verdicts: Verdict[];
}

export function toVerdicts(rules: readonly Rule[]): Verdict[] {
  return rules.map((rule, index) => ({ ...rule, flag: id(`dq_fails_${index}`) }));
}

/** Adds to each row its verdicts, and `dq_rejected`. */
export function judgedRows(values: Sql, verdicts: readonly Verdict[]): Sql {
  return extend(
    values,
    verdicts.map(({ fails, flag }) => sql`coalesce(${fails}, false) as ${flag}`),
    [sql`${anyOf(verdicts.filter(rejects).map(({ flag }) => flag))} as dq_rejected`],
  );
}

/** From `judged`: the rows to publish, less the cells that a rule nullifies. */
export function goodRows(contract: Contract, verdicts: readonly Verdict[]): Sql {
  const values = contract.columns.map((column) => {
    const clearing = verdicts.filter((verdict) => nullifies(verdict, column));
    const value = id(column.name);
    return clearing.length === 0
      ? value
      : sql`case when not ${anyOf(clearing.map(({ flag }) => flag))} then ${value} end as ${value}`;
  });
  return sql`select dq_n, dq_file, ${values} from judged where not dq_rejected`;
}

/** From `judged`: the rows that `Flagged` holds. */
export function flaggedRows(cells: readonly Sql[], verdicts: readonly Verdict[]): Sql {
  const flags = verdicts.map(({ flag }) => flag);
  const isFlagged = anyOf([
    sql`dq_rejected`,
    ...verdicts.filter((verdict) => !rejects(verdict)).map(({ flag }) => flag),
  ]);
  return sql`select dq_n, dq_file, dq_line, dq_rejected, ${[...cells, ...flags]} from judged where ${isFlagged}`;
}

/** No database stores a NUL, so rejected text shows the symbol for one. */
export function storable(text: Sql): Sql {
  return sql`replace(${text}, chr(0), '␀')`;
}

export function blamedName({ columns }: Rule): string | null {
  return columns.length === 0 ? null : columns.map(({ name }) => name).join(", ");
}

function shownColumns({ columns, reads }: Rule): Column[] {
  return columns.length > 0 ? columns : (reads ?? []);
}

/** The row keeps its cells whole. A copy of a huge one for each rule that it fails would exhaust the memory. */
const MAX_LOGGED_LENGTH = 1000;

/** The text that a rule failed: its cell, or its cells joined. It is whole for a nullified cell, whose only copy it is. */
export function blamedValue(rule: Rule, contract: Contract): Sql {
  const cells = shownColumns(rule).map((column) => {
    const cell = rawOf(contract, column);
    if (rule.onFail === "nullify") return cell;
    const start = sql`substr(${cell}, 1, ${MAX_LOGGED_LENGTH}) || '…'`;
    return firstOf([[sql`length(${cell}) > ${MAX_LOGGED_LENGTH}`, start]], cell);
  });
  if (cells.length === 0) return sql`cast(null as varchar)`;
  return storable(
    cells.length === 1
      ? sql`${cells}`
      : join(
          cells.map((cell) => sql`coalesce(${cell}, '')`),
          " || ', ' || ",
        ),
  );
}

/** Counts the rejected rows, and each rule's failures with its first example. */
export async function countFailures(
  relation: Sql,
  verdicts: readonly Verdict[],
  contract: Contract,
  batch: Batch,
  { engine }: Executor,
): Promise<{ rejected: number; failures: Failure[]; flagged: Flagged }> {
  const flags = verdicts.map(({ flag }) => flag);
  const counts = [sql`dq_rejected`, ...flags].map((flag) => sql`count(nullif(${flag}, false))`);
  const firsts = flags.map((flag) => sql`min(${firstOf([[flag, sql`dq_n`]])})`);
  const [rejected = 0, ...totals] = (
    await engine.query(sql`select ${[...counts, ...firsts]} from ${relation}`)
  ).rows[0] as number[];
  const failed = verdicts.flatMap((verdict, index) => {
    const rows = totals[index] ?? 0;
    return rows > 0 ? { verdict, rows, first: raw(String(totals[verdicts.length + index])) } : [];
  });
  const cells = failed.flatMap(({ verdict, first }) =>
    [sql`dq_file`, sql`dq_line`, sql`substr(${blamedValue(verdict, contract)}, 1, 201)`].map(
      (value) => sql`min(${firstOf([[sql`dq_n = ${first}`, value]])})`,
    ),
  );
  const ofFirsts = sql`select ${cells} from ${relation} where dq_n in (${failed.map(({ first }) => first)})`;
  const examples = failed.length === 0 ? [] : ((await engine.query(ofFirsts)).rows[0] ?? []);
  const failures = failed.map(({ verdict, rows }, index): Failure => {
    const [file, line, value] = examples.slice(3 * index) as [number, number | null, string | null];
    // A cell of several lines may hold other rows, and a cut one may hide its line break.
    const mayHoldRows = !!batch.sources[file]?.tally.multiline && /[\r\n]|.{201}/.test(value ?? "");
    const heldColumns = mayHoldRows ? contract.columns : shownColumns(verdict);
    const isHidden = value === null || heldColumns.some((column) => column.sensitive);
    return {
      check: verdict.name,
      column: blamedName(verdict),
      onFail: verdict.onFail,
      message: verdict.message,
      rows,
      example: {
        source: batch.sources[file]?.name ?? "",
        line,
        value: isHidden ? null : shorten(value, 200),
      },
    };
  });
  return { rejected, failures, flagged: { relation, verdicts: failed.map(({ verdict }) => verdict) } };
}

/** The same counts for the records that could not be split into cells. */
export async function countBroken(
  batch: Batch,
  contract: Contract,
  { engine }: Executor,
): Promise<Failure[]> {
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
  const isHidden = contract.columns.some((column) => column.sensitive);
  return groups.map(({ dq_check, rows, message, file, line, value }) => ({
    check: dq_check,
    column: null,
    onFail: "quarantine",
    message,
    rows,
    example: { source: batch.sources[file]?.name ?? "", line, value: isHidden ? null : shorten(value, 200) },
  }));
}
