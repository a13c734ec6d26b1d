import type { TypedColumn } from "../sql/column-type.js";
import type { Sql } from "../sql/sql.js";
import type { LeftOut } from "./inputs/left-out.js";
import type { Printed } from "./spool/parsed-page.js";
import { ORIGIN_COLUMNS } from "./spool/row-group.js";
import type { Tally } from "./spool/sink.js";

export interface InputIdentity {
  name: string;
  fingerprint: string;
  /** The size of the content, unpacked. */
  sizeBytes: number;
}

export interface Source extends InputIdentity {
  tally: Tally;
  /** The number of its first row. */
  first: number;
  /** Columns, by position, whose values the format types. */
  native: ReadonlySet<number>;
  withNul: ReadonlySet<number>;
  leftOut?: readonly LeftOut[];
}

/** Inputs as rows of text that know their origin. */
export interface Batch {
  /** `dq_file` is a position in this list. */
  sources: Source[];
  /** Inputs whose content was known, and that were not read. */
  known: InputIdentity[];
  /** A query with the origin columns, and each cell as `dq_raw_<position>`. */
  rows: Sql;
  rowCount: number;
  /** Set for a table, whose `dq_n` tells its rows apart within this run, and says no more. */
  isUnordered?: boolean;
  /** By position, the columns that `rows` also has in two halves, which are quicker to read. */
  halved?: ReadonlyMap<number, Halves>;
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

/** The origin columns, and then columns of text with these names. */
export function withOrigin(texts: readonly string[]): TypedColumn[] {
  return [
    ...ORIGIN_COLUMNS.map((name): TypedColumn => ({ name, type: "integer" })),
    ...texts.map((name): TypedColumn => ({ name, type: "text" })),
  ];
}

/** A cell is in one of two columns: its value, when it is written as `printed` says, or else its text. */
export interface Halves {
  printed: Printed;
  parsed: Sql;
  /** Absent when no cell is text. */
  rest?: Sql;
  /** The cell as the file had it. */
  text: Sql;
}
