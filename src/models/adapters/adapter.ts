import type { Merge, RowReplacement } from "../../backends/postgres/rows.js";
import type { Engine, Result } from "../../runtime/engine.js";
import { join, raw, type Sql } from "../../sql/sql.js";
import type { Column, Relation } from "../builtins/index.js";
import type { NodeConfig, Settings } from "../node.js";

export type RelationKind = "table" | "view" | "materialized_view";

export type SeedType =
  "integer" | "bigint" | "float" | "boolean" | "date" | "timestamp" | "timestamptz" | "text";

/** A table or view to put in the place of what is there. */
export interface Replacement {
  relation: Relation;
  existing: RelationKind | undefined;
  config: NodeConfig;
  /** Whether this run has yet to build a view, which therefore need not survive the change. */
  isPending(schema: string, name: string): boolean;
  /** Steps that the adapter adds, to give the new relation what the old one had. They run after the hooks. */
  restores: ((only?: "guards") => Promise<void>)[];
}

/** Creates a table under the given name and returns its number of rows. `head` is `create table NAME`. */
export type Fill = (head: Sql, table: Relation) => Promise<number>;

/** All that differs between engines. Making one loads no driver and opens nothing. */
export interface Adapter {
  readonly type: string;
  readonly database: string;
  readonly schema: string;
  /** What else templates see in `target`. No secret belongs here. */
  readonly target: Settings;
  /** The same database as the gate names it, unless the gate cannot reach it. */
  readonly destination: string | undefined;
  readonly supportsTransactions: boolean;
  readonly incrementalStrategies: readonly string[];
  /** The seed types that the engine spells in another way. */
  readonly seedTypes: Readonly<Record<string, string>>;
  /** Whether a seed's cell `null`, in any letter case, is NULL in a column of text too. */
  readonly nullWordIsNull: boolean;

  connect(): Promise<Engine>;
  /** Lets go of what outlives the connections, such as a file's lock. `connect` takes it again. */
  release(): Promise<void>;

  /** The form in which the engine's catalog compares a name. */
  nameKey(name: string, isQuoted: boolean): string;
  /** Refuses a database that the connection cannot write to. */
  checkDatabase(database: string): void;
  createSchema(engine: Engine, schema: Relation): Promise<void>;
  relationsIn(engine: Engine, schema: Relation): Promise<{ name: string; kind: RelationKind }[]>;
  /** Empty when the relation is absent. */
  columnsOf(engine: Engine, relation: Relation): Promise<Column[]>;

  /** Both run in the caller's transaction. */
  replaceTable(engine: Engine, replacement: Replacement, fill: Fill): Promise<number>;
  replaceView(engine: Engine, replacement: Replacement, select: Sql): Promise<void>;
  /** Stores an incremental model's new rows under a name that no one else sees. The caller drops it. */
  stage(engine: Engine, target: Relation, select: Sql): Promise<Relation>;
  /** The engine reads each text as its column's type. */
  insertRows(engine: Engine, table: Relation, rows: readonly (string | null)[][]): Promise<void>;
  /** Where a plain delete could reach other tables: replaces the rows that meet `where` with those of `source`. */
  replaceRows?(engine: Engine, replacement: RowReplacement): Promise<void>;
  /** Where a merge could reach other tables: refuses one that would, and returns the name to merge into. */
  guardMerge?(engine: Engine, merge: Merge): Promise<Sql>;
  /** Gives exactly these roles each named privilege, where the engine has roles. */
  grant?(engine: Engine, relation: Relation, grants: Record<string, string[]>): Promise<void>;
}

/** Gives a new connection its settings, or closes it. */
export async function prepared(engine: Engine, statements: readonly Sql[]): Promise<Engine> {
  try {
    await engine.query(join(statements, ";"));
    return engine;
  } catch (error) {
    await engine.close();
    throw error;
  }
}

export function named(relation: Relation): Sql {
  return raw(String(relation));
}

/** The name is cut to make room, since an engine would cut the suffix off. */
export function withSuffix(relation: Relation, suffix: string, mostBytes: number): Relation {
  const name = String(relation.identifier);
  const { read } = new TextEncoder().encodeInto(name, new Uint8Array(mostBytes - suffix.length));
  return relation.with({ identifier: name.slice(0, read) + suffix });
}

export function dropStatement(relation: Relation, kind: RelationKind): Sql {
  return raw(`drop ${kind.replace("_", " ")} if exists ${relation}`);
}

/** The rows that a `create table as` wrote, which one engine reports as a count and another as a result. */
export function rowsWritten({ changed, rows }: Result): number {
  return changed || Number(rows[0]?.[0] ?? 0);
}
