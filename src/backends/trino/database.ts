import { randomBytes } from "node:crypto";
import { isWhole, isWithin, type Role, STATE_SCHEMA, type StoredTable } from "../../database/catalog.js";
import type { Access, Database, OpenOptions, Traits } from "../../database/database.js";
import type { Executor, Rows } from "../../database/executor.js";
import {
  type Column,
  dropStatement,
  isAmong,
  only,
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
  withClause,
  within,
} from "../../database/write.js";
import { UsageError } from "../../errors.js";
import type { RunOptions } from "../../options.js";
import { type Engine, select, selectValue } from "../../runtime/engine.js";
import type { Workspace } from "../../runtime/workspace.js";
import type { TableName } from "../../sql/column-type.js";
import { deleteAndInsert, type KeyedChanges } from "../../sql/merge.js";
import { id, raw, type Sql, sql } from "../../sql/sql.js";
import { withoutSecrets } from "../../text.js";
import { TrinoCluster } from "./cluster.js";
import { trinoDialect } from "./dialect.js";
import type { TrinoEngine } from "./engine.js";
import { trinoExecutor } from "./executor.js";
import { insertRows } from "./insert.js";
import { TrinoJournal } from "./journal.js";
import { planReshape, type Reshape } from "./reshape.js";
import { StagingSchemas } from "./staging.js";
import { TrinoState } from "./state.js";
import { readOnly } from "./statements.js";
import { replacing, rowsAfter, type Step } from "./steps.js";

const MAX_NAME_BYTES = 128;

interface TrinoStaged extends Staged {
  /** What puts a model's table or view in place. */
  statements?: Sql;
}

/**
 * Tables in a Trino catalog, where every statement commits by itself. The changes of a load or a recipe are
 * steps that wait in scratch tables, and a journal sees them all through. A model's change is one statement.
 */
export class TrinoDatabase extends SqlDatabase<TrinoEngine> implements Database {
  readonly traits: Traits = {
    dialect: "trino",
    supportsIndexes: false,
    lowersNames: true,
    keepsSnapshots: true,
  };
  override readonly state: TrinoState;
  private readonly journal: TrinoJournal;
  private readonly schemas: StagingSchemas;
  private access: Access | undefined;
  private steps: (Step & { role?: Role })[] = [];
  /** A model's scratch tables, which no rollback would remove. */
  private readonly scratch: RelationName[] = [];

  private constructor(
    private readonly cluster: TrinoCluster,
    label: string,
    options: RunOptions,
  ) {
    super(cluster.engine, label, cluster.target.catalog, cluster.target.schema);
    this.state = new TrinoState(this, cluster, (step) => this.steps.push(step));
    this.journal = new TrinoJournal(cluster, options);
    this.schemas = new StagingSchemas(cluster);
  }

  static open(address: string, _options: OpenOptions, { options }: Workspace): Promise<TrinoDatabase> {
    return TrinoDatabase.connect(address, options);
  }

  static async connect(address: string, options: RunOptions): Promise<TrinoDatabase> {
    return new TrinoDatabase(
      await TrinoCluster.open(address, "schema", options.signal),
      withoutSecrets(address),
      options,
    );
  }

  override locate(table: StoredTable): string {
    return `${this.name}.${this.schemaOf(table)}.${table.name}`;
  }

  /** Trino has no identity for a table, so crivo's are known by their columns. */
  relations(filter: RelationFilter): Promise<Relation[]> {
    return select(
      this.engine,
      sql`select table_schema as "schema", table_name as "name", if(table_type = 'VIEW', 'view', 'table') as kind, true as "isReadable"
          from ${this.listing("tables", filter)}`,
    );
  }

  columns({ schemas = [this.defaultSchema], ...filter }: RelationFilter): Promise<Column[]> {
    return select(
      this.engine,
      sql`select table_schema as "schema", table_name as "table", column_name as "name", data_type as "type"
          from ${this.listing("columns", { ...filter, schemas })} order by ordinal_position`,
    );
  }

  ensureSchema(schema: string, database?: string): Promise<void> {
    return this.cluster.ensureSchema(schema, database);
  }

  async read({ table }: Pick<ReadRequest, "table">): Promise<Sql | undefined> {
    const stored = (await this.kindOf(table)) && sql`select * from ${this.nameOf(table)}`;
    return this.steps
      .filter(({ schema, name }) => schema === this.schemaOf(table) && name === table.name)
      .reduce((rows, step) => rowsAfter(step, rows, this.name), stored);
  }

  async userEngine(): Promise<Engine> {
    return this.access === "read" ? readOnly(this.engine) : this.schemas;
  }

  executor(workspace: Workspace): Executor {
    return trinoExecutor(this.cluster, workspace);
  }

  async begin(access?: Access): Promise<void> {
    this.access = access;
    if (access && !this.cluster.isIceberg) {
      throw new UsageError(
        `"${this.name}" is not an Iceberg catalog, so it cannot replace a table at once. Choose one that is.`,
      );
    }
    if (access === "write") await this.journal.begin();
  }

  async stageRows(write: Write, rows: Rows): Promise<Staged & Written> {
    const query = sql`${withClause(rows)}select ${typedValues(write)} from (${rows.select}) as dq_rows`;
    return { target: { table: write.table, kind: "table" }, ...(await this.addStep(write, query)) };
  }

  async stageChanges(write: MergeWrite, changes: KeyedChanges): Promise<Staged> {
    if (!write.kept) return this.stageRows(write, insertedRows(write, changes));
    const { table, columns, key } = write;
    const { rows, ...counts } = changes;
    const { name } = await this.cluster.stage(
      sql`select ${typedValues(write)}, dq_action from ${rows} as dq_new`,
    );
    this.steps.push({
      ...replacing(this.schemaOf(table), table.name, name),
      role: write.role,
      columns,
      reshape: await this.reshapeOf(write),
      replaces: "keys",
      merge: { ...counts, key },
    });
    return { target: { table, kind: "table" }, at: { schema: STATE_SCHEMA, name }, rows: changes.inserted };
  }

  async stage(target: Target, source: Sql | Fill): Promise<TrinoStaged> {
    const { table, kind, shadows } = target;
    const create = (head: Sql, at: RelationName): Promise<number> => this.create(head, at, source);
    if (shadows) {
      const at = await this.schemas.reserve(table);
      return { target, at, rows: await create(sql`create ${raw(kind)} ${this.nameOf(at)}`, at) };
    }
    const existing = await this.existingKind(target);
    const head = sql`create or replace ${raw(kind)} ${this.nameOf(table)} ${clausesOf(target)}`;
    const isSameKind = (existing ?? kind) === kind;
    // One statement is atomic, and a copy would write every row twice.
    if (isSameKind && typeof source !== "function")
      return { target, at: table, rows: await create(head, table) };
    const drop = existing && !isSameKind ? sql`${dropStatement(this.nameOf(table), existing)};` : sql``;
    if (kind === "view" && typeof source !== "function") {
      // A query that cannot run must not cost the table.
      await this.engine.query(sql`select * from ${source} as dq_model limit 0`);
      return { target, at: table, rows: 0, statements: sql`${drop} ${head} as ${source}` };
    }
    const at = this.scratchBeside(table);
    const rows = await create(sql`create table ${this.nameOf(at)}`, at);
    return { target, at, rows, statements: sql`${drop} ${head} as select * from ${this.nameOf(at)}` };
  }

  override async seal({ target, at }: Staged, write: Write): Promise<Written> {
    if (target.kind === "table") return this.addStep(write, sql`select * from ${this.nameOf(at)}`);
    const step = replacing(this.schemaOf(write.table), write.table.name, "");
    const view = await this.schemas.definitionOf(this.nameOf(at));
    this.steps.push({ ...step, role: write.role, view, displaces: await this.makeWay(write.table, "view") });
    return { rows: 0, isView: true };
  }

  async stageTemporary(beside: RelationName, query: Sql): Promise<RelationName> {
    const table = this.scratchBeside(beside);
    await this.engine.query(sql`create table ${this.nameOf(table)} as ${query}`);
    return table;
  }

  async insertText(table: RelationName, rows: readonly (string | null)[][]): Promise<void> {
    const types = (await this.columns(only(table))).map(({ type }) => type);
    await insertRows(this.engine, this.nameOf(table), types, rows);
  }

  /** A view on the table's present snapshot. It runs with its reader's rights, so it shows no one more than the table does. */
  async retain({ table, kept, part, cleared }: Write, name: string): Promise<Retained> {
    const snapshot = await selectValue<string>(
      this.engine,
      sql`select cast(snapshot_id as varchar) from ${this.nameOf({ ...table, name: `${table.name}$history` })}
          where is_current_ancestor order by made_current_at desc limit 1`,
    );
    const { text } = sql`${this.nameOf({ schema: STATE_SCHEMA, name })} security invoker
      as select * from ${this.nameOf(table)} for version as of ${BigInt(snapshot)} where ${kept ? within(part) : true}`;
    this.steps.push({ ...replacing(STATE_SCHEMA, name, ""), view: { text, defaultSchema: STATE_SCHEMA } });
    return { schema: STATE_SCHEMA, parts: cleared, isView: true };
  }

  /** Only `erase` sets values, and it does not run here. */
  override async editRows(table: StoredTable, { where }: RowEdit): Promise<void> {
    const step = replacing(this.schemaOf(table), table.name, "");
    this.steps.push({ ...step, role: table.role, deletes: where.text });
  }

  override async dropTable(table: StoredTable): Promise<void> {
    const step = replacing(this.schemaOf(table), table.name, "");
    this.steps.push({ ...step, isDrop: true, displaces: table.isView ? "view" : "table" });
  }

  /** The steps wait for the commit, in which a quarantine goes before its table. */
  async publish(staged: readonly TrinoStaged[]): Promise<void> {
    for (const { statements } of staged) if (statements) await this.engine.query(statements);
    this.steps.sort((a, b) => Number(a.role === "data") - Number(b.role === "data"));
  }

  /** With no transaction, a failure between a delete and an insert would lose the deleted rows. */
  override async append(increment: Increment): Promise<number> {
    const { keys, predicates } = increment;
    if (keys.length === 0) return super.append(increment);
    const [table, source] = [this.nameOf(increment.table), this.nameOf(increment.source)];
    const columns = increment.columns.map((name) => id(name));
    const deletedKeys = sql`select distinct ${keys} from ${source}`;
    await this.engine.query(
      deleteAndInsert({ table, source, columns, keys, predicates, deletedKeys, alias: "DBT_INTERNAL_DEST" }),
    );
    return this.count(increment.source);
  }

  async grant(): Promise<void> {
    throw new UsageError(
      'crivo sets no grants on Trino. Move "grants" to a post-hook or to the access rules of the cluster.',
    );
  }

  async commit(): Promise<void> {
    if (this.access === "write") await this.journal.commit(this.steps.splice(0));
  }

  async rollback(): Promise<void> {
    this.steps = [];
  }

  async close(): Promise<void> {
    await this.journal.end();
    await this.engine.cleanUp(...this.scratch.map((table) => dropStatement(this.nameOf(table), "table")));
    await this.cluster.close();
  }

  /** Keeps the query's rows in a scratch table, for the step that moves them to their table. */
  private async addStep(write: Write, query: Sql): Promise<Pick<Staged, "at" | "rows">> {
    const { table, columns, kept, part, cleared } = write;
    const { name, rows } = await this.cluster.stage(query);
    const step = { ...replacing(this.schemaOf(table), table.name, name), role: write.role };
    if (!kept || (cleared.length > 0 && isWhole(part))) {
      this.steps.push({ ...step, displaces: await this.makeWay(table, "table") });
    } else {
      const replaces = cleared.length > 0 ? "part" : "nothing";
      const before = replaces === "nothing" ? await this.countPart(write) : 0;
      this.steps.push({ ...step, columns, reshape: await this.reshapeOf(write), part, replaces, before });
    }
    return { at: { schema: STATE_SCHEMA, name }, rows };
  }

  private reshapeOf(write: Write): Promise<Reshape | undefined> {
    const present = async (): Promise<string[]> =>
      (await this.columns(only(write.table))).map(({ name }) => name);
    return planReshape(this.nameOf(write.table), write, present);
  }

  private async countPart({ table, part, kept }: Write): Promise<number> {
    // The column that marks off the part may be one that the table is about to gain.
    if (!Object.keys(part).every((name) => kept?.columns.some((column) => column.name === name)))
      return kept?.parts.find((each) => isWithin(each, part))?.rows ?? 0;
    const rows = await this.read({ table });
    if (!rows) return 0;
    return selectValue(this.engine, sql`select count(*) from (${rows}) as dq_table where ${within(part)}`);
  }

  /** Readies the schema, and returns the other kind if one of that kind has the name. */
  private async makeWay(table: TableName, kind: Target["kind"]): Promise<Step["displaces"]> {
    const existing = await this.kindOf(table);
    if (!existing) await this.ensureSchema(this.schemaOf(table));
    if ((existing ?? kind) === kind) return undefined;
    return kind === "view" ? "table" : "view";
  }

  private scratchBeside(table: RelationName): RelationName {
    const scratch = withSuffix(table, `__dbt_tmp_${randomBytes(4).toString("hex")}`, MAX_NAME_BYTES);
    this.scratch.push(scratch);
    return scratch;
  }

  private listing(name: string, { database = this.name, schemas, names }: RelationFilter): Sql {
    const among = (column: string, list: readonly string[] | undefined): Sql =>
      isAmong(
        id(column),
        list?.map((each) => each.toLowerCase()),
      );
    return sql`${id(database, "information_schema", name)}
      where table_schema <> 'information_schema' and ${among("table_schema", schemas)} and ${among("table_name", names)}`;
  }
}

function typedValues({ columns }: Write): Sql[] {
  return columns.map(({ name, type }) => sql`cast(${id(name)} as ${trinoDialect.type(type)}) as ${id(name)}`);
}

/** What a model's configuration puts between its name and its query. */
function clausesOf({ kind, settings }: Target): Sql {
  if (kind === "view")
    return sql`security ${raw(settings?.view_security === "invoker" ? "invoker" : "definer")}`;
  const properties = Object.entries(settings?.properties ?? {}).map(([key, value]) =>
    raw(`${key} = ${value}`),
  );
  return properties.length > 0 ? sql`with (${properties})` : sql``;
}
