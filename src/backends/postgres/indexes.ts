import { createHash } from "node:crypto";
import type { Write } from "../../database/store.js";
import { messageOf, UsageError } from "../../errors.js";
import { type Engine, select } from "../../runtime/engine.js";
import { id, join, raw, type Sql, sql } from "../../sql/sql.js";
import { tiesOf } from "./rows.js";
import { swapTable } from "./swap.js";

/** The comment that tells crivo's indexes, which follow a contract or recipe, from the user's, which are carried over. */
export const OWN = "crivo";

/** A name within PostgreSQL's 63 bytes that is still its own. */
function boundedName(name: string): string {
  if (Buffer.byteLength(name) <= 63) return name;
  return `${name.replace(/[^\w]/g, "").slice(0, 54)}_${createHash("sha256").update(name).digest("hex").slice(0, 8)}`;
}

/**
 * Builds the contract's indexes and the user's on the table `fresh`, under passing names.
 * Returns the statements that give them their lasting names, once the old table is gone.
 */
export async function buildIndexes(
  engine: Engine,
  schema: string,
  fresh: string,
  write: Write,
): Promise<Sql[]> {
  const { table, key, indexes = [] } = write;
  const renames: Sql[] = [];
  const passingName = (lasting: string): string => {
    const name = `${fresh}_${renames.length}`;
    renames.push(sql`alter index ${id(schema, name)} rename to ${id(boundedName(lasting))}`);
    return name;
  };
  const markOwn = (name: string): Sql => sql`comment on index ${id(schema, name)} is ${OWN}`;
  if (key) {
    const name = passingName(`${table.name}_pkey`);
    await engine.query(
      sql`alter table ${id(schema, fresh)} add constraint ${id(name)} primary key (${key.map((column) => id(column))}); ${markOwn(name)}`,
    );
  }
  for (const columns of indexes) {
    const name = passingName(`${table.name}_${columns.join("_")}_ix`);
    await engine.query(
      sql`create index ${id(name)} on ${id(schema, fresh)} (${columns.map((column) => id(column))}); ${markOwn(name)}`,
    );
  }
  const theirs = await select<{ name: string; is_unique: boolean; method: string }>(
    engine,
    sql`select c.relname as name, i.indisunique as is_unique,
          substr(pg_get_indexdef(c.oid), strpos(pg_get_indexdef(c.oid), '.' || quote_ident(${table.name}) || ' USING ') + length(quote_ident(${table.name})) + 2) as method
        from pg_index i join pg_class c on c.oid = i.indexrelid
        where i.indrelid = to_regclass(${id(schema, table.name).text}) and obj_description(c.oid, 'pg_class') is distinct from ${OWN}`,
  );
  for (const { name, is_unique, method } of write.previous ? theirs : []) {
    const statement = sql`create ${raw(is_unique ? "unique" : "")} index ${id(passingName(name))} on ${id(schema, fresh)} ${raw(method)}`;
    await engine.query(statement).catch((error) => {
      throw new UsageError(
        `Your index ${name} cannot be built on the new ${table.name}: ${messageOf(error)}\nDrop the index, or change the contract.`,
        { cause: error },
      );
    });
  }
  return renames;
}

/** Gives the table `fresh` its lasting name, and then its indexes theirs. */
export async function putInPlace(
  engine: Engine,
  table: { schema: string; name: string; fresh: string; replaces: boolean; renames: readonly Sql[] },
): Promise<void> {
  const { schema, name, fresh, replaces, renames } = table;
  if (replaces) await swapTable(engine, schema, name, fresh);
  else await engine.query(sql`alter table ${id(schema, fresh)} rename to ${id(name)}`);
  if (renames.length > 0) await engine.query(join(renames, ";\n"));
}

/** What hangs on a table and would not survive a swap, in words. */
export async function attachments(engine: Engine, schema: string, name: string): Promise<string[]> {
  const table = sql`to_regclass(${id(schema, name).text})`;
  const rows = await select<{ what: string }>(
    engine,
    sql`select distinct pg_describe_object(d.classid, d.objid, 0) as what from pg_depend d
        where d.refclassid = 'pg_class'::regclass and d.refobjid = ${table} and d.deptype <> 'i'
          and not exists (select from pg_class c where d.classid = 'pg_class'::regclass and c.oid = d.objid and c.relkind = 'i')
          and not exists (select from pg_rewrite r join pg_class v on v.oid = r.ev_class
            where d.classid = 'pg_rewrite'::regclass and r.oid = d.objid and v.relkind = 'v')
          and not exists (select from pg_constraint k where d.classid = 'pg_constraint'::regclass and k.oid = d.objid
            and k.conrelid = ${table} and (k.contype = 'n' or (k.contype = 'p' and obj_description(k.conindid, 'pg_class') = ${OWN})))
        union all select 'row-level security' from pg_class where oid = ${table} and relrowsecurity`,
  );
  const ties = await tiesOf(engine, id(schema, name));
  return ties.length > 0 ? ties : rows.map((row) => row.what);
}
