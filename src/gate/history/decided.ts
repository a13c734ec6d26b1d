import type { Batch } from "../../read/batch.js";
import type { Sql } from "../../sql/sql.js";

/** A batch, with what people did to its rows when the same content was loaded before. */
export interface DecidedBatch extends Batch {
  /** The sources' tallies know nothing of it. */
  decided?: {
    /** Columns, by position, that `rows` also has as corrected: plain numbers, ISO dates, '' for emptied, NULL for untouched. */
    corrected: ReadonlySet<number>;
    /** A query for the `dq_n` of the released rows. */
    released: Sql;
    /** How many records are left out. */
    discarded: number;
    /** How many broken records were given cells, or discarded. */
    unbroken: number;
  };
}

export function correctionName(position: number): string {
  return `dq_correction_${position}`;
}
