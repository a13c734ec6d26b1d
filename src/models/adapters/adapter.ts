import type { Database } from "../../database/database.js";
import type { Drafts } from "../../database/drafts.js";
import type { Target } from "../../database/staged.js";
import type { Sql } from "../../sql/sql.js";
import type { Settings } from "../node.js";

export type SeedType =
  "integer" | "bigint" | "float" | "boolean" | "date" | "timestamp" | "timestamptz" | "text";

/** A dbt profile's target: what templates see of it, and how to connect. Making one loads no driver and opens nothing. */
export interface Adapter {
  readonly type: string;
  readonly database: string;
  readonly schema: string;
  /** What else templates see in `target`. No secret belongs here. */
  readonly target: Settings;
  /** The same database as the gate names it, unless the gate cannot reach it. */
  readonly destination: string | undefined;
  /** The schema that a contract with none of its own means under `crivo load`, if the address does not name it. */
  readonly defaultSchema?: string;
  /** Whether a name without quotes is stored in lower case. */
  readonly lowersUnquoted?: boolean;
  /** Whether a query in `from` must have an alias. */
  readonly aliasesSubqueries?: boolean;
  /** The seed types that the engine spells in another way. */
  readonly seedTypes: Readonly<Record<string, string>>;
  /** Whether a seed's cell `null`, in any letter case, is NULL in a column of text too. */
  readonly nullWordIsNull: boolean;

  connect(): Promise<Database>;
  /** Lets go of what outlives the connections, such as a file's lock. */
  release?(): Promise<void>;

  /** Where readers work beside a build, an atomic one needs drafts. */
  drafts?(): Promise<Drafts>;
  /** Refreshes a materialized view, or makes it anew if forced or if its query has changed. */
  materializeView?(
    database: Database,
    target: Target,
    query: Sql,
    isForced: boolean,
  ): Promise<"refreshed" | "created">;

  /** The form in which the engine's catalog compares a name. */
  nameKey(name: string, isQuoted: boolean): string;
  /** Lists a schema's comments as: table, column (empty for the table's own), comment, and the table's owner. */
  comments?(database: string, schema: string): Sql;
  /** Refuses a database that the connection cannot write to. */
  checkDatabase?(database: string): void;
}
