import { rm, writeFile } from "node:fs/promises";
import { rowsOf } from "../../database/catalog.js";
import type { Rows } from "../../database/executor.js";
import type { SqlDatabase } from "../../database/sql-database.js";
import { readOwnCsv } from "../../database/table-files.js";
import {
  copyRows,
  definitions,
  type MergeWrite,
  type ReadRequest,
  type Write,
  within,
} from "../../database/write.js";
import { inBackground } from "../../errors.js";
import type { Workspace } from "../../runtime/workspace.js";
import { columnNames, displayName, type TableName, type TypedColumn } from "../../sql/column-type.js";
import type { KeyedChanges } from "../../sql/merge.js";
import { id, type Sql, sql } from "../../sql/sql.js";
import type { PostgresEngine } from "./engine.js";
import { followCsv } from "./growing-file.js";
import { withoutTimeouts } from "./locks.js";
import { lookUp } from "./lookup.js";
import { mergeRows } from "./merge.js";
import { type Prepared, prepare } from "./publish.js";
import { createStaged } from "./replication.js";
import { needsReshape, reshape } from "./reshape.js";
import { copyAside, isMovable, restrict } from "./retain.js";
import { requireTableRights } from "./rights.js";
import { deleteRows, isReferenced, replaceRows } from "./rows.js";

const SMALL_TABLE_ROWS = 100_000;

/** The gate's rows on their way into one transaction. The server takes and indexes each table while the next is read. */
export class Uploads {
  /** Settles when the server has done all that it was sent. */
  done: Promise<void> = Promise.resolve();
  /** The tables that are to take another's place. */
  readonly prepared: Prepared[] = [];
  /** Changes to tables that stay. They lock readers out, so they wait for the last moment. */
  readonly lastSteps: (() => Promise<unknown>)[] = [];
  /** The staged tables that are to take another's place, by that one's name. */
  private readonly successors = new Map<string, Sql>();
  /** The tables whose new columns wait for the last moment, and so must all their new rows. */
  private readonly widening = new Set<string>();
  /** The files of small staged tables, such as lookups, so that reading one waits for no upload. */
  private readonly localCopies = new Map<string, string>();
  /** The names under which replaced tables are to be retained, by their present ones. */
  private readonly retained = new Map<string, string>();
  private count = 0;

  constructor(private readonly database: SqlDatabase<PostgresEngine>) {}

  /** Returns the number of rows, once they have left the gate. */
  async add(write: Write, rows: Rows, workspace: Workspace): Promise<number> {
    const path = workspace.scratch.path("copy.csv");
    // Alone on a line and unquoted, a value of \. would end the data.
    const quoting = write.columns.length === 1 ? sql`, force_quote *` : sql``;
    await writeFile(path, "");
    const writing = copyRows(workspace.duckdb, rows, path, sql`format csv, header${quoting}`);
    const name = this.database.nameOf(write.table).text;
    this.enqueue(() => this.upload(write, path, writing));
    this.localCopies.delete(name);
    const changed = await writing;
    if (!write.kept && changed <= SMALL_TABLE_ROWS) this.localCopies.set(name, path);
    else this.done = inBackground(this.done.finally(() => rm(path, { force: true })));
    return changed;
  }

  /** Sends the changes to a table that stays. */
  async addChanges(write: MergeWrite, changes: KeyedChanges, workspace: Workspace): Promise<void> {
    const { database } = this;
    const { engine: postgres } = database;
    const texts = [{ name: "dq_action" }, ...(changes.added ?? [])];
    const columns = [...write.columns, ...texts.map(({ name }): TypedColumn => ({ name, type: "text" }))];
    const path = workspace.scratch.path("changes.csv");
    await writeFile(path, "");
    const select = sql`select ${columnNames(columns)} from ${changes.rows}`;
    const writing = copyRows(workspace.duckdb, { select }, path, sql`format csv, header`);
    const name = database.nameOf(write.table);
    const staged = { schema: database.schemaOf(write.table), name: `crivo_staged_${++this.count}` };
    const source = id(staged.schema, staged.name);
    const apply = async (): Promise<void> => {
      await mergeRows(postgres, this.successors.get(name.text) ?? name, write, { ...changes, rows: source });
      await postgres.query(sql`drop table ${source}`);
    };
    this.enqueue(async () => {
      await this.createTable(staged, columns);
      await postgres.copyIn(sql`copy ${source} from stdin (format csv, header)`, followCsv(path, writing));
      await postgres.query(sql`analyze ${source} (${write.key.map((column) => id(column))})`);
      if (await this.mustWait(write)) this.reshapeLast(write, apply);
      else await apply();
    });
    this.localCopies.delete(name.text);
    await writing;
  }

  /** Comes before the `add` of the same write. */
  retain({ table, kept, part }: Write, as: string): void {
    const { engine } = this.database;
    const name = this.database.nameOf(table);
    this.enqueue(async () => {
      if (!kept && (await isMovable(engine, name))) this.retained.set(name.text, as);
      else await copyAside(engine, name, kept ? within(part) : sql`true`, as);
    });
  }

  async read(
    { table, stored, columns: wanted, among }: ReadRequest,
    workspace: Workspace,
  ): Promise<Sql | undefined> {
    const name = this.database.nameOf(table);
    const local = this.localCopies.get(name.text);
    if (local && stored) return sql`select * from ${readOwnCsv([local], stored.columns)}`;
    await this.done;
    const source = this.successors.get(name.text) ?? ((await this.database.kindOf(table)) ? name : undefined);
    const columns =
      wanted?.map((column) => stored?.columns.find((own) => own.name === column.name) ?? column) ??
      stored?.columns;
    if (!source || !columns) return undefined;
    const path = workspace.scratch.path("table.csv");
    const isNeeded = among && (await lookUp(among, rowsOf(stored), workspace.duckdb));
    await this.database.engine.copyToCsv(
      sql`select ${columnNames(columns)} from ${source} where ${isNeeded ?? true}`,
      path,
    );
    return sql`select * from ${readOwnCsv([path], columns)}`;
  }

  private enqueue(work: () => Promise<void>): void {
    this.done = inBackground(this.done.then(() => withoutTimeouts(this.database.engine, work)));
  }

  private async createTable(name: Required<TableName>, columns: readonly TypedColumn[]): Promise<void> {
    const { engine } = this.database;
    await engine.query(sql`${await createStaged(engine, name)} (${definitions(columns)})`);
  }

  /** Whether the rows for a table that stays must wait until it has its new columns or key. */
  private async mustWait(write: Write): Promise<boolean> {
    const name = this.database.nameOf(write.table);
    return this.widening.has(name.text) || needsReshape(this.database.engine, name, write);
  }

  private reshapeLast(write: Write, addRows: () => Promise<void>): void {
    const name = this.database.nameOf(write.table);
    this.widening.add(name.text);
    this.lastSteps.push(() => reshape(this.database.engine, name, write), addRows);
  }

  private async upload(write: Write, path: string, writing: Promise<number>): Promise<void> {
    const { database } = this;
    const { engine: postgres } = database;
    const { table, kept, columns, previous } = write;
    const [schema, name] = [database.schemaOf(table), database.nameOf(table)];
    const copy = async (target: Sql, options: Sql): Promise<void> => {
      const taken = await postgres.copyIn(
        sql`copy ${target} (${columnNames(columns)}) from stdin (format csv, header${options})`,
        followCsv(path, writing),
      );
      const rows = await writing;
      if (taken !== rows)
        throw new Error(`PostgreSQL took ${taken} of the ${rows} rows of ${displayName(table)}.`);
    };
    if (write.derivedFrom && !kept) {
      await database.ensureSchema(schema);
      await this.createTable({ schema, name: table.name }, columns);
      await copy(name, sql``);
      return restrict(postgres, name, database.nameOf(write.derivedFrom));
    }
    const old = { table: name, where: kept && within(write.part) };
    const clears = write.cleared.length > 0;
    await requireTableRights(postgres, name, clears ? ["INSERT", "DELETE"] : ["INSERT"]);
    const isWidened = !kept || (await this.mustWait(write));
    if (!isWidened && !(clears && (await isReferenced(postgres, name)))) {
      if (clears) await deleteRows(postgres, old);
      return copy(this.successors.get(name.text) ?? name, sql``);
    }

    const fresh = `crivo_staged_${++this.count}`;
    const source = id(schema, fresh);
    await database.ensureSchema(schema);
    await this.createTable({ schema, name: fresh }, columns);
    // Set before the copy, `not null` saves the primary key a pass over the rows.
    for (const column of write.key ?? [])
      await postgres.query(sql`alter table ${source} alter ${id(column)} set not null`);
    await copy(source, sql`, freeze`);
    const moveRows = async (): Promise<void> => {
      if (kept && !clears)
        await postgres.query(sql`insert into ${name} (${columnNames(columns)}) select * from ${source}`);
      else await replaceRows(postgres, { ...old, source, columns: columns.map((column) => column.name) });
      await postgres.query(sql`drop table ${source}`);
    };
    if (!isWidened) return moveRows();
    if (kept) return this.reshapeLast(write, moveRows);
    const prepared = await prepare(postgres, {
      target: { schema, name: table.name },
      staged: { schema, name: fresh },
      origin: "load",
      key: write.key,
      indexes: write.indexes,
      hasSameColumns: JSON.stringify(previous?.columns) === JSON.stringify(columns),
      isForeign: !previous,
      retainAs: this.retained.get(name.text),
    });
    this.successors.set(name.text, prepared.current);
    this.prepared.push(prepared);
  }
}
