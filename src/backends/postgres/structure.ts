import { type Engine, select } from "../../runtime/engine.js";
import { type Sql, sql } from "../../sql/sql.js";
import { type Attachment, type Restore, reapply } from "./access.js";
import { CONFIGURED, OWN, oidOf, selectTexts } from "./system-catalog.js";

interface Part extends Attachment {
  /** Tells an index or constraint that was made anew under another name. */
  definition: string | null;
  /** The column that a setting belongs to. */
  column: string | null;
  /** It came from the contract, recipe or model, which decides whether the next table has it. */
  isOwn: boolean | null;
}

/** Remembers the constraints, indexes and settings that a user gave a table. Its successor gets those that it lacks. */
export async function rememberStructure(engine: Engine, table: Sql): Promise<Restore> {
  const remembered = (await partsOf(engine, table)).filter(({ isOwn }) => !isOwn);
  return async () => {
    if (remembered.length === 0) return;
    const present = await partsOf(engine, table);
    const columns = await selectTexts(
      engine,
      sql`select attname from pg_attribute where attrelid = ${oidOf(table)}`,
    );
    const missing = remembered.filter(
      ({ what, definition, column }) =>
        (column === null || columns.includes(column)) &&
        !present.some((each) => each.what === what || (definition && each.definition === definition)),
    );
    for (const part of missing) await reapply(engine, part);
  };
}

/** A further statement that gives an index its comment, or NULL if it has none. */
function indexComment(oid: Sql): Sql {
  return sql`'; comment on index ' || (${oid})::regclass::text || ' is ' || quote_literal(obj_description(${oid}, 'pg_class'))`;
}

function partsOf(engine: Engine, table: Sql): Promise<Part[]> {
  return select(
    engine,
    sql`select what, definition, "column", "isOwn", c.oid::regclass::text as label,
          coalesce(statement, format('alter table %s %s', ${table.text}, action)) as statement
        from pg_class c, lateral (
          select case contype when 'f' then 5 else 1 end, format('constraint %I', conname),
              concat(format('add constraint %I %s', conname, pg_get_constraintdef(k.oid)),
                format('; comment on constraint %I on %s is ', conname, ${table.text}) || quote_literal(obj_description(k.oid, 'pg_constraint')),
                ${indexComment(sql`case when contype <> 'f' then conindid end`)}), null,
              case contype when 'p' then 'primary key' else pg_get_constraintdef(k.oid) end, null::text,
              obj_description(k.oid, 'pg_constraint') = ${OWN} or (contype <> 'f' and obj_description(conindid, 'pg_class') = ${OWN})
            from pg_constraint k where conrelid = c.oid and contype in ('c', 'f', 'p', 'u', 'x')
          union all select 2, format('index %I', i.relname), null,
              concat(pg_get_indexdef(i.oid), ${indexComment(sql`i.oid`)}),
              indisunique || substring(pg_get_indexdef(i.oid) from ' USING .*'), null,
              obj_description(i.oid, 'pg_class') = ${OWN} or i.relname ~ ${CONFIGURED}
            from pg_index join pg_class i on i.oid = indexrelid where indrelid = c.oid and indisvalid
              and not exists (select from pg_constraint where conindid = i.oid and contype <> 'f')
          union all select -1, format('generated column %I', attname), format('add %I %s generated always as (%s) stored',
              attname, format_type(atttypid, atttypmod), pg_get_expr(adbin, adrelid)), null, null, null, false
            from pg_attribute join pg_attrdef on (adrelid, adnum) = (attrelid, attnum) where attrelid = c.oid and attgenerated <> ''
          union all select 0, format('not null on %I', attname), format('alter %I set not null', attname),
              null, null, attname, exists (select from pg_index where indrelid = c.oid and indisprimary and attnum = any (indkey))
            from pg_attribute where attrelid = c.oid and attnum > 0 and attnotnull
          union all select 3, format('%s on %I', setting, attname), format('alter %I set %s %s', attname, setting, value),
              null, null, attname, false
            from pg_attribute a join pg_type t on t.oid = atttypid, lateral (values
              ('default', (select pg_get_expr(adbin, adrelid) from pg_attrdef d where (adrelid, adnum) = (attrelid, attnum) and attgenerated = ''
                and pg_get_serial_sequence(c.oid::regclass::text, attname) is null)),
              ('statistics', nullif(attstattarget, -1)::text),
              ('storage', case nullif(attstorage, typstorage) when 'p' then 'plain' when 'e' then 'external' when 'm' then 'main' when 'x' then 'extended' end),
              ('compression', case to_jsonb(a) ->> 'attcompression' when 'p' then 'pglz' when 'l' then 'lz4' end),
              ('', '(' || array_to_string(attoptions, ', ') || ')')) as given (setting, value)
            where attrelid = c.oid and attnum > 0 and not attisdropped and value is not null
          union all select 3, format('option %s', split_part(option, '=', 1)), format('set (%s)', option), null, null, null, false
            from (select unnest(c.reloptions) union all select 'toast.' || unnest(reloptions) from pg_class where oid = c.reltoastrelid) as given (option)
          union all select 3, 'tablespace', format('set tablespace %I', spcname), null, null, null, false
            from pg_tablespace where oid = c.reltablespace
          union all select 3, format('statistics %I', stxname), null, pg_get_statisticsobjdef(s.oid), null, null, false
            from pg_statistic_ext s where stxrelid = c.oid
          union all select 3, 'replica identity', 'replica identity ' || case relreplident when 'f' then 'full' else 'nothing' end,
              null, null, null, false where relreplident in ('f', 'n')
          union all select 4, setting, format('%s %I', setting, i.relname), null, null, null, i.relname ~ ${CONFIGURED}
            from pg_index join pg_class i on i.oid = indexrelid,
              lateral (values ('replica identity using index', indisreplident), ('cluster on', indisclustered)) as given (setting, isSet)
            where indrelid = c.oid and isSet
        ) as part (place, what, action, statement, definition, "column", "isOwn")
        where c.oid = ${oidOf(table)} order by place, what`,
  );
}
