import { rm, writeFile } from "node:fs/promises";
import { type Catalog, type HistoryEntry, rowsOf, type StoredTable } from "../../database/catalog.js";
import { STATE } from "../../database/database-catalog.js";
import { DatabaseState, definitions, within } from "../../database/database-state.js";
import { postgresRelations } from "../../database/relations.js";
import {
  copyRows,
  type HistoryFilter,
  type Inspector,
  type KeyFilter,
  type Rows,
  type Store,
  type Write,
  type Written,
} from "../../database/store.js";
import type { DestinationOptions } from "../../destination/destination.js";
import { inBackground } from "../../errors.js";
import { type Engine, select } from "../../runtime/engine.js";
import type { Workspace } from "../../runtime/workspace.js";
import { columnNames, displayName, type TableName, type TypedColumn } from "../../sql/column-type.js";
import { id, type Sql, sql } from "../../sql/sql.js";
import { withoutSecrets } from "../../text.js";
import { readOwnCsv } from "../folder/table-files.js";
import { PostgresEngine } from "./engine.js";
import { followCsv } from "./growing-file.js";
import { withoutTimeouts } from "./locks.js";
import { lookUp } from "./lookup.js";
import { type Prepared, prepare, publish } from "./publish.js";
import { createStaged, ensureReplicaIdentity } from "./replication.js";
import { deleteRows, isReferenced, replaceRows } from "./rows.js";
import { PostgresDrafts } from "./staging.js";
import { beginWriting, commitAndKeepWriting, rollBackAndKeepWriting } from "./writer-lock.js";

const SMALL_TABLE_ROWS = 100_000;

/** Tables in PostgreSQL: copied aside, indexed, and swapped in, all in one transaction. */
export class PostgresStore implements Store {
  /** The server's work on staged tables, which goes on while the next table is read and judged. */
  private uploads: Promise<void> = Promise.resolve();
  /** Steps that lock readers out, kept for the last moment. */
  private swaps: (() => Promise<unknown>)[] = [];
  private prepared: Prepared[] = [];
  /** The staged tables that are to take another's place, by that one's name. */
  private readonly successors = new Map<string, Sql>();
  /** The tables whose new columns wait for the last moment, and so must all their new rows. */
  private readonly widening = new Set<string>();
  /** The files of small staged tables, such as lookups, so that reading one waits for no upload. */
  private readonly localCopies = new Map<string, string>();
  private count = 0;
  readonly drafts: PostgresDrafts;
  readonly inspector: Inspector;

  private constructor(
    private readonly postgres: PostgresEngine,
    private readonly state: DatabaseState,
    /** What the database held at the start. A question to the server would wait behind any upload. */
    private readonly relations: ReadonlySet<string>,
    private readonly label: string,
    private readonly workspace: Workspace,
  ) {
    this.drafts = new PostgresDrafts(postgres, state);
    this.inspector = state.catalog;
  }

  static async open(
    address: string,
    { access }: DestinationOptions,
    workspace: Workspace,
  ): Promise<PostgresStore> {
    const label = withoutSecrets(address);
    const postgres = await PostgresEngine.connect(address, workspace.options.signal);
    try {
      if (access === "write") await beginWriting(postgres, label, workspace.options);
      else await postgres.query(sql`begin read only; set local idle_in_transaction_session_timeout = 0`);
      const { rows } = await postgres.query(
        sql`select current_database(), coalesce(current_schema(), 'public')`,
      );
      const [database, defaultSchema] = rows[0] as [string, string];
      const state = new DatabaseState(postgres, label, {
        database,
        defaultSchema,
        relations: postgresRelations(postgres),
      });
      return new PostgresStore(postgres, state, await relationsOf(postgres), label, workspace);
    } catch (error) {
      await postgres.close();
      throw error;
    }
  }

  loadCatalog(): Promise<Catalog> {
    return this.state.catalog.load();
  }

  async isOccupied({ table, previous }: Write): Promise<boolean> {
    return !previous && this.relations.has(id(this.state.schemaOf(table), table.name).text);
  }

  async write(write: Write, rows: Rows): Promise<Written> {
    const path = this.workspace.scratch.path("copy.csv");
    // Alone on a line and unquoted, a value of \. would end the data.
    const quoting = write.columns.length === 1 ? sql`, force_quote *` : sql``;
    await writeFile(path, "");
    const writing = copyRows(this.workspace.duckdb, rows, path, sql`format csv, header${quoting}`);
    const name = this.state.nameOf(write.table).text;
    this.uploads = inBackground(
      this.uploads.then(() => withoutTimeouts(this.postgres, () => this.upload(write, path, writing))),
    );
    this.localCopies.delete(name);
    const changed = await writing;
    if (!write.kept && changed <= SMALL_TABLE_ROWS) this.localCopies.set(name, path);
    else this.uploads = inBackground(this.uploads.finally(() => rm(path, { force: true })));
    return { rows: changed };
  }

  async read(
    table: TableName,
    stored: StoredTable | undefined,
    wanted?: TypedColumn[],
    among?: KeyFilter,
  ): Promise<Sql | undefined> {
    const name = this.state.nameOf(table);
    const local = this.localCopies.get(name.text);
    if (local && stored) return sql`select * from ${readOwnCsv([local], stored.columns)}`;
    await this.uploads;
    const source = this.successors.get(name.text) ?? ((await this.state.exists(table)) ? name : undefined);
    const columns =
      wanted?.map((column) => stored?.columns.find((own) => own.name === column.name) ?? column) ??
      stored?.columns;
    if (!source || !columns) return undefined;
    const path = this.workspace.scratch.path("table.csv");
    const isNeeded = among && (await lookUp(among, rowsOf(stored), this.workspace.duckdb));
    await this.postgres.copyToCsv(
      sql`select ${columnNames(columns)} from ${source} where ${isNeeded ?? true}`,
      path,
    );
    return sql`select * from ${readOwnCsv([path], columns)}`;
  }

  history(filter: HistoryFilter): Promise<HistoryEntry[]> {
    return this.state.history(filter);
  }

  async commit(catalog: Catalog, entries: HistoryEntry[]): Promise<void> {
    await this.uploads;
    const prepared = [...this.prepared, ...(await this.drafts.prepare())];
    const restore = await publish(this.postgres, prepared, this.workspace.options, this.swaps);
    await restore();
    await this.drafts.dropSchemas();
    await ensureReplicaIdentity(this.postgres, this.state.nameOf(STATE));
    await this.state.save(catalog, entries);
    await commitAndKeepWriting(this.postgres);
    this.reset();
  }

  async rollback(): Promise<void> {
    await this.uploads.catch(() => {});
    await rollBackAndKeepWriting(this.postgres);
    this.reset();
  }

  async engine(): Promise<Engine> {
    await this.uploads;
    return this.postgres;
  }

  locate(table: StoredTable): string {
    return `${displayName(table)} in ${this.label}`;
  }

  async close(): Promise<void> {
    await this.postgres.close();
    await this.uploads.catch(() => {});
  }

  private async upload(write: Write, path: string, writing: Promise<number>): Promise<void> {
    const { postgres, state } = this;
    const { table, kept, columns, previous } = write;
    const [schema, name] = [state.schemaOf(table), state.nameOf(table)];
    const copy = async (target: Sql, options: Sql): Promise<void> => {
      const taken = await postgres.copyIn(
        sql`copy ${target} (${columnNames(columns)}) from stdin (format csv, header${options})`,
        followCsv(path, writing),
      );
      const rows = await writing;
      if (taken !== rows)
        throw new Error(`PostgreSQL took ${taken} of the ${rows} rows of ${displayName(table)}.`);
    };
    const old = { table: name, where: kept && within(write.part) };
    const clears = write.cleared.length > 0;
    const isWidened = kept?.columns.length !== columns.length || this.widening.has(name.text);
    if (!isWidened && !(clears && (await isReferenced(postgres, name)))) {
      if (clears) await deleteRows(postgres, old);
      return copy(this.successors.get(name.text) ?? name, sql``);
    }

    const fresh = `crivo_staged_${++this.count}`;
    await state.ensureSchema(table);
    await postgres.query(
      sql`${await createStaged(postgres, { schema, name: fresh })} (${definitions(columns)})`,
    );
    // Said now, this spares the primary key a pass over the rows.
    for (const column of write.key ?? [])
      await postgres.query(sql`alter table ${id(schema, fresh)} alter ${id(column)} set not null`);
    await copy(id(schema, fresh), sql`, freeze`);
    const source = id(schema, fresh);
    const dropSource = sql`drop table ${source}`;
    const moveRows = async (): Promise<void> => {
      if (kept && !clears)
        await postgres.query(sql`insert into ${name} (${columnNames(columns)}) select * from ${source}`);
      else await replaceRows(postgres, { ...old, source, columns: columns.map((column) => column.name) });
      await postgres.query(dropSource);
    };
    if (!isWidened) return moveRows();
    if (kept) {
      this.widening.add(name.text);
      this.swaps.push(async () => {
        for (const statement of state.makeRoom({ ...write, cleared: [] })) await postgres.query(statement);
        await moveRows();
      });
      return;
    }
    const prepared = await prepare(postgres, {
      target: { schema, name: table.name },
      staged: { schema, name: fresh },
      origin: "load",
      key: write.key,
      indexes: write.indexes,
      hasSameColumns: JSON.stringify(previous?.columns) === JSON.stringify(columns),
      isForeign: !previous,
    });
    this.successors.set(name.text, prepared.current);
    this.prepared.push(prepared);
  }

  private reset(): void {
    this.uploads = Promise.resolve();
    this.swaps = [];
    this.prepared = [];
    this.successors.clear();
    this.localCopies.clear();
    this.drafts.forget();
    this.widening.clear();
  }
}

async function relationsOf(postgres: Engine): Promise<Set<string>> {
  const relations = await select<{ nspname: string; relname: string }>(
    postgres,
    sql`select nspname, relname from pg_class c join pg_namespace n on n.oid = c.relnamespace
        where relkind in ('r', 'p', 'v', 'm', 'f') and nspname !~ '^(pg_|information_schema$)'`,
  );
  return new Set(relations.map(({ nspname, relname }) => id(nspname, relname).text));
}
