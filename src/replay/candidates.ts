import { CELL_ERROR } from "../contract/cell-errors.js";
import type { Column, Contract } from "../contract/model.js";
import type { Rule } from "../contract/row-rules.js";
import type { Executor } from "../database/executor.js";
import { correctionName, type InputFormats, rawOf, type TextRows } from "../gate/convert/typed-rows.js";
import type { RuleContext } from "../gate/rules/context.js";
import { logs } from "../quarantine/error-log.js";
import { countWhere } from "../runtime/engine.js";
import { anyOf, firstOf, id, type Sql, sql } from "../sql/sql.js";

/** The rows that a replay validates. */
export interface Candidates {
  /** Shaped as `QuarantineSnapshot.rows`. */
  rows: Sql;
  corrected?: ReadonlySet<number>;
  formats: InputFormats;
  /** Which of `formats` a cell is read by. Default: that of its input. */
  formatOf?(column: Column): Sql;
  /** For each column that differs in the corrected export: whether a person changed the cell, and what it was. */
  edits: {
    column: Column;
    isEdited: Sql;
    before: Sql;
    /** Whether a spreadsheet may as well have made the change. */
    isDoubtful: Sql;
  }[];
  /** The columns, by position, in which a cell of the corrected export holds an error. */
  withErrors?: number[];
  notices: string[];
}

/** Fails the rows with a change that could be a person's or a spreadsheet's, and names the cell. */
export async function unclearEditRules(
  { rows, edits }: Candidates,
  { executor, rowCount }: RuleContext,
): Promise<Rule[]> {
  const doubts = await countWhere(
    executor.engine,
    edits.map(({ isDoubtful }) => isDoubtful),
    rows,
  );
  const rules: Rule[] = [];
  for (const { column, isDoubtful } of edits.filter((_, index) => doubts[index])) {
    const fails = await executor.rowSet(
      sql`select dq_n from (${rows}) as dq_quarantined where ${isDoubtful}`,
      rowCount,
    );
    const message = unclearMessage(column);
    if (fails) rules.push({ name: "unclear_edit", columns: [column], onFail: "quarantine", message, fails });
  }
  return rules;
}

function unclearMessage({ implied_decimals, parse }: Column): string {
  if (implied_decimals)
    return "may be the value or the file's digits. Write it with a decimal mark, or with a leading zero for the file's form";
  const rewritten =
    "may have been changed by a spreadsheet, or cut. Put the original back, or make the change in an export of the other kind, xlsx or CSV";
  return parse
    ? `may be the value or a text for "parse": write it as the file would. Or it ${rewritten}`
    : rewritten;
}

/** The candidates that have cells. A record that could not be split is left out until a person gives it some. */
export async function splitRows(
  contract: Contract,
  { rows, corrected, edits, formatOf, withErrors = [] }: Candidates,
  { engine, dialect }: Executor,
): Promise<Omit<TextRows, "inputs"> & { count: number; unsplit: number }> {
  const cells = contract.columns.map((column) => rawOf(contract, column));
  const hasCells = anyOf([sql`dq_raw is null`, ...edits.map(({ isEdited }) => isEdited)]);
  const totals = [hasCells, sql`not ${hasCells}`, ...cells.map((cell) => dialect.contains(cell, "␀"))];
  // One search of the log rules out nearly every row for all the columns.
  const hadError = logs({ check: CELL_ERROR }, dialect);
  const wereErrors = contract.columns.map(({ name }) =>
    firstOf([[hadError, logs({ column: name, check: CELL_ERROR }, dialect)]]),
  );
  const [count = 0, unsplit = 0, ...counts] = await countWhere(engine, [...totals, ...wereErrors], rows);
  const [nuls, errors] = [counts.slice(0, cells.length), counts.slice(cells.length)];
  // The symbol stands for a NUL, and must not be published in its place.
  const texts = cells.map((cell, position) =>
    nuls[position] ? sql`replace(${cell}, '␀', chr(0)) as ${cell}` : cell,
  );
  const carried = edits.flatMap(({ column, isEdited, before }) =>
    [isEdited, before, formatOf?.(column) ?? []].flat(),
  );
  const corrections = [...(corrected ?? [])].map((position) => id(correctionName(position)));
  return {
    rows: sql`select dq_n, dq_file, dq_line, dq_id, ${[...texts, ...carried, ...corrections]} from (${rows}) as dq_quarantined where ${hasCells}`,
    corrected,
    withNul: new Set(positionsOf(nuls)),
    withErrors: new Set([...positionsOf(errors), ...withErrors]),
    count,
    unsplit,
  };
}

function positionsOf(counts: readonly number[]): number[] {
  return counts.flatMap((count, position) => (count > 0 ? position : []));
}
