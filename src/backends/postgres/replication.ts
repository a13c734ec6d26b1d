import { type Engine, selectValue } from "../../runtime/engine.js";
import { id, raw, type Sql, sql } from "../../sql/sql.js";
import { oidOf, runAll, selectTexts } from "./system-catalog.js";

/**
 * The start of the statement that creates a staged table. Where a publication would take it in, it is unlogged,
 * which none does: a subscriber stops at the first row of a table that it lacks.
 */
export async function createStaged(
  engine: Engine,
  { schema, name }: { schema: string; name: string },
  isUnlogged = false,
): Promise<Sql> {
  const unlogged = isUnlogged || (await publishesNewTables(engine, schema));
  return sql`create ${raw(unlogged ? "unlogged " : "")}table ${id(schema, name)}`;
}

/** Undoes `createStaged`'s choice. Subscribers get none of the rows. */
export async function makeDurable(
  engine: Engine,
  { schema, name }: { schema: string; name: string },
): Promise<void> {
  if (await publishesNewTables(engine, schema))
    await engine.query(sql`alter table ${id(schema, name)} set logged`);
}

export async function publishesNewTables(engine: Engine, schema: string): Promise<boolean> {
  // `pg_depend` shows a schema's publications without naming a catalog that servers before 15 lack.
  return selectValue(
    engine,
    sql`select exists (select from pg_publication where puballtables) or exists (select from pg_depend
          where refclassid = 'pg_namespace'::regclass and refobjid = to_regnamespace(${id(schema).text})
            and classid = to_regclass('pg_publication_namespace'))`,
  );
}

function publicationsOf(table: Sql): Sql {
  return sql`select pubname from pg_publication_tables p join pg_class c on c.relname = p.tablename
    where c.oid = ${oidOf(table)} and c.relnamespace = to_regnamespace(quote_ident(p.schemaname))`;
}

/** The publications that send a table's changes, in words. */
export async function publications(engine: Engine, table: Sql): Promise<string[]> {
  return (await selectTexts(engine, publicationsOf(table))).map((name) => `publication ${name}`);
}

/** The server deletes no published row that a subscriber could not find, so a table with no key sends whole rows. */
export async function ensureReplicaIdentity(engine: Engine, table: Sql): Promise<void> {
  const isMissing = await selectValue(
    engine,
    sql`select true from pg_class c where oid = ${oidOf(table)} and relreplident = 'd'
          and not exists (select from pg_index where indrelid = c.oid and indisprimary) and exists (${publicationsOf(table)})`,
  );
  if (isMissing) await engine.query(sql`alter table ${table} replica identity full`);
}

/** Remembers the publications that name a table, with their columns and filters. Its successor's rows are sent whole. */
export async function rememberPublications(engine: Engine, table: Sql): Promise<() => Promise<void>> {
  // As JSON, the fields that servers before 15 lack are null.
  const statements = await selectTexts(
    engine,
    sql`select concat(format('alter publication %I add table %s', p.pubname, ${table.text}),
            (select ' (' || string_agg(quote_ident(name), ', ') || ')' from jsonb_array_elements_text(to_jsonb(t) -> 'attnames') name
              where to_jsonb(r) ->> 'prattrs' is not null),
            ' where (' || (to_jsonb(t) ->> 'rowfilter') || ')')
          from pg_publication_rel r join pg_publication p on p.oid = r.prpubid
            join pg_publication_tables t on t.pubname = p.pubname and (schemaname, tablename) = (select nspname, relname
              from pg_class c join pg_namespace n on n.oid = relnamespace where c.oid = r.prrelid)
          where r.prrelid = ${oidOf(table)}`,
  );
  return async () => {
    await runAll(engine, statements);
    if ((await publications(engine, table)).length > 0) await resendRows(engine, table);
  };
}

/** A swap sends subscribers nothing, so the table is emptied and filled again in their sight. */
async function resendRows(engine: Engine, table: Sql): Promise<void> {
  const columns = await selectValue<string>(
    engine,
    sql`select string_agg(quote_ident(attname), ', ') from pg_attribute
        where attrelid = ${oidOf(table)} and attnum > 0 and not attisdropped and attgenerated = ''`,
  );
  await engine.query(sql`create temporary table crivo_resent as select ${raw(columns)} from ${table}; truncate ${table};
    insert into ${table} (${raw(columns)}) overriding system value select * from pg_temp.crivo_resent;
    drop table pg_temp.crivo_resent`);
}
