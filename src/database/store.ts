import { type Engine, selectValue } from "../runtime/engine.js";
import type { TableName, TypedColumn } from "../sql/column-type.js";
import { type Sql, sql } from "../sql/sql.js";
import type { Catalog, HistoryEntry, Part, PartKey, Role, StoredTable } from "./catalog.js";
import type { Executor, Rows } from "./executor.js";
import type { StagingArea } from "./staging.js";

export type { Rows };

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
  /** What goes when they come: the whole table, the rows within the part's key, or nothing. */
  replaces: "table" | "part" | "nothing";
  key?: string[];
  indexes?: string[][];
}

/** A change, set against what the table holds. */
export interface Write extends Change {
  part: PartKey;
  /** The table as it stands, when it stays. Its columns are the first of `columns`. */
  kept: StoredTable | undefined;
  /** The table as it stands, when crivo made it. */
  previous: StoredTable | undefined;
  /** The parts that go. */
  cleared: Part[];
}

/** How many rows a store wrote, and what the catalog must know about their storage. */
export type Written = Pick<Part, "rows" | "file" | "sizeBytes" | "checksum"> &
  Pick<StoredTable, "format" | "isView">;

/** Says that a reader needs only the rows that match one of `rows` in `columns`. A store may still give it more. */
export interface KeyFilter {
  columns: readonly TypedColumn[];
  rows: Sql;
}

/** Checks the catalog against what the destination really holds. */
export interface Inspector {
  /** Why the table cannot be read, with the way forward. */
  faultOf(table: StoredTable): string | undefined;
  /** Where parts are files: whether this one's is gone. */
  isMissing?(part: Part): boolean;
  /** Throws if the write would build on a fault, or destroy what a user made. */
  admit(write: Write, force: boolean): Promise<void>;
  /** The rows that each of the table's parts has now. It may scan the table, and looks hardest at `chosen`. */
  recount(table: StoredTable, chosen: readonly Part[]): Promise<number[]>;
}

/** One kind of destination. What it writes is seen by no one else until `commit`. */
export interface Store {
  readonly drafts: StagingArea;
  readonly inspector: Inspector;
  /** Set by a database that runs the gate itself. */
  readonly executor?: Executor;
  /** The stored catalog, less the tables that are gone. Those stay on record, in case they come back. */
  loadCatalog(): Promise<Catalog>;
  /** For a reader that no lock or transaction shields: whether a run has replaced rows since `loadCatalog`. */
  isOvertaken?(): Promise<boolean>;
  /** Whether something that is not in the catalog stands where this table would go. */
  isOccupied(write: Write): Promise<boolean>;
  write(write: Write, rows: Rows): Promise<Written>;
  /** The table as a query for the run's engine, or nothing if there is no such table. */
  read(
    table: TableName,
    stored: StoredTable | undefined,
    columns?: TypedColumn[],
    among?: KeyFilter,
  ): Promise<Sql | undefined>;
  /** Newest first. */
  history(filter: HistoryFilter): Promise<HistoryEntry[]>;
  commit(catalog: Catalog, entries: HistoryEntry[]): Promise<void>;
  rollback(): Promise<void>;
  /** The engine in which the tables go by their names. */
  engine(catalog: Catalog): Promise<Engine>;
  /** Where a person finds the table. */
  locate(table: StoredTable): string;
  close(): Promise<void>;
}

export interface HistoryFilter {
  table?: string;
  status?: string;
  limit: number;
}
