import type { Engine } from "../runtime/engine.js";
import type { TypedColumn } from "../sql/column-type.js";
import type { Dialect } from "../sql/dialect.js";
import type { Sql } from "../sql/sql.js";

/** A query for the run's engine. Its `with` clauses stand apart, because those that write must come first in a statement. */
export interface Rows {
  with?: Sql;
  select: Sql;
  /** Writes these columns of the rows as a table's Parquet file, faster than the query would. Returns their number. */
  writeParquet?(path: string, columns: readonly TypedColumn[]): Promise<number>;
}

/** Where the gate's SQL runs: in the embedded DuckDB, or in a database whose rows should not pass through this machine. */
export interface Executor {
  engine: Engine;
  dialect: Dialect;
  isEmbedded: boolean;
  /** Turns a query for the embedded DuckDB into one for `engine`. This may copy the rows, and then takes only a few. */
  fromEmbedded(query: Sql, columns: readonly TypedColumn[]): Promise<Sql>;
  /** The reverse of `fromEmbedded`. */
  toEmbedded(query: Sql, columns: readonly TypedColumn[]): Promise<Sql>;
  /** Opens a table as an input, and scans it for its fingerprint. */
  openTable(address: string): Promise<SourceTable>;
  /** Runs a query once, and returns a relation with its rows. */
  keep(query: Sql): Promise<Sql>;
  /** A condition that holds for the rows whose `dq_n` the query returns; nothing if it returns none. */
  rowSet(query: Sql, rowCount: number): Promise<Sql | undefined>;
  /** From a query's `dq_n` and `digest`: a query for the `dq_n` of the rows that share a digest; nothing if none do. */
  repeatedRows(query: Sql, rowCount: number): Promise<Sql | undefined>;
  /**
   * Evaluates `validated` once, so that all agree on which rows fail, for several queries that read it by that name.
   * They only filter and project: an aggregate among them would make DuckDB hold all the rows.
   * The main query runs when the caller uses its rows; after that, each side query's rows are in its relation.
   */
  split<Side extends string>(
    validated: Sql,
    main: Sql,
    sides: Record<Side, Sql>,
  ): Promise<{ main: Rows; sides: Record<Side, Sql> }>;
  track<T>(task: string, work: () => Promise<T>): Promise<T>;
}

/** A database's table, as an input. */
export interface SourceTable {
  relation: Sql;
  /** `text` is the value as a file would have it. */
  fields: { name: string; text: Sql; isText: boolean }[];
  rows: number;
  /** A digest of the rows, whatever their order. */
  fingerprint: string;
}
