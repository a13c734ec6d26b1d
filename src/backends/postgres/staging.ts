import type { RelationName } from "../../database/relation.js";
import { type Engine, selectValue } from "../../runtime/engine.js";
import { id, sql } from "../../sql/sql.js";

/** Stages a recipe's tables in schemas of their own. The default schema's comes first on the search path. */
export class StagingSchemas {
  /** The staging schema for each schema of the destination. */
  private readonly schemas = new Map<string, string>();
  private searchPath: string | undefined;

  constructor(
    private readonly engine: Engine,
    private readonly defaultSchema: string,
  ) {}

  /** Returns the name under which to create the table. */
  async reserve({ schema = this.defaultSchema, name }: RelationName): Promise<RelationName> {
    if (!this.schemas.has(schema)) {
      const staging = `crivo_drafts_${this.schemas.size}`;
      this.schemas.set(schema, staging);
      await this.engine.query(sql`create schema ${id(staging)}`);
      if (schema === this.defaultSchema) {
        this.searchPath = await selectValue<string>(this.engine, sql`show search_path`);
        await this.setSearchPath(`${staging}, ${this.searchPath}`);
      }
    }
    return { schema: this.schemas.get(schema), name };
  }

  /** Runs `publish` under the usual search path, and then drops the staging schemas. */
  async empty<T>(publish: () => Promise<T>): Promise<T> {
    if (this.searchPath !== undefined) await this.setSearchPath(this.searchPath);
    const result = await publish();
    for (const schema of this.schemas.values())
      await this.engine.query(sql`drop schema ${id(schema)} cascade`);
    return result;
  }

  private setSearchPath(path: string): Promise<unknown> {
    return this.engine.query(sql`select set_config('search_path', ${path}, true)`);
  }
}
