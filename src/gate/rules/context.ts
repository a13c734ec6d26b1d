import type { Column } from "../../contract/model.js";
import type { KeyFilter } from "../../database/write.js";
import type { Sql } from "../../sql/sql.js";
import type { InputFormats, TypedRows } from "../convert/typed-rows.js";
import type { TableRun } from "../run.js";

/** The rows to validate: those of a batch, or in a replay those of the quarantine. */
interface RowsToValidate {
  rows: TypedRows;
  formats: InputFormats;
  /** Every `dq_n` is below this. */
  rowCount: number;
  /** Set when the input is a table, whose rows have no order. */
  isUnordered?: boolean;
  /** A query for the `dq_n` of the rows that a replay released when this content was last loaded. */
  released?: Sql;
  /** These columns of the stored rows that will stay. Rows that match none of `among` may be left out. */
  stored(columns: Column[], among?: KeyFilter): Promise<Sql | undefined>;
  /** For when a query has failed: refuses an input file that has changed or is damaged. */
  checkFiles?(): Promise<void>;
  /** Rules add to these. */
  notices: string[];
}

/** What the rules that compare rows work with. */
export interface RuleContext extends TableRun, RowsToValidate {
  /** The rows with the values of these columns (default: all). `where` may read only the origin columns. */
  values(columns?: readonly Column[], where?: Sql): Sql;
}

export function ruleContext(run: TableRun, input: RowsToValidate): RuleContext {
  return { ...run, ...input, values: (columns, where) => input.rows.values(input.formats, columns, where) };
}
