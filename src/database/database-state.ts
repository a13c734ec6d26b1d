import { type Engine, select } from "../runtime/engine.js";
import { sqlType, type TableName, type TypedColumn } from "../sql/column-type.js";
import { allOf, id, join, type Sql, sql } from "../sql/sql.js";
import { type Catalog, type HistoryEntry, type PartKey, STATE_SCHEMA } from "./catalog.js";
import { type Database, DatabaseCatalog, STATE } from "./database-catalog.js";
import { changesManifest, manifestOf } from "./manifest.js";
import type { HistoryFilter, Write } from "./store.js";

export const HISTORY: TableName = { schema: STATE_SCHEMA, name: "history" };

/** The catalog, manifest and history of a database, kept in its own tables and changed in the data's transaction. */
export class DatabaseState {
  readonly catalog: DatabaseCatalog;

  constructor(
    private readonly engine: Engine,
    label: string,
    private readonly place: Database,
  ) {
    this.catalog = new DatabaseCatalog(engine, label, place);
  }

  schemaOf(table: TableName): string {
    return table.schema ?? this.place.defaultSchema;
  }

  nameOf(table: TableName): Sql {
    return id(this.place.database, this.schemaOf(table), table.name);
  }

  /** Which of these tables exist. */
  async existing<T extends TableName>(tables: readonly T[]): Promise<T[]> {
    const stored = (name: string): string => (this.place.lowerCase ? name.toLowerCase() : name);
    const found = await select<{ table_schema: string; table_name: string }>(
      this.engine,
      sql`select table_schema, table_name from information_schema.tables
          where table_catalog = ${this.place.database} and table_name in (${["", ...tables.map(({ name }) => stored(name))]})`,
    );
    return tables.filter((table) =>
      found.some(
        (row) => row.table_schema === stored(this.schemaOf(table)) && row.table_name === stored(table.name),
      ),
    );
  }

  async exists(table: TableName): Promise<boolean> {
    return (await this.existing([table])).length > 0;
  }

  /** Asks first, since `if not exists` needs the right to create even when there is nothing to create. */
  async ensureSchema(table: TableName): Promise<void> {
    const { rows } = await this.engine.query(
      sql`select 1 from information_schema.schemata where catalog_name = ${this.place.database} and schema_name = ${this.schemaOf(table)}`,
    );
    if (rows.length === 0)
      await this.engine.query(sql`create schema if not exists ${id(this.schemaOf(table))}`);
  }

  async history({ table, status, limit }: HistoryFilter): Promise<HistoryEntry[]> {
    if (!(await this.exists(HISTORY))) return [];
    const conditions = Object.entries({ table_name: table, status }).flatMap(([column, value]) =>
      value ? sql`${id(column)} = ${value}` : [],
    );
    const rows = await select<Record<"run" | "table_name" | "status" | "finished_at" | "detail", string>>(
      this.engine,
      sql`select * from ${this.nameOf(HISTORY)} where ${allOf(conditions)} order by run desc, table_name desc limit ${limit}`,
    );
    return rows.map((row) => ({
      run: row.run,
      table: row.table_name,
      status: row.status,
      finishedAt: new Date(`${row.finished_at.replace(" ", "T")}:00`).toISOString(),
      detail: JSON.parse(row.detail),
    }));
  }

  /** Comes last in a run, when its tables stand under their names. */
  async save(catalog: Catalog, entries: readonly HistoryEntry[]): Promise<void> {
    const [state, history] = [this.nameOf(STATE), this.nameOf(HISTORY)];
    if ((await this.existing([STATE, HISTORY])).length < 2) {
      await this.ensureSchema(STATE);
      await this.engine.query(sql`create table if not exists ${state} (name varchar, value varchar);
        create table if not exists ${history}
          (run varchar, table_name varchar, status varchar, finished_at timestamp with time zone, detail varchar)`);
    }
    const documents: [name: string, value: object][] = [
      ["catalog", await this.catalog.toStore(catalog, true)],
    ];
    if (changesManifest(catalog, entries)) documents.push(["manifest", manifestOf(catalog)]);
    const statements = [
      sql`delete from ${state} where name in (${documents.map(([name]) => name)})`,
      sql`insert into ${state} values ${documents.map(([name, value]) => sql`(${name}, ${JSON.stringify(value)})`)}`,
      ...entries.map(
        ({ run, table, status, finishedAt, detail }) =>
          sql`insert into ${history} values (${run}, ${table}, ${status}, ${finishedAt}, ${JSON.stringify(detail)})`,
      ),
    ];
    await this.engine.query(join(statements, ";\n"));
  }

  /** Statements that ready a table which stays for new rows: new columns in, replaced rows out. */
  makeRoom({ table, kept, columns, cleared, part }: Write): Sql[] {
    const added = columns
      .slice(kept?.columns.length)
      .map((column) => sql`alter table ${this.nameOf(table)} add column ${definitions([column])}`);
    return cleared.length > 0
      ? [...added, sql`delete from ${this.nameOf(table)} where ${within(part)}`]
      : added;
  }
}

export function definitions(columns: readonly TypedColumn[]): Sql {
  return sql`${columns.map(({ name, type }) => sql`${id(name)} ${sqlType(type)}`)}`;
}

export function within(key: PartKey): Sql {
  return allOf(Object.entries(key).map(([column, value]) => sql`${id(column)} = ${value}`));
}
