import type { Column, Contract } from "../../contract/model.js";
import type { Rule } from "../../contract/row-rules.js";
import type { Executor } from "../../database/executor.js";
import type { Batch } from "../../read/batch.js";
import { countWhere, type Engine, select } from "../../runtime/engine.js";
import { anyOf, firstOf, type Sql, sql } from "../../sql/sql.js";
import { rawOf } from "../convert/typed-rows.js";
import { TOTAL_ROW } from "./batch.js";
import type { RuleContext } from "./context.js";

/** A cell such as `Total:` or `Saldo final`. The first group is the label alone. */
export const TOTAL_LABEL =
  /^\s*((?:grand |sub[- ]?)?tota(?:l|is|ls)(?: geral| gerais| general)?|saldo(?: final| atual| total)?|(?:closing|ending) balance) ?:?\s*$/i;

/** Such as `Total de vendas` or `Total 2026`. A note could read the same, so it counts only as a row's first text. */
const LEADING_LABEL =
  /^\s*(?:(?:valor |grand |sub[- ]?)?tota(?:l|is|ls)|soma|somat[oó]rio|sum)(?: geral| general)?(?: (?:d[aeo]s?|em|n[ao]|of|for) .*| ?[(:].*| [\d/-]{4,}| [a-z]{0,2}\p{Sc})? ?:?\s*$/iu;

/** A label that a file has in this many rows is one of its column's values. */
const MIN_ORDINARY_ROWS = 3;
/** How far from a file's end a total is looked for, since notes and sources often follow it. */
const LAST_ROWS = 10;
const MAX_LABEL_LENGTH = 100;

type Cells = readonly (string | null)[];

interface LabelledRow {
  row: number;
  file: number;
  column: Column;
  label: string;
  /** It fills every column that the rows around it fill. */
  isComplete: boolean;
}

/**
 * The rule that fails a report's total, which would double every sum; nothing if the batch has none.
 * Unless the contract declares `subtotals`, only the `suspects` (a query of `dq_n`) are looked at.
 * With `mayBeData`, a label that is an ordinary value of its column passes.
 */
export async function totalRowRule(
  context: RuleContext,
  textRows: Sql,
  suspects: Sql | undefined,
  { mayBeData = false } = {},
): Promise<Rule | undefined> {
  const { contract, released } = context;
  const { engine } = context.executor;
  const { subtotals, skip_rows } = contract.read;
  if (subtotals) return subtotalRule(subtotals, contract, textRows, engine);
  if (skip_rows?.length === 0 || !suspects) return undefined;

  const cells = contract.columns.map(
    (column) => sql`substr(${rawOf(contract, column)}, 1, ${MAX_LABEL_LENGTH})`,
  );
  // A replay released a row only once its label was corrected.
  const unreleased = released ? sql` and dq_n not in (${released})` : sql``;
  const { rows } = await engine.query(
    sql`select dq_n, dq_file, ${cells} from (${textRows}) as dq_all where dq_n in (${suspects})${unreleased}`,
  );
  const found = (rows as [number, number, ...Cells][]).map(([row, file, ...texts]) => {
    const position = contract.columns.findIndex((column, index) => isLabel(texts, index, column));
    return { row, file, texts, column: contract.columns[position], label: texts[position] ?? "" };
  });
  const others = found.filter(({ column }) => !column);
  const isFilled = contract.columns.map(
    (_, index) => others.length > 0 && others.every(({ texts }) => texts[index]),
  );
  const labelled = found.flatMap(({ texts, column, ...each }) =>
    column ? { ...each, column, isComplete: texts.every((text, index) => text || !isFilled[index]) } : [],
  );
  const totals = mayBeData ? await withoutOrdinaryValues(context, textRows, labelled) : labelled;
  if (totals.length === 0) return undefined;
  return {
    name: TOTAL_ROW,
    columns: [],
    reads: contract.columns.filter((column) => totals.some((total) => total.column === column)),
    onFail: "quarantine",
    message: 'is labelled as a total. Under "read", "skip_rows: LABEL" drops it and "skip_rows: []" keeps it',
    fails: sql`dq_n in (${totals.map(({ row }) => row)})`,
  };
}

/** Leaves out the rows whose label is a value like any other, as in a column of `Parcial` and `Total`. */
async function withoutOrdinaryValues(
  { contract, executor, notices }: RuleContext,
  textRows: Sql,
  labelled: LabelledRow[],
): Promise<LabelledRow[]> {
  const candidates = labelled.filter(
    ({ isComplete, label }) => isComplete && !/sub|grand|geral/i.test(label),
  );
  const ordinary = new Set<LabelledRow>();
  for (const column of new Set(candidates.map((each) => each.column))) {
    const inColumn = candidates.filter((each) => each.column === column);
    const cell = rawOf(contract, column);
    const { rows } = await executor.engine.query(sql`select dq_file, ${cell} from (${textRows}) as dq_all
      where ${cell} in (${[...new Set(inColumn.map(({ label }) => label))]}) group by 1, 2 having count(*) >= ${MIN_ORDINARY_ROWS}`);
    for (const each of inColumn)
      if (rows.some(([file, label]) => file === each.file && label === each.label)) ordinary.add(each);
    if (rows.length > 0)
      notices.push(
        `${column.name}: a label such as "Total" is in many rows, which are read as data. If they are subtotals, set "subtotals: LABEL" under "read".`,
      );
  }
  return labelled.filter((each) => !ordinary.has(each));
}

/** Fails every row that has the declared label in a cell. One scan finds the few columns worth testing. */
async function subtotalRule(
  label: string,
  contract: Contract,
  textRows: Sql,
  engine: Engine,
): Promise<Rule | undefined> {
  const hasLabel = (column: Column): Sql => sql`coalesce(${rawOf(contract, column)} = ${label}, false)`;
  const counts = await countWhere(engine, contract.columns.map(hasLabel), textRows);
  const reads = contract.columns.filter((_, position) => counts[position]);
  if (reads.length === 0) return undefined;
  return {
    name: TOTAL_ROW,
    columns: [],
    reads,
    onFail: "quarantine",
    message: `is a subtotal: it has the label "${label}"`,
    fails: sql`(${anyOf(reads.map(hasLabel))})`,
  };
}

/** A total often has fewer fields than the header, which makes it a broken record. This gives it the reason `total_row`. */
export async function withShortTotals(
  { columns, read }: Contract,
  batch: Batch,
  { engine, dialect }: Executor,
): Promise<Batch> {
  const { subtotals, skip_rows } = read;
  if (batch.sources.every(({ tally }) => tally.broken === 0) || (!subtotals && skip_rows?.length === 0))
    return batch;
  const records = await select<{ dq_n: number; dq_file: number; dq_raw: string; from_end: number }>(
    engine,
    sql`select dq_n, dq_file, dq_raw, from_end from (
        select *, row_number() over (partition by dq_file order by dq_line desc) as from_end from (
          select dq_n, dq_file, dq_line, dq_check, substr(dq_raw, 1, ${10 * MAX_LABEL_LENGTH}) as dq_raw from (${batch.broken}) as dq_broken
          union all select dq_n, dq_file, dq_line, '', '' from (${batch.rows}) as dq_all where dq_n in (${lastRows(batch) ?? -1})
        ) as dq_records
      ) as dq_ranked
      where dq_check = 'field_count' and ${subtotals ? dialect.contains(sql`dq_raw`, subtotals) : sql`from_end <= ${LAST_ROWS}`}`,
  );
  const totals = records.filter(({ dq_file, dq_raw, from_end }) => {
    const cells = dq_raw.split(/["\t,;|]/);
    if (subtotals) return cells.includes(subtotals);
    const isFirst = from_end === batch.sources[dq_file]?.tally.records;
    return !isFirst && cells.some((_, index) => columns.every((column) => isLabel(cells, index, column)));
  });
  if (totals.length === 0) return batch;
  const ifTotal = (text: string, otherwise: Sql): Sql =>
    firstOf([[sql`dq_n in (${totals.map(({ dq_n }) => dq_n)})`, sql`${text}`]], otherwise);
  const message = 'is labelled as a total. Under "read", "skip_rows: LABEL" drops it';
  return {
    ...batch,
    broken: sql`select dq_n, dq_file, dq_line, dq_raw, ${ifTotal(TOTAL_ROW, sql`dq_check`)} as dq_check,
      ${ifTotal(message, sql`dq_message`)} as dq_message from (${batch.broken}) as dq_read`,
  };
}

/** The other rules pass a total, because its empty cells must not stop a run. */
export function withTotalRule(rules: readonly Rule[], total: Rule | undefined): readonly Rule[] {
  if (!total) return rules;
  return [total, ...rules.map((rule) => ({ ...rule, fails: sql`(${rule.fails}) and not ${total.fails}` }))];
}

/** A query for the `dq_n` of each file's last rows. A first row cannot be a total, and a table's rows have no order. */
export function lastRows({ sources, isUnordered }: Batch): Sql | undefined {
  const numbers = sources.flatMap(({ first, tally }) => {
    const count = tally.records - tally.broken;
    return Array.from({ length: Math.min(LAST_ROWS, count - 1) }, (_, back) => first + count - 1 - back);
  });
  // DuckDB filters a scan by the rows of a query, but reads whole row groups for a long list.
  return isUnordered || numbers.length === 0 ? undefined : sql`values ${numbers.map((n) => sql`(${n})`)}`;
}

/** A value that the contract lists under `in` is data. */
function isLabel(cells: Cells, index: number, column: Column): boolean {
  const text = cells[index];
  if (!text) return false;
  const isLeading = LEADING_LABEL.test(text) && cells.findIndex((cell) => cell?.trim()) === index;
  if (!isLeading && !TOTAL_LABEL.test(text)) return false;
  return !column.in?.value.some((allowed) => String(allowed).toLowerCase() === text.trim().toLowerCase());
}
