import { randomBytes } from "node:crypto";
import {
  type Catalog,
  type HistoryEntry,
  isSameTable,
  isWithin,
  loadsOf,
  type Part,
  type PartKey,
  type Provenance,
  type RecipeRun,
  rowsOf,
  runPrefix,
  type StoredTable,
} from "../database/catalog.js";
import { storedColumn, valuesAs } from "../database/column-changes.js";
import type { Database, OpenOptions } from "../database/database.js";
import { embeddedExecutor } from "../database/embedded-executor.js";
import type { Executor, Rows } from "../database/executor.js";
import type { Staged } from "../database/staged.js";
import type { HistoryFilter } from "../database/state.js";
import type { Change, KeyFilter, RowEdit, Write, Written } from "../database/write.js";
import { UsageError } from "../errors.js";
import type { Engine } from "../runtime/engine.js";
import type { Workspace } from "../runtime/workspace.js";
import { columnNames, sqlType, type TableName, type TypedColumn } from "../sql/column-type.js";
import type { KeyedChanges } from "../sql/merge.js";
import { id, type Sql, sql } from "../sql/sql.js";
import { isReplaced, planWrite } from "./plan.js";

/** Stages any number of tables and commits them at once. It sees its own staged rows; others do not. */
export class Destination {
  /** Names this run, and sorts in time. */
  readonly run: string = `${runPrefix(new Date().toISOString())}-${randomBytes(3).toString("hex")}`;
  /** Where the gate runs for this destination. */
  readonly executor: Executor;
  private catalog: Catalog;
  private staged: Staged[] = [];
  private readonly assumed: TableName[] = [];

  constructor(
    readonly database: Database,
    private readonly committed: Catalog,
    readonly options: OpenOptions,
    private readonly workspace: Workspace,
  ) {
    this.catalog = committed;
    this.executor = database.executor?.(workspace) ?? embeddedExecutor(workspace);
  }

  /** The address without its password. */
  get label(): string {
    return this.database.label;
  }

  get tables(): readonly StoredTable[] {
    return this.catalog.tables;
  }

  table(name: TableName): StoredTable | undefined {
    return this.tables.find((table) => isSameTable(table, name));
  }

  /** The table as a query for the run's engine. `columns` says which are needed, and as which types. */
  async read(table: TableName, columns?: TypedColumn[], among?: KeyFilter): Promise<Sql | undefined> {
    return this.database.read({ table, stored: this.readable(table), columns, among }, this.workspace);
  }

  /** Exactly these columns of the table, as they will be once it has followed them, and then these of its user's own. */
  async readAs(
    table: TableName,
    columns: TypedColumn[],
    among?: KeyFilter,
    added: TypedColumn[] = [],
  ): Promise<Sql | undefined> {
    const stored = this.table(table)?.columns ?? [];
    const present = columns.flatMap((column) => storedColumn(stored, column) ?? []);
    const isFilterable = among?.columns.every(({ name }) => stored.some((own) => own.name === name));
    const rows = await this.read(
      table,
      [...(present.length > 0 ? present : stored.slice(0, 1)), ...added],
      isFilterable ? among : undefined,
    );
    const others = added.map(({ name, type }) => sql`cast(${id(name)} as ${sqlType(type)}) as ${id(name)}`);
    return (
      rows && sql`select ${[...valuesAs(this.table(table), columns), ...others]} from (${rows}) as dq_stored`
    );
  }

  /** Why the table cannot be read, such as a missing file or a missing grant. */
  faultOf(table: StoredTable): string | undefined {
    return this.database.state.faultOf(table);
  }

  /**
   * Returns those of the chosen parts that no longer have the rows that crivo wrote.
   * It may scan the table, so it is asked only before a run says `unchanged`.
   */
  async alteredParts(name: TableName, isChosen: (part: Part) => boolean = () => true): Promise<Part[]> {
    const table = this.readable(name);
    const chosen = table?.parts.filter(isChosen) ?? [];
    if (!table || table.isView || chosen.length === 0) return [];
    const counts = await this.database.state.recount(table, chosen);
    for (const [index, part] of table.parts.entries()) {
      const rows = counts[index] ?? 0;
      part.deleted = part.rows + (part.deleted ?? 0) - rows || undefined;
      part.rows = rows;
    }
    return chosen.filter((part) => part.deleted !== undefined);
  }

  /** Takes parts whose rows are gone out of the catalog, so that their inputs can be loaded again. */
  forget(name: TableName, isGone: (part: Part) => boolean): void {
    const table = this.table(name);
    if (!table?.parts.some(isGone)) return;
    const rest = { ...table, parts: table.parts.filter((part) => !isGone(part)) };
    this.catalog = { ...this.catalog, tables: this.tables.map((each) => (each === table ? rest : each)) };
  }

  /** Enters a table in the catalog as it is about to become. Unless it is then staged, the commit leaves it as it was. */
  assume(table: StoredTable): void {
    const others = this.tables.filter((each) => !isSameTable(each, table));
    this.catalog = { ...this.catalog, tables: [...others, table] };
    this.assumed.push(table);
  }

  /** Whether `assume` entered the table, and it has yet to be staged. */
  isAssumed(name: TableName): boolean {
    return this.assumed.some((table) => isSameTable(table, name)) && this.table(name)?.revision !== this.run;
  }

  history<Detail>(filter: HistoryFilter): Promise<HistoryEntry<Detail>[]> {
    return this.database.state.history(filter) as Promise<HistoryEntry<Detail>[]>;
  }

  engine(): Promise<Engine> {
    return this.database.userEngine(this.catalog);
  }

  locate(name: TableName): string | undefined {
    const table = this.table(name);
    return table && this.database.locate(table);
  }

  /** Refuses a change that could not be staged, before any work is spent on its rows. */
  async plan(change: Change): Promise<Write> {
    const { table } = change;
    const force = this.options.force ?? false;
    const isMissing = (part: Part): boolean => this.database.state.isMissing?.(part) ?? false;
    this.forget(table, (part) => (force || isReplaced(part, change)) && isMissing(part));
    return planWrite(change, this.table(table), this.database, force);
  }

  /** Returns the number of rows written. */
  async stage(change: Change, rows: Rows): Promise<number> {
    const write = await this.plan(change);
    const ordered = {
      ...rows,
      select: sql`select ${columnNames(write.columns)} from (${rows.select}) as staged`,
    };
    await this.retain(write);
    const staged = await this.database.stageRows(write, ordered, this.workspace);
    this.record(write, staged, staged);
    return staged.rows;
  }

  /** Stages changes to single rows, found by the change's key. The table is a merged one from then on. */
  async merge(change: Change, changes: KeyedChanges): Promise<void> {
    const { table, role, key = [] } = change;
    const write = {
      ...(await this.plan({ ...change, replaces: this.table(table) ? "keys" : "table" })),
      key,
    };
    const staged = await this.database.stageChanges(write, changes, this.workspace);
    this.staged.push(staged);
    this.enter(write, {
      schema: table.schema,
      name: table.name,
      role,
      columns: write.columns,
      format: staged.format,
      revision: this.run,
      parts: staged.parts ?? [{ key: {}, rows: rowsOf(write.kept) + changes.inserted - changes.deleted }],
      merge: { key, loads: loadsOf(write.kept) },
    });
  }

  /** Stages a recipe's table: one that its statements have finished, or a query's rows. */
  async stageDerived(write: Write, source: Staged | Sql, recipe: RecipeRun): Promise<void> {
    if ("target" in source)
      return this.record(write, source, await this.database.seal(source, write), recipe);
    const staged = await this.database.stageRows(write, { select: source }, this.workspace);
    this.record(write, staged, staged, recipe);
  }

  /** Records where the rows of a part that was just staged came from. */
  setProvenance(table: TableName, key: PartKey, provenance: Provenance): void {
    const { parts, merge } = this.table(table) ?? {};
    const part = parts?.find((each) => isWithin(each, key));
    if (merge) {
      // A batch that is sent again is the newest. One that is replayed keeps its place.
      const isReplayed = merge.loads.some(({ run }) => run === provenance.run);
      merge.loads = isReplayed
        ? merge.loads.map((load) => (load.run === provenance.run ? provenance : load))
        : [...merge.loads.filter(({ batch }) => batch !== provenance.batch), provenance];
    } else if (part) part.provenance = provenance;
  }

  /** Deletes or updates stored rows, and returns their number by part. On a destination that is only read, it just counts. */
  async editRows(name: TableName, edit: RowEdit): Promise<number[]> {
    const table = this.readable(name);
    if (!table) return [];
    await this.database.requireAllRows?.(table);
    const counts = await this.database.countRows(table, edit.where);
    if (this.options.access === "read" || !counts.some(Boolean)) return counts;
    const parts = table.parts.map((part, index) => ({
      ...part,
      rows: edit.set ? part.rows : Math.max(0, part.rows - (counts[index] ?? 0)),
    }));
    const changed = parts.filter((_, index) => counts[index]);
    await this.database.editRows(table, edit, changed);
    this.update(name, { parts });
    return counts;
  }

  /** Takes emptied parts out of a table. The last one stays, without its provenance, so that the table does. */
  dropParts(name: TableName, isGone: (part: Part) => boolean): void {
    const all = this.table(name)?.parts ?? [];
    const gone = all.filter(isGone);
    if (gone.length === 0) return;
    const last = gone.length === all.length ? gone.splice(-1) : [];
    this.database.dropParts?.(gone);
    const emptied = last.map((part) => ({ ...part, rows: 0, deleted: undefined, provenance: undefined }));
    this.update(name, { parts: [...all.filter((part) => !isGone(part)), ...emptied] });
  }

  async dropTable(table: StoredTable): Promise<void> {
    if (this.options.access === "read") return;
    await this.database.dropTable(table);
    this.catalog = { ...this.catalog, tables: this.tables.filter((each) => !isSameTable(each, table)) };
  }

  /** Changes a table's entry in the catalog, and so its revision. */
  update(name: TableName, changes: Partial<StoredTable>): void {
    const tables = this.tables.map((table) =>
      isSameTable(table, name) ? { ...table, ...changes, revision: this.run } : table,
    );
    this.catalog = { ...this.catalog, tables };
  }

  /** The fingerprints of the inputs that may hold a value which was erased from the table. */
  erasedContents(table: string): string[] {
    return this.catalog.erased?.find((each) => each.table === table)?.contents ?? [];
  }

  markErased(table: string, contents: readonly string[]): void {
    const others = this.catalog.erased?.filter((each) => each.table !== table) ?? [];
    const all = [...new Set([...this.erasedContents(table), ...contents])];
    this.catalog = { ...this.catalog, erased: [...others, { table, contents: all }] };
  }

  /** Publishes all that is staged, with an entry in the history for each table. Nothing is staged after it. */
  async commit(entries: Pick<HistoryEntry, "table" | "status" | "detail">[]): Promise<void> {
    const finishedAt = new Date().toISOString();
    const tables = this.tables.flatMap((table) =>
      this.isAssumed(table) ? this.committed.tables.filter((each) => isSameTable(each, table)) : table,
    );
    this.catalog = { ...this.catalog, tables };
    await this.database.publish(this.staged);
    await this.database.restoreIndexes?.();
    await this.database.state.save(
      this.catalog,
      entries.map((entry) => ({ run: this.run, finishedAt, ...entry })),
    );
    await this.database.commit();
  }

  /** Gives up all that is staged. More may be staged afterwards. */
  async rollback(): Promise<void> {
    await this.database.rollback();
    this.catalog = this.committed;
    this.staged = [];
  }

  /** Keeps what the write replaces as a table of its own, if it asks for that. */
  private async retain(write: Write): Promise<void> {
    const { retain, previous, cleared } = write;
    if (
      !retain ||
      !previous ||
      previous.merge ||
      this.isAssumed(previous) ||
      cleared.length === 0 ||
      this.faultOf({ ...previous, parts: cleared })
    )
      return;
    const name = undoTableName(retain.of);
    const retained = await this.database.retain(write, name);
    const role = previous.role === "data" ? "undo" : previous.role;
    const undo = { ...retain, run: this.run };
    const table: StoredTable = { ...previous, ...retained, name, role, undo, revision: this.run };
    this.catalog = { ...this.catalog, tables: [...this.tables, table] };
  }

  /** Enters a staged table in the catalog. */
  private record(write: Write, staged: Staged, written: Written, recipe?: RecipeRun): void {
    const { file, sizeBytes, checksum, format, isView } = written;
    this.staged.push(staged);
    const others = write.kept?.parts.filter((part) => !write.cleared.includes(part)) ?? [];
    const grown = others.find((part) => isWithin(part, write.part));
    const part = {
      ...grown,
      file,
      sizeBytes,
      checksum,
      key: write.part,
      rows: written.rows + (grown?.rows ?? 0),
    };
    const stored: StoredTable = {
      schema: write.table.schema,
      name: write.table.name,
      role: write.role,
      columns: write.columns,
      format,
      revision: this.run,
      parts: grown ? others.map((each) => (each === grown ? part : each)) : [...others, part],
      recipe,
      isView,
      undo: write.kept?.undo,
      indexing: write.kept ? write.kept.indexing : { key: write.key, indexes: write.indexes },
    };
    this.enter(write, stored);
  }

  private enter(write: Write, stored: StoredTable): void {
    const tables = write.previous
      ? this.tables.map((table) => (table === write.previous ? stored : table))
      : [...this.tables, stored];
    this.catalog = { ...this.catalog, tables };
  }

  private readable(name: TableName): StoredTable | undefined {
    const table = this.table(name);
    const fault = table && this.faultOf(table);
    if (fault) throw new UsageError(fault);
    return table;
  }
}

/** The name may stand among a user's own tables, so it says whose it is. */
export function undoTableName(kind: string): string {
  return `_crivo_undo_${kind}_${randomBytes(6).toString("hex")}`;
}
