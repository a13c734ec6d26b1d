import type { RunOptions } from "../options.js";
import type { Engine } from "../runtime/engine.js";
import type { Sql } from "../sql/sql.js";

/** A table or view that is committed in a staging schema, so that several connections can build and test it. */
export interface Draft extends Record<"target" | "staged", { schema: string; name: string }> {
  /** Whether hooks may have made the old table's indexes anew. */
  hasHooks: boolean;
  isUnlogged: boolean;
  /** Set if it began as a copy: the table's `versionOf` just before. */
  copiedVersion?: string;
}

/** What a database does to publish drafts together. */
export interface Drafts {
  /** Waits for other runs that use these staging schemas. The locks last as long as the transaction. */
  lockStagingSchemas(engine: Engine, schemas: readonly string[], onWait: () => void): Promise<void>;
  /** Whether subscribers would be sent the changes to a logged draft, which they do not have. */
  publishesAllTables(engine: Engine): Promise<boolean>;
  /** A value that changes when the table's rows or columns do. Undefined where there is no table. */
  versionOf(engine: Engine, table: Sql): Promise<string | undefined>;
  /**
   * Starts a draft as a copy of a table, with the constraints and indexes that crivo gave it. Publishing adds the user's.
   * Returns the statements that add its foreign keys, which must wait for the other drafts.
   */
  copyToDraft(engine: Engine, table: Sql, draft: Sql, isUnlogged: boolean): Promise<string[]>;
  /** Gives the drafts their names in the open transaction, views after what they read. Then `statements` run. */
  publishDrafts(
    engine: Engine,
    drafts: readonly Draft[],
    statements: readonly string[],
    options: RunOptions,
  ): Promise<void>;
}
