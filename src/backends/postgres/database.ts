import { type Part, STATE_SCHEMA, type StoredTable } from "../../database/catalog.js";
import type { Access, Database, OpenOptions, Traits } from "../../database/database.js";
import { STATE } from "../../database/database-catalog.js";
import type { Rows } from "../../database/executor.js";
import {
  type Column,
  type Index,
  type Relation,
  type RelationFilter,
  type RelationName,
  withSuffix,
} from "../../database/relation.js";
import { SqlDatabase } from "../../database/sql-database.js";
import type { Fill, Increment, Staged, Target } from "../../database/staged.js";
import {
  insertedRows,
  type MergeWrite,
  type ReadRequest,
  type Retained,
  type RowEdit,
  type Write,
  type Written,
} from "../../database/write.js";
import { UsageError } from "../../errors.js";
import { notify, type RunOptions } from "../../options.js";
import { type Engine, selectValue } from "../../runtime/engine.js";
import type { Workspace } from "../../runtime/workspace.js";
import type { KeyedChanges } from "../../sql/merge.js";
import { id, type Sql, sql } from "../../sql/sql.js";
import { withoutSecrets } from "../../text.js";
import { type Restore, setGrants } from "./access.js";
import { PostgresEngine } from "./engine.js";
import { listIndexes } from "./indexes.js";
import { waitForLock } from "./locks.js";
import { prepare, publish, type Staged as Replacement } from "./publish.js";
import { listColumns, listRelations } from "./relations.js";
import { createStaged, ensureReplicaIdentity } from "./replication.js";
import { owns } from "./retain.js";
import { requireStateRights } from "./rights.js";
import { editRows, guardMerge, replaceRows, seeingAllRows } from "./rows.js";
import { StagingSchemas } from "./staging.js";
import { oidOf } from "./system-catalog.js";
import { Uploads } from "./uploads.js";

const MAX_NAME_BYTES = 63;
/** Leaves room for what the server adds to a table's name, to name its indexes and sequences. */
const MAX_STAGED_NAME_BYTES = 50;
/** "crivo" in ASCII: the advisory lock that lets one run write at a time. */
const WRITER_LOCK = sql`${0x637269766f}`;

const TRAITS: Traits = {
  dialect: "postgres",
  supportsIndexes: true,
  castsAllToText: true,
  // `xmin` names the transaction that wrote a row.
  rowChecksum: sql`sum(dq_row.xmin::text::bigint)`,
  // An immutable function promises to read no table.
  readingFunctions: sql`select lower(proname) from pg_proc p
    where provolatile <> 'i' and pronamespace not in ('pg_catalog'::regnamespace, 'information_schema'::regnamespace)
      and not exists (select from pg_depend where classid = 'pg_proc'::regclass and objid = p.oid and deptype = 'e')`,
  settings: sql`select name, setting from pg_settings where context in ('user', 'superuser') and name <> 'search_path'`,
  writtenAmong: (tables) => sql`select relation::regclass::text from pg_locks
    where pid = pg_backend_pid() and mode in ('RowExclusiveLock', 'AccessExclusiveLock') and relation in (${tables.map(oidOf)})`,
};

interface PostgresStaged extends Staged {
  /** Set when SQL made it, unless it is a new view and so already in place. */
  replacement?: Replacement;
}

/** Tables in PostgreSQL: built aside, indexed, and swapped in, all in one transaction. */
export class PostgresDatabase extends SqlDatabase<PostgresEngine> implements Database {
  readonly traits: Traits = TRAITS;
  private access: Access | undefined;
  private uploads = new Uploads(this);
  private schemas = new StagingSchemas(this.engine, this.defaultSchema);
  /** Each gives published tables what the old ones had and they still lack. */
  private restores: Restore[] = [];
  /** The relations that existed at `begin`. Asking the server later would wait behind any upload. */
  private occupied: ReadonlySet<string> = new Set();

  constructor(
    engine: PostgresEngine,
    label: string,
    name: string,
    defaultSchema: string,
    private readonly options: RunOptions,
  ) {
    super(engine, label, name, defaultSchema);
  }

  static async open(
    address: string,
    _options: OpenOptions,
    { options }: Workspace,
  ): Promise<PostgresDatabase> {
    const engine = await PostgresEngine.connect(address, options.signal);
    try {
      const { rows } = await engine.query(
        sql`select current_database(), coalesce(current_schema(), 'public')`,
      );
      const [name, defaultSchema] = rows[0] as [string, string];
      return new PostgresDatabase(engine, withoutSecrets(address), name, defaultSchema, options);
    } catch (error) {
      await engine.close();
      throw error;
    }
  }

  /** A connection reaches one database only. */
  override nameOf(table: RelationName): Sql {
    return id(this.schemaOf(table), table.name);
  }

  relations(filter: RelationFilter): Promise<Relation[]> {
    return listRelations(this.engine, filter);
  }

  columns(filter: RelationFilter): Promise<Column[]> {
    return listColumns(this.engine, filter);
  }

  /** Asks first, since `if not exists` needs the right to create even when there is nothing to create. */
  async ensureSchema(schema: string): Promise<void> {
    if (await selectValue(this.engine, sql`select to_regnamespace(${id(schema).text})`)) return;
    await this.engine.query(sql`create schema if not exists ${id(schema)}`);
  }

  override async isOccupied({ table, previous }: Write): Promise<boolean> {
    return !previous && this.occupied.has(this.nameOf(table).text);
  }

  read(request: ReadRequest, workspace: Workspace): Promise<Sql | undefined> {
    return this.uploads.read(request, workspace);
  }

  async userEngine(): Promise<Engine> {
    await this.uploads.done;
    return this.engine;
  }

  async begin(access?: Access): Promise<void> {
    this.access = access;
    if (!access) return void (await this.engine.query(sql`begin`));
    if (access === "write") await this.beginWriting();
    else await this.engine.query(sql`begin read only; set local idle_in_transaction_session_timeout = 0`);
    this.occupied = new Set((await this.relations({})).map((relation) => this.nameOf(relation).text));
  }

  async stageRows(write: Write, rows: Rows, workspace: Workspace): Promise<Staged & Written> {
    const { table } = write;
    return {
      target: { table, kind: "table" },
      at: table,
      rows: await this.uploads.add(write, rows, workspace),
    };
  }

  async stageChanges(write: MergeWrite, changes: KeyedChanges, workspace: Workspace): Promise<Staged> {
    if (!write.kept) return this.stageRows(write, insertedRows(write, changes), workspace);
    const { table } = write;
    await this.uploads.addChanges(write, changes, workspace);
    return { target: { table, kind: "table" }, at: table, rows: changes.inserted };
  }

  async stage(target: Target, source: Sql | Fill): Promise<PostgresStaged> {
    const { table, kind, settings, isPending } = target;
    const at = await this.stagedName(target);
    const isUnlogged = kind === "table" && Boolean(settings?.unlogged);
    const name = { schema: this.schemaOf(at), name: at.name };
    const head =
      kind === "view"
        ? sql`create or replace view ${this.nameOf(at)}`
        : await createStaged(this.engine, name, isUnlogged);
    const staged = { target, at, rows: await this.create(head, at, source) };
    if (kind === "view" && at === table) return staged;
    const replacement: Replacement = {
      target: { schema: this.schemaOf(table), name: table.name },
      staged: name,
      origin: "sql",
      hasHooks: [settings?.["post-hook"] ?? []].flat().length > 0,
      isUnlogged,
      isPending,
    };
    return { ...staged, replacement };
  }

  override async seal(staged: PostgresStaged, write: Write): Promise<Written> {
    if (staged.replacement) staged.replacement.isForeign = !write.previous;
    // The next recipe's plans need statistics, and the server's own analysis cannot see a staged table.
    if (staged.target.kind === "table") await this.engine.query(sql`analyze ${this.nameOf(staged.at)}`);
    return super.seal(staged, write);
  }

  async stageTemporary({ name }: RelationName, query: Sql): Promise<RelationName> {
    const table = withSuffix({ schema: "pg_temp", name }, "__dbt_tmp", MAX_STAGED_NAME_BYTES);
    await this.engine.query(sql`create temporary table ${this.nameOf(table)} as ${query}`);
    return table;
  }

  async insertText(table: RelationName, rows: readonly (string | null)[][]): Promise<void> {
    const field = (text: string | null): string => (text === null ? "" : `"${text.replaceAll('"', '""')}"`);
    async function* csv(): AsyncGenerator<Uint8Array> {
      yield Buffer.from(rows.map((row) => `${row.map(field).join(",")}\n`).join(""));
    }
    await this.engine.copyIn(sql`copy ${this.nameOf(table)} from stdin (format csv)`, csv());
  }

  async retain(write: Write, name: string): Promise<Retained> {
    this.uploads.retain(write, name);
    return { schema: STATE_SCHEMA, parts: write.cleared };
  }

  async owns(table: RelationName): Promise<boolean> {
    await this.uploads.done;
    return owns(this.engine, this.nameOf(table));
  }

  async requireAllRows(table: RelationName): Promise<void> {
    await this.uploads.done;
    await seeingAllRows(this.engine, sql`select from ${this.nameOf(table)} limit 0`);
  }

  override async countRows(table: StoredTable, where: Sql): Promise<number[]> {
    await this.uploads.done;
    return super.countRows(table, where);
  }

  override async editRows(table: StoredTable, edit: RowEdit, _parts: readonly Part[]): Promise<void> {
    await this.uploads.done;
    await editRows(this.engine, this.nameOf(table), edit);
  }

  override async dropTable(table: StoredTable): Promise<void> {
    await this.uploads.done;
    await super.dropTable(table);
  }

  async publish(staged: readonly PostgresStaged[]): Promise<void> {
    const { engine, uploads } = this;
    await uploads.done;
    await this.schemas.empty(async () => {
      const prepared = [...uploads.prepared];
      for (const { replacement } of staged)
        if (replacement) prepared.push(await prepare(engine, replacement));
      if (prepared.length + uploads.lastSteps.length > 0)
        this.restores.push(await publish(engine, prepared, this.options, uploads.lastSteps));
    });
    if (this.access) await ensureReplicaIdentity(engine, this.nameOf(STATE));
    this.reset();
  }

  async restoreIndexes(): Promise<boolean> {
    const restores = this.restores.splice(0);
    for (const restore of restores) await restore();
    return restores.length > 0;
  }

  indexesOf(table: RelationName): Promise<Index[]> {
    return listIndexes(this.engine, this.nameOf(table));
  }

  /** A plain delete could reach other tables, through a foreign key or inheritance. */
  override async append(increment: Increment): Promise<number> {
    if (increment.keys.length === 0) return super.append(increment);
    const [table, source] = [this.nameOf(increment.table), this.nameOf(increment.source)];
    await replaceRows(this.engine, {
      table,
      source,
      columns: increment.columns,
      where: this.isResent(increment),
    });
    return this.count(increment.source);
  }

  override async merge(increment: Increment, updated: readonly string[]): Promise<number> {
    const [table, source] = [this.nameOf(increment.table), this.nameOf(increment.source)];
    const rows = await guardMerge(this.engine, { table, source, on: this.isMatch(increment), updated });
    return this.mergeInto(rows, increment, updated);
  }

  grant(table: RelationName, grants: Record<string, string[]>): Promise<void> {
    return setGrants(this.engine, this.nameOf(table), grants);
  }

  async commit(): Promise<void> {
    await this.restoreIndexes();
    await this.engine.query(sql`commit`);
  }

  async rollback(): Promise<void> {
    await this.uploads.done.catch(() => {});
    await this.engine.query(sql`rollback to savepoint writing`);
    this.restores = [];
    this.reset();
  }

  async close(): Promise<void> {
    await this.engine.close();
    await this.uploads.done.catch(() => {});
  }

  private async beginWriting(): Promise<void> {
    const { engine, label, options } = this;
    // A stricter level would hide what the last writer committed during the wait. The gate's work leaves the transaction idle.
    await engine.query(sql`begin isolation level read committed; set local idle_in_transaction_session_timeout = 0;
      set local timezone = 'UTC'`);
    const message = `Waiting for another run that is writing to ${label}.`;
    await waitForLock(engine, WRITER_LOCK, () => notify(options, message));
    await requireStateRights(engine, label);
    await engine.query(sql`savepoint writing`);
  }

  /** A new table needs no other name than its own, since the transaction hides it. */
  private async stagedName(target: Target): Promise<RelationName> {
    const { table } = target;
    if (target.shadows) {
      await this.ensureSchema(this.schemaOf(table));
      return this.schemas.reserve(table);
    }
    // The server would cut the name short in silence, and two models might then share a table.
    if (Buffer.byteLength(table.name) > MAX_NAME_BYTES) {
      throw new UsageError(
        `The name ${id(table.name).text} is longer than PostgreSQL's ${MAX_NAME_BYTES} bytes. Set a shorter alias.`,
      );
    }
    if (!(await this.existingKind(target))) return table;
    return withSuffix(table, `__${Math.random().toString(36).slice(2, 10)}`, MAX_STAGED_NAME_BYTES);
  }

  private reset(): void {
    this.uploads = new Uploads(this);
    this.schemas = new StagingSchemas(this.engine, this.defaultSchema);
  }
}
