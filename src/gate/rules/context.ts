import type { Column, Contract } from "../../contract/model.js";
import type { Executor } from "../../database/executor.js";
import type { Destination } from "../../destination/destination.js";
import type { Workspace } from "../../runtime/workspace.js";
import type { Sql } from "../../sql/sql.js";

/** What the rules across rows work with. */
export interface RuleContext {
  contract: Contract;
  executor: Executor;
  workspace: Workspace;
  /** Absent when a `check` was given none. */
  destination: Destination | undefined;
  rowCount: number;
  isUnordered?: boolean;
  /** A query for the `dq_n` of the rows that a replay released when this content was last loaded. */
  released?: Sql;
  /** The batch's rows with the values of these columns (default: all). `where` may read only the origin columns. */
  values(columns?: readonly Column[], where?: Sql): Sql;
  /** The values that the table already has in these columns, and will keep. Those that are not `among` some rows may be left out. */
  published(columns: Column[], among?: Sql): Promise<Sql | undefined>;
  notices: string[];
}
