import { type Column, isAmong, type Relation, type RelationFilter } from "../../database/relation.js";
import { type Engine, select } from "../../runtime/engine.js";
import { type Sql, sql } from "../../sql/sql.js";
import { OWN } from "./system-catalog.js";

/** Reads `pg_class`, since the information schema hides the tables that a role may not use. */
export function listRelations(engine: Engine, filter: RelationFilter): Promise<Relation[]> {
  return select(
    engine,
    sql`select nspname as "schema", relname as "name", c.oid::text as "identity",
          case relkind when 'v' then 'view' when 'm' then 'materialized_view' else 'table' end as kind,
          has_schema_privilege(n.oid, 'usage') and has_table_privilege(c.oid, 'select') as "isReadable",
          exists (select from pg_index where indrelid = c.oid and obj_description(indexrelid, 'pg_class') = ${OWN}) as "isMarked"
        from pg_class c join pg_namespace n on n.oid = relnamespace
        where ${matching(filter, sql`nspname !~ '^(pg_|information_schema$)'`)}`,
  );
}

export function listColumns(engine: Engine, filter: RelationFilter): Promise<Column[]> {
  return select(
    engine,
    sql`select nspname as "schema", relname as "table", attname as "name", attgenerated <> '' as "isGenerated",
          regexp_replace(format_type(atttypid, atttypmod), '^character varying$', 'text') as "type",
          format_type(atttypid, null) as "baseType",
          information_schema._pg_char_max_length(atttypid, atttypmod) as "charSize",
          information_schema._pg_numeric_precision(atttypid, atttypmod) as "precision",
          information_schema._pg_numeric_scale(atttypid, atttypmod) as "scale"
        from pg_class c join pg_namespace n on n.oid = relnamespace
          join pg_attribute on attrelid = c.oid and attnum > 0 and not attisdropped
        where ${matching(filter, sql`pg_table_is_visible(c.oid)`)} order by attnum`,
  );
}

function matching({ schemas, names }: RelationFilter, withoutSchemas: Sql): Sql {
  const schema = sql`case n.oid when pg_my_temp_schema() then 'pg_temp' else nspname end`;
  return sql`relkind in ('r', 'p', 'v', 'm', 'f') and ${isAmong(sql`relname`, names)}
    and ${schemas ? isAmong(schema, schemas) : withoutSchemas}`;
}
