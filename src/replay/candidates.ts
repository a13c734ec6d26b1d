import type { Column, Contract } from "../contract/model.js";
import type { Rule } from "../contract/row-rules.js";
import type { Executor } from "../database/executor.js";
import { rawOf, type Spellings } from "../gate/convert/typed-rows.js";
import type { RuleContext } from "../gate/rules/context.js";
import type { Batch } from "../read/batch.js";
import { anyOf, type Sql, sql } from "../sql/sql.js";
import type { Held } from "./snapshot.js";

/** The rows that a replay judges. */
export interface Candidates {
  /** Shaped as `Held.rows`. */
  rows: Sql;
  spellings: Spellings;
  /** Which of `spellings` a cell is read by. Default: that of its input. */
  spellingOf?(column: Column): Sql;
  /** For each column: whether a person changed the cell, and what it was. */
  edits: {
    column: Column;
    isEdited: Sql;
    before: Sql;
    /** Whether a spreadsheet may as well have made the change. */
    isDoubtful: Sql;
  }[];
  notices: string[];
}

/** Holds back the rows with a change that could be a person's or a spreadsheet's, and names the cell. */
export async function doubtRules(
  { rows, edits }: Candidates,
  { executor, rowCount }: RuleContext,
): Promise<Rule[]> {
  if (edits.length === 0) return [];
  const counts = edits.map(({ isDoubtful }) => sql`count(*) filter (where ${isDoubtful})`);
  const [doubts] = (await executor.engine.query(sql`select ${counts} from (${rows}) as dq_held`)).rows;
  const rules: Rule[] = [];
  for (const { column, isDoubtful } of edits.filter((_, index) => doubts?.[index])) {
    const fails = await executor.rowSet(
      sql`select dq_n from (${rows}) as dq_held where ${isDoubtful}`,
      rowCount,
    );
    const message =
      "may have been changed by a spreadsheet, or cut. Put the original back, or make the change in an export of the other kind, xlsx or CSV";
    if (fails) rules.push({ name: "unclear_edit", columns: [column], onFail: "quarantine", message, fails });
  }
  return rules;
}

/** The candidates as the gate takes them. A record that never had cells is left out until a person gives it some. */
export async function asBatch(
  contract: Contract,
  { rows, edits, spellingOf }: Candidates,
  { inputs }: Held,
  rowCount: number,
  { engine, dialect }: Executor,
): Promise<{ batch: Batch; unsplit: number }> {
  const cells = contract.columns.map((column) => rawOf(contract, column));
  const hasCells = anyOf([sql`dq_raw is null`, ...edits.map(({ isEdited }) => isEdited)]);
  const totals = [hasCells, sql`not ${hasCells}`, ...cells.map((cell) => dialect.contains(cell, "␀"))];
  const [records = 0, unsplit = 0, ...nuls] = (
    await engine.query(
      sql`select ${totals.map((test) => sql`count(*) filter (where ${test})`)} from (${rows}) as dq_held`,
    )
  ).rows[0] as number[];
  // The symbol stands for a NUL, and must not be published in its place.
  const texts = cells.map((cell, position) =>
    nuls[position] ? sql`replace(${cell}, '␀', chr(0)) as ${cell}` : cell,
  );
  const carried = edits.flatMap(({ column, isEdited, before }) =>
    [isEdited, before, spellingOf?.(column) ?? []].flat(),
  );
  const sources = inputs.map((name, file) => ({
    name,
    fingerprint: "",
    sizeBytes: 0,
    first: 0,
    native: new Set<number>(),
    withNul: new Set(nuls.flatMap((count, position) => (count > 0 ? position : []))),
    // Only the sum over the inputs is read.
    tally: { records: file === 0 ? records : 0, broken: 0, multiline: 0, title: 0, blank: 0, skipped: 0 },
  }));
  const batch: Batch = {
    sources,
    known: [],
    rowCount,
    broken: sql``,
    release: async () => {},
    rows: sql`select dq_n, dq_file, dq_line, dq_id, ${[...texts, ...carried]} from (${rows}) as dq_held where ${hasCells}`,
  };
  return { batch, unsplit };
}
