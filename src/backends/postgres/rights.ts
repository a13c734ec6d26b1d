import { STATE_SCHEMA } from "../../database/catalog.js";
import { UsageError } from "../../errors.js";
import { type Engine, selectValue } from "../../runtime/engine.js";
import { id, type Sql, sql } from "../../sql/sql.js";
import { oidOf } from "./system-catalog.js";

/** The server names the object of a missing right only in its message. */
const GRANTS: [message: RegExp, grant: (object: string, role: string) => string][] = [
  [/^permission denied for database (.+)/, (name, role) => `GRANT CREATE ON DATABASE ${name} TO ${role};`],
  [
    /^permission denied to create temporary tables in database "(.+)"/,
    (name, role) => `GRANT TEMPORARY ON DATABASE ${name} TO ${role};`,
  ],
  [
    /^permission denied for schema (.+)/,
    (name, role) =>
      `GRANT USAGE ON SCHEMA ${name} TO ${role}; and, if crivo makes tables there, GRANT CREATE ON SCHEMA ${name} TO ${role};`,
  ],
  [
    /^permission denied for (?:table|view|materialized view|foreign table) (.+)/,
    (name, role) =>
      `GRANT SELECT ON ${name} TO ${role}; and, if crivo writes to it, GRANT INSERT, UPDATE, DELETE ON ${name} TO ${role};`,
  ],
  [/^permission denied for sequence (.+)/, (name, role) => `GRANT USAGE ON SEQUENCE ${name} TO ${role};`],
  [
    /^must be owner of (?:table|view|materialized view|relation|publication) (.+)/,
    (name, role) => `GRANT owner TO ${role}; with the role that owns ${name} in the place of "owner".`,
  ],
];

/** The next step after the server's refusal of a right. */
export function grantAdvice(message: string, role: string): string | undefined {
  for (const [pattern, grant] of GRANTS) {
    const name = pattern.exec(message)?.[1];
    if (name)
      return `Have an administrator run: ${grant(/^[a-z_]\w*$/.test(name) && name === name.toLowerCase() ? name : id(name).text, role)}`;
  }
  return undefined;
}

/** All roles share crivo's records, which belong to the first that ran. Names every right that a later one lacks, at once. */
export async function requireStateRights(engine: Engine, label: string): Promise<void> {
  const { rows } = await engine.query(
    sql`select format('GRANT USAGE ON SCHEMA %I TO %I;', nspname, current_user) from pg_namespace
          where nspname = ${STATE_SCHEMA} and not has_schema_privilege(oid, 'usage')
        union all select format('GRANT %s ON %I.%I TO %I;', string_agg(needed, ', ' order by place), nspname, relname, current_user)
          from pg_class c join pg_namespace n on n.oid = relnamespace,
            unnest(array['SELECT', 'INSERT', 'DELETE']) with ordinality as rights (needed, place)
          where nspname = ${STATE_SCHEMA} and (relname = 'state' or (relname = 'history' and needed <> 'DELETE'))
            and not has_table_privilege(c.oid, needed) group by nspname, relname`,
  );
  if (rows.length === 0) return;
  throw new UsageError(
    `This role may not read ${STATE_SCHEMA}.state in ${label} or write to it, where crivo keeps its records. ` +
      `Have an administrator run:\n${rows.join("\n")}`,
  );
}

/** A table and its quarantine share a name, and the server's refusal would not say which of them it means. */
export async function requireTableRights(
  engine: Engine,
  table: Sql,
  rights: readonly string[],
): Promise<void> {
  const grant = await selectValue<string | null>(
    engine,
    sql`select 'GRANT ' || string_agg(needed, ', ') || format(' ON %s TO %I;', ${table.text}, current_user)
        from unnest(array[${[...rights]}]) as needed where not has_table_privilege(${oidOf(table)}, needed)`,
  );
  if (grant)
    throw new UsageError(`This role may not write to ${table.text}. Have an administrator run: ${grant}`);
}
