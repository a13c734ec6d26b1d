import type { Engine } from "../../runtime/engine.js";
import { type Sql, sql } from "../../sql/sql.js";
import { OWN, oidOf, selectTexts } from "./system-catalog.js";

/** What joins the table to other relations or to functions, or to an owner that this role cannot act as, in words. A swap would cut each. */
export function tiesOf(engine: Engine, table: Sql): Promise<string[]> {
  const oid = oidOf(table);
  return selectTexts(
    engine,
    sql`select format('foreign key %I from %s', conname, conrelid::regclass) from pg_constraint
          where confrelid = ${oid} and conrelid <> confrelid
        union select format('place under %s', inhparent::regclass) from pg_inherits where inhrelid = ${oid}
        union select format('owner %s', relowner::regrole) from pg_class where oid = ${oid} and not pg_has_role(relowner, 'usage')
        union select format('child table %s', inhrelid::regclass) from pg_inherits where inhparent = ${oid}
        union select format('materialized view %s', v.oid::regclass)
          from pg_depend d join pg_rewrite r on r.oid = d.objid join pg_class v on v.oid = r.ev_class
          where d.classid = 'pg_rewrite'::regclass and d.refobjid = ${oid} and v.relkind = 'm' and v.oid <> d.refobjid
        union select pg_describe_object(classid, objid, 0) from pg_depend, pg_class c join pg_type t on t.oid = c.reltype
          where c.oid = ${oid} and (refclassid, refobjid) in (('pg_class'::regclass, c.oid), ('pg_type'::regclass, t.oid), ('pg_type'::regclass, t.typarray))
            and (classid = 'pg_proc'::regclass or (classid = 'pg_policy'::regclass and objid in (select oid from pg_policy where polrelid <> c.oid)))`,
  );
}

/** The identity and serial columns that a user added, in words. A swap would drop their sequences. */
export function sequencesOf(engine: Engine, table: Sql): Promise<string[]> {
  return selectTexts(
    engine,
    sql`select format('sequence %s', c.oid::regclass) from pg_depend join pg_class c on c.oid = objid
        where classid = 'pg_class'::regclass and refobjid = ${oidOf(table)} and relkind = 'S'
          and obj_description(c.oid, 'pg_class') is distinct from ${OWN}`,
  );
}

/** What depends on a table, other than views and indexes, in words: triggers, policies, constraints and the like. */
export async function attachmentsOf(engine: Engine, name: Sql): Promise<string[]> {
  const table = oidOf(name);
  const dependents = await selectTexts(
    engine,
    sql`select distinct pg_describe_object(d.classid, d.objid, 0) from pg_depend d
        where d.refclassid = 'pg_class'::regclass and d.refobjid = ${table} and d.deptype <> 'i'
          and d.classid <> 'pg_publication_rel'::regclass
          and not exists (select from pg_class c where d.classid = 'pg_class'::regclass and c.oid = d.objid and c.relkind in ('i', 'S'))
          and not exists (select from pg_rewrite r join pg_class v on v.oid = r.ev_class
            where d.classid = 'pg_rewrite'::regclass and r.oid = d.objid and v.relkind = 'v')
          and not exists (select from pg_constraint k where d.classid = 'pg_constraint'::regclass and k.oid = d.objid
            and k.conrelid = ${table} and (k.contype = 'n' or (k.contype = 'p' and obj_description(k.conindid, 'pg_class') = ${OWN})))
        union all select format('collation on %I', attname) from pg_attribute join pg_type t on t.oid = atttypid
          where attrelid = ${table} and attcollation <> typcollation
        union all select 'row-level security' from pg_class where oid = ${table} and relrowsecurity`,
  );
  return [...dependents, ...(await sequencesOf(engine, name))];
}
