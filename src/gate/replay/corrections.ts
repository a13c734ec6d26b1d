import type { Column, Contract } from "../../contract/model.js";
import { asSpreadsheetText, fromSpreadsheetText } from "../../destination/table-files.js";
import { select, selectValue } from "../../engine/engine.js";
import type { Workspace } from "../../engine/workspace.js";
import { RefusedError } from "../../errors.js";
import type { Layout } from "../../read/header.js";
import { type Inputs, resolveInputs } from "../../read/inputs.js";
import { type Batch, rawName, readBatch } from "../../read/read.js";
import type { TypedColumn } from "../../sql/column-type.js";
import { anyOf, firstOf, id, type Sql, sql } from "../../sql/sql.js";
import { plural, shorten } from "../../text.js";
import type { Bench } from "../bench.js";
import { extend, rawOf, type Spellings, TypedRows } from "../typed-rows.js";
import { editSpellings } from "./edit-spellings.js";
import type { Held } from "./held.js";
import { isReformatted } from "./reformatting.js";

/** The rows that a replay judges. */
export interface Candidates {
  /** Shaped as `Held.rows`. */
  rows: Sql;
  spellings: Spellings;
  /** Which of `spellings` a cell is read by. Default: that of its input. */
  spellingOf?(column: Column): Sql;
  /** For each column: whether a person changed the cell, and what it was. */
  edits: { column: Column; isEdited: Sql; before: Sql }[];
  notices: string[];
}

/** The quarantined rows that a corrected export names, with the cells that a person changed in it. */
export async function correctedRows(
  contract: Contract,
  held: Held,
  { from, encoding, exported }: { from: Inputs; encoding?: string; exported: readonly TypedColumn[] },
  bench: Bench,
  workspace: Workspace,
): Promise<Candidates> {
  const { engine, dialect } = bench;
  const { columns } = contract;
  const file = await readExport(contract, from, encoding, exported, bench, workspace);
  const name = file.sources.map((source) => source.name).join(", ");
  const per =
    (prefix: string) =>
    (column: Column): Sql =>
      id(`dq_${prefix}_${columns.indexOf(column)}`);
  const [saved, edited, before, spellingOf] = [per("saved"), per("edited"), per("before"), per("spelling")];
  const original = (column: Column): Sql => rawOf(contract, column);

  const cells = columns.map((column) => {
    const [text, old] = [sql`dq_new.${original(column)}`, sql`dq_old.${original(column)}`];
    // A CSV export guards formulas with an apostrophe, which a spreadsheet may keep or drop.
    const isGuarded = sql`${asSpreadsheetText(old, dialect)} <> ${old} and ${text} <> ${old}
      and (substr(${old}, 1, 1) <> '''' or substr(${text}, 2, 1) = '''')`;
    return sql`${firstOf([[isGuarded, fromSpreadsheetText(text)]], text)} as ${saved(column)}`;
  });
  const pairs = await bench.keep(sql`select dq_old.*, dq_new.dq_line as dq_saved_line, ${cells}
    from (${held.rows}) as dq_old join (${file.rows}) as dq_new on dq_old.dq_id = trim(dq_new.${idOf(contract)})`);
  const compared = new TypedRows(
    contract,
    { rows: sql`select * from ${pairs}`, sources: [] },
    dialect,
  ).values(held.spellings);
  const comparisons = columns.map((column) => ({ column, original: original(column), saved: saved(column) }));
  const written = await editSpellings(name, compared, comparisons, held.spellings, bench);

  const verdicts = comparisons.map((cell) => {
    const isKept = isReformatted(cell, written.formats(cell.column), contract, dialect);
    const isSame = sql`${cell.saved} is not distinct from ${cell.original}`;
    return sql`case when ${isSame} then false else not coalesce(${isKept}, false) end as ${edited(cell.column)}`;
  });
  const merged = columns.flatMap((column) => {
    const ifEdited = (then: Sql, otherwise?: Sql): Sql => firstOf([[edited(column), then]], otherwise);
    return [
      sql`${ifEdited(saved(column), original(column))} as ${original(column)}`,
      sql`${ifEdited(original(column))} as ${before(column)}`,
      sql`${ifEdited(written.choose(column, saved(column)), sql`dq_file`)} as ${spellingOf(column)}`,
      edited(column),
    ];
  });
  const undone = comparisons.map(
    (cell) => sql`(${cell.saved} is distinct from ${cell.original} and not ${edited(cell.column)})`,
  );
  const relation = await bench.keep(sql`select dq_n, dq_file, dq_line, dq_id, dq_raw, ${merged},
    ${anyOf(undone)} as dq_reformatted from (${extend(compared, verdicts)}) as dq_compared`);

  const count = (where: Sql): Promise<number> =>
    selectValue(engine, sql`select count(*) from ${relation} where ${where}`);
  const [unknown, reformatted] = [file.rowCount - (await count(sql`true`)), await count(sql`dq_reformatted`)];
  return {
    rows: sql`select * from ${relation}`,
    spellings: written.spellings,
    spellingOf,
    edits: columns.map((column) => ({ column, isEdited: edited(column), before: before(column) })),
    notices: [
      unknown > 0 &&
        `Left out, as the quarantine no longer has their dq_id: ${plural(unknown, "row")} of ${name}.`,
      reformatted > 0 &&
        `Cells that a spreadsheet only reformatted keep their original text, in ${plural(reformatted, "row")}.`,
    ].filter((notice) => notice !== false),
  };
}

function idOf({ columns }: Contract): Sql {
  return id(rawName(columns.length));
}

/** Reads the export as text, and refuses one in which a row cannot be told apart. Columns for notes are welcome. */
async function readExport(
  contract: Contract,
  from: Inputs,
  encoding: string | undefined,
  exported: readonly TypedColumn[],
  { engine }: Bench,
  workspace: Workspace,
): Promise<Batch> {
  const layout: Layout = {
    // The mark spells only a workbook's number cells. Text is read as it was typed.
    read: { encoding, decimal: "." },
    extra_columns: "drop",
    columns: [...contract.columns, { name: "dq_id", type: "text" } as const].map(({ name, type }) => ({
      name,
      type,
      optional: !exported.some((column) => column.name === name),
    })),
  };
  const files = await resolveInputs(from, layout, workspace);
  const file = await readBatch(files, layout, [], workspace).catch((error) => {
    const missing =
      error instanceof RefusedError && /^.*missing column ".*?"(?=:| and \d+ more:)/.exec(error.message);
    throw missing
      ? new RefusedError(`${missing[0]}. Keep every column of the export, under its name.`)
      : error;
  });
  const rowId = sql`nullif(trim(${idOf(contract)}), '')`;
  const faults = [
    sql`select dq_file, dq_line, 'the row ' || dq_message as cause from (${file.broken}) as dq_broken`,
    sql`select dq_file, dq_line, 'the row has no dq_id. A replay takes only exported rows: load new ones from a file of their own' as cause
      from (${file.rows}) as dq_new where ${rowId} is null`,
    sql`select max_by(dq_file, dq_n) as dq_file, max_by(dq_line, dq_n) as dq_line,
        'dq_id ' || ${rowId} || ' is also on line ' || cast(min_by(dq_line, dq_n) as varchar) || '. Keep one of the rows' as cause
      from (${file.rows}) as dq_new group by ${rowId} having count(*) > 1`,
  ];
  for (const query of faults) {
    const [fault] = await select<{ dq_file: number; dq_line: number; cause: string }>(
      engine,
      sql`${query} order by 1, 2 limit 1`,
    );
    if (fault)
      throw new RefusedError(
        `${file.sources[fault.dq_file]?.name}:${fault.dq_line}: ${shorten(fault.cause, 300)}.`,
      );
  }
  return file;
}
