import { type Engine, selectValue } from "../runtime/engine.js";
import { columnNames, sqlType, type TableName, type TypedColumn } from "../sql/column-type.js";
import type { KeyedChanges } from "../sql/merge.js";
import { allOf, id, type Sql, sql } from "../sql/sql.js";
import type { Part, PartKey, Role, StoredTable, UndoMark } from "./catalog.js";
import type { Rows } from "./executor.js";

export function withClause(rows: Rows): Sql {
  return rows.with ? sql`with ${rows.with}\n` : sql``;
}

/** Writes the rows to a file, and returns their number. As one more `with` clause, the write streams beside the others. */
export function copyRows(engine: Engine, rows: Rows, path: string, options: Sql): Promise<number> {
  const write = sql`dq_written as (copy (${rows.select}) to ${path} (${options}, use_tmp_file false))`;
  return selectValue(engine, sql`with ${rows.with ? [rows.with, write] : write} select * from dq_written`);
}

/** New rows for a table. */
export interface Change {
  table: TableName;
  role: Role;
  columns: TypedColumn[];
  /** The part that the rows belong to. Default: the whole table. */
  part?: PartKey;
  /** What goes when they come: the whole table, the rows within the part's key, the rows with their keys, or nothing. */
  replaces: "table" | "part" | "keys" | "nothing";
  /** Empty for a table that has none. Without it, a table that stays keeps the one it has. */
  key?: string[];
  indexes?: string[][];
  /** Asks that the rows which go be kept for `undo`. */
  retain?: Omit<UndoMark, "run">;
  /** A new table whose rows come from this one gets no more readers than it has. */
  derivedFrom?: StoredTable;
}

/** A change, set against what the table holds. */
export interface Write extends Change {
  part: PartKey;
  /** The table as it stands, when it stays. Its columns become the first of `columns`, in order. */
  kept: StoredTable | undefined;
  /** The table as it stands, when crivo made it. */
  previous: StoredTable | undefined;
  /** The parts that go. */
  cleared: Part[];
}

/** How many rows a database wrote, and what the catalog must know about their storage. */
export type Written = Pick<Part, "rows" | "file" | "sizeBytes" | "checksum"> &
  Pick<StoredTable, "format" | "isView">;

/** A write that merges rows by their key. */
export interface MergeWrite extends Write {
  key: string[];
}

/** A table that crivo did not make. Its columns' types are in the database's words. */
export interface ForeignTable {
  columns: { name: string; type: string }[];
  part: Omit<Part, "key">;
  format?: StoredTable["format"];
}

/** The table after a merge. Only a database that splits it into files has parts to report. */
export type Merged = Partial<Pick<StoredTable, "parts" | "format">>;

/** Where a database keeps the rows that a write replaced. */
export type Retained = Pick<StoredTable, "schema" | "parts" | "isView">;

/** A change to stored rows, in SQL that every engine runs. */
export interface RowEdit {
  where: Sql;
  /** New values by column. Without it, the rows are deleted. */
  set?: Record<string, Sql>;
}

/** Says that a reader needs only the rows that match one of `rows` in `columns`. A database may still give it more. */
export interface KeyFilter {
  columns: readonly TypedColumn[];
  rows: Sql;
}

export interface ReadRequest {
  table: TableName;
  stored: StoredTable | undefined;
  /** Those that are needed, and as which types. */
  columns?: TypedColumn[];
  among?: KeyFilter;
}

/** The columns that a table which stays must gain. */
export function addedColumns({ kept, columns }: Write): TypedColumn[] {
  return columns.slice(kept?.columns.length);
}

export function definitions(columns: readonly TypedColumn[]): Sql {
  return sql`${columns.map(({ name, type }) => sql`${id(name)} ${sqlType(type)}`)}`;
}

export function within(key: PartKey): Sql {
  return allOf(Object.entries(key).map(([column, value]) => sql`${id(column)} = ${value}`));
}

/** What a merge into a new table writes. */
export function insertedRows({ columns }: Write, { rows }: KeyedChanges): Rows {
  return { select: sql`select ${columnNames(columns)} from ${rows} as dq_new where dq_action = 'insert'` };
}
