import type { DuckDbEngine } from "../runtime/duckdb.js";
import type { Engine } from "../runtime/engine.js";
import type { Workspace } from "../runtime/workspace.js";
import type { TableName } from "../sql/column-type.js";
import type { KeyedChanges } from "../sql/merge.js";
import type { Sql } from "../sql/sql.js";
import type { Catalog, FileFormat, Part, StoredTable } from "./catalog.js";
import type { Executor, Rows } from "./executor.js";
import type { Column, Index, Relation, RelationFilter, RelationName } from "./relation.js";
import type { Fill, Increment, Staged, Target } from "./staged.js";
import type { State } from "./state.js";
import type {
  ForeignTable,
  Merged,
  MergeWrite,
  ReadRequest,
  Retained,
  RowEdit,
  Write,
  Written,
} from "./write.js";

/**
 * One connection to a place that holds tables. Loads, recipes and models all change a table in the same steps:
 * `begin`, `stage` it where no one else looks, `publish` it under its name, `commit`.
 */
export interface Database {
  /** Its address, without a password. */
  readonly label: string;
  readonly defaultSchema: string;
  readonly traits: Traits;
  /** Runs SQL where the tables are. */
  readonly engine: Engine;
  /** The same engine, if it runs in this process. The gate then works in it, and rows go straight into their table. */
  readonly embedded?: DuckDbEngine;
  /** crivo's own records there. */
  readonly state: State;

  nameOf(table: RelationName): Sql;
  /** Where a person finds the table. */
  locate(table: StoredTable): string;
  relations(filter: RelationFilter): Promise<Relation[]>;
  /** In the order of their table. */
  columns(filter: RelationFilter): Promise<Column[]>;
  ensureSchema(schema: string, database?: string): Promise<void>;
  /** Whether something that is not in the catalog stands where this table would go. */
  isOccupied(write: Write): Promise<boolean>;
  /** Whatever table stands under this name, for crivo to adopt. */
  inspect(table: TableName): Promise<ForeignTable | undefined>;
  /** The table, staged rows included, as a query for the gate. Nothing if there is no such table. */
  read(request: ReadRequest, workspace: Workspace): Promise<Sql | undefined>;
  /** The engine for a user's SQL, in which these tables and those staged with `shadows` go by their names. */
  userEngine(catalog: Catalog): Promise<Engine>;
  /** Where the gate runs, if not in the embedded DuckDB. */
  executor?(workspace: Workspace): Executor;

  /** `access` is for a run that uses `state`. With "write", it first waits until no other such run is writing. */
  begin(access?: Access): Promise<void>;

  /** Stages the gate's rows. */
  stageRows(write: Write, rows: Rows, workspace: Workspace): Promise<Staged & Written>;
  /** Stages the gate's changes to single rows. */
  stageChanges(write: MergeWrite, changes: KeyedChanges, workspace: Workspace): Promise<Staged & Merged>;
  /** Stages a table or view, from a query or by the caller's own statements. */
  stage(target: Target, source: Sql | Fill): Promise<Staged>;
  /** Says that no more statements will change what `stage` made, and returns what the catalog keeps of it. */
  seal(staged: Staged, write: Write): Promise<Written>;
  /** Stores a query's rows beside a table, as the source of an `append` or a `merge`. The caller drops them. */
  stageTemporary(beside: RelationName, query: Sql): Promise<RelationName>;
  /** Fills a staged table from this process. The engine reads each text as its column's type. */
  insertText(table: RelationName, rows: readonly (string | null)[][]): Promise<void>;

  /** Keeps the rows that the write is about to replace, under this name, for no more readers than they had. */
  retain(write: Write, name: string): Promise<Retained>;
  /** Whether this role may retain the table's rows or drop it, where the database has roles. */
  owns?(table: RelationName): Promise<boolean>;
  /** Throws if row security hides some of the table's rows from this role. */
  requireAllRows?(table: RelationName): Promise<void>;
  /** How many rows of each of the table's parts meet the condition. */
  countRows(table: StoredTable, where: Sql): Promise<number[]>;
  /** Changes rows in place. They all lie in `parts`, whose storage it updates. */
  editRows(table: StoredTable, edit: RowEdit, parts: readonly Part[]): Promise<void>;
  /** Frees the storage of parts that leave the catalog, where each has its own. */
  dropParts?(parts: readonly Part[]): void;
  dropTable(table: StoredTable): Promise<void>;

  /** Puts what was staged under its names. What users attached to the old tables stays, or the change is refused. */
  publish(staged: readonly Staged[]): Promise<void>;
  /** Gives published tables the indexes that users had put on the old ones. It follows hooks, which may make the same. Returns whether a table was replaced. */
  restoreIndexes?(): Promise<boolean>;
  /** The table's indexes and constraints. */
  indexesOf?(table: RelationName): Promise<Index[]>;
  /** Adds the rows, in the place of any that have their keys. Returns their number. */
  append(increment: Increment): Promise<number>;
  /** Sets the `updated` columns of the rows that have their keys, and adds the rest. Returns their number. */
  merge(increment: Increment, updated: readonly string[]): Promise<number>;
  /** Gives exactly these roles each named privilege, where the database has roles. */
  grant?(table: RelationName, grants: Record<string, string[]>): Promise<void>;

  commit(): Promise<void>;
  /** Gives up all that was staged since `begin`. More may be staged afterwards. */
  rollback(): Promise<void>;
  /** Gives up what was not committed, and the writer's lock. */
  close(): Promise<void>;
}

/** "read" takes no lock and changes nothing. */
export type Access = "read" | "write";

export interface OpenOptions {
  access: Access;
  /** For a folder. Default: the format that the table has, or else Parquet. */
  format?: FileFormat;
  /** Allows replacing a file or table that crivo did not make. */
  force?: boolean;
}

/** What callers ask about a database, in place of its name. */
export interface Traits {
  /** Names a recipe's companion file, as in `NAME.postgres.sql`. */
  dialect: string;
  /** Whether a published table keeps its indexes, comments and statistics. */
  supportsIndexes: boolean;
  /** Whether a recipe's query is better given to `stageRows` than made a table first. */
  streamsQueries?: boolean;
  /** It stores every name in lower case, even a quoted one. */
  lowersNames?: boolean;
  /** Whether deleted rows stay readable in a table's snapshots. */
  keepsSnapshots?: boolean;
  /** Whether a value of any type can be cast to text and back. */
  castsAllToText?: boolean;
  /** An aggregate over `dq_row` that moves with any insert, update or delete. */
  rowChecksum?: Sql;
  /** Lists the user's functions that may read any table, in lower case. */
  readingFunctions?: Sql;
  /** Lists the name and value of each setting that `set` can change. */
  settings?: Sql;
  /** Finds one of these tables that this transaction has written to, where a function can write unseen. */
  writtenAmong?(tables: readonly Sql[]): Sql;
}
