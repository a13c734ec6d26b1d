import type { RelationName } from "../../database/relation.js";
import { type Engine, type Result, selectValue } from "../../runtime/engine.js";
import type { TableName } from "../../sql/column-type.js";
import { id, raw, type Sql, sql } from "../../sql/sql.js";
import type { TrinoCluster } from "./cluster.js";
import type { TrinoEngine } from "./engine.js";
import type { ViewDefinition } from "./steps.js";

const TEMPORARY =
  /^\s*create\s+(?:or\s+replace\s+)?temp(?:orary)?\s+(table|view)\s+(?:if\s+not\s+exists\s+)?("[^"]+"|\w+)/i;

/**
 * Stages a recipe's tables in scratch schemas. Trino has no search path, so a recipe runs in a scratch schema,
 * where a view stands for each published table that it names.
 */
export class StagingSchemas implements Engine {
  private readonly defaultSchema: string;
  private readonly catalog: string;
  /** The scratch schema for each schema of the destination. */
  private readonly schemas = new Map<string, string>();
  private engine: TrinoEngine | undefined;
  /** For each table of the default schema, whether its view has been made yet. A staged table's name is not among them. */
  private readonly published = new Map<string, boolean>();

  constructor(private readonly cluster: TrinoCluster) {
    this.catalog = cluster.target.catalog;
    this.defaultSchema = cluster.target.schema;
  }

  /** Returns the name under which to create the table. */
  async reserve(table: TableName): Promise<RelationName> {
    const engine = await this.connect();
    const { schema = this.defaultSchema, name } = table;
    const staged = { schema: await this.scratchSchemaFor(schema.toLowerCase()), name };
    if (schema !== this.defaultSchema) return staged;
    if (this.published.get(name.toLowerCase()))
      await engine.query(sql`drop view ${id(this.catalog, staged.schema, name)}`);
    this.published.delete(name.toLowerCase());
    return staged;
  }

  /** A staged view's definition, as it reads once all that is staged is published. */
  async definitionOf(view: Sql): Promise<ViewDefinition> {
    let text = await selectValue<string>(this.cluster.engine, sql`show create view ${view}`);
    for (const [schema, scratch] of this.schemas)
      text = text.replace(new RegExp(`"?\\b${scratch}\\b"?`, "g"), () => id(schema).text);
    return { text: text.replace(/^CREATE VIEW/, ""), defaultSchema: this.defaultSchema };
  }

  async query({ text }: Sql): Promise<Result> {
    const engine = await this.connect();
    // Whatever stands in the scratch schema is temporary already.
    const [head, kind, name] = TEMPORARY.exec(text) ?? [];
    if (name) await this.reserve({ name: name.replaceAll('"', "") });
    const lowered = text.toLowerCase();
    for (const [table, isShown] of this.published) {
      if (isShown || !lowered.includes(table)) continue;
      await engine.query(sql`create view ${id(table)} as select * from ${id(this.defaultSchema, table)}`);
      this.published.set(table, true);
    }
    return engine.query(raw(head ? `create ${kind} ${name}${text.slice(head.length)}` : text));
  }

  async close(): Promise<void> {}

  private async connect(): Promise<TrinoEngine> {
    if (this.engine) return this.engine;
    const { rows } = await this.cluster.engine.query(
      sql`select table_name from information_schema.tables where table_schema = ${this.defaultSchema}`,
    );
    for (const [name] of rows) this.published.set(String(name), false);
    this.engine = this.cluster.engineIn(await this.scratchSchemaFor(this.defaultSchema));
    return this.engine;
  }

  private async scratchSchemaFor(schema: string): Promise<string> {
    const scratch = this.schemas.get(schema) ?? (await this.cluster.scratchSchema());
    this.schemas.set(schema, scratch);
    return scratch;
  }
}
