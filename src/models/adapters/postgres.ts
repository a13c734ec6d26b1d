import type { PostgresEngine } from "../../backends/postgres/engine.js";
import { prepare, publish } from "../../backends/postgres/publish.js";
import { createStaged } from "../../backends/postgres/replication.js";
import { guardMerge, replaceRows } from "../../backends/postgres/rows.js";
import { UsageError } from "../../errors.js";
import type { RunOptions } from "../../options.js";
import { type Engine, select } from "../../runtime/engine.js";
import { id, raw, type Sql, sql } from "../../sql/sql.js";
import { Column, type ColumnFields, Relation } from "../builtins/index.js";
import type { Settings } from "../node.js";
import { type Profile, requiredSetting } from "../project/profile.js";
import {
  type Adapter,
  type Fill,
  named,
  type RelationKind,
  type Replacement,
  withSuffix,
} from "./adapter.js";

const LONGEST_NAME_BYTES = 63;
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
  readonly database: string;
  readonly schema: string;
  readonly target: Settings;
  readonly supportsTransactions = true;
  readonly incrementalStrategies = ["append", "delete+insert", "merge"];
  readonly nullWordIsNull = true;
  readonly seedTypes = { float: "float8" };
  readonly replaceRows = replaceRows;
  readonly guardMerge = guardMerge;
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

  /** The gate connects by itself, and what it loads must belong to the role that the models run as. */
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

  async connect(): Promise<Engine> {
    const { PostgresEngine } = await import("../../backends/postgres/engine.js");
    const { role, search_path } = this.output;
    const settings: Sql[] = [];
    if (search_path) settings.push(sql`search_path = ${schemasIn(String(search_path))}`);
    if (role) settings.push(sql`role ${raw(String(role))}`);
    // Models run in the server's own zone, as they do under dbt.
    return PostgresEngine.connect(this.address, this.options.signal, { useServerTimeZone: true, settings });
  }

  async release(): Promise<void> {}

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

  /** `if not exists` would still need the right to create schemas. */
  async createSchema(engine: Engine, schema: Relation): Promise<void> {
    const name = local(schema);
    const { rows } = await engine.query(sql`select to_regnamespace(${name.text})`);
    if (rows[0]?.[0] === null) await engine.query(sql`create schema if not exists ${name}`);
  }

  relationsIn(engine: Engine, schema: Relation): Promise<{ name: string; kind: RelationKind }[]> {
    return select(
      engine,
      sql`select relname as name, case relkind when 'v' then 'view' when 'm' then 'materialized_view' else 'table' end as kind
          from pg_class where relnamespace = to_regnamespace(${local(schema).text}) and relkind in ('r', 'p', 'f', 'v', 'm')`,
    );
  }

  async columnsOf(engine: Engine, relation: Relation): Promise<Column[]> {
    const rows = await select<ColumnFields>(
      engine,
      sql`select attname as name, format_type(atttypid, null) as dtype,
            information_schema._pg_char_max_length(atttypid, atttypmod) as "charSize",
            information_schema._pg_numeric_precision(atttypid, atttypmod) as precision,
            information_schema._pg_numeric_scale(atttypid, atttypmod) as scale
          from pg_attribute where attrelid = to_regclass(${local(relation).text}) and attnum > 0 and not attisdropped
          order by attnum`,
    );
    return rows.map((row) => new Column(row));
  }

  async replaceTable(engine: Engine, replacement: Replacement, fill: Fill): Promise<number> {
    const { relation, existing, config } = replacement;
    checkLength(relation);
    const fresh = existing ? stagedName(relation) : relation;
    const head = await createStaged(engine, await catalogName(engine, fresh), Boolean(config.unlogged));
    const rows = await fill(head, fresh);
    await this.publish(engine, replacement, fresh);
    return rows;
  }

  async replaceView(engine: Engine, replacement: Replacement, query: Sql): Promise<void> {
    const { relation, existing } = replacement;
    checkLength(relation);
    const fresh = existing ? stagedName(relation) : relation;
    await engine.query(sql`create or replace view ${named(fresh)} as ${query}`);
    if (existing) await this.publish(engine, replacement, fresh);
  }

  private async publish(engine: Engine, replacement: Replacement, fresh: Relation): Promise<void> {
    const { relation, config, isPending, restores } = replacement;
    const prepared = await prepare(engine, {
      target: await catalogName(engine, relation),
      staged: await catalogName(engine, fresh),
      origin: "sql",
      hasHooks: Boolean(config["post-hook"]?.length),
      isUnlogged: Boolean(config.unlogged),
      isPending,
    });
    restores.push(await publish(engine, [prepared], this.options));
  }

  async stage(engine: Engine, target: Relation, query: Sql): Promise<Relation> {
    const { identifier } = withSuffix(target, "__dbt_tmp", 50);
    const staged = new Relation({ database: null, schema: "pg_temp", identifier });
    await engine.query(sql`create temporary table ${named(staged)} as ${query}`);
    return staged;
  }

  async insertRows(engine: Engine, table: Relation, rows: readonly (string | null)[][]): Promise<void> {
    const field = (text: string | null): string => (text === null ? "" : `"${text.replaceAll('"', '""')}"`);
    async function* csv(): AsyncGenerator<Uint8Array> {
      yield Buffer.from(rows.map((row) => `${row.map(field).join(",")}\n`).join(""));
    }
    await (engine as PostgresEngine).copyIn(sql`copy ${named(table)} from stdin (format csv)`, csv());
  }

  async grant(engine: Engine, relation: Relation, grants: Record<string, string[]>): Promise<void> {
    const held = await select<{ privilege: string; grantee: string }>(
      engine,
      sql`select lower(g.privilege_type) as privilege, case g.grantee when 0 then 'public' else g.grantee::regrole::text end as grantee
          from pg_class c, aclexplode(c.relacl) g where c.oid = to_regclass(${local(relation).text}) and g.grantee <> c.relowner`,
    );
    const statements = Object.entries(grants).flatMap(([privilege, grantees]) => [
      ...held
        .filter((each) => each.privilege === privilege.toLowerCase())
        .map(({ grantee }) => `revoke ${privilege} on ${relation} from ${grantee}`),
      ...grantees.map((grantee) => `grant ${privilege} on ${relation} to ${grantee}`),
    ]);
    await engine.query(raw(statements.join(";\n")));
  }
}

/** The names in a `search_path`, such as `$user, "Sales", public`. */
function schemasIn(path: string): Sql[] {
  const names = path.match(/"(?:[^"]|"")*"|[^\s,]+/g) ?? [];
  return names.map((name) => (/^".*"$/.test(name) ? raw(name) : id(name.toLowerCase())));
}

async function catalogName(engine: Engine, relation: Relation): Promise<{ schema: string; name: string }> {
  const { rows } = await engine.query(
    sql`select parts[1], parts[2] from parse_ident(${local(relation).text}) as parts`,
  );
  const [schema, name] = rows[0] as [string, string];
  return { schema, name };
}

function stagedName(relation: Relation): Relation {
  return withSuffix(relation, `__${Math.random().toString(36).slice(2, 10)}`, 50);
}

function local(relation: Relation): Sql {
  return named(relation.with({ database: null }));
}

/** The server would cut the name short in silence, and two models might then share a table. */
function checkLength({ identifier }: Relation): void {
  if (Buffer.byteLength(String(identifier)) <= LONGEST_NAME_BYTES) return;
  throw new UsageError(
    `The name ${id(String(identifier)).text} is longer than PostgreSQL's ${LONGEST_NAME_BYTES} bytes. Set a shorter alias.`,
  );
}
