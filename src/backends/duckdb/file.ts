import { mkdir, rm, stat } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import type { OpenOptions } from "../../database/database.js";
import { ifMissing, messageOf, UsageError } from "../../errors.js";
import type { DuckDbEngine } from "../../runtime/duckdb.js";
import { type Engine, selectValue } from "../../runtime/engine.js";
import { lockPath, realPathOf } from "../../runtime/path-lock.js";
import type { Workspace } from "../../runtime/workspace.js";
import { databaseName } from "../../sql/duckdb-dialect.js";
import { id, type Sql, sql } from "../../sql/sql.js";
import { DuckDbDatabase } from "./database.js";

/** A DuckDB file, attached to the run's own engine until `close`. */
export class DuckDbFile extends DuckDbDatabase {
  private constructor(
    engine: DuckDbEngine,
    address: string,
    name: string,
    /** Whether this run made the file and has committed nothing to it, so that it goes again. */
    private isNew: boolean,
    private readonly unlockPath: () => void,
  ) {
    super(engine, address, name);
  }

  static async open(address: string, { access }: OpenOptions, workspace: Workspace): Promise<DuckDbFile> {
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
      await duckdb.query(sql`use ${id(database)}`);
      // Another process may have made and filled the file since it was absent.
      const isNew =
        isAbsent &&
        !(await selectValue(duckdb, sql`select 1 from duckdb_tables() where database_name = ${database}`));
      return new DuckDbFile(duckdb, address, database, isNew, unlockPath);
    } catch (error) {
      unlockPath?.();
      workspace.options.signal?.throwIfAborted();
      throw new UsageError(`Cannot open ${address}: ${messageOf(error)}`);
    }
  }

  override async commit(): Promise<void> {
    await super.commit();
    this.isNew = false;
  }

  override async close(): Promise<void> {
    try {
      await this.engine.cleanUp(sql`rollback`, sql`use memory`, sql`detach ${id(this.name)}`);
      if (this.isNew) await rm(await realPathOf(this.label), { force: true });
    } finally {
      this.unlockPath();
    }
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
