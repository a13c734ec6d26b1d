import type { Column, Contract } from "../../contract/model.js";
import type { Rule } from "../../contract/row-rules.js";
import type { Executor } from "../../database/executor.js";
import { logs } from "../../quarantine/error-log.js";
import type { Batch } from "../../read/batch.js";
import type { Engine } from "../../runtime/engine.js";
import { anyOf, type Sql, sql } from "../../sql/sql.js";
import { rawOf } from "../convert/typed-rows.js";
import { TOTAL_LABEL } from "../hints.js";
import type { DecidedBatch } from "../history/decided.js";

export const TOTAL_ROW = "total_row";

/** How far from a file's end a total is looked for, since notes and sources often follow it. */
const LAST_ROWS = 10;
const MAX_LABEL_LENGTH = 100;

/**
 * The rule that fails a report's total, which would double every sum; nothing if the batch has none.
 * A replay gives its `quarantined` rows: one that was held as a total is one for as long as it has the label.
 */
export async function totalRowRule(
  contract: Contract,
  batch: DecidedBatch,
  quarantined: Sql | undefined,
  { engine, dialect }: Executor,
): Promise<Rule | undefined> {
  const { subtotals } = contract.read;
  if (subtotals) return subtotalRule(subtotals, contract, batch, engine);
  if (contract.read.skip_rows?.length === 0) return undefined;
  const suspects = quarantined
    ? sql`select dq_n from (${quarantined}) as dq_held where ${logs({ check: TOTAL_ROW }, dialect)}`
    : lastRows(batch);
  if (!suspects) return undefined;

  const cells = contract.columns.map(
    (column) => sql`substr(${rawOf(contract, column)}, 1, ${MAX_LABEL_LENGTH})`,
  );
  // A replay released a row only once its label was corrected.
  const unreleased = batch.decided ? sql` and dq_n not in (${batch.decided.released})` : sql``;
  const { rows } = await engine.query(
    sql`select dq_n, ${cells} from (${batch.rows}) as dq_all where dq_n in (${suspects})${unreleased}`,
  );
  const totals = (rows as [number, ...(string | null)[]][]).flatMap(([row, ...texts]) => {
    const column = contract.columns.find((each, position) => isLabel(texts[position], each));
    return column ? { row, column } : [];
  });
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

/** Fails every row that has the declared label in a cell. One scan finds the few columns worth testing. */
async function subtotalRule(
  label: string,
  contract: Contract,
  batch: Batch,
  engine: Engine,
): Promise<Rule | undefined> {
  const hasLabel = (column: Column): Sql => sql`coalesce(${rawOf(contract, column)} = ${label}, false)`;
  const { rows } = await engine.query(
    sql`select ${contract.columns.map((column) => sql`bool_or(${hasLabel(column)})`)} from (${batch.rows}) as dq_all`,
  );
  const reads = contract.columns.filter((_, position) => rows[0]?.[position]);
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

/** A total is no record, so the other rules pass it: its empty cells must not stop a run. */
export function withTotalRule(rules: readonly Rule[], total: Rule | undefined): readonly Rule[] {
  if (!total) return rules;
  return [total, ...rules.map((rule) => ({ ...rule, fails: sql`(${rule.fails}) and not ${total.fails}` }))];
}

/** A file's first row has nothing above it to sum, and a table has no last rows. */
function lastRows({ sources, isUnordered }: Batch): Sql | undefined {
  const numbers = sources.flatMap(({ first, tally }) => {
    const count = tally.records - tally.broken;
    return Array.from({ length: Math.min(LAST_ROWS, count - 1) }, (_, back) => first + count - 1 - back);
  });
  return isUnordered || numbers.length === 0 ? undefined : sql`${numbers}`;
}

/** A value that the contract lists under `in` is data. */
function isLabel(text: string | null | undefined, column: Column): boolean {
  if (!text || !TOTAL_LABEL.test(text)) return false;
  return !column.in?.value.some((allowed) => String(allowed).toLowerCase() === text.trim().toLowerCase());
}
