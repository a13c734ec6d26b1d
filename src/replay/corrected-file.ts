import type { Contract } from "../contract/model.js";
import type { Executor } from "../database/executor.js";
import { RefusedError } from "../errors.js";
import { type Batch, rawName } from "../read/batch.js";
import type { Layout } from "../read/header.js";
import { MissingColumnsError } from "../read/header.js";
import { type Inputs, resolveInputs } from "../read/inputs/inputs.js";
import { readBatch } from "../read/read.js";
import { select, selectValue } from "../runtime/engine.js";
import type { Workspace } from "../runtime/workspace.js";
import type { TypedColumn } from "../sql/column-type.js";
import { id, type Sql, sql } from "../sql/sql.js";
import { shorten } from "../text.js";

/** The cell of a corrected export that holds `dq_id`. */
export function idOf({ columns }: Contract): Sql {
  return id(rawName(columns.length));
}

/** The cell of a corrected export that holds `dq_line`; NULL where the column was deleted. */
export function lineOf({ columns }: Contract): Sql {
  return id(rawName(columns.length + 1));
}

/** Reads the export as text, and refuses one in which a row cannot be told apart. Columns for notes are welcome. */
export async function readExport(
  contract: Contract,
  { from, encoding }: { from: Inputs; encoding?: string },
  exported: readonly TypedColumn[],
  executor: Executor,
  workspace: Workspace,
): Promise<Batch> {
  const { engine } = executor;
  const layout: Layout = {
    // The decimal mark applies only to a workbook's number cells. Text is read as it was typed.
    read: { encoding, decimal: "." },
    extra_columns: "drop",
    columns: [
      ...contract.columns,
      ...["dq_id", "dq_line"].map((name) => ({ name, type: "text" as const, strip: undefined })),
    ].map(({ name, type, strip }) => ({
      name,
      type,
      strip,
      optional: name === "dq_line" || !exported.some((column) => column.name === name),
    })),
  };
  const files = await resolveInputs(from, layout, workspace, executor);
  const file = await readBatch(files, layout, [], workspace, executor).catch((error) => {
    if (!(error instanceof MissingColumnsError)) throw error;
    throw new RefusedError(`${error.finding}. Keep every column of the export, under its name.`);
  });
  const rowId = sql`nullif(trim(${idOf(contract)}), '')`;
  const broken = sql`select dq_file, dq_line, 'the row ' || dq_message as cause from (${file.broken}) as dq_broken`;
  const badIds = [
    sql`select dq_file, dq_line, 'the row has no dq_id. A replay takes only exported rows: load new ones from a file of their own' as cause
      from (${file.rows}) as dq_new where ${rowId} is null`,
    sql`select max_by(dq_file, dq_n) as dq_file, max_by(dq_line, dq_n) as dq_line,
        'dq_id ' || ${rowId} || ' is also on line ' || cast(min_by(dq_line, dq_n) as varchar) || '. Keep one of the rows' as cause
      from (${file.rows}) as dq_new group by ${rowId} having count(*) > 1`,
  ];
  // One count, which leaves out NULL, spares a sound file both searches.
  const hasBadIds = await selectValue<boolean>(
    engine,
    sql`select count(distinct ${rowId}) < count(*) from (${file.rows}) as dq_new`,
  );
  for (const query of [broken, ...(hasBadIds ? badIds : [])]) {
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
