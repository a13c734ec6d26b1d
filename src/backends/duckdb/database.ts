import { mkdir, rm, stat } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import type { Catalog, HistoryEntry, StoredTable } from "../../database/catalog.js";
import { DatabaseState, definitions } from "../../database/database-state.js";
import { duckdbRelations } from "../../database/relations.js";
import { countRows, type StagingArea } from "../../database/staging.js";
import {
  type HistoryFilter,
  type Inspector,
  type Rows,
  type Store,
  type Write,
  type Written,
  withClause,
} from "../../database/store.js";
import type { DestinationOptions } from "../../destination/destination.js";
import { ifMissing, messageOf, UsageError } from "../../errors.js";
import { type Engine, selectValue } from "../../runtime/engine.js";
import { lockPath, realPathOf } from "../../runtime/path-lock.js";
import type { Workspace } from "../../runtime/workspace.js";
import { columnNames, displayName, type TableName } from "../../sql/column-type.js";
import { databaseName } from "../../sql/duckdb-dialect.js";
import { id, join, type Sql, sql } from "../../sql/sql.js";
import { saveAttachments } from "./attachments.js";

/** Tables in a DuckDB file, attached to the run's engine and changed in one transaction. */
export class DuckDbStore implements Store {
  private readonly state: DatabaseState;
  readonly inspector: Inspector;
  /** The transaction hides them, so they stand under their lasting names. */
  readonly drafts: StagingArea = {
    engineName: "duckdb",
    defaultSchema: "main",
    keepsIndexes: true,
    open: async (table) => {
      await this.workspace.duckdb.query(await this.clearing(table));
      return this.state.nameOf(table);
    },
    stage: ({ table }, kind) => countRows(this.workspace.duckdb, this.state.nameOf(table), kind),
  };

  private constructor(
    private readonly address: string,
    private readonly database: string,
    private readonly workspace: Workspace,
    /** Whether this run made the file and has committed nothing to it, so that it goes again. */
    private isNew: boolean,
    private readonly unlockPath: () => void,
  ) {
    this.state = new DatabaseState(workspace.duckdb, address, {
      database,
      defaultSchema: "main",
      relations: duckdbRelations(workspace.duckdb, database),
    });
    this.inspector = this.state.catalog;
  }

  static async open(
    address: string,
    { access }: DestinationOptions,
    workspace: Workspace,
  ): Promise<DuckDbStore> {
    const { duckdb } = workspace;
    const path = resolve(address);
    let unlockPath: (() => void) | undefined;
    try {
      unlockPath = await lockPath(path);
      const isAbsent = (await stat(path).catch(ifMissing)) === undefined;
      if (isAbsent && access === "read") throw new Error("there is no such file. Check the path.");
      await mkdir(dirname(await realPathOf(path)), { recursive: true });
      const settings = [sql`type duckdb`];
      if (access === "read") settings.push(sql`read_only`);
      // The older storage format lets DuckDB 1.2 and later open the file.
      if (isAbsent) settings.push(sql`storage_version 'v1.2.0'`);
      const database = await attach(path, settings, duckdb);
      await duckdb.query(sql`use ${id(database)}; begin`);
      // Another process may have made and filled the file since it was absent.
      const isNew =
        isAbsent &&
        !(await selectValue(duckdb, sql`select 1 from duckdb_tables() where database_name = ${database}`));
      return new DuckDbStore(address, database, workspace, isNew, unlockPath);
    } catch (error) {
      unlockPath?.();
      workspace.options.signal?.throwIfAborted();
      throw new UsageError(`Cannot open ${address}: ${messageOf(error)}`);
    }
  }

  loadCatalog(): Promise<Catalog> {
    return this.state.catalog.load();
  }

  async isOccupied({ table, previous }: Write): Promise<boolean> {
    return !previous && (await this.kindOf(table)) !== undefined;
  }

  async write(write: Write, rows: Rows): Promise<Written> {
    const name = this.state.nameOf(write.table);
    if (!write.kept) await this.recreate(write);
    const statements = write.kept ? this.state.makeRoom(write) : [];
    const insert = sql`${withClause(rows)}insert into ${name} (${columnNames(write.columns)}) ${rows.select}`;
    return { rows: (await this.workspace.duckdb.query(join([...statements, insert], ";\n"))).changed };
  }

  async read(table: TableName): Promise<Sql | undefined> {
    return (await this.kindOf(table)) && sql`select * from ${this.state.nameOf(table)}`;
  }

  history(filter: HistoryFilter): Promise<HistoryEntry[]> {
    return this.state.history(filter);
  }

  async commit(catalog: Catalog, entries: HistoryEntry[]): Promise<void> {
    await this.state.save(catalog, entries);
    this.isNew = false;
    await this.workspace.duckdb.query(sql`commit; begin`);
  }

  async rollback(): Promise<void> {
    await this.workspace.duckdb.query(sql`rollback; begin`);
  }

  async engine(): Promise<Engine> {
    return this.workspace.duckdb;
  }

  locate(table: StoredTable): string {
    return `${displayName(table)} in ${this.address}`;
  }

  async close(): Promise<void> {
    try {
      await this.workspace.duckdb.cleanUp(sql`rollback`, sql`use memory`, sql`detach ${id(this.database)}`);
      if (this.isNew) await rm(await realPathOf(this.address), { force: true });
    } finally {
      this.unlockPath();
    }
  }

  private async recreate({ table, columns, previous }: Write): Promise<void> {
    const { duckdb } = this.workspace;
    const place = { database: this.database, schema: this.state.schemaOf(table), name: table.name };
    const restore = previous && (await saveAttachments(duckdb, place, columns));
    await duckdb.query(
      sql`${await this.clearing(table)}; create table ${this.state.nameOf(table)} (${definitions(columns)})`,
    );
    await restore?.();
  }

  /** The statements that leave a table's name free. */
  private async clearing(table: TableName): Promise<Sql> {
    const kind = (await this.kindOf(table)) === "VIEW" ? sql`view` : sql`table`;
    return sql`create schema if not exists ${id(this.database, this.state.schemaOf(table))};
      drop ${kind} if exists ${this.state.nameOf(table)}`;
  }

  /** DuckDB's names know no letter case. */
  private async kindOf(table: TableName): Promise<"VIEW" | "BASE TABLE" | undefined> {
    const { rows } = await this.workspace.duckdb.query(sql`select table_type from information_schema.tables
      where table_catalog = ${this.database} and lower(table_schema) = lower(${this.state.schemaOf(table)})
        and lower(table_name) = lower(${table.name})`);
    return rows[0]?.[0] as "VIEW" | "BASE TABLE" | undefined;
  }
}

/** Returns the database's name. Views in the file use its own, but a schema of that name would be ambiguous. */
async function attach(path: string, settings: readonly Sql[], duckdb: Engine): Promise<string> {
  // The write-ahead log lies beside the file, where every path to it must find it.
  const file = await realPathOf(path);
  const attachAs = (name: string): Sql => sql`attach ${file} as ${id(name)} (${settings})`;
  const name = databaseName(path).replace(/^(memory|quarantine)$/i, "$1_db");
  await duckdb.query(attachAs(name));
  const namesake = sql`select 1 from duckdb_schemas() where lower(schema_name) = lower(${name})`;
  if (!(await selectValue(duckdb, namesake))) return name;
  await duckdb.query(sql`detach ${id(name)}; ${attachAs(`${name}_db`)}`);
  return `${name}_db`;
}
