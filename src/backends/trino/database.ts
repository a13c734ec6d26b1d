import {
  type Catalog,
  type HistoryEntry,
  isWhole,
  type Role,
  STATE_SCHEMA,
  type StoredTable,
} from "../../database/catalog.js";
import { STATE } from "../../database/database-catalog.js";
import { DatabaseState, HISTORY, within } from "../../database/database-state.js";
import type { Executor } from "../../database/executor.js";
import { manifestOf } from "../../database/manifest.js";
import { trinoRelations } from "../../database/relations.js";
import type { RelationKind } from "../../database/staging.js";
import {
  type HistoryFilter,
  type Inspector,
  type Rows,
  type Store,
  type Write,
  type Written,
  withClause,
} from "../../database/store.js";
import type { DestinationOptions } from "../../destination/destination.js";
import { UsageError } from "../../errors.js";
import { type Engine, selectValue } from "../../runtime/engine.js";
import type { Workspace } from "../../runtime/workspace.js";
import type { TableName, TypedColumn } from "../../sql/column-type.js";
import { id, type Sql, sql } from "../../sql/sql.js";
import { TrinoCluster } from "./cluster.js";
import { trinoDialect } from "./dialect.js";
import { trinoExecutor } from "./executor.js";
import { MAX_CHARACTERS } from "./insert.js";
import { TrinoJournal } from "./journal.js";
import { TrinoDrafts } from "./staging.js";
import { readOnly } from "./statements.js";
import { replacing, rowsAfter, type Step, type ViewDefinition } from "./steps.js";

const PIECE = new RegExp(`.{1,${MAX_CHARACTERS / 4}}`, "gsu");

const HISTORY_COLUMNS: TypedColumn[] = ["run", "table_name", "status", "finished_at", "detail"].map(
  (name) => ({
    name,
    type: name === "finished_at" ? "timestamptz" : "text",
  }),
);

/** Tables in an Iceberg catalog. Rows wait in scratch tables until the commit moves them, one table at a time. */
export class TrinoStore implements Store {
  readonly drafts: TrinoDrafts;
  readonly inspector: Inspector;
  private readonly state: DatabaseState;
  private readonly database: string;
  private steps: (Step & { role?: Role })[] = [];

  private constructor(
    private readonly cluster: TrinoCluster,
    private readonly journal: TrinoJournal,
    private readonly options: DestinationOptions,
    readonly executor: Executor,
  ) {
    const { catalog: database, schema: defaultSchema } = cluster.target;
    this.database = database;
    this.state = new DatabaseState(cluster.engine, database, {
      database,
      defaultSchema,
      lowerCase: true,
      relations: trinoRelations(cluster.engine, database),
    });
    this.inspector = this.state.catalog;
    this.drafts = new TrinoDrafts(cluster, {
      table: (write, rows) => this.stageRows(write, rows),
      view: (write, view) => this.stageView(write, view),
    });
  }

  static async open(address: string, options: DestinationOptions, workspace: Workspace): Promise<TrinoStore> {
    const cluster = await TrinoCluster.open(address, "schema", workspace.options.signal);
    if (!cluster.isIceberg) {
      throw new UsageError(
        `"${cluster.target.catalog}" is not an Iceberg catalog, so it cannot replace a table at once. Choose one that is.`,
      );
    }
    const journal = new TrinoJournal(cluster, workspace.options);
    try {
      if (options.access === "write") await journal.begin();
    } catch (error) {
      await journal.end();
      await cluster.close();
      throw error;
    }
    return new TrinoStore(cluster, journal, options, trinoExecutor(cluster, workspace));
  }

  loadCatalog(): Promise<Catalog> {
    return this.state.catalog.load();
  }

  async isOccupied({ table, previous }: Write): Promise<boolean> {
    return !previous && this.state.exists(table);
  }

  write(write: Write, rows: Rows): Promise<Written> {
    const typed = write.columns.map(
      ({ name, type }) => sql`cast(${id(name)} as ${trinoDialect.type(type)}) as ${id(name)}`,
    );
    return this.stageRows(write, sql`${withClause(rows)}select ${typed} from (${rows.select}) as dq_rows`);
  }

  async read(table: TableName): Promise<Sql | undefined> {
    const stored = (await this.state.exists(table))
      ? sql`select * from ${this.state.nameOf(table)}`
      : undefined;
    return this.steps
      .filter(({ schema, name }) => schema === this.state.schemaOf(table) && name === table.name)
      .reduce((rows, step) => rowsAfter(step, rows, this.database), stored);
  }

  history(filter: HistoryFilter): Promise<HistoryEntry[]> {
    return this.state.history(filter);
  }

  /** The quarantine goes first, then the table, then the state and the history. */
  async commit(catalog: Catalog, entries: HistoryEntry[]): Promise<void> {
    const steps = this.steps.toSorted((a, b) => Number(a.role === "data") - Number(b.role === "data"));
    steps.push(await this.stageState(catalog));
    if (entries.length > 0) steps.push(await this.stageHistory(entries));
    await this.journal.commit(steps);
    this.steps = [];
  }

  async rollback(): Promise<void> {
    this.steps = [];
  }

  async engine(): Promise<Engine> {
    return this.options.access === "read" ? readOnly(this.cluster.engine) : this.drafts;
  }

  locate(table: StoredTable): string {
    return `${this.database}.${this.state.schemaOf(table)}.${table.name}`;
  }

  async close(): Promise<void> {
    await this.journal.end();
    await this.cluster.close();
  }

  private async stageRows(write: Write, query: Sql): Promise<Written> {
    const { table, columns, kept, part, cleared } = write;
    const staged = await this.cluster.stage(query);
    const step = { ...replacing(this.state.schemaOf(table), table.name, staged.name), role: write.role };
    if (!kept || (cleared.length > 0 && isWhole(part))) {
      this.steps.push({ ...step, displaces: await this.makeWay(write, "table") });
    } else {
      const added = columns.slice(kept.columns.length);
      const replaces = cleared.length > 0 ? "part" : "nothing";
      const before = replaces === "nothing" ? await this.countPart(write) : 0;
      this.steps.push({ ...step, columns, added, part, replaces, before });
    }
    return { rows: staged.rows };
  }

  private async countPart({ table, part }: Write): Promise<number> {
    const rows = await this.read(table);
    if (!rows) return 0;
    return selectValue(
      this.cluster.engine,
      sql`select count(*) from (${rows}) as dq_table where ${within(part)}`,
    );
  }

  private async stageView(write: Write, view: ViewDefinition): Promise<void> {
    const step = replacing(this.state.schemaOf(write.table), write.table.name, "");
    this.steps.push({ ...step, role: write.role, view, displaces: await this.makeWay(write, "view") });
  }

  /** Readies the schema, and returns the kind of relation that may stand in the way. */
  private async makeWay({ table, previous }: Write, kind: RelationKind): Promise<RelationKind | undefined> {
    await this.cluster.ensureSchema(this.state.schemaOf(table));
    const mayDiffer = previous ? Boolean(previous.isView) !== (kind === "view") : this.options.force;
    if (!mayDiffer) return undefined;
    return kind === "view" ? "table" : "view";
  }

  private async stageState(catalog: Catalog): Promise<Step> {
    const stored = await this.state.catalog.toStore(catalog, false);
    const documents = sql`select 'catalog' as name, ${await this.longText(JSON.stringify(stored))} as value
      union all select 'manifest', ${await this.longText(JSON.stringify(manifestOf(catalog)))}`;
    return replacing(STATE_SCHEMA, STATE.name, (await this.cluster.stage(documents)).name);
  }

  private async stageHistory(entries: readonly HistoryEntry[]): Promise<Step> {
    const rows = entries.map(
      ({ run, table, status, finishedAt, detail }) =>
        sql`(${run}, ${table}, ${status}, from_iso8601_timestamp(${finishedAt}), ${JSON.stringify(detail)})`,
    );
    const names = HISTORY_COLUMNS.map(({ name }) => id(name));
    const { name: staged } = await this.cluster.stage(
      sql`select * from (values ${rows}) as dq_entries (${names})`,
    );
    return {
      ...replacing(STATE_SCHEMA, HISTORY.name, staged),
      columns: HISTORY_COLUMNS,
      part: { run: entries[0]?.run ?? "" },
      replaces: (await this.state.exists(HISTORY)) ? "nothing" : "table",
    };
  }

  /** An expression for text that may be too long for one statement. */
  private async longText(text: string): Promise<Sql> {
    const pieces = text.match(PIECE) ?? [];
    if (pieces.length < 2) return sql`${text}`;
    const kept: Sql[] = [];
    for (const piece of pieces)
      kept.push(sql`(select piece from ${await this.cluster.keep(sql`select ${piece} as piece`)})`);
    return sql`concat(${kept})`;
  }
}
