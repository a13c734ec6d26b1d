import type { Database } from "../../database/database.js";
import type { Drafts } from "../../database/drafts.js";
import type { Target } from "../../database/staged.js";
import { UsageError } from "../../errors.js";
import type { RunOptions } from "../../options.js";
import { id, raw, type Sql, sql } from "../../sql/sql.js";
import { withoutSecrets } from "../../text.js";
import type { Settings } from "../node.js";
import { type Profile, requiredSetting } from "../project/profile.js";
import type { Adapter } from "./adapter.js";

/** The settings that dbt hands to libpq under their own names. */
const LIBPQ_SETTINGS = [
  "sslmode",
  "sslcert",
  "sslkey",
  "sslrootcert",
  "connect_timeout",
  "keepalives_idle",
  "application_name",
];

export class PostgresAdapter implements Adapter {
  readonly type = "postgres";
  readonly aliasesSubqueries = true;
  readonly database: string;
  readonly schema: string;
  readonly target: Settings;
  readonly defaultSchema = "public";
  readonly lowersUnquoted = true;
  readonly nullWordIsNull = true;
  readonly seedTypes = { float: "float8" };
  private readonly output: Settings;

  constructor(
    profile: Profile,
    private readonly options: RunOptions,
  ) {
    const { output } = profile;
    this.output = output;
    this.database = requiredSetting(profile, "dbname", output.dbname ?? output.database);
    this.schema = requiredSetting(profile, "schema");
    const host = requiredSetting(profile, "host");
    const user = requiredSetting(profile, "user");
    const port = Number(output.port ?? 5432);
    this.target = { host, user, port, dbname: this.database, role: output.role ?? null };
  }

  /** What `crivo load` loads there must belong to the role that the models run as. */
  get destination(): string {
    if (!this.output.role) return this.address;
    const role = String(this.output.role);
    const name = /^"(.*)"$/.exec(role)?.[1] ?? role.toLowerCase();
    return `${this.address}&options=${encodeURIComponent(`-c role=${name.replace(/[\s\\]/g, "\\$&")}`)}`;
  }

  private get address(): string {
    const { output, database, target } = this;
    const encode = (value: unknown): string => encodeURIComponent(String(value));
    const login = [output.user, output.password ?? output.pass ?? ""].map(encode).join(":");
    const servers = String(target.host)
      .split(",")
      .map((host) => `${encode(host)}:${target.port}`);
    const query = LIBPQ_SETTINGS.filter((key) => output[key]).map((key) => `${key}=${encode(output[key])}`);
    return `postgres://${login}@${servers.join(",")}/${encode(database)}?${query.join("&")}`;
  }

  async connect(): Promise<Database> {
    const { PostgresDatabase } = await import("../../backends/postgres/database.js");
    const { PostgresEngine } = await import("../../backends/postgres/engine.js");
    const { role, search_path } = this.output;
    const settings: Sql[] = [];
    if (search_path) settings.push(sql`search_path = ${schemasIn(String(search_path))}`);
    if (role) settings.push(sql`role ${raw(String(role))}`);
    // Models run in the server's own zone, as they do under dbt.
    const engine = await PostgresEngine.connect(this.address, this.options.signal, {
      useServerTimeZone: true,
      settings,
    });
    return new PostgresDatabase(
      engine,
      withoutSecrets(this.address),
      this.database,
      this.defaultSchema,
      this.options,
    );
  }

  comments(_: string, schema: string): Sql {
    return sql`select relname::text, coalesce(attname::text, ''), col_description(c.oid, number), pg_get_userbyid(relowner)::text
      from pg_class c join pg_namespace n on n.oid = relnamespace,
        lateral (select attname, attnum::int as number from pg_attribute where attrelid = c.oid and attnum > 0
          union all select null, 0) a
      where nspname = ${schema}`;
  }

  async drafts(): Promise<Drafts> {
    return (await import("../../backends/postgres/drafts.js")).POSTGRES_DRAFTS;
  }

  async materializeView(
    database: Database,
    target: Target,
    query: Sql,
    isForced: boolean,
  ): Promise<"refreshed" | "created"> {
    const { materializeView } = await import("../../backends/postgres/materialized-view.js");
    return materializeView(database.engine, database.nameOf(target.table), target, query, isForced);
  }

  nameKey(name: string, isQuoted: boolean): string {
    return isQuoted ? name : name.toLowerCase();
  }

  checkDatabase(database: string): void {
    if (database.replaceAll('"', "").toLowerCase() === this.database.toLowerCase()) return;
    throw new UsageError(
      `A selected node is in the database "${database}", and the profile connects to "${this.database}". ` +
        "PostgreSQL cannot write across databases: change one of the two.",
    );
  }
}

/** The names in a `search_path`, such as `$user, "Sales", public`. */
function schemasIn(path: string): Sql[] {
  const names = path.match(/"(?:[^"]|"")*"|[^\s,]+/g) ?? [];
  return names.map((name) => (/^".*"$/.test(name) ? raw(name) : id(name.toLowerCase())));
}
