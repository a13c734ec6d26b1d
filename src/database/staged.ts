import { raw, type Sql } from "../sql/sql.js";
import type { RelationKind, RelationName } from "./relation.js";

/** A table or view that is to take the place of whatever has its name. */
export interface Target {
  table: RelationName;
  kind: RelationKind;
  /** What has the name now, if the caller knows. `null` is nothing. */
  existing?: RelationKind | null;
  /** Whether later statements in `userEngine` find the staged table by the target's bare name, as a recipe's do. */
  shadows?: boolean;
  /** A model's configuration, from which a database takes its own keys, such as `unlogged`. */
  settings?: Readonly<Record<string, unknown>>;
  /** Whether this run has yet to build a view, which therefore need not survive the change. */
  isPending?(schema: string, name: string): boolean;
}

/** Creates the relation, and returns its number of rows if it knows. `head` is `create table NAME` or its like. */
export type Fill = (head: Sql, table: RelationName) => Promise<number>;

/** What waits to be published. Each database adds what it needs for that. */
export interface Staged {
  target: Target;
  /** Its name until then: the target's own, where a transaction hides it or one statement has made it whole. */
  at: RelationName;
  rows: number;
}

/** dbt's aliases for a table and for its new rows. */
export const OLD: Sql = raw("DBT_INTERNAL_DEST");
export const NEW: Sql = raw("DBT_INTERNAL_SOURCE");

/** New rows for a table that stays. Predicates name the two by `OLD` and `NEW`. */
export interface Increment {
  table: RelationName;
  source: RelationName;
  columns: readonly string[];
  /** An old row matches a new one when these are equal and the predicates hold. With none, no row matches. */
  keys: readonly Sql[];
  predicates: readonly Sql[];
}
