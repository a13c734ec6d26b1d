import type { Part, StoredTable } from "../database/catalog.js";
import type { Destination } from "../destination/destination.js";
import { sum } from "../numbers.js";
import { countWhere } from "../runtime/engine.js";
import { sqlType } from "../sql/column-type.js";
import { duckdbDialect } from "../sql/duckdb-dialect.js";
import { allOf, anyOf, id, type Sql, sql } from "../sql/sql.js";
import { plural } from "../text.js";
import type { Spellings } from "./spellings.js";

/** Finds a value's rows in each kind of table, and deletes them. The search runs in the embedded DuckDB. */
export class RowEraser {
  /** The batches in which something was found. The empty name stands for rows that may be of any batch. */
  readonly batches: Set<string> = new Set();

  constructor(
    private readonly destination: Destination,
    /** The loaded table's name. */
    private readonly name: string,
    private readonly spellings: Spellings,
  ) {}

  /** Holds for the published rows that have the value. A short text must be equal, since `aB3` and `Ab3` may be two people. */
  async isPublished(table: StoredTable): Promise<Sql> {
    const { column, value, isDistinctive } = this.spellings;
    const cell = id(column.name);
    if (column.type !== "text") return sql`${cell} = cast(${value} as ${sqlType(column.type)})`;
    const rows = isDistinctive && (await this.destination.read(table, [column]));
    const others = rows ? await this.distinct(cell, rows, this.spellings.match("whole", cell)) : [];
    return sql`${cell} in (${[value, ...others]})`;
  }

  async published(table: StoredTable): Promise<number> {
    const where = await this.isPublished(table);
    const key = table.indexing?.key ?? [];
    if (table.undo?.of !== "merge" || key.includes(this.spellings.column.name))
      return this.remove(table, where);
    // With its earlier version erased, the row must go when the merge is undone.
    const emptied = table.columns
      .filter(({ name }) => !key.includes(name))
      .map(({ name, type }) => [name, sql`cast(null as ${sqlType(type)})`]);
    return this.remove(table, where, { ...Object.fromEntries(emptied), dq_action: sql`'delete'` });
  }

  /** A quarantine, or the rows that a tripped run saved. */
  async quarantined(table: StoredTable): Promise<number> {
    const { spellings } = this;
    const cells = table.columns.filter(({ name }) => !name.startsWith("dq_"));
    // Rows from before a column was renamed have the value under another name.
    const isAnywhere = !cells.some(({ name }) => name === spellings.column.name);
    const holds = anyOf([
      spellings.match("within", sql`dq_raw`),
      ...cells.map(({ name }) => this.isInCell(id(name), isAnywhere || name === spellings.column.name)),
    ]);
    const ids = await this.distinct(sql`dq_id`, (await this.destination.read(table)) as Sql, holds);
    return ids.length > 0 ? this.remove(table, sql`dq_id in (${ids})`) : 0;
  }

  /** The quarantine's history. Every version of a row goes, such as the misspelt one that a replay corrected. */
  async archived(table: StoredTable): Promise<number> {
    const { spellings } = this;
    const { name } = spellings.column;
    const objects = ["cells", "corrected"].filter((each) =>
      table.columns.some((column) => column.name === each),
    );
    const isRenamed = sql`not ${duckdbDialect.contains(sql`cells`, `${JSON.stringify(name)}:`)}`;
    const isAnywhere = spellings.isDistinctive ? sql`true` : isRenamed;
    const holds = anyOf([
      spellings.match("within", sql`dq_raw`),
      ...objects.flatMap((each) => [
        spellings.match("whole", duckdbDialect.jsonText(id(each), name)),
        allOf([isAnywhere, spellings.match("inJson", id(each))]),
        this.isInObject(id(each)),
      ]),
    ]);
    const isOwn = sql`table_name = ${this.name}`;
    const ids = await this.distinct(
      sql`dq_id`,
      (await this.destination.read(table)) as Sql,
      allOf([isOwn, holds]),
    );
    return ids.length > 0 ? this.remove(table, allOf([isOwn, sql`dq_id in (${ids})`])) : 0;
  }

  /** The findings that quote the value, and all those of a row that has it. */
  async findings(table: StoredTable): Promise<number> {
    const { spellings } = this;
    const { name, type } = spellings.column;
    const isOwn = sql`table_name = ${this.name}`;
    const rows = (await this.destination.read(table)) as Sql;
    const among = async (key: Sql, holds: Sql): Promise<Sql> => {
      const keys = await this.distinct(key, rows, allOf([isOwn, holds]));
      return keys.length > 0 ? sql`${key} in (${keys})` : sql`false`;
    };
    const quotes = await among(
      sql`coalesce(column_name, '') || ' ' || value`,
      anyOf([
        allOf([sql`column_name = ${name}`, spellings.match("whole", sql`value`)]),
        this.isInCell(sql`value`, false),
      ]),
    );
    if (!hasCells(table)) return this.remove(table, allOf([isOwn, quotes]));
    const cell = duckdbDialect.jsonText(sql`cells`, name);
    // As in `isPublished`, so that the findings go with their rows.
    const hasValue =
      type === "text" && spellings.isDistinctive
        ? spellings.match("whole", cell)
        : sql`try_cast(${cell} as ${sqlType(type)}) = cast(${spellings.value} as ${sqlType(type)})`;
    const isTheirs = await among(sql`cells`, hasValue);
    const mentions = await among(sql`cells`, this.isInObject(sql`cells`));
    const goes = anyOf([quotes, isTheirs]);
    // Another person's finding stays, without the row that names this one.
    const stays = allOf([isOwn, mentions, sql`(${goes}) is not true`]);
    const emptied = await this.remove(table, stays, { cells: sql`cast(null as varchar)` });
    return emptied + (await this.remove(table, allOf([isOwn, goes])));
  }

  /** Other people's published rows that name the value, as in a `referred_by` column, are for the user to decide. */
  async mentions(table: StoredTable): Promise<string[]> {
    const { spellings, destination } = this;
    const columns = table.columns.filter(({ name, type }) => type === "text" && !name.startsWith("dq_"));
    if (!spellings.isDistinctive || columns.length === 0) return [];
    const stays = sql`(${await this.isPublished(table)}) is not true`;
    const read = [
      ...new Set([...columns, ...table.columns.filter(({ name }) => name === spellings.column.name)]),
    ];
    const counts = await countWhere(
      destination.executor.engine,
      columns.map(({ name }) => spellings.match(spellings.elsewhere, id(name))),
      sql`select * from (${(await destination.read(table, read)) as Sql}) where ${stays}`,
    );
    return columns.flatMap(({ name }, index) =>
      counts[index]
        ? `The value stays in the column "${name}" of ${plural(counts[index], "other row")}. Erase or correct those too.`
        : [],
    );
  }

  /** A finding without `cells` does not say whose it is, so one that may be of an erased row is for the user to decide. */
  async otherFindings(table: StoredTable, findings: StoredTable | undefined): Promise<string[]> {
    const { destination } = this;
    if (!findings?.parts.some(({ key, rows }) => key.table_name === this.name && rows > 0)) return [];
    const emptied = table.columns.map(({ name }) => sql`case when ${id(name)} is null then ${name} end`);
    const isSameBatch =
      table.columns.some(({ name }) => name === "dq_batch") && !table.merge
        ? sql`dq_erased.dq_batch = dq_finding.dq_batch`
        : true;
    const names = await this.distinct(
      sql`column_name`,
      sql`from (${(await destination.read(findings)) as Sql}) as dq_finding
        semi join (select *, unnest([${emptied}]) as dq_emptied from (${(await destination.read(table)) as Sql}) where ${await this.isPublished(table)}) as dq_erased
        on column_name = dq_emptied and ${isSameBatch}`,
      sql`table_name = ${this.name} and ${hasCells(findings) ? sql`cells is null` : true}`,
    );
    return names
      .toSorted()
      .map(
        (name) =>
          `An erased row had no "${name}", and _crivo.findings may have what its file said there. If so, erase that value too.`,
      );
  }

  /** A cell of several lines may hold whole records, after a stray quote. */
  private isInCell(cell: Sql, isOwnColumn: boolean): Sql {
    const { spellings } = this;
    return anyOf([
      ...(isOwnColumn ? [spellings.match("whole", cell)] : []),
      ...(spellings.isDistinctive ? [spellings.match(spellings.elsewhere, cell)] : []),
      sql`(coalesce(regexp_matches(${cell}, '[\r\n]'), false) and ${spellings.match("within", cell)})`,
    ]);
  }

  private isInObject(cells: Sql): Sql {
    return sql`len(list_filter(json_extract_string(${cells}, '$.*'), lambda dq_cell: ${this.isInCell(sql`dq_cell`, false)})) > 0`;
  }

  private async distinct(value: Sql, rows: Sql, where: Sql): Promise<string[]> {
    const query = sql`select distinct ${value} from (${rows}) where ${where}`;
    return (await this.destination.executor.engine.query(query)).rows.flat() as string[];
  }

  private async remove(table: StoredTable, where: Sql, set?: Record<string, Sql>): Promise<number> {
    const counts = await this.destination.editRows(table, { where, set });
    const batchOf = ({ key }: Part): string => key.dq_batch ?? "";
    for (const [index, part] of table.parts.entries()) if (counts[index]) this.batches.add(batchOf(part));
    return sum(counts);
  }
}

function hasCells({ columns }: StoredTable): boolean {
  return columns.some(({ name }) => name === "cells");
}
