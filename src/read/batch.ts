import type { InputIdentity } from "../database/catalog.js";
import type { ParquetFile } from "../parquet/reader.js";
import type { TypedColumn } from "../sql/column-type.js";
import type { Sql } from "../sql/sql.js";
import type { LeftOut } from "./inputs/left-out.js";
import type { CanonicalFormat } from "./spool/parsed-page.js";
import { ORIGIN_COLUMNS } from "./spool/row-group.js";
import type { Tally } from "./spool/sink.js";

export interface Source extends InputIdentity {
  tally: Tally;
  /** The number of its first row. */
  first: number;
  /** Columns, by position, whose values the format types. */
  native: ReadonlySet<number>;
  /** Columns of a table that already have the contract's type. */
  converted?: ReadonlySet<number>;
  withNul: ReadonlySet<number>;
  /** Columns in which a workbook's cell holds an error. */
  withErrors?: ReadonlySet<number>;
  /** The cells that the reader itself fixed, by `column.fix`. */
  fixes?: ReadonlyMap<string, number>;
  leftOut?: readonly LeftOut[];
}

/** The inputs of a run as rows of text, each with its file and line. */
export interface Batch {
  /** `dq_file` is a position in this list. */
  sources: Source[];
  /** Inputs whose content was known, and that were not read. */
  known: InputIdentity[];
  /** A query with the origin columns, and each cell as `dq_raw_<position>`. */
  rows: Sql;
  rowCount: number;
  /** Set for a table, whose rows have no order: `dq_n` only tells them apart within this run. */
  isUnordered?: boolean;
  /** By position, the columns whose values `rows` also has pre-parsed, which is quicker to read. */
  preparsed?: ReadonlyMap<number, PreparsedColumn>;
  /** The file that `rows` reads, if it reads that alone and as it is. */
  spool?: ParquetFile;
  /** A query with the origin columns, `dq_raw`, `dq_check` and `dq_message`. */
  broken: Sql;
  /** For when a query has failed: refuses a file that `rows` reads in place, if it has changed or is damaged. */
  checkFiles?(): Promise<void>;
  /** Frees the scratch space of `rows`. Refuses a file that has changed since, if `rows` reads the file itself. */
  release(): Promise<void>;
}

export function rawName(position: number): string {
  return `dq_raw_${position}`;
}

export function parsedName(position: number): string {
  return `dq_parsed_${position}`;
}

/** The origin columns, and then columns of text with these names. */
export function withOrigin(texts: readonly string[]): TypedColumn[] {
  return [
    ...ORIGIN_COLUMNS.map((name): TypedColumn => ({ name, type: "integer" })),
    ...texts.map((name): TypedColumn => ({ name, type: "text" })),
  ];
}

/** A cell is in `parsed` if it is written in the canonical format, and else in `rest`, as text. */
export interface PreparsedColumn {
  canonical: CanonicalFormat;
  parsed: Sql;
  /** Absent when no cell is text. */
  rest?: Sql;
  /** The cell as the file had it. */
  text: Sql;
}
