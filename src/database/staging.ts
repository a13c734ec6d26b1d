import { type Engine, selectValue } from "../runtime/engine.js";
import type { TableName } from "../sql/column-type.js";
import { type Sql, sql } from "../sql/sql.js";
import type { Write, Written } from "./store.js";

export type RelationKind = "table" | "view";

/**
 * Lets a recipe's own SQL make tables in a destination's engine, unseen by others until the commit.
 * From then on the recipe's SQL finds such a draft by the table's bare name, or by the name that `open` gave.
 */
export interface StagingArea {
  /** As it stands in a recipe's companion file, such as `NAME.postgres.sql`. */
  readonly engineName: string;
  readonly defaultSchema: string;
  readonly keepsIndexes: boolean;
  /** Clears the way for a statement that creates the table, and returns the name that the statement must use. */
  open(table: TableName): Promise<Sql>;
  /** Stages a finished draft. */
  stage(write: Write, kind: RelationKind): Promise<Written>;
  /** Stages a query's rows at once, where that is cheaper or safer than a draft. */
  stageQuery?(write: Write, query: Sql): Promise<Written>;
}

/** Counting a view would run it, so it is recorded with no rows. */
export async function countRows(engine: Engine, name: Sql, kind: RelationKind): Promise<Written> {
  if (kind === "view") return { rows: 0, isView: true };
  return { rows: await selectValue<number>(engine, sql`select count(*) from ${name}`) };
}
