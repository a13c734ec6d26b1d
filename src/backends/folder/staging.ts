import type { StagingArea } from "../../database/staging.js";
import type { Write, Written } from "../../database/store.js";
import { type Engine, select, selectValue } from "../../runtime/engine.js";
import type { TableName } from "../../sql/column-type.js";
import { readParquet } from "../../sql/duckdb-dialect.js";
import { id, type Sql, sql } from "../../sql/sql.js";

/** Writes a query's rows as the table's Parquet file, and says where that file is until the commit. */
type Save = (write: Write, query: Sql) => Promise<Written & { path: string }>;

/** Drafts in the run's own DuckDB. Each ends as a Parquet file, a view too, and is read from there. */
export class FolderDrafts implements StagingArea {
  readonly engineName = "duckdb";
  readonly defaultSchema = "main";
  readonly keepsIndexes = false;

  constructor(
    private readonly duckdb: Engine,
    private readonly save: Save,
  ) {}

  async open(table: TableName): Promise<Sql> {
    const { schema = this.defaultSchema, name } = table;
    const isTable = await selectValue(
      this.duckdb,
      sql`select 1 from duckdb_tables() where database_name = 'memory' and schema_name = ${schema} and table_name = ${name}`,
    );
    await this.duckdb.query(sql`create schema if not exists ${id("memory", schema)};
      drop ${isTable ? sql`table` : sql`view`} if exists ${this.nameOf(table)}`);
    return this.nameOf(table);
  }

  stage(write: Write): Promise<Written> {
    return this.stageQuery(write, sql`select * from ${this.nameOf(write.table)}`);
  }

  async stageQuery(write: Write, query: Sql): Promise<Written> {
    const { path, ...written } = await this.save(write, await this.withExactSums(query));
    await this.duckdb.query(
      sql`create view ${await this.open(write.table)} as select * from ${readParquet([path])}`,
    );
    return written;
  }

  /** A sum of integers is a 128-bit integer, which Parquet lacks and DuckDB would write as a float. */
  private async withExactSums(query: Sql): Promise<Sql> {
    const columns = await select<{ column_name: string; column_type: string }>(
      this.duckdb,
      sql`describe select * from (${query})`,
    );
    const casts = columns
      .filter((column) => column.column_type.endsWith("HUGEINT"))
      .map(({ column_name }) => sql`cast(${id(column_name)} as decimal(38, 0)) as ${id(column_name)}`);
    return casts.length > 0 ? sql`select * replace (${casts}) from (${query})` : query;
  }

  private nameOf({ schema = this.defaultSchema, name }: TableName): Sql {
    return id("memory", schema, name);
  }
}
