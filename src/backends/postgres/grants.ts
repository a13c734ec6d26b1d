import { type Engine, select } from "../../runtime/engine.js";
import { raw, type Sql, sql } from "../../sql/sql.js";
import { oidOf } from "./rows.js";

/** Gives exactly these roles each named privilege. Both are SQL, as a model's `grants` has them. */
export async function setGrants(engine: Engine, table: Sql, grants: Record<string, string[]>): Promise<void> {
  const granted = await select<{ privilege: string; grantee: string }>(
    engine,
    sql`select lower(g.privilege_type) as privilege, case g.grantee when 0 then 'public' else g.grantee::regrole::text end as grantee
          from pg_class c, aclexplode(c.relacl) g where c.oid = ${oidOf(table)} and g.grantee <> c.relowner`,
  );
  const statements = Object.entries(grants).flatMap(([privilege, grantees]) => [
    ...granted
      .filter((each) => each.privilege === privilege.toLowerCase())
      .map(({ grantee }) => `revoke ${privilege} on ${table.text} from ${grantee}`),
    ...grantees.map((grantee) => `grant ${privilege} on ${table.text} to ${grantee}`),
  ]);
  await engine.query(raw(statements.join(";\n")));
}
