import { existsSync, mkdirSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { DuckDBInstance } from "@duckdb/node-api";
import { Attachments } from "../../backends/duckdb/attachments.js";
import type { Database } from "../../database/database.js";
import { UsageError } from "../../errors.js";
import type { RunOptions } from "../../options.js";
import { memorySettings } from "../../runtime/memory.js";
import { lockPath } from "../../runtime/path-lock.js";
import { databaseName } from "../../sql/duckdb-dialect.js";
import { id, join, type Sql, sql } from "../../sql/sql.js";
import { isSettings, listOf, type Settings, settingsOf } from "../node.js";
import type { Profile } from "../project/profile.js";
import type { Adapter } from "./adapter.js";

const IN_MEMORY = ":memory:";

/** These need Python, or reach the network by themselves. */
const UNSUPPORTED = ["plugins", "filesystems", "module_paths", "remote", "secrets"];

export class DuckDbAdapter implements Adapter {
  readonly type = "duckdb";
  readonly database: string;
  readonly schema: string;
  readonly target: Settings;
  readonly destination: string | undefined;
  readonly defaultSchema = "main";
  readonly nullWordIsNull = false;
  readonly seedTypes = { float: "double" };
  private readonly output: Settings;
  private readonly attachments = new Attachments();
  private instance: Promise<DuckDBInstance> | undefined;
  private unlockPath: (() => void) | undefined;

  constructor(
    { output, file }: Profile,
    private readonly options: RunOptions,
  ) {
    const path = String(output.path ?? IN_MEMORY);
    const unsupported = /^\w{2,}:/.test(path) ? "a remote path" : UNSUPPORTED.find((key) => output[key]);
    if (unsupported)
      throw new UsageError(`${file}: crivo does not support ${unsupported} in a DuckDB target. Remove it.`);
    this.output = output;
    this.destination = path === IN_MEMORY ? undefined : resolve(path);
    this.database = String(output.database ?? (this.destination ? databaseName(path) : "memory"));
    this.schema = String(output.schema ?? "main");
    this.target = { path, external_root: output.external_root ?? "." };
  }

  async connect(): Promise<Database> {
    const { DuckDbDatabase } = await import("../../backends/duckdb/database.js");
    const { DuckDbEngine } = await import("../../runtime/duckdb.js");
    this.instance ??= this.open();
    const engine = await DuckDbEngine.connect(await this.instance, this.options);
    const settings = Object.entries(settingsOf(this.output.settings));
    const statements = settings.map(([name, value]) => sql`set ${id(name)} = ${String(value)}`);
    await engine.query(join([sql`reset timezone`, ...statements], ";")).catch(async (error) => {
      await engine.close();
      throw error;
    });
    return new DuckDbDatabase(engine, this.destination ?? IN_MEMORY, this.database, this.attachments);
  }

  async release(): Promise<void> {
    const instance = await this.instance?.catch(() => undefined);
    this.instance = undefined;
    instance?.closeSync();
    this.unlockPath?.();
    this.unlockPath = undefined;
  }

  comments(database: string, schema: string): Sql {
    return sql`select name, column_name, comment, null from (
        select database_name, schema_name, table_name as name, column_name, comment from duckdb_columns()
        union all select database_name, schema_name, table_name, '', comment from duckdb_tables()
        union all select database_name, schema_name, view_name, '', comment from duckdb_views())
      where lower(database_name) = lower(${database}) and lower(schema_name) = lower(${schema})`;
  }

  nameKey(name: string): string {
    return name.toLowerCase();
  }

  private async open(): Promise<DuckDBInstance> {
    const { DuckDbEngine, openDuckDb } = await import("../../runtime/duckdb.js");
    const { destination, output, options } = this;
    if (destination) this.unlockPath = await lockPath(destination);
    const given = Object.entries(settingsOf(output.config_options));
    const settings = Object.fromEntries(given.map(([name, value]) => [name, String(value)]));
    if (options.memory) {
      const { memory_limit, threads } = memorySettings(options.memory);
      settings.memory_limit = memory_limit;
      settings.threads ??= threads;
    }
    if (options.tempDir) settings.temp_directory = options.tempDir;
    if (destination && !existsSync(destination)) {
      mkdirSync(dirname(destination), { recursive: true });
      // The older storage format lets DuckDB 1.2 and later open the file.
      settings.storage_compatibility_version = "v1.2.0";
    }
    const instance = await openDuckDb(destination ?? IN_MEMORY, settings);
    const setUp = [
      ...listOf(output.extensions).map((each) => sql`load ${String(isSettings(each) ? each.name : each)}`),
      ...listOf(output.attach).map((each) => attachStatement(settingsOf(each))),
    ];
    if (setUp.length === 0) return instance;
    const engine = await DuckDbEngine.connect(instance);
    try {
      await engine.query(join(setUp, ";")).finally(() => engine.close());
      return instance;
    } catch (error) {
      instance.closeSync();
      throw error;
    }
  }
}

function attachStatement({ path, alias, type, read_only }: Settings): Sql {
  const clauses = [sql`attach ${String(path)}`];
  if (alias) clauses.push(sql`as ${id(String(alias))}`);
  const options: Sql[] = [];
  if (type) options.push(sql`type ${id(String(type))}`);
  if (read_only) options.push(sql`read_only`);
  if (options.length > 0) clauses.push(sql`(${options})`);
  return join(clauses, " ");
}
