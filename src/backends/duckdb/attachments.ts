import { STATE_SCHEMA } from "../../database/catalog.js";
import type { Index, RelationName } from "../../database/relation.js";
import { UsageError } from "../../errors.js";
import { type Engine, select } from "../../runtime/engine.js";
import { id, raw, type Sql, sql } from "../../sql/sql.js";

/** DuckDB has no stable ID for a table, so this comment tells crivo's tables and indexes from the user's. */
export const MARK = `Written by crivo, which keeps its record in ${STATE_SCHEMA}.`;

type FullName = Required<RelationName>;

interface Attachment extends FullName {
  kind: "table" | "column" | "index";
  /** The name of the table, column or index. */
  subject: string;
  /** A comment, or the statement that creates the index. */
  text: string | null;
  isOwn: boolean | null;
}

/** Each table, column and index. A model's `indexes` are named with 32 hex digits. */
const ATTACHMENTS = sql`select database_name as "database", schema_name as "schema", table_name as "name", * from (
    select database_name, schema_name, table_name, 'table' as kind, table_name as subject, comment as text, comment = ${MARK} as "isOwn"
      from duckdb_tables()
    union all select database_name, schema_name, table_name, 'column', column_name, comment, false
      from duckdb_columns() where not internal
    union all select database_name, schema_name, table_name, 'index', index_name, sql,
        comment = ${MARK} or regexp_full_match(index_name, '[0-9a-f]{32}')
      from duckdb_indexes())`;

/**
 * The comments and indexes that users put on tables, which go when a table is dropped.
 * No other process can open the file meanwhile, so one listing serves all the connections of a run.
 */
export class Attachments {
  private listing: Promise<Attachment[]> | undefined;

  /** To be asked before the table is dropped. */
  async of(duckdb: Engine, table: FullName): Promise<SavedAttachments> {
    this.listing ??= select(duckdb, sql`${ATTACHMENTS} where text is not null and "isOwn" is not true`);
    const saved = (await this.listing).filter((each) => keyOf(each) === keyOf(table));
    return new SavedAttachments(duckdb, table, saved);
  }
}

/** Gives a table's successor what it lacks, since a recipe or a hook may have made the same anew. */
export class SavedAttachments {
  constructor(
    private readonly duckdb: Engine,
    private readonly table: FullName,
    private readonly saved: readonly Attachment[],
  ) {}

  async restoreComments(): Promise<void> {
    const comments = this.saved.filter(({ kind }) => kind !== "index");
    const present = comments.length > 0 ? await this.present() : [];
    const { database, schema, name } = this.table;
    for (const comment of comments) {
      const { kind, subject, text } = comment;
      if (!present.some((each) => isSame(each, comment) && each.text === null)) continue;
      await this.duckdb.query(
        sql`comment on ${raw(kind)} ${id(database, schema, name, kind === "column" ? subject : undefined)} is ${text}`,
      );
    }
  }

  async restoreIndexes(): Promise<void> {
    const indexes = this.saved.filter(({ kind }) => kind === "index");
    const present = indexes.length > 0 ? await this.present() : [];
    for (const index of indexes) if (!present.some((each) => isSame(each, index))) await this.build(index);
  }

  private async build({ subject, text }: Attachment): Promise<void> {
    await this.duckdb.query(raw(String(text))).catch((cause) => {
      throw new UsageError(
        `Your index ${subject} cannot be built on the new ${this.table.name}. Drop the index, or change the contract.`,
        { cause },
      );
    });
  }

  private present(): Promise<Attachment[]> {
    return select(this.duckdb, sql`${ATTACHMENTS} where ${isOn(this.table)}`);
  }
}

export async function listIndexes(duckdb: Engine, table: FullName): Promise<Index[]> {
  const { rows } = await duckdb.query(
    sql`select index_name, comment from duckdb_indexes() where ${isOn(table)}`,
  );
  return rows.map(([name, comment]) => {
    const index = id(table.database, table.schema, String(name));
    const mark = comment === null ? sql`comment on index ${index} is ${MARK}`.text : null;
    return { name: String(name), drop: `drop index ${index.text}`, mark };
  });
}

/** Marks the indexes that a recipe made, so that they follow its SQL and are not carried over. */
export async function markIndexes(duckdb: Engine, table: FullName): Promise<void> {
  for (const { mark } of await listIndexes(duckdb, table)) if (mark) await duckdb.query(raw(mark));
}

/** DuckDB renames no table that has an index. */
export async function dropIndexes(duckdb: Engine, table: FullName): Promise<void> {
  for (const { drop } of await listIndexes(duckdb, table)) await duckdb.query(raw(drop));
}

function isOn(table: FullName): Sql {
  return sql`lower(concat_ws('.', database_name, schema_name, table_name)) = ${keyOf(table)}`;
}

function isSame(a: Attachment, b: Attachment): boolean {
  return a.kind === b.kind && a.subject.toLowerCase() === b.subject.toLowerCase();
}

function keyOf({ database, schema, name }: FullName): string {
  return `${database}.${schema}.${name}`.toLowerCase();
}
