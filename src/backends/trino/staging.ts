import type { RelationKind, StagingArea } from "../../database/staging.js";
import type { Write, Written } from "../../database/store.js";
import { type Engine, type Result, selectValue } from "../../runtime/engine.js";
import type { TableName } from "../../sql/column-type.js";
import { id, raw, type Sql, sql } from "../../sql/sql.js";
import type { TrinoCluster } from "./cluster.js";
import type { TrinoEngine } from "./engine.js";
import type { ViewDefinition } from "./steps.js";

const TEMPORARY =
  /^\s*create\s+(?:or\s+replace\s+)?temp(?:orary)?\s+(table|view)\s+(?:if\s+not\s+exists\s+)?("[^"]+"|\w+)/i;

/** How the store stages a finished draft. */
export interface Stager {
  table(write: Write, rows: Sql): Promise<Written>;
  view(write: Write, definition: ViewDefinition): Promise<void>;
}

/**
 * Drafts in scratch schemas. Trino has no search path, so a recipe runs in a scratch schema,
 * where a view stands for each lasting table that it names.
 */
export class TrinoDrafts implements StagingArea, Engine {
  readonly engineName = "trino";
  readonly keepsIndexes = false;
  readonly defaultSchema: string;
  private readonly catalog: string;
  /** The schema of drafts for each schema of the destination. */
  private readonly schemas = new Map<string, string>();
  private engine: TrinoEngine | undefined;
  /** The default schema's tables: whether a view stands for each yet. A draft's name is not among them. */
  private readonly lasting = new Map<string, boolean>();

  constructor(
    private readonly cluster: TrinoCluster,
    private readonly stager: Stager,
  ) {
    this.catalog = cluster.target.catalog;
    this.defaultSchema = cluster.target.schema;
  }

  async open(table: TableName): Promise<Sql> {
    const engine = await this.connect();
    const draft = await this.draftOf(table);
    const name = table.name.toLowerCase();
    if ((table.schema ?? this.defaultSchema) !== this.defaultSchema) return draft;
    if (this.lasting.get(name)) await engine.query(sql`drop view ${draft}`);
    this.lasting.delete(name);
    return draft;
  }

  async stage(write: Write, kind: RelationKind): Promise<Written> {
    const draft = await this.draftOf(write.table);
    if (kind === "table") return this.stager.table(write, sql`select * from ${draft}`);
    let text = await selectValue<string>(this.cluster.engine, sql`show create view ${draft}`);
    for (const [schema, drafts] of this.schemas)
      text = text.replace(new RegExp(`"?\\b${drafts}\\b"?`, "g"), () => id(schema).text);
    await this.stager.view(write, {
      text: text.replace(/^CREATE VIEW/, ""),
      defaultSchema: this.defaultSchema,
    });
    return { rows: 0, isView: true };
  }

  async query({ text }: Sql): Promise<Result> {
    const engine = await this.connect();
    // Whatever stands in the scratch schema is temporary already.
    const [head, kind, name] = TEMPORARY.exec(text) ?? [];
    if (name) await this.open({ name: name.replaceAll('"', "") });
    const lowered = text.toLowerCase();
    for (const [table, isShown] of this.lasting) {
      if (isShown || !lowered.includes(table)) continue;
      await engine.query(sql`create view ${id(table)} as select * from ${id(this.defaultSchema, table)}`);
      this.lasting.set(table, true);
    }
    return engine.query(raw(head ? `create ${kind} ${name}${text.slice(head.length)}` : text));
  }

  async close(): Promise<void> {}

  private async connect(): Promise<TrinoEngine> {
    if (this.engine) return this.engine;
    const { rows } = await this.cluster.engine.query(
      sql`select table_name from information_schema.tables where table_schema = ${this.defaultSchema}`,
    );
    for (const [name] of rows) this.lasting.set(String(name), false);
    this.engine = this.cluster.engineIn(await this.scratchSchemaFor(this.defaultSchema));
    return this.engine;
  }

  private async draftOf({ schema = this.defaultSchema, name }: TableName): Promise<Sql> {
    return id(this.catalog, await this.scratchSchemaFor(schema.toLowerCase()), name);
  }

  private async scratchSchemaFor(schema: string): Promise<string> {
    const scratch = this.schemas.get(schema) ?? (await this.cluster.scratchSchema());
    this.schemas.set(schema, scratch);
    return scratch;
  }
}
