import { existsSync, mkdirSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { DuckDBInstance } from "@duckdb/node-api";
import { UsageError } from "../../errors.js";
import type { RunOptions } from "../../options.js";
import { type Engine, select } from "../../runtime/engine.js";
import { memorySettings } from "../../runtime/memory.js";
import { lockPath } from "../../runtime/path-lock.js";
import { databaseName } from "../../sql/duckdb-dialect.js";
import { id, join, type Sql, sql } from "../../sql/sql.js";
import { Column, type ColumnFields, Relation } from "../builtins/index.js";
import { isSettings, listOf, type Settings, settingsOf } from "../node.js";
import type { Profile } from "../project/profile.js";
import {
  type Adapter,
  dropStatement,
  type Fill,
  named,
  prepared,
  type RelationKind,
  type Replacement,
} from "./adapter.js";

const IN_MEMORY = ":memory:";

/** These need Python, or reach the network by themselves. */
const UNSUPPORTED = ["plugins", "filesystems", "module_paths", "remote", "secrets"];

export class DuckDbAdapter implements Adapter {
  readonly type = "duckdb";
  readonly database: string;
  readonly schema: string;
  readonly target: Settings;
  readonly destination: string | undefined;
  readonly supportsTransactions = true;
  readonly incrementalStrategies = ["append", "delete+insert", "merge"];
  readonly nullWordIsNull = false;
  readonly seedTypes = { float: "double" };
  private readonly output: Settings;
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

  async connect(): Promise<Engine> {
    const { DuckDbEngine } = await import("../../runtime/duckdb.js");
    this.instance ??= this.open();
    const engine = await DuckDbEngine.connect(await this.instance, { signal: this.options.signal });
    const settings = Object.entries(settingsOf(this.output.settings));
    const statements = settings.map(([name, value]) => sql`set ${id(name)} = ${String(value)}`);
    return prepared(engine, [sql`reset timezone`, ...statements]);
  }

  async release(): Promise<void> {
    const instance = await this.instance?.catch(() => undefined);
    this.instance = undefined;
    instance?.closeSync();
    this.unlockPath?.();
    this.unlockPath = undefined;
  }

  nameKey(name: string): string {
    return name.toLowerCase();
  }

  checkDatabase(): void {}

  async createSchema(engine: Engine, schema: Relation): Promise<void> {
    await engine.query(sql`create schema if not exists ${named(schema)}`);
  }

  relationsIn(
    engine: Engine,
    { database, schema }: Relation,
  ): Promise<{ name: string; kind: RelationKind }[]> {
    const within = sql`lower(database_name) = lower(${database ?? this.database}) and lower(schema_name) = lower(${schema})`;
    return select(
      engine,
      sql`select table_name as name, 'table' as kind from duckdb_tables() where ${within}
          union all select view_name, 'view' from duckdb_views() where ${within}`,
    );
  }

  async columnsOf(engine: Engine, { database, schema, identifier }: Relation): Promise<Column[]> {
    const rows = await select<ColumnFields>(
      engine,
      sql`select column_name as name, data_type as dtype, numeric_precision as precision, numeric_scale as scale
          from duckdb_columns() where lower(table_name) = lower(${identifier})
            and lower(schema_name) = lower(coalesce(${schema}, schema_name))
            and lower(database_name) = lower(coalesce(${database}, database_name))
          order by column_index`,
    );
    return rows.map((row) => new Column(row));
  }

  async replaceTable(engine: Engine, { relation, existing }: Replacement, fill: Fill): Promise<number> {
    if (!existing) return fill(sql`create table ${named(relation)}`, relation);
    // The model may read the table that it replaces.
    const fresh = relation.with({ identifier: `${relation.identifier}__dbt_tmp` });
    const rows = await fill(sql`create or replace table ${named(fresh)}`, fresh);
    await engine.query(
      sql`${dropStatement(relation, existing)}; alter table ${named(fresh)} rename to ${id(String(relation.identifier))}`,
    );
    return rows;
  }

  async replaceView(engine: Engine, { relation, existing }: Replacement, query: Sql): Promise<void> {
    if (existing === "table") await engine.query(dropStatement(relation, existing));
    await engine.query(sql`create or replace view ${named(relation)} as ${query}`);
  }

  async stage(engine: Engine, target: Relation, query: Sql): Promise<Relation> {
    const staged = new Relation({
      database: "temp",
      schema: "main",
      identifier: `${target.identifier}__dbt_tmp`,
    });
    await engine.query(sql`create temporary table ${id(String(staged.identifier))} as ${query}`);
    return staged;
  }

  /** One JSON text loads many times faster than a list of values. */
  async insertRows(engine: Engine, table: Relation, rows: readonly (string | null)[][]): Promise<void> {
    const cells = (rows[0] ?? []).map((_, index) => sql`cells[${index + 1}]`);
    await engine.query(
      sql`insert into ${named(table)} select ${cells}
          from (select unnest(from_json(${JSON.stringify(rows)}, '[["varchar"]]')) as cells)`,
    );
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
