import { messageOf, UsageError } from "../../errors.js";
import { type Engine, select, selectValue } from "../../runtime/engine.js";
import { raw, type Sql, sql } from "../../sql/sql.js";
import { GRANTEE, oidOf, runAll } from "./system-catalog.js";

/** Puts what was remembered on the relation that now has the name. */
export type Restore = () => Promise<void>;

/** Remembers a relation's owner, grants and comments. Its successor gets those, and no default privileges. */
export async function rememberGrants(engine: Engine, relation: Sql): Promise<Restore> {
  const oid = oidOf(relation);
  const name = relation.text;
  const option = sql`case when g.is_grantable then ' with grant option' else '' end`;
  const remembered = await select<{ column: string | null; statement: string }>(
    engine,
    sql`select 1 as step, null as column, format('grant %s on %s to %s%s', g.privilege_type, ${name}, ${GRANTEE}, ${option}) as statement
          from pg_class c, aclexplode(c.relacl) g where c.oid = ${oid}
        union all select 1, attname::text, format('grant %s (%I) on %s to %s%s', g.privilege_type, attname, ${name}, ${GRANTEE}, ${option})
          from pg_attribute, aclexplode(attacl) g where attrelid = ${oid}
        union all select 2, attname::text, format('comment on column %s.%I is %L', ${name}, attname, col_description(attrelid, attnum))
          from pg_attribute where attrelid = ${oid} and attnum > 0 and col_description(attrelid, attnum) is not null
        union all select 3, null, format('alter table %s owner to %s', ${name}, relowner::regrole)
          from pg_class where oid = ${oid} and pg_get_userbyid(relowner) <> current_user
        order by step`,
  );
  const comment = await selectValue(engine, sql`select obj_description(${oid}, 'pg_class')`);
  return async () => {
    const [now] = await select<{ kind: string; columns: string[]; grantees: string | null }>(
      engine,
      sql`select case relkind when 'v' then 'view' when 'm' then 'materialized view' else 'table' end as kind,
            array(select attname::text from pg_attribute where attrelid = c.oid) as columns,
            (select string_agg(distinct ${GRANTEE}, ', ') from aclexplode(relacl) g where g.grantee <> relowner) as grantees
          from pg_class c where oid = ${oid}`,
    );
    if (!now) return;
    const statements = remembered
      .filter(({ column }) => column === null || now.columns.includes(column))
      .map(({ statement }) => statement);
    if (comment) statements.unshift(sql`comment on ${raw(now.kind)} ${relation} is ${String(comment)}`.text);
    if (now.grantees) statements.unshift(`revoke all on ${name} from ${now.grantees}`);
    await runAll(engine, statements);
  };
}

/** Gives exactly these roles each named privilege. Both are SQL, as a model's `grants` has them. */
export async function setGrants(engine: Engine, table: Sql, grants: Record<string, string[]>): Promise<void> {
  const granted = await select<{ privilege: string; grantee: string }>(
    engine,
    sql`select lower(g.privilege_type) as privilege, ${GRANTEE} as grantee
          from pg_class c, aclexplode(c.relacl) g where c.oid = ${oidOf(table)} and g.grantee <> c.relowner`,
  );
  const statements = Object.entries(grants).flatMap(([privilege, grantees]) => [
    ...granted
      .filter((each) => each.privilege === privilege.toLowerCase())
      .map(({ grantee }) => `revoke ${privilege} on ${table.text} from ${grantee}`),
    ...grantees.map((grantee) => `grant ${privilege} on ${table.text} to ${grantee}`),
  ]);
  await runAll(engine, statements);
}

/**
 * Remembers a relation's row security, policies, triggers, rules and security options.
 * Its successor gets those that it lacks by name, since a hook or a recipe may make them anew.
 */
export async function rememberGuards(engine: Engine, relation: Sql): Promise<Restore> {
  const remembered = await guardsOf(engine, relation);
  return async () => {
    if (remembered.length === 0) return;
    const present = new Set((await guardsOf(engine, relation)).map(({ what }) => what));
    for (const guard of remembered) if (!present.has(guard.what)) await reapply(engine, guard);
  };
}

/** Something that a user set on a relation. */
export interface Attachment {
  /** Its name in words, such as `policy p`. */
  what: string;
  /** The relation's name. */
  label: string;
  statement: string;
}

export async function reapply(engine: Engine, { what, label, statement }: Attachment): Promise<void> {
  await engine.query(raw(statement)).catch((cause) => {
    throw new UsageError(
      `The new ${label} cannot keep its ${what}: ${messageOf(cause)}\nChange or drop that first.`,
      { cause },
    );
  });
}

function guardsOf(engine: Engine, relation: Sql): Promise<Attachment[]> {
  const name = relation.text;
  return select(
    engine,
    sql`select guard.*, c.oid::regclass::text as label from pg_class c, lateral (
          select 'row-level security' as what, format('alter table %s enable row level security', ${name}) as statement
            where relrowsecurity
          union all select 'forced row-level security', format('alter table %s force row level security', ${name})
            where relforcerowsecurity
          union all select format('policy %I', policyname), concat(
              format('create policy %I on %s as %s for %s to ', policyname, ${name}, permissive, cmd),
              (select string_agg(quote_ident(role), ', ') from unnest(roles) as role),
              ' using (' || qual || ')', ' with check (' || with_check || ')')
            from pg_policies where to_regnamespace(quote_ident(schemaname)) = relnamespace and tablename = relname
          union all select format('trigger %I', tgname), pg_get_triggerdef(t.oid) || case tgenabled when 'O' then '' else
              format('; alter table %s %s trigger %I', ${name},
                case tgenabled when 'D' then 'disable' when 'R' then 'enable replica' else 'enable always' end, tgname) end
            from pg_trigger t where tgrelid = c.oid and not tgisinternal
          union all select format('rule %I', rulename), pg_get_ruledef(r.oid)
            from pg_rewrite r where ev_class = c.oid and rulename <> '_RETURN'
          union all select format('option %s', split_part(option, '=', 1)), format('alter view %s set (%s)', ${name}, option)
            from unnest(reloptions) as option where relkind = 'v'
        ) as guard where c.oid = ${oidOf(relation)}`,
  );
}
