import type { Column, Contract } from "../contract/model.js";
import type { Executor } from "../database/executor.js";
import { asSpreadsheetText, fromSpreadsheetText } from "../database/table-files.js";
import { correctionName, extend, rawOf, TypedRows } from "../gate/convert/typed-rows.js";
import { storable } from "../gate/flags.js";
import { logs } from "../quarantine/error-log.js";
import type { Batch } from "../read/batch.js";
import { countWhere, selectValue } from "../runtime/engine.js";
import { anyOf, firstOf, id, type Sql, sql } from "../sql/sql.js";
import { plural } from "../text.js";
import type { Candidates } from "./candidates.js";
import { idOf, lineOf } from "./corrected-file.js";
import { editFormats } from "./edit-formats.js";
import { bareNumber, editedValue } from "./edit-values.js";
import { rewritingOf } from "./reformatting.js";
import type { QuarantineSnapshot } from "./snapshot.js";

/** The quarantined rows that a corrected export names, with the cells that a person changed in it. */
export async function correctedRows(
  contract: Contract,
  snapshot: QuarantineSnapshot,
  file: Batch,
  executor: Executor,
): Promise<Candidates> {
  const { engine, dialect } = executor;
  const { columns } = contract;
  const name = file.sources.map((source) => source.name).join(", ");
  const per =
    (prefix: string) =>
    (column: Column): Sql =>
      id(`dq_${prefix}_${columns.indexOf(column)}`);
  const [saved, edited, before, formatOf] = [per("saved"), per("edited"), per("before"), per("format")];
  const original = (column: Column): Sql => rawOf(contract, column);

  const cells = columns.map((column) => {
    const [text, old] = [sql`dq_new.${original(column)}`, sql`dq_old.${original(column)}`];
    if (column.derive) return sql`${old} as ${saved(column)}`;
    // A CSV export guards formulas with an apostrophe, which a spreadsheet may keep or drop.
    const isGuarded = sql`${asSpreadsheetText(old, dialect)} <> ${old}
      and (substr(${old}, 1, 1) <> '''' or substr(${text}, 2, 1) = '''')`;
    const edit = storable(firstOf([[isGuarded, fromSpreadsheetText(text)]], text));
    // Most cells are unchanged, and skip the slow patterns.
    return sql`${firstOf([[sql`${text} is distinct from ${old}`, edit]], text)} as ${saved(column)}`;
  });
  const changesDerived = columns
    .filter(({ derive }) => derive)
    .map((column) => sql`dq_new.${original(column)} is distinct from dq_old.${original(column)}`);
  // A load under another contract may have given the id to another row, so the line must agree too.
  const pairs = await executor.keep(sql`select dq_old.*, dq_new.dq_line as dq_saved_line, ${cells},
      ${anyOf(changesDerived)} as dq_changes_derived
    from (${snapshot.rows}) as dq_old join (${file.rows}) as dq_new on dq_old.dq_id = trim(dq_new.${idOf(contract)})
      and coalesce(try_cast(dq_new.${lineOf(contract)} as bigint) = dq_old.dq_line, true)`);
  const differs = (column: Column): Sql => sql`${saved(column)} is distinct from ${original(column)}`;
  const differences = await countWhere(engine, columns.map(differs), sql`select * from ${pairs}`);
  // Only the columns with a difference go through the costly comparisons below.
  const changed = columns.filter((_, position) => differences[position]);
  const compared = new TypedRows(
    contract,
    { ...snapshot, rows: sql`select * from ${pairs}` },
    dialect,
  ).values(snapshot.formats);
  const comparisons = changed.map((column) => ({ column, original: original(column), saved: saved(column) }));
  const bare = (column: Column): Sql => bareNumber(column, saved(column), snapshot, dialect);
  const bareCells = comparisons.map((cell) => ({
    ...cell,
    saved: firstOf([[sql`${cell.saved} = ${cell.original}`, cell.saved]], bare(cell.column)),
  }));
  const written = await editFormats(name, compared, bareCells, snapshot, executor);

  // A spreadsheet converts nothing in an xlsx export. A workbook made from a CSV export has numbers under `dq_line`.
  const holdsText = (position: number): boolean =>
    file.sources.every(({ name, native }) => /\.xlsx$/i.test(name) && !native.has(position));
  const [sure, possible, doubtful] = [per("sure"), per("possible"), per("doubtful")];
  const signs = comparisons.flatMap((cell) => {
    const isText = holdsText(columns.indexOf(cell.column)) && holdsText(columns.length + 1);
    const rewriting = rewritingOf(cell, { ...written, isText }, contract, dialect);
    // Under `when`, DuckDB skips the rest of an `and` whose start is false.
    const ifChanged = (test: Sql): Sql =>
      firstOf([[sql`${differs(cell.column)} and (${test})`, sql`true`]], sql`false`);
    return [
      sql`${ifChanged(rewriting.isSure)} as ${sure(cell.column)}`,
      sql`${ifChanged(rewriting.isPossible)} as ${possible(cell.column)}`,
      sql`${ifChanged(rewriting.provesSpreadsheet)} as ${per("proof")(cell.column)}`,
    ];
  });
  const carried = sql`dq_n, dq_file, dq_line, dq_id, dq_error_log, dq_raw, dq_changes_derived`;
  const texts = [
    ...columns.map(original),
    ...changed.map(saved),
    ...[...(snapshot.corrected ?? [])].map((position) => id(correctionName(position))),
  ];
  const signed = await executor.keep(
    sql`select ${[carried, ...texts, ...signs]} from (${compared}) as dq_compared`,
  );
  const isConverted = await selectValue<number>(
    engine,
    sql`select count(*) from ${signed} where ${anyOf(changed.map(per("proof")))}`,
  );
  const editFlags = comparisons.flatMap(({ column, ...cell }) => {
    // A spreadsheet that converts cells does it to all. But in a cell that failed a rule, a person may have made the same change.
    const isExplained = isConverted ? sql`not ${logs({ column: column.name }, dialect)}` : sql`false`;
    const isEdited = sql`${differs(column)} and not ${sure(column)} and not (${possible(column)} and ${isExplained})`;
    const isAmbiguous =
      editedValue(column, cell.saved, contract, snapshot, dialect)?.isDoubtful ?? sql`false`;
    return [
      sql`(${isEdited}) as ${edited(column)}`,
      sql`(${isEdited} and (${possible(column)} or ${isAmbiguous})) as ${doubtful(column)}`,
    ];
  });
  const merged = columns.flatMap((column, position) => {
    const earlier = snapshot.corrected?.has(position) ? [id(correctionName(position))] : [];
    if (!changed.includes(column)) return [original(column), ...earlier];
    const ifEdited = (then: Sql, otherwise?: Sql): Sql => firstOf([[edited(column), then]], otherwise);
    const isValue = editedValue(column, saved(column), contract, snapshot, dialect)?.isValue ?? sql`true`;
    const format = firstOf([[isValue, written.choose(column, bare(column))]], sql`dq_file`);
    return [
      sql`${ifEdited(saved(column), original(column))} as ${original(column)}`,
      sql`${ifEdited(original(column))} as ${before(column)}`,
      sql`${ifEdited(format, sql`dq_file`)} as ${formatOf(column)}`,
      edited(column),
      doubtful(column),
      ...earlier.map((name) => sql`${ifEdited(sql`null`, name)} as ${name}`),
    ];
  });
  const undone = changed.map((column) => sql`(${differs(column)} and not ${edited(column)})`);
  const relation = await executor.keep(sql`select ${carried}, ${merged}, ${anyOf(undone)} as dq_reformatted
    from (${extend(sql`select * from ${signed}`, editFlags)}) as dq_compared`);

  const rows = sql`select * from ${relation}`;
  const [known = 0, reformatted = 0, derived = 0] = await countWhere(
    engine,
    [sql`true`, sql`dq_reformatted`, sql`dq_changes_derived`],
    rows,
  );
  const unknown = file.rowCount - known;
  return {
    rows,
    corrected: snapshot.corrected,
    formats: written.formats,
    formatOf: (column) => (changed.includes(column) ? formatOf(column) : sql`dq_file`),
    withErrors: file.sources.flatMap(({ withErrors = [] }) => [...withErrors]),
    edits: changed.map((column) => ({
      column,
      isEdited: edited(column),
      before: before(column),
      isDoubtful: doubtful(column),
    })),
    notices: [
      unknown > 0 &&
        `Left out, as the quarantine no longer has their dq_id: ${plural(unknown, "row")} of ${name}.`,
      reformatted > 0 &&
        `Cells that a spreadsheet only reformatted keep their original text, in ${plural(reformatted, "row")}.`,
      derived > 0 &&
        `Derived cells are computed again, so changes to them are not used, in ${plural(derived, "row")}.`,
    ].filter((notice) => notice !== false),
  };
}
