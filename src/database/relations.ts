import { type Engine, select } from "../runtime/engine.js";
import { id, join, raw, type Sql, sql } from "../sql/sql.js";
import { STATE_SCHEMA } from "./catalog.js";

export interface Place {
  schema: string;
  name: string;
}

/** A table or view as the database has it. */
export interface Relation extends Place {
  isView: boolean;
  isReadable: boolean;
  /** Types by name, in the engine's words. A generated column holds nothing of its own, and is left out. */
  columns: Map<string, string>;
  /** Tells it from a later table of the same name. None where the engine has no such thing. */
  identity?: string;
  /** Whether it bears a sign of crivo's making that a dump of this table alone would keep. */
  isMarked?: boolean;
}

/** Asks a database what stands under given names. */
export interface Relations {
  find(places: readonly Place[]): Promise<Relation[]>;
  /** Gives an identity to tables that have none, where the engine does not. */
  mark?(relations: readonly Relation[]): Promise<Relation[]>;
}

interface ColumnRow extends Place {
  is_view: boolean;
  is_readable: boolean;
  is_marked?: boolean;
  identity?: string | null;
  column: string | null;
  type: string;
}

/** Reads `pg_class`, since the information schema hides the tables that a role may not use. */
export function postgresRelations(engine: Engine): Relations {
  return {
    find: (places) =>
      relationsFrom(
        engine,
        sql`select nspname as "schema", relname as "name", relkind = 'v' as is_view, c.oid::text as "identity",
              has_schema_privilege(n.oid, 'usage') and has_table_privilege(c.oid, 'select') as is_readable,
              exists (select from pg_index where indrelid = c.oid and obj_description(indexrelid, 'pg_class') = 'crivo') as is_marked,
              attname as "column", regexp_replace(format_type(atttypid, atttypmod), '^character varying$', 'text') as "type"
            from pg_class c join pg_namespace n on n.oid = relnamespace
              left join pg_attribute on attrelid = c.oid and attnum > 0 and not attisdropped and attgenerated = ''
            where relkind in ('r', 'p', 'v', 'm', 'f') and relname in (${namesOf(places)}) order by attnum`,
      ),
  };
}

const DUCKDB_MARK = `Written by crivo, which keeps its record in ${STATE_SCHEMA}.`;

/** DuckDB keeps no lasting number for a table, so a comment marks crivo's. Under a user's comment, the identity is unknown. */
export function duckdbRelations(engine: Engine, database: string): Relations {
  const unmarked = "unmarked";
  return {
    find: (places) =>
      relationsFrom(
        engine,
        sql`select schema_name as "schema", table_name as "name", is_view, true as is_readable,
              case when r.comment is null then ${unmarked} when r.comment = ${DUCKDB_MARK} then 'marked' end as "identity",
              column_name as "column", data_type as "type"
            from (select database_name, schema_name, table_name, comment, false as is_view from duckdb_tables()
                union all select database_name, schema_name, view_name, comment, true from duckdb_views() where not internal) as r
              left join duckdb_columns() using (database_name, schema_name, table_name)
            where database_name = ${database} and table_name in (${namesOf(places)}) order by column_index`,
      ),
    async mark(relations): Promise<Relation[]> {
      const statements = relations
        .filter(({ identity }) => identity === unmarked)
        .map(
          ({ schema, name, isView }) =>
            sql`comment on ${raw(isView ? "view" : "table")} ${id(database, schema, name)} is ${DUCKDB_MARK}`,
        );
      if (statements.length > 0) await engine.query(join(statements, ";\n"));
      return relations.map((each) => (each.identity === unmarked ? { ...each, identity: "marked" } : each));
    },
  };
}

/** Trino has no identity for a table, so crivo's are known by their columns. */
export function trinoRelations(engine: Engine, database: string): Relations {
  return {
    find(places): Promise<Relation[]> {
      const isWanted = sql`table_catalog = ${database} and table_name in (${namesOf(places)})
        and table_schema in (${[...new Set(places.map(({ schema }) => schema))]})`;
      return relationsFrom(
        engine,
        sql`select t.table_schema as "schema", t.table_name as "name", t.table_type = 'VIEW' as is_view,
              true as is_readable, c.column_name as "column", c.data_type as "type"
            from (select * from information_schema.tables where ${isWanted}) as t
              left join (select * from information_schema.columns where ${isWanted}) as c
                on c.table_schema = t.table_schema and c.table_name = t.table_name`,
      );
    },
  };
}

function namesOf(places: readonly Place[]): string[] {
  return [...new Set(places.map(({ name }) => name))];
}

/** The query gives a row for each column. */
async function relationsFrom(engine: Engine, query: Sql): Promise<Relation[]> {
  const relations = new Map<string, Relation>();
  for (const { schema, name, column, type, ...row } of await select<ColumnRow>(engine, query)) {
    const key = id(schema, name).text;
    const relation = relations.get(key) ?? {
      schema,
      name,
      isView: row.is_view,
      isReadable: row.is_readable,
      isMarked: row.is_marked,
      identity: row.identity ?? undefined,
      columns: new Map(),
    };
    if (column !== null) relation.columns.set(column, type);
    relations.set(key, relation);
  }
  return [...relations.values()];
}
