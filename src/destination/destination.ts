import { randomBytes } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import { hasOwnExecutor } from "../backends/index.js";
import {
  type Catalog,
  type FileFormat,
  type HistoryEntry,
  isSameTable,
  isWhole,
  isWithin,
  type Part,
  type PartKey,
  type Provenance,
  type RecipeRun,
  type StoredTable,
} from "../database/catalog.js";
import { embeddedExecutor } from "../database/embedded-executor.js";
import type { Executor } from "../database/executor.js";
import type { StagingArea } from "../database/staging.js";
import type { Change, HistoryFilter, KeyFilter, Rows, Store, Write, Written } from "../database/store.js";
import { RefusedError, UsageError } from "../errors.js";
import type { Engine } from "../runtime/engine.js";
import type { Workspace } from "../runtime/workspace.js";
import { columnNames, displayName, type TableName, type TypedColumn } from "../sql/column-type.js";
import { type Sql, sql } from "../sql/sql.js";
import { withoutSecrets } from "../text.js";

export interface DestinationOptions {
  /** "read" takes no lock and changes nothing. */
  access: "read" | "write";
  /** For a folder. Default: the format that the table has, or else Parquet. */
  format?: FileFormat;
  /** Allows replacing a file or table that crivo did not make. */
  force?: boolean;
}

export async function withDestination<T>(
  address: string,
  options: DestinationOptions,
  workspace: Workspace,
  work: (destination: Destination) => Promise<T>,
): Promise<T> {
  const store = await openStore(address, options, workspace);
  try {
    const executor = store.executor ?? embeddedExecutor(workspace);
    return await work(
      new Destination(withoutSecrets(address), store, await store.loadCatalog(), options, executor),
    );
  } finally {
    await store.close();
  }
}

const READ_ATTEMPTS = 20;

/** Reads one state of the destination: `work` starts again when a run replaces files under it. */
export async function readDestination<T>(
  address: string,
  workspace: Workspace,
  work: (destination: Destination) => Promise<T>,
): Promise<T> {
  for (let attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
    const read = await withDestination(address, { access: "read" }, workspace, async (destination) => {
      const outcome = work(destination);
      await outcome.catch(() => {});
      return (await destination.isOvertaken()) ? undefined : { value: await outcome };
    });
    if (read) return read.value;
  }
  throw new UsageError(
    `${withoutSecrets(address)} kept changing while it was read. Run this again between loads.`,
  );
}

export function destinationKind(address: string): "postgres" | "trino" | "duckdb" | "folder" {
  if (/^postgres(ql)?:\/\//i.test(address)) return "postgres";
  if (hasOwnExecutor(address)) return "trino";
  // A dbt profile may give its database any name.
  const isFile = existsSync(address) ? statSync(address).isFile() : /\.db$/i.test(address);
  return isFile || /\.(duckdb|ddb)$/i.test(address) ? "duckdb" : "folder";
}

/** Nothing, another kind of URL, or the name of a data file. */
const NO_DESTINATION = /^\s*$|^[a-z][\w+.-]*:\/\/|\.(parquet|csv|jsonl?|xlsx|sqlite3?)$/i;

async function openStore(address: string, options: DestinationOptions, workspace: Workspace): Promise<Store> {
  const kind = destinationKind(address);
  if ((kind === "folder" || kind === "duckdb") && NO_DESTINATION.test(address)) {
    throw new UsageError(
      `"${withoutSecrets(address)}" is no destination. Give a folder, a .duckdb file, or a postgres:// or trino:// URL.`,
    );
  }
  if (options.format !== undefined && (kind !== "folder" || !["parquet", "csv"].includes(options.format))) {
    throw new UsageError("--format is parquet or csv, and applies only to a folder.");
  }
  if (kind === "postgres")
    return (await import("../backends/postgres/database.js")).PostgresStore.open(address, options, workspace);
  if (kind === "trino")
    return (await import("../backends/trino/database.js")).TrinoStore.open(address, options, workspace);
  if (kind === "duckdb")
    return (await import("../backends/duckdb/database.js")).DuckDbStore.open(address, options, workspace);
  return (await import("../backends/folder/database.js")).FolderStore.open(address, options, workspace);
}

/** Stages any number of tables and commits them at once. It sees its own staged rows; others do not. */
export class Destination {
  /** Names this run, and sorts in time. */
  readonly run: string =
    `${new Date().toISOString().replace(/[-:.]/g, "")}-${randomBytes(3).toString("hex")}`;
  private catalog: Catalog;

  constructor(
    /** The address without its password. */
    readonly label: string,
    private readonly store: Store,
    private committed: Catalog,
    readonly options: DestinationOptions,
    /** Where the gate runs for this destination. */
    readonly executor: Executor,
  ) {
    this.catalog = committed;
  }

  get tables(): readonly StoredTable[] {
    return this.catalog.tables;
  }

  get drafts(): StagingArea {
    return this.store.drafts;
  }

  table(name: TableName): StoredTable | undefined {
    return this.tables.find((table) => isSameTable(table, name));
  }

  /** The table as a query for the run's engine. `columns` says which are needed, and as which types. */
  async read(table: TableName, columns?: TypedColumn[], among?: KeyFilter): Promise<Sql | undefined> {
    return this.store.read(table, this.readable(table), columns, among);
  }

  /** Why the table cannot be read, such as a missing file or a missing grant. */
  faultOf(table: StoredTable): string | undefined {
    return this.store.inspector.faultOf(table);
  }

  /**
   * Returns those of the chosen parts that no longer have the rows that crivo wrote.
   * It may scan the table, so it is asked only before a run says `unchanged`.
   */
  async alteredParts(name: TableName, isChosen: (part: Part) => boolean = () => true): Promise<Part[]> {
    const table = this.readable(name);
    const chosen = table?.parts.filter(isChosen) ?? [];
    if (!table || table.isView || chosen.length === 0) return [];
    const counts = await this.store.inspector.recount(table, chosen);
    for (const [index, part] of table.parts.entries()) {
      const rows = counts[index] ?? 0;
      part.deleted = part.rows + (part.deleted ?? 0) - rows || undefined;
      part.rows = rows;
    }
    return chosen.filter((part) => part.deleted !== undefined);
  }

  /** Takes parts whose rows are gone out of the catalog, so that their inputs can be loaded again. */
  forget(name: TableName, isGone: (part: Part) => boolean): void {
    const table = this.table(name);
    if (!table?.parts.some(isGone)) return;
    const rest = { ...table, parts: table.parts.filter((part) => !isGone(part)) };
    this.catalog = { ...this.catalog, tables: this.tables.map((each) => (each === table ? rest : each)) };
  }

  async isOvertaken(): Promise<boolean> {
    return (await this.store.isOvertaken?.()) ?? false;
  }

  history<Detail>(filter: HistoryFilter): Promise<HistoryEntry<Detail>[]> {
    return this.store.history(filter) as Promise<HistoryEntry<Detail>[]>;
  }

  engine(): Promise<Engine> {
    return this.store.engine(this.catalog);
  }

  locate(name: TableName): string | undefined {
    const table = this.table(name);
    return table && this.store.locate(table);
  }

  /** Refuses a change that could not be staged, before any work is spent on its rows. */
  async plan(change: Change): Promise<Write> {
    const { part = {}, table } = change;
    const { inspector } = this.store;
    const force = this.options.force ?? false;
    const goes = (each: Part): boolean =>
      change.replaces === "table" || (change.replaces === "part" && isWithin(each, part));
    this.forget(table, (each) => (force || goes(each)) && (inspector.isMissing?.(each) ?? false));
    const previous = this.table(table);
    // A copy, so that a store may note changes to the parts and a rollback still find the old ones.
    const copy = previous && { ...previous, parts: previous.parts.map((each) => ({ ...each })) };
    const kept = change.replaces === "table" ? undefined : copy;
    const columns = kept ? widenedColumns(kept, change) : change.columns;
    const write = { ...change, part, columns, previous, kept, cleared: copy?.parts.filter(goes) ?? [] };
    await inspector.admit(write, force);
    if (!force && (await this.store.isOccupied(write))) {
      throw new UsageError(
        `${this.label} has a ${displayName(table)} that crivo did not create. Choose another name or destination, or pass --force to replace it.`,
      );
    }
    return write;
  }

  /** Returns the number of rows written. */
  async stage(change: Change, rows: Rows): Promise<number> {
    const write = await this.plan(change);
    const ordered = {
      ...rows,
      select: sql`select ${columnNames(write.columns)} from (${rows.select}) as staged`,
    };
    const written = await this.store.write(write, ordered);
    this.adopt(write, written);
    return written.rows;
  }

  /** Enters in the catalog what the store, or a recipe through `drafts`, has staged. */
  adopt(write: Write, { format, isView, ...written }: Written, recipe?: RecipeRun): void {
    const others = write.kept?.parts.filter((part) => !write.cleared.includes(part)) ?? [];
    const grown = others.find((part) => isWithin(part, write.part));
    const part = { ...grown, ...written, key: write.part, rows: written.rows + (grown?.rows ?? 0) };
    const stored: StoredTable = {
      schema: write.table.schema,
      name: write.table.name,
      role: write.role,
      columns: write.columns,
      format,
      revision: this.run,
      parts: grown ? others.map((each) => (each === grown ? part : each)) : [...others, part],
      recipe,
      isView,
    };
    const tables = write.previous
      ? this.tables.map((table) => (table === write.previous ? stored : table))
      : [...this.tables, stored];
    this.catalog = { ...this.catalog, tables };
  }

  /** Records where the rows of a part that was just staged came from. */
  describe(table: TableName, key: PartKey, provenance: Provenance): void {
    const part = this.table(table)?.parts.find((each) => isWithin(each, key));
    if (part) part.provenance = provenance;
  }

  /** Publishes all that is staged, with an entry in the history for each table. */
  async commit(entries: Pick<HistoryEntry, "table" | "status" | "detail">[]): Promise<void> {
    const finishedAt = new Date().toISOString();
    await this.store.commit(
      this.catalog,
      entries.map((entry) => ({ run: this.run, finishedAt, ...entry })),
    );
    this.committed = this.catalog;
  }

  /** Gives up all that is staged. More may be staged afterwards. */
  async rollback(): Promise<void> {
    await this.store.rollback();
    this.catalog = this.committed;
  }

  private readable(name: TableName): StoredTable | undefined {
    const table = this.table(name);
    const fault = table && this.faultOf(table);
    if (fault) throw new UsageError(fault);
    return table;
  }
}

/** A table that keeps its rows may gain columns, at the end, and change in no other way. */
function widenedColumns(kept: StoredTable, { columns, part = {} }: Change): TypedColumn[] {
  const refuse = (cause: string): RefusedError =>
    new RefusedError(
      `${displayName(kept)} cannot take these rows: ${cause}. Undo that in the contract, give the contract a new name, ` +
        "or drop the table and load all its files again.",
    );
  if (kept.parts.some((each) => isWhole(each.key) !== isWhole(part)))
    throw refuse("it was loaded under another mode");
  for (const { name, type } of kept.columns) {
    const now = columns.find((column) => column.name === name);
    if (!now) throw refuse(`its column "${name}" is gone`);
    if (now.type !== type) throw refuse(`its column "${name}" is ${type}, not ${now.type}`);
  }
  return [
    ...kept.columns,
    ...columns.filter(({ name }) => !kept.columns.some((column) => column.name === name)),
  ];
}
