import { randomBytes } from "node:crypto";
import { parseTrinoAddress } from "../../backends/trino/address.js";
import type { TrinoEngine } from "../../backends/trino/engine.js";
import { insertRows } from "../../backends/trino/insert.js";
import { UsageError } from "../../errors.js";
import type { RunOptions } from "../../options.js";
import { type Engine, select } from "../../runtime/engine.js";
import { id, raw, type Sql, sql } from "../../sql/sql.js";
import { Column, type Relation } from "../builtins/index.js";
import { type Settings, settingsOf } from "../node.js";
import { type Profile, requiredSetting } from "../project/profile.js";
import {
  type Adapter,
  dropStatement,
  type Fill,
  named,
  type RelationKind,
  type Replacement,
  withSuffix,
} from "./adapter.js";

/** Reads dbt-trino's profiles. Every statement commits by itself, so each change of a table is one statement. */
export class TrinoAdapter implements Adapter {
  readonly type = "trino";
  readonly database: string;
  readonly schema: string;
  readonly target: Settings;
  readonly destination: string;
  readonly supportsTransactions = false;
  readonly incrementalStrategies = ["append", "delete+insert", "merge"];
  readonly nullWordIsNull = true;
  readonly seedTypes = {
    float: "double",
    timestamp: "timestamp(6)",
    timestamptz: "timestamp(6) with time zone",
    text: "varchar",
  };
  /** A failed node leaves these behind, with no transaction to undo them. */
  private readonly scratch: Relation[] = [];

  constructor(
    profile: Profile,
    private readonly options: RunOptions,
  ) {
    const { output, file } = profile;
    const method = String(output.method ?? "none");
    if (!["none", "ldap", "jwt"].includes(method))
      throw new UsageError(
        `${file}: crivo signs in to Trino by the method none, ldap or jwt, not "${method}".`,
      );
    this.database = requiredSetting(profile, "database", output.database ?? output.catalog);
    this.schema = requiredSetting(profile, "schema");
    const host = requiredSetting(profile, "host");
    const port = Number(requiredSetting(profile, "port"));
    const user = requiredSetting(profile, "user");
    this.target = { host, port, user, catalog: this.database };
    const query = new URLSearchParams(settingsOf(output.session_properties) as Record<string, string>);
    if (output.http_scheme) query.set("ssl", String(output.http_scheme === "https"));
    if (method === "jwt") query.set("token", requiredSetting(profile, "jwt_token"));
    const password = method === "ldap" ? requiredSetting(profile, "password") : "";
    const login = [user, password].map(encodeURIComponent).join(":");
    const path = [this.database, this.schema].map(encodeURIComponent).join("/");
    this.destination = `trino://${login}@${host}:${port}/${path}?${query}`;
  }

  async connect(): Promise<TrinoEngine> {
    const { TrinoEngine } = await import("../../backends/trino/engine.js");
    return new TrinoEngine(parseTrinoAddress(this.destination, "schema"), this.options.signal);
  }

  async release(): Promise<void> {
    const drops = this.scratch.splice(0).map((table) => dropStatement(table, "table"));
    if (drops.length > 0) await (await this.connect()).cleanUp(...drops);
  }

  nameKey(name: string): string {
    return name.toLowerCase();
  }

  checkDatabase(): void {}

  /** `if not exists` would still need the right to create schemas. */
  async createSchema(engine: Engine, schema: Relation): Promise<void> {
    const { rows } = await engine.query(
      sql`select 1 from ${this.listing(schema, "schemata")} where schema_name = lower(${schema.schema})`,
    );
    if (rows.length === 0) await engine.query(sql`create schema if not exists ${named(schema)}`);
  }

  relationsIn(engine: Engine, schema: Relation): Promise<{ name: string; kind: RelationKind }[]> {
    return select(
      engine,
      sql`select table_name as name, if(table_type = 'VIEW', 'view', 'table') as kind
          from ${this.listing(schema, "tables")} where table_schema = lower(${schema.schema})`,
    );
  }

  async columnsOf(engine: Engine, relation: Relation): Promise<Column[]> {
    const rows = await select<{ name: string; dtype: string }>(
      engine,
      sql`select column_name as name, data_type as dtype from ${this.listing(relation, "columns")}
          where table_schema = lower(${relation.schema ?? this.schema}) and table_name = lower(${relation.identifier})
          order by ordinal_position`,
    );
    return rows.map((row) => new Column(row));
  }

  async replaceTable(
    engine: Engine,
    { relation, existing, config }: Replacement,
    fill: Fill,
  ): Promise<number> {
    const properties = Object.entries(settingsOf(config.properties)).map(([key, value]) =>
      raw(`${key} = ${value}`),
    );
    const head = sql`create or replace table ${named(relation)} ${properties.length > 0 ? sql`with (${properties})` : sql``}`;
    const isOneStatement = config.materialized !== "seed" && !settingsOf(config.contract).enforced;
    if (isOneStatement && existing !== "view") return fill(head, relation);
    const fresh = this.scratchFor(relation);
    const rows = await fill(sql`create table ${named(fresh)}`, fresh);
    if (existing === "view") await engine.query(dropStatement(relation, existing));
    await engine.query(sql`${head} as select * from ${named(fresh)}`);
    return rows;
  }

  async replaceView(engine: Engine, { relation, existing, config }: Replacement, query: Sql): Promise<void> {
    // A query that cannot run must not cost the table.
    if (existing === "table")
      await engine.query(
        sql`select * from ${query} as dq_model limit 0; ${dropStatement(relation, existing)}`,
      );
    const security = raw(config.view_security === "invoker" ? "invoker" : "definer");
    await engine.query(sql`create or replace view ${named(relation)} security ${security} as ${query}`);
  }

  async stage(engine: Engine, target: Relation, query: Sql): Promise<Relation> {
    const staged = this.scratchFor(target);
    await engine.query(sql`create table ${named(staged)} as ${query}`);
    return staged;
  }

  async insertRows(engine: Engine, table: Relation, rows: readonly (string | null)[][]): Promise<void> {
    const types = (await this.columnsOf(engine, table)).map(({ dtype }) => dtype);
    await insertRows(engine, named(table), types, rows);
  }

  async grant(): Promise<void> {
    throw new UsageError(
      'crivo sets no grants on Trino. Move "grants" to a post-hook or to the access rules of the cluster.',
    );
  }

  private listing({ database }: Relation, name: string): Sql {
    return id(database ?? this.database, "information_schema", name);
  }

  private scratchFor(relation: Relation): Relation {
    const table = withSuffix(relation, `__dbt_tmp_${randomBytes(4).toString("hex")}`, 128);
    this.scratch.push(table);
    return table;
  }
}
