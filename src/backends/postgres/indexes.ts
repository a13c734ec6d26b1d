import { createHash } from "node:crypto";
import type { Index } from "../../database/relation.js";
import { messageOf, UsageError } from "../../errors.js";
import { type Engine, select } from "../../runtime/engine.js";
import { id, raw, type Sql, sql } from "../../sql/sql.js";
import { CONFIGURED, OWN, oidOf, runGenerated } from "./system-catalog.js";

interface Indexed extends Record<"target" | "staged", { schema: string; name: string }> {
  key?: string[] | undefined;
  indexes?: string[][] | undefined;
}

/** A name within PostgreSQL's 63 bytes that is still its own. */
function boundedName(name: string): string {
  if (Buffer.byteLength(name) <= 63) return name;
  return `${name.replace(/[^\w]/g, "").slice(0, 54)}_${createHash("sha256").update(name).digest("hex").slice(0, 8)}`;
}

/**
 * Builds the contract's indexes and the user's on the table `fresh`, under temporary names.
 * Returns the statements that give them their final names, once the old table is gone.
 */
export async function buildIndexes(
  engine: Engine,
  { target: table, key, indexes = [] }: Indexed,
  fresh: string,
  withUsers: boolean,
): Promise<Sql[]> {
  const { schema } = table;
  const renames: Sql[] = [];
  const temporaryName = (final: string): string => {
    const name = `${fresh}_${renames.length}`;
    renames.push(sql`alter index ${id(schema, name)} rename to ${id(boundedName(final))}`);
    return name;
  };
  const markOwn = (name: string): Sql => sql`comment on index ${id(schema, name)} is ${OWN}`;
  if (key?.length) {
    const name = temporaryName(`${table.name}_pkey`);
    await engine.query(
      sql`alter table ${id(schema, fresh)} add constraint ${id(name)} primary key (${key.map((column) => id(column))}); ${markOwn(name)}`,
    );
  }
  for (const columns of indexes) {
    const name = temporaryName(`${table.name}_${columns.join("_")}_ix`);
    await engine.query(
      sql`create index ${id(name)} on ${id(schema, fresh)} (${columns.map((column) => id(column))}); ${markOwn(name)}`,
    );
  }
  if (!withUsers) return renames;
  const theirs = await select<{ name: string; is_unique: boolean; method: string; comment: string | null }>(
    engine,
    sql`select c.relname as name, i.indisunique as is_unique, obj_description(c.oid, 'pg_class') as comment,
          substr(pg_get_indexdef(c.oid), strpos(pg_get_indexdef(c.oid), '.' || quote_ident(${table.name}) || ' USING ') + length(quote_ident(${table.name})) + 2) as method
        from pg_index i join pg_class c on c.oid = i.indexrelid
        where i.indrelid = ${oidOf(id(schema, table.name))} and obj_description(c.oid, 'pg_class') is distinct from ${OWN}
          and c.relname !~ ${CONFIGURED} and not exists (select from pg_constraint where conindid = c.oid and conrelid = i.indrelid and contype <> 'f')`,
  );
  for (const { name, is_unique, method, comment } of theirs) {
    const temporary = temporaryName(name);
    const statement = sql`create ${raw(is_unique ? "unique" : "")} index ${id(temporary)} on ${id(schema, fresh)} ${raw(method)}`;
    await engine.query(statement).catch((error) => {
      throw new UsageError(
        `Your index ${name} cannot be built on the new ${table.name}: ${messageOf(error)}\nDrop the index, or change the contract.`,
        { cause: error },
      );
    });
    if (comment) await engine.query(sql`comment on index ${id(schema, temporary)} is ${comment}`);
  }
  return renames;
}

/**
 * Marks the constraints, indexes and sequences that a staged table's own SQL made. If the table is to change schema, the last two get
 * temporary names, and the statements that undo this are returned.
 */
export async function adoptParts(
  engine: Engine,
  { staged, target }: Indexed,
  prefix: string,
): Promise<Sql[]> {
  const table = oidOf(id(staged.schema, staged.name));
  await runGenerated(
    engine,
    sql`select format('comment on constraint %I on %s is %L', conname, conrelid::regclass, ${OWN}) from pg_constraint
        where conrelid = ${table} and contype <> 'n' and obj_description(oid, 'pg_constraint') is null`,
  );
  const parts = await select<{ name: string; kind: string }>(
    engine,
    sql`select relname as name, case relkind when 'S' then 'sequence' else 'index' end as kind from pg_class
        where oid in (select indexrelid from pg_index where indrelid = ${table})
          or (relkind = 'S' and oid in (select objid from pg_depend where classid = 'pg_class'::regclass and refobjid = ${table}))`,
  );
  const renames: Sql[] = [];
  for (const [index, part] of parts.entries()) {
    const [kind, name, temporary] = [raw(part.kind), id(staged.schema, part.name), `${prefix}_own_${index}`];
    await engine.query(sql`comment on ${kind} ${name} is ${OWN}`);
    if (staged.schema === target.schema) continue;
    await engine.query(sql`alter ${kind} ${name} rename to ${id(temporary)}`);
    renames.push(sql`alter ${kind} ${id(target.schema, temporary)} rename to ${id(part.name)}`);
  }
  return renames;
}

/** For a table that is refilled. An index that a foreign key uses stays. */
export async function dropConfiguredIndexes(engine: Engine, table: Sql): Promise<void> {
  await runGenerated(
    engine,
    sql`select format('drop index %s', c.oid::regclass) from pg_index join pg_class c on c.oid = indexrelid
        where indrelid = ${oidOf(table)} and relname ~ ${CONFIGURED} and not relispartition
          and not exists (select from pg_constraint where conindid = c.oid)`,
  );
}

export function listIndexes(engine: Engine, table: Sql): Promise<Index[]> {
  return select(
    engine,
    sql`select name, "isPrimary", "drop", case when comment is null then format('comment on %s is %L', subject, ${OWN}) end as mark
        from (
          select conname as name, contype = 'p' as "isPrimary", format('alter table %s drop constraint %I', ${table.text}, conname) as "drop",
              format('constraint %I on %s', conname, ${table.text}) as subject, obj_description(oid, 'pg_constraint') as comment
            from pg_constraint where conrelid = ${oidOf(table)} and contype in ('c', 'f', 'p', 'u', 'x')
          union all select relname, false, format('drop index %s', c.oid::regclass), format('index %s', c.oid::regclass), obj_description(c.oid, 'pg_class')
            from pg_index join pg_class c on c.oid = indexrelid where indrelid = ${oidOf(table)}
              and not exists (select from pg_constraint where conindid = c.oid and contype <> 'f')
        ) as listed`,
  );
}
