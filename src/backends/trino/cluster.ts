import { randomBytes } from "node:crypto";
import { STATE_SCHEMA } from "../../database/catalog.js";
import { UsageError } from "../../errors.js";
import { selectValue } from "../../runtime/engine.js";
import { id, type Sql, sql } from "../../sql/sql.js";
import { parseTrinoAddress, type TrinoTarget } from "./address.js";
import { TrinoEngine } from "./engine.js";

/** Scratch tables are read once or twice, so they get no statistics and light compression, where the catalog has these settings. */
const SCRATCH_SETTINGS: Record<string, string> = {
  collect_extended_statistics_on_write: "false",
  collect_column_statistics_on_write: "false",
  compression_codec: "SNAPPY",
};

export function sourceOf(session: string): string {
  return `crivo-${session}`;
}

function scratchPrefix(session: string): string {
  return `crivo_tmp_${session}_`;
}

/** One run's connection to Trino. Trino has no temporary tables, so the run names its scratch tables after `session` and drops them at the end. */
export class TrinoCluster {
  private readonly scratch = new Set<string>();
  private readonly schemas: string[] = [];
  private scratchWriter: TrinoEngine | undefined;
  private count = 0;

  private constructor(
    readonly engine: TrinoEngine,
    readonly target: TrinoTarget,
    readonly session: string,
    readonly isIceberg: boolean,
    /** The schema of scratch tables: beside crivo's state in a destination; with none, beside the input. */
    private readonly scratchHome: string,
    private readonly signal: AbortSignal | undefined,
  ) {}

  static async open(address: string, names: "schema" | "table", signal?: AbortSignal): Promise<TrinoCluster> {
    const target = parseTrinoAddress(address, names);
    const session = randomBytes(6).toString("hex");
    const engine = new TrinoEngine(target, signal, sourceOf(session));
    const connector = await selectValue(
      engine,
      sql`select connector_name from system.metadata.catalogs where catalog_name = ${target.catalog}`,
    );
    if (connector === null)
      throw new UsageError(`Trino at ${target.host} has no catalog "${target.catalog}". Check the address.`);
    const home = names === "schema" ? STATE_SCHEMA : target.schema;
    return new TrinoCluster(engine, target, session, connector === "iceberg", home, signal);
  }

  private scratchName(name: string): Sql {
    return id(this.target.catalog, this.scratchHome, name);
  }

  /** Runs a query once into a scratch table, and returns its name. */
  async keep(query: Sql): Promise<Sql> {
    return this.scratchName((await this.stage(query)).name);
  }

  async stage(query: Sql): Promise<{ name: string; rows: number }> {
    const name = scratchPrefix(this.session) + ++this.count;
    this.scratch.add(name);
    this.scratchWriter ??= await this.openScratchWriter();
    const { changed } = await this.scratchWriter.query(
      sql`create table ${this.scratchName(name)} as ${query}`,
    );
    return { name, rows: changed };
  }

  /** Creates a schema that is dropped, with its contents, when the session ends. */
  async scratchSchema(): Promise<string> {
    const name = scratchPrefix(this.session) + ++this.count;
    this.schemas.push(name);
    await this.engine.query(sql`create schema ${id(this.target.catalog, name)}`);
    return name;
  }

  /** A second connection of this session, with another default schema. */
  engineIn(schema: string, session = this.target.session): TrinoEngine {
    return new TrinoEngine({ ...this.target, schema, session }, this.signal, sourceOf(this.session));
  }

  /** When this session ends, it also drops the scratch tables and schemas of one that died. */
  async dropLeftoversOf(session: string): Promise<void> {
    const { catalog } = this.target;
    const names = async (listing: Sql): Promise<string[]> =>
      (await this.engine.query(listing)).rows
        .flat()
        .map(String)
        .filter((name) => name.startsWith(scratchPrefix(session)));
    this.dropOnClose(await names(sql`show tables from ${id(catalog, this.scratchHome)}`));
    this.schemas.push(...(await names(sql`show schemas from ${id(catalog)}`)));
  }

  /** Lets these scratch tables outlive the session. */
  keepOnClose(names: readonly string[]): void {
    for (const name of names) this.scratch.delete(name);
  }

  /** Undoes `keepOnClose`. */
  dropOnClose(names: readonly string[]): void {
    for (const name of names) this.scratch.add(name);
  }

  /** Asks first, since `if not exists` needs the right to create even when there is nothing to create. */
  async ensureSchema(schema: string, catalog: string = this.target.catalog): Promise<void> {
    const { rows } = await this.engine.query(
      sql`select 1 from ${id(catalog)}.information_schema.schemata where schema_name = lower(${schema})`,
    );
    if (rows.length === 0) await this.engine.query(sql`create schema if not exists ${id(catalog, schema)}`);
  }

  private async openScratchWriter(): Promise<TrinoEngine> {
    const { catalog, schema, session } = this.target;
    await this.ensureSchema(this.scratchHome);
    const known = (await this.engine.query(sql`show session`)).rows.map(([name]) => name);
    const settings = Object.entries(SCRATCH_SETTINGS)
      .map(([name, value]) => [`${catalog}.${name}`, value])
      .filter(([name]) => known.includes(name));
    return this.engineIn(schema, { ...Object.fromEntries(settings), ...session });
  }

  async close(): Promise<void> {
    await this.scratchWriter?.close();
    await this.engine.cleanUp(
      ...[...this.scratch].map((name) => sql`drop table if exists ${this.scratchName(name)}`),
      ...this.schemas.map((name) => sql`drop schema if exists ${id(this.target.catalog, name)} cascade`),
    );
  }
}
