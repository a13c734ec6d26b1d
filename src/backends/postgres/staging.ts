import type { DatabaseState } from "../../database/database-state.js";
import { countRows, type RelationKind, type StagingArea } from "../../database/staging.js";
import type { Write, Written } from "../../database/store.js";
import { UsageError } from "../../errors.js";
import { type Engine, select, selectValue } from "../../runtime/engine.js";
import { displayName, type TableName } from "../../sql/column-type.js";
import { id, raw, type Sql, sql } from "../../sql/sql.js";
import { rememberGrants, rememberGuards } from "./access.js";
import { buildIndexes, OWN, putInPlace } from "./indexes.js";
import { oidOf, refill, tiesOf } from "./rows.js";
import { VIEW_DEFINITION } from "./swap.js";

type Swap = () => Promise<unknown>;

interface Relation {
  kind: RelationKind | "materialized view";
  /** Names and types, in order. */
  columns: string;
}

/** Drafts in schemas of their own, the default one's first on the search path, so that readers keep the old tables. */
export class PostgresDrafts implements StagingArea {
  readonly engineName = "postgres";
  readonly keepsIndexes = true;
  /** The schema of drafts for each schema of the destination. */
  private readonly schemas = new Map<string, string>();
  private staged: { write: Write; kind: RelationKind }[] = [];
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
    this.staged.push({ write, kind });
    // The next recipe's plans need statistics, and the server's own analysis cannot see a draft.
    if (kind === "table") await this.postgres.query(sql`analyze ${draft}`);
    return countRows(this.postgres, draft, kind);
  }

  /** Does the slow part of publishing the drafts, and returns the steps that lock readers out. */
  async finish(): Promise<Swap[]> {
    if (this.schemas.size === 0) return [];
    if (this.searchPath !== undefined) await this.setSearchPath(this.searchPath);
    const drops: Swap[] = [];
    const tables: Swap[] = [];
    const refills: Swap[] = [];
    const views: Swap[] = [];
    const restores: Swap[] = [];
    for (const [index, { write, kind }] of this.staged.entries()) {
      const name = this.state.nameOf(write.table);
      const old = await this.describe(name);
      const draft = await this.describe(this.draftOf(write.table));
      // What stays keeps its grants and the views on it. PostgreSQL lets a view gain columns, and no more.
      const stays = old?.kind === kind && (kind === "table" || !!draft?.columns.startsWith(old.columns));
      const ties = old?.kind === "table" ? await tiesOf(this.postgres, name) : [];
      if (ties.length > 0 && kind === "view") {
        throw new UsageError(
          `As a view, ${displayName(write.table)} would lose its ${ties.join(", ")}. Drop these first.`,
        );
      }
      if (old) restores.push(await rememberGuards(this.postgres, name));
      if (old && !stays) {
        restores.push(await rememberGrants(this.postgres, name));
        drops.unshift(() => this.postgres.query(sql`drop ${raw(old.kind)} ${name}`));
      }
      if (kind === "view") views.push(() => this.publishView(write.table));
      else if (ties.length > 0) refills.push(() => this.refillTable(write.table, ties));
      else tables.push(await this.readyTable(write, `crivo_draft_${index}`, stays));
    }
    const schemas = [...this.schemas.values()].map((schema) => id(schema));
    const dropDrafts: Swap = () => this.postgres.query(sql`drop schema ${schemas} cascade`);
    return [...drops, ...tables, ...refills, ...views, ...restores, dropDrafts];
  }

  forget(): void {
    this.schemas.clear();
    this.staged = [];
    this.searchPath = undefined;
  }

  /** Moves a draft beside the old table, it and its indexes and sequences under passing names. */
  private async readyTable(write: Write, fresh: string, replaces: boolean): Promise<Swap> {
    const { postgres } = this;
    const { name } = write.table;
    const schema = this.state.schemaOf(write.table);
    const drafts = this.schemas.get(schema);
    const draft = this.draftOf(write.table);
    const parts = await select<{ name: string; kind: string }>(
      postgres,
      sql`select relname as name, case relkind when 'S' then 'sequence' else 'index' end as kind from pg_class
          where oid in (select indexrelid from pg_index where indrelid = ${draft.text}::regclass)
            or (relkind = 'S' and oid in (select objid from pg_depend
              where classid = 'pg_class'::regclass and refobjid = ${draft.text}::regclass))`,
    );
    const renames: Sql[] = [];
    for (const [index, part] of parts.entries()) {
      const [kind, passing] = [raw(part.kind), `${fresh}_own_${index}`];
      await postgres.query(sql`comment on ${kind} ${id(drafts, part.name)} is ${OWN};
        alter ${kind} ${id(drafts, part.name)} rename to ${id(passing)}`);
      renames.push(sql`alter ${kind} ${id(schema, passing)} rename to ${id(part.name)}`);
    }
    await postgres.query(sql`alter table ${draft} rename to ${id(fresh)};
      alter table ${id(drafts, fresh)} set schema ${id(schema)}`);
    renames.push(...(await buildIndexes(postgres, schema, fresh, write)));
    return () => putInPlace(postgres, { schema, name, fresh, replaces, renames });
  }

  /** Gives the old table its draft's rows, and the foreign keys that the run pointed at the draft. */
  private async refillTable(table: TableName, ties: readonly string[]): Promise<void> {
    const [name, draft] = [this.state.nameOf(table), this.draftOf(table)];
    await refill(this.postgres, name, draft, ties);
    const { rows } = await this.postgres.query(
      sql`select format('alter table %s drop constraint %I, add constraint %2$I %s', conrelid::regclass, conname,
            replace(pg_get_constraintdef(oid), confrelid::regclass::text, ${name.text}))
          from pg_constraint where confrelid = ${oidOf(draft)} and conrelid <> confrelid`,
    );
    for (const [statement] of rows) await this.postgres.query(raw(String(statement)));
  }

  /** Creates the view from its draft's text, in which each other draft is named in full and so is easily replaced. */
  private async publishView(table: TableName): Promise<void> {
    const draft = this.draftOf(table).text;
    let definition = await selectValue<string>(
      this.postgres,
      sql`select ${VIEW_DEFINITION} from pg_class v where oid = ${draft}::regclass`,
    );
    for (const [schema, drafts] of this.schemas)
      definition = definition.replaceAll(`${drafts}.`, () => `${id(schema).text}.`);
    await this.postgres.query(sql`create or replace view ${this.state.nameOf(table)} ${raw(definition)}`);
  }

  private async describe(name: Sql): Promise<Relation | undefined> {
    const [relation] = await select<Relation>(
      this.postgres,
      sql`select case relkind when 'v' then 'view' when 'm' then 'materialized view' else 'table' end as kind,
            (select string_agg(format('%I %s,', attname, format_type(atttypid, atttypmod)), '' order by attnum)
              from pg_attribute where attrelid = c.oid and attnum > 0) as columns
          from pg_class c where oid = to_regclass(${name.text})`,
    );
    return relation;
  }

  private draftOf(table: TableName): Sql {
    return id(this.schemas.get(this.state.schemaOf(table)), table.name);
  }

  private setSearchPath(path: string): Promise<unknown> {
    return this.postgres.query(sql`select set_config('search_path', ${path}, true)`);
  }
}
