import { type Catalog, rowsOf, STATE_SCHEMA } from "../../database/catalog.js";
import { reshapeStatements } from "../../database/column-changes.js";
import type { Access, Database, Traits } from "../../database/database.js";
import type { Rows } from "../../database/executor.js";
import {
  type Column,
  dropStatement,
  type Index,
  only,
  type Relation,
  type RelationFilter,
  type RelationName,
} from "../../database/relation.js";
import { SqlDatabase } from "../../database/sql-database.js";
import type { Fill, Staged, Target } from "../../database/staged.js";
import {
  definitions,
  insertedRows,
  type Merged,
  type MergeWrite,
  type ReadRequest,
  type Retained,
  type Write,
  type Written,
  withClause,
  within,
} from "../../database/write.js";
import type { DuckDbEngine } from "../../runtime/duckdb.js";
import { type Engine, select, selectValue } from "../../runtime/engine.js";
import { columnNames } from "../../sql/column-type.js";
import { haveSameKey, isEmpty, type KeyedChanges, mergeStatement } from "../../sql/merge.js";
import { id, join, raw, type Sql, sql } from "../../sql/sql.js";
import {
  Attachments,
  dropIndexes,
  listIndexes,
  MARK,
  markIndexes,
  type SavedAttachments,
} from "./attachments.js";

export const DUCKDB_TRAITS: Traits = {
  dialect: "duckdb",
  supportsIndexes: true,
  castsAllToText: true,
  rowChecksum: sql`sum(hash(dq_row))`,
  readingFunctions: sql`select lower(function_name) from duckdb_functions() where not internal and macro_definition ilike '%select%'`,
  settings: sql`select name, value from duckdb_settings()`,
};

/** DuckDB cannot move a table to another schema, so only one of more rows than this is retained beside its successor. */
const MAX_COPIED_ROWS = 100_000;

const MARKED = "marked";
const UNMARKED = "unmarked";

/** Tables in DuckDB. Uncommitted ones are invisible to others, so most are staged under their own names. */
export class DuckDbDatabase extends SqlDatabase<DuckDbEngine> implements Database {
  readonly traits: Traits = DUCKDB_TRAITS;
  readonly embedded: DuckDbEngine = this.engine;
  private access: Access | undefined;
  /** Of the tables that this transaction has dropped. */
  private saved: SavedAttachments[] = [];

  constructor(
    engine: DuckDbEngine,
    label: string,
    name: string,
    private readonly attachments: Attachments = new Attachments(),
  ) {
    super(engine, label, name, "main");
  }

  /** Under a user's comment, a table's identity is unknown. */
  relations(filter: RelationFilter): Promise<Relation[]> {
    return select(
      this.engine,
      sql`select schema_name as "schema", table_name as "name", kind, true as "isReadable",
            case when comment is null then ${UNMARKED} when comment = ${MARK} then ${MARKED} end as "identity"
          from (select database_name, schema_name, table_name, comment, 'table' as kind from duckdb_tables()
            union all select database_name, schema_name, view_name, comment, 'view' from duckdb_views() where not internal)
          where ${this.matching(filter)}`,
    );
  }

  columns(filter: RelationFilter): Promise<Column[]> {
    return select(
      this.engine,
      sql`select schema_name as "schema", table_name as "table", column_name as "name", data_type as "type",
            numeric_precision as "precision", numeric_scale as "scale", is_generated as "isGenerated"
          from duckdb_columns() where ${this.matching(filter)} order by column_index`,
    );
  }

  override async mark(relations: readonly Relation[]): Promise<void> {
    for (const relation of relations.filter(({ identity }) => identity === UNMARKED)) {
      await this.engine.query(sql`comment on ${raw(relation.kind)} ${this.nameOf(relation)} is ${MARK}`);
      relation.identity = MARKED;
    }
  }

  async ensureSchema(schema: string, database: string = this.name): Promise<void> {
    await this.engine.query(sql`create schema if not exists ${id(database, schema)}`);
  }

  async read({ table }: ReadRequest): Promise<Sql | undefined> {
    return (await this.kindOf(table)) && sql`select * from ${this.nameOf(table)}`;
  }

  async userEngine(_catalog: Catalog): Promise<Engine> {
    return this.engine;
  }

  /** Opening the file has locked out other writers. */
  async begin(access?: Access): Promise<void> {
    this.access = access;
    await this.engine.query(access ? sql`set timezone = 'UTC'; begin` : sql`begin`);
  }

  async stageRows(write: Write, rows: Rows): Promise<Staged & Written> {
    const { table, kept, columns, cleared, part } = write;
    const target: Target = { table, kind: "table" };
    const name = this.nameOf(table);
    if (!kept) await this.makeWay(target);
    else await this.reshape(write);
    const statements = kept ? [] : [sql`create table ${name} (${definitions(columns)})`];
    if (kept && cleared.length > 0) statements.push(sql`delete from ${name} where ${within(part)}`);
    statements.push(sql`${withClause(rows)}insert into ${name} (${columnNames(columns)}) ${rows.select}`);
    return { target, at: table, rows: (await this.engine.query(join(statements, ";\n"))).changed };
  }

  async stageChanges(write: MergeWrite, changes: KeyedChanges): Promise<Staged & Merged> {
    if (!write.kept) return this.stageRows(write, insertedRows(write, changes));
    const { table, key, columns } = write;
    const name = this.nameOf(table);
    await this.reshape(write);
    const names = columns.map((column) => column.name);
    // An update makes DuckDB write the row's whole group again, and a delete only marks the row.
    const isReinserted = changes.updated > 0 && (await this.isPlain(write));
    const reinsertion = sql`delete from ${name} as dq_old using ${changes.rows} as dq_new where ${haveSameKey(key)};
      insert into ${name} (${columnNames(columns)}) select ${columnNames(columns)} from ${changes.rows} where dq_action <> 'delete'`;
    if (!isEmpty(changes))
      await this.engine.query(isReinserted ? reinsertion : mergeStatement(name, key, names, changes));
    return { target: { table, kind: "table" }, at: table, rows: changes.inserted };
  }

  async stage(target: Target, source: Sql | Fill): Promise<Staged> {
    const { table, kind, shadows } = target;
    const existing = await this.existingKind(target);
    // A model may read the table that it replaces.
    const isAside = kind === "table" && !shadows && existing !== undefined;
    // A caller's own statements may say `create view`, which needs the name free.
    const replaces = isAside || (kind === "view" && existing === "view" && typeof source !== "function");
    const at = isAside ? { ...table, name: `${table.name}__dbt_tmp` } : table;
    if (!replaces) await this.makeWay(target);
    const head = sql`create ${raw(replaces ? "or replace " : "")}${raw(kind)} ${this.nameOf(at)}`;
    const query = kind === "view" && typeof source !== "function" ? this.viewQuery(source) : source;
    return { target, at, rows: await this.create(head, at, query) };
  }

  /** DuckDB 2.0 refuses `shop.shop.x` in a view as ambiguous, but takes the same text through `query`. */
  private viewQuery(source: Sql): Sql {
    const repeatsName = /(?<![^\s,(])(?:"([^"]+)"|(\w+))\."?\1\2"?\./i.test(source.text);
    return repeatsName ? sql`select * from query(${source.text})` : source;
  }

  override async seal(staged: Staged, write: Write): Promise<Written> {
    await markIndexes(this.engine, this.fullName(staged.at));
    return super.seal(staged, write);
  }

  async stageTemporary({ name }: RelationName, query: Sql): Promise<RelationName> {
    const table = { database: "temp", schema: "main", name: `${name}__dbt_tmp` };
    await this.engine.query(sql`create temporary table ${id(table.name)} as ${query}`);
    return table;
  }

  /** One JSON text loads many times faster than a list of values. */
  async insertText(table: RelationName, rows: readonly (string | null)[][]): Promise<void> {
    const cells = (rows[0] ?? []).map((_, index) => sql`cells[${index + 1}]`);
    await this.engine.query(
      sql`insert into ${this.nameOf(table)} select ${cells}
          from (select unnest(from_json(${JSON.stringify(rows)}, '[["varchar"]]')) as cells)`,
    );
  }

  async retain({ table, previous, kept, cleared, part }: Write, name: string): Promise<Retained> {
    const old = this.fullName(table);
    if (kept || rowsOf(previous) <= MAX_COPIED_ROWS) {
      await this.engine.query(
        sql`create table ${this.nameOf({ schema: STATE_SCHEMA, name })} as select * from ${this.nameOf(old)} where ${kept ? within(part) : true}`,
      );
      return { schema: STATE_SCHEMA, parts: cleared };
    }
    this.saved.push(await this.attachments.of(this.engine, old));
    await dropIndexes(this.engine, old);
    await this.engine.query(sql`alter table ${this.nameOf(old)} rename to ${id(name)}`);
    return { schema: table.schema, parts: cleared };
  }

  async publish(staged: readonly Staged[]): Promise<void> {
    for (const { target, at } of staged.filter(({ target, at }) => at !== target.table)) {
      await this.makeWay(target, sql`alter table ${this.nameOf(at)} rename to ${id(target.table.name)}`);
    }
    for (const each of this.saved) await each.restoreComments();
  }

  async restoreIndexes(): Promise<boolean> {
    const saved = this.saved.splice(0);
    for (const each of saved) await each.restoreIndexes();
    return saved.length > 0;
  }

  indexesOf(table: RelationName): Promise<Index[]> {
    return listIndexes(this.engine, this.fullName(table));
  }

  async commit(): Promise<void> {
    await this.restoreIndexes();
    await this.engine.query(sql`commit`);
  }

  async rollback(): Promise<void> {
    this.saved = [];
    await this.engine.query(sql`rollback; begin`);
  }

  /** The gate turns an optimizer off, which holds for every connection to the file. */
  async close(): Promise<void> {
    if (this.access) await this.engine.cleanUp(sql`rollback`, sql`reset disabled_optimizers`);
    await this.engine.close();
  }

  /** Leaves the target's name free. `next` is sent with the drop, which saves a large project a call for each model. */
  protected async makeWay(target: Target, next?: Sql): Promise<void> {
    const table = this.fullName(target.table);
    const existing = await this.existingKind(target);
    if (existing === "table" && target.kind === "table")
      this.saved.push(await this.attachments.of(this.engine, table));
    // A caller that has listed the schema has made it.
    if (!existing && target.existing === undefined) await this.ensureSchema(table.schema, table.database);
    const statements = [existing && dropStatement(this.nameOf(table), existing), next].flatMap(
      (each) => each ?? [],
    );
    if (statements.length > 0) await this.engine.query(join(statements, ";\n"));
  }

  /** Whether the table has none of its user's columns or indexes, so that a row may be deleted and inserted again. */
  private isPlain({ table, columns }: Write): Promise<boolean> {
    return selectValue(
      this.engine,
      sql`select column_count = ${columns.length} and index_count = 0 from duckdb_tables() where ${this.matching(only(this.fullName(table)))}`,
    );
  }

  /** Gives a table that stays the write's columns. */
  private async reshape(write: Write): Promise<void> {
    const { renames, casts, additions } = reshapeStatements(this.nameOf(write.table), write);
    if (renames.length + casts.length > 0) {
      const table = this.fullName(write.table);
      this.saved.push(await this.attachments.of(this.engine, table));
      await dropIndexes(this.engine, table);
    }
    for (const statement of [...renames, ...casts, ...additions]) await this.engine.query(statement);
  }

  private fullName({
    database = this.name,
    schema = this.defaultSchema,
    name,
  }: RelationName): Required<RelationName> {
    return { database, schema, name };
  }

  /** DuckDB's names know no letter case. A name with no schema may be a temporary table's. */
  private matching({ database, schemas, names }: RelationFilter): Sql {
    const among = (column: string, list: readonly string[] | undefined): Sql =>
      list ? sql`lower(${id(column)}) in (${list.map((name) => sql`lower(${name})`)})` : sql`true`;
    const databases = database === undefined && !schemas ? undefined : [database ?? this.name];
    return sql`${among("database_name", databases)} and ${among("schema_name", schemas)} and ${among("table_name", names)}`;
  }
}
