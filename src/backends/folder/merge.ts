import type { Part } from "../../database/catalog.js";
import { isReshaped } from "../../database/column-changes.js";
import type { MergeWrite } from "../../database/write.js";
import { type Engine, selectValue } from "../../runtime/engine.js";
import { columnNames } from "../../sql/column-type.js";
import { haveSameKey, type KeyedChanges } from "../../sql/merge.js";
import { type Sql, sql, unionAll } from "../../sql/sql.js";

/** New rows are split into files of at most this many, since a change to one row rewrites its file. */
const MAX_FILE_ROWS = 491_520;
/** A file with fewer rows takes new ones. So a table gains a file for each so many rows, and not for each run. */
const SMALL_FILE_ROWS = 100_000;

/** A merged table's files. */
export interface MergedFiles {
  engine: Engine;
  /** A part's rows, with the write's columns. */
  read(part: Part): Sql;
  write(key: Part["key"], rows: Sql): Promise<Part>;
}

/**
 * Writes the files that a merge changes, and returns the table's parts. A row stays in its file when it is updated,
 * so another program finds each key once even while the files are being renamed.
 */
export async function mergeFiles(
  write: MergeWrite,
  changes: KeyedChanges,
  files: MergedFiles,
): Promise<Part[]> {
  const { kept, key, columns } = write;
  const names = columnNames(columns);
  const changed = (action: string, where = sql`true`): Sql =>
    sql`select ${names} from ${changes.rows} as dq_new where dq_action = ${action} and ${where}`;
  const afterChanges = (rows: Sql): Sql =>
    unionAll([
      sql`select ${names} from (${rows}) as dq_old anti join ${changes.rows} as dq_new on ${haveSameKey(key)}`,
      changed("update", sql`exists (from (${rows}) as dq_old where ${haveSameKey(key)})`),
    ]);
  const old = kept?.parts ?? [];
  let last = Math.max(0, ...old.map((part) => Number(part.key.dq_file ?? 0)));
  const nextKey = (): Part["key"] => ({ dq_file: String(++last).padStart(6, "0") });

  if (!kept?.merge && old.length > 0) {
    // The files of appended batches are many, and become a few.
    const rows = unionAll([afterChanges(unionAll(old.map(files.read))), changed("insert")]);
    const total = old.reduce((sum, part) => sum + part.rows, changes.inserted - changes.deleted);
    await files.engine.query(sql`create or replace temporary table dq_merged as ${rows}`);
    const parts: Part[] = [];
    for (let from = 0; from === 0 || from < total; from += MAX_FILE_ROWS) {
      const piece = sql`from dq_merged where rowid >= ${from} and rowid < ${from + MAX_FILE_ROWS}`;
      parts.push(await files.write(nextKey(), piece));
    }
    await files.engine.query(sql`drop table dq_merged`);
    return parts;
  }

  const touched = isReshaped(write) ? old : await partsHolding(old, key, changes, files);
  const small = [...touched, ...old].filter((part) => part.rows < SMALL_FILE_ROWS);
  const receiver = changes.inserted > 0 && changes.inserted < MAX_FILE_ROWS - SMALL_FILE_ROWS && small[0];
  const parts: Part[] = [];
  for (const part of old) {
    const rows = touched.includes(part) ? afterChanges(files.read(part)) : files.read(part);
    if (part === receiver) parts.push(await files.write(part.key, unionAll([rows, changed("insert")])));
    else parts.push(touched.includes(part) ? await files.write(part.key, rows) : part);
  }
  if (!receiver && (changes.inserted > 0 || old.length === 0)) {
    for (const range of await insertRanges(changes, files.engine))
      parts.push(await files.write(nextKey(), changed("insert", range)));
  }
  // An empty table keeps one file, which holds its columns.
  const filled = parts.filter((part) => part.rows > 0);
  return filled.length > 0 ? filled : parts.slice(0, 1);
}

/** The parts that hold a key that is updated or deleted. */
async function partsHolding(
  parts: readonly Part[],
  key: readonly string[],
  changes: KeyedChanges,
  { engine, read }: MergedFiles,
): Promise<Part[]> {
  if (changes.updated + changes.deleted === 0) return [];
  const stored = unionAll(
    parts.map((part, index) => sql`select ${index} as dq_part, * from (${read(part)})`),
  );
  const { rows } = await engine.query(
    sql`select distinct dq_part from (${stored}) as dq_old semi join ${changes.rows} as dq_new on ${haveSameKey(key)}`,
  );
  const holding = new Set(rows.flat());
  return parts.filter((_, index) => holding.has(index));
}

/** Conditions that split the inserted rows evenly into files. */
async function insertRanges({ rows, inserted }: KeyedChanges, engine: Engine): Promise<Sql[]> {
  const count = Math.ceil(inserted / MAX_FILE_ROWS);
  if (count <= 1) return [sql`true`];
  const shares = Array.from({ length: count }, (_, index) => (index + 1) / count);
  const ends = await selectValue<number[]>(
    engine,
    sql`select quantile_disc(dq_n, [${shares}]) from ${rows} where dq_action = 'insert'`,
  );
  return ends.map((end, index) => sql`dq_n > ${ends[index - 1] ?? -1} and dq_n <= ${end}`);
}
