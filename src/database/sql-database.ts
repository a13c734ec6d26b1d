import { type Engine, selectValue } from "../runtime/engine.js";
import { displayName, type TableName } from "../sql/column-type.js";
import { allOf, id, join, type Sql, sql } from "../sql/sql.js";
import type { Part, StoredTable } from "./catalog.js";
import type { Traits } from "./database.js";
import { DatabaseState } from "./database-state.js";
import {
  type Column,
  dropStatement,
  only,
  type Relation,
  type RelationFilter,
  type RelationKind,
  type RelationName,
} from "./relation.js";
import { type Fill, type Increment, NEW, OLD, type Staged, type Target } from "./staged.js";
import type { State } from "./state.js";
import type { ForeignTable, RowEdit, Write, Written } from "./write.js";

/** The part of a `Database` that is standard SQL. A backend extends it, and overrides what its database does otherwise. */
export abstract class SqlDatabase<E extends Engine = Engine> {
  abstract readonly traits: Traits;
  readonly state: State = new DatabaseState(this);

  constructor(
    readonly engine: E,
    readonly label: string,
    /** The first part of its tables' full names. */
    readonly name: string,
    readonly defaultSchema: string,
  ) {}

  abstract relations(filter: RelationFilter): Promise<Relation[]>;
  abstract columns(filter: RelationFilter): Promise<Column[]>;
  abstract ensureSchema(schema: string, database?: string): Promise<void>;

  /** Gives an identity to tables that have none, in the database and in these objects. */
  mark?(relations: readonly Relation[]): Promise<void>;

  nameOf({ database = this.name, schema = this.defaultSchema, name }: RelationName): Sql {
    return id(database, schema, name);
  }

  schemaOf({ schema = this.defaultSchema }: RelationName): string {
    return schema;
  }

  locate(table: StoredTable): string {
    return `${displayName(table)} in ${this.label}`;
  }

  async kindOf({ schema = this.defaultSchema, ...table }: RelationName): Promise<RelationKind | undefined> {
    return (await this.relations(only({ ...table, schema })))[0]?.kind;
  }

  async isOccupied({ table, previous }: Write): Promise<boolean> {
    return !previous && (await this.kindOf(table)) !== undefined;
  }

  async inspect(table: TableName): Promise<ForeignTable | undefined> {
    if ((await this.kindOf(table)) !== "table") return undefined;
    const columns = await this.columns(only({ schema: this.schemaOf(table), name: table.name }));
    return { columns, part: { rows: await this.count(table) } };
  }

  /** Counting a view would run it, so it is recorded with no rows. */
  async seal({ target, at }: Staged, _write: Write): Promise<Written> {
    if (target.kind === "view") return { rows: 0, isView: true };
    return { rows: await this.count(at) };
  }

  async countRows(table: StoredTable, where: Sql): Promise<number[]> {
    const { parts } = table;
    // A table that is about to gain its batch column is still one part.
    const keys = table.columns.flatMap(({ name }) =>
      parts.some(({ key }) => Object.hasOwn(key, name)) ? name : [],
    );
    const names = keys.map((name) => id(name));
    const { rows } = await this.engine.query(
      sql`select ${[sql`count(*)`, ...names]} from ${this.nameOf(table)} where ${where}
          ${keys.length > 0 ? sql`group by ${join(names, ", ")}` : sql``}`,
    );
    const counts = new Map(rows.map(([count, ...key]) => [JSON.stringify(key), Number(count)]));
    // A key that names fewer columns than the others covers every value of the rest.
    const sumWithin = ({ key }: Part): number =>
      rows
        .filter((row) => keys.every((name, index) => !(name in key) || key[name] === row[index + 1]))
        .reduce((sum, [count]) => sum + Number(count), 0);
    return parts.map((part) =>
      Object.keys(part.key).length < keys.length
        ? sumWithin(part)
        : (counts.get(JSON.stringify(keys.map((name) => part.key[name]))) ?? 0),
    );
  }

  async editRows(table: StoredTable, { where, set }: RowEdit, _parts: readonly Part[]): Promise<void> {
    const name = this.nameOf(table);
    const values = Object.entries(set ?? {}).map(([column, value]) => sql`${id(column)} = ${value}`);
    await this.engine.query(
      set ? sql`update ${name} set ${values} where ${where}` : sql`delete from ${name} where ${where}`,
    );
  }

  async dropTable(table: StoredTable): Promise<void> {
    await this.engine.query(dropStatement(this.nameOf(table), "table"));
  }

  async append(increment: Increment): Promise<number> {
    const [table, source] = [this.nameOf(increment.table), this.nameOf(increment.source)];
    const columns = increment.columns.map((name) => id(name));
    if (increment.keys.length > 0)
      await this.engine.query(sql`delete from ${table} as ${OLD} where ${this.isResent(increment)}`);
    return (await this.engine.query(sql`insert into ${table} (${columns}) select ${columns} from ${source}`))
      .changed;
  }

  merge(increment: Increment, updated: readonly string[]): Promise<number> {
    return this.mergeInto(this.nameOf(increment.table), increment, updated);
  }

  protected async mergeInto(table: Sql, increment: Increment, updated: readonly string[]): Promise<number> {
    const { source, columns } = increment;
    const { changed } = await this.engine.query(
      sql`merge into ${table} as ${OLD} using ${this.nameOf(source)} as ${NEW} on ${this.isMatch(increment)}
          when matched then update set ${updated.map((name) => sql`${id(name)} = ${NEW}.${id(name)}`)}
          when not matched then insert (${columns.map((name) => id(name))})
            values (${columns.map((name) => sql`${NEW}.${id(name)}`)})`,
    );
    return changed;
  }

  /** Holds for an old row that a new one replaces. */
  protected isResent({ source, keys, predicates }: Increment): Sql {
    return allOf([sql`(${keys}) in (select ${keys} from ${this.nameOf(source)} as ${NEW})`, ...predicates]);
  }

  /** Holds for an old row and the new one that updates it. */
  protected isMatch({ keys, predicates }: Increment): Sql {
    return allOf([...keys.map((key) => sql`${NEW}.${key} = ${OLD}.${key}`), ...predicates]);
  }

  protected async existingKind({ table, existing }: Target): Promise<RelationKind | undefined> {
    return existing === undefined ? this.kindOf(table) : (existing ?? undefined);
  }

  /** Runs the source's statements, and returns the rows that they wrote. */
  protected async create(head: Sql, at: RelationName, source: Sql | Fill): Promise<number> {
    if (typeof source === "function") return source(head, at);
    const { changed, rows } = await this.engine.query(sql`${head} as ${source}`);
    // One engine reports a count, and another returns it as a result.
    return changed || Number(rows[0]?.[0] ?? 0);
  }

  protected count(table: RelationName): Promise<number> {
    return selectValue(this.engine, sql`select count(*) from ${this.nameOf(table)}`);
  }
}
