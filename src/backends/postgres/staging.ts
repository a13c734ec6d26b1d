import type { DatabaseState } from "../../database/database-state.js";
import { countRows, type RelationKind, type StagingArea } from "../../database/staging.js";
import type { Write, Written } from "../../database/store.js";
import { type Engine, selectValue } from "../../runtime/engine.js";
import type { TableName } from "../../sql/column-type.js";
import { id, type Sql, sql } from "../../sql/sql.js";
import { type Prepared, prepare } from "./publish.js";

/** Drafts in schemas of their own, the default one's first on the search path, so that readers keep the old tables. */
export class PostgresDrafts implements StagingArea {
  readonly engineName = "postgres";
  readonly keepsIndexes = true;
  /** The schema of drafts for each schema of the destination. */
  private readonly schemas = new Map<string, string>();
  private staged: Write[] = [];
  private searchPath: string | undefined;

  constructor(
    private readonly postgres: Engine,
    private readonly state: DatabaseState,
  ) {}

  get defaultSchema(): string {
    return this.state.schemaOf({ name: "" });
  }

  async open(table: TableName): Promise<Sql> {
    const schema = this.state.schemaOf(table);
    if (!this.schemas.has(schema)) {
      const drafts = `crivo_drafts_${this.schemas.size}`;
      this.schemas.set(schema, drafts);
      await this.state.ensureSchema(table);
      await this.postgres.query(sql`create schema ${id(drafts)}`);
      if (schema === this.defaultSchema) {
        this.searchPath = await selectValue<string>(this.postgres, sql`show search_path`);
        await this.setSearchPath(`${drafts}, ${this.searchPath}`);
      }
    }
    return this.draftOf(table);
  }

  async stage(write: Write, kind: RelationKind): Promise<Written> {
    const draft = this.draftOf(write.table);
    this.staged.push(write);
    // The next recipe's plans need statistics, and the server's own analysis cannot see a draft.
    if (kind === "table") await this.postgres.query(sql`analyze ${draft}`);
    return countRows(this.postgres, draft, kind);
  }

  async prepare(): Promise<Prepared[]> {
    if (this.searchPath !== undefined) await this.setSearchPath(this.searchPath);
    const prepared: Prepared[] = [];
    for (const { table, key, indexes, previous } of this.staged) {
      const target = { schema: this.state.schemaOf(table), name: table.name };
      const staged = { ...target, schema: String(this.schemas.get(target.schema)) };
      prepared.push(
        await prepare(this.postgres, { target, staged, origin: "sql", key, indexes, isForeign: !previous }),
      );
    }
    return prepared;
  }

  async dropSchemas(): Promise<void> {
    for (const schema of this.schemas.values())
      await this.postgres.query(sql`drop schema ${id(schema)} cascade`);
  }

  forget(): void {
    this.schemas.clear();
    this.staged = [];
    this.searchPath = undefined;
  }

  private draftOf(table: TableName): Sql {
    return id(this.schemas.get(this.state.schemaOf(table)), table.name);
  }

  private setSearchPath(path: string): Promise<unknown> {
    return this.postgres.query(sql`select set_config('search_path', ${path}, true)`);
  }
}
