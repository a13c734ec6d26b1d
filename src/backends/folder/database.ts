import { readdir } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import {
  type Catalog,
  type FileFormat,
  isWhole,
  isWithin,
  type Part,
  STATE_SCHEMA,
  type StoredTable,
} from "../../database/catalog.js";
import { isReshaped, keptValues } from "../../database/column-changes.js";
import type { OpenOptions, Traits } from "../../database/database.js";
import type { Rows } from "../../database/executor.js";
import type { Staged, Target } from "../../database/staged.js";
import { type FileLayout, readFilesQuery, writeTableFile } from "../../database/table-files.js";
import type {
  ForeignTable,
  Merged,
  MergeWrite,
  ReadRequest,
  Retained,
  RowEdit,
  Write,
  Written,
} from "../../database/write.js";
import { codeOf, ifMissing, messageOf, UsageError } from "../../errors.js";
import { type Engine, select, selectValue } from "../../runtime/engine.js";
import type { Workspace } from "../../runtime/workspace.js";
import { displayName, noRows, sqlType, type TableName } from "../../sql/column-type.js";
import { literalPath, readParquet } from "../../sql/duckdb-dialect.js";
import type { KeyedChanges } from "../../sql/merge.js";
import { id, join as joinSql, type Sql, sql, unionAll } from "../../sql/sql.js";
import { DUCKDB_TRAITS, DuckDbDatabase } from "../duckdb/database.js";
import { checksumOf, fileIn } from "./inspector.js";
import { FolderJournal } from "./journal.js";
import { mergeFiles } from "./merge.js";
import { fileOf } from "./paths.js";
import { CATALOG, FolderState, HISTORY, MANIFEST } from "./state.js";

/** Tables as Parquet or CSV files. SQL runs in the run's own DuckDB, where a view stands for each table. */
export class FolderDatabase extends DuckDbDatabase {
  override readonly traits: Traits = {
    ...DUCKDB_TRAITS,
    supportsIndexes: false,
    streamsQueries: true,
    rowChecksum: undefined,
  };
  override readonly state: FolderState;

  private constructor(
    address: string,
    private readonly journal: FolderJournal,
    private readonly format: FileFormat | undefined,
    workspace: Workspace,
  ) {
    super(workspace.duckdb, address, "memory");
    this.state = new FolderState(address, journal);
  }

  static async open(address: string, options: OpenOptions, workspace: Workspace): Promise<FolderDatabase> {
    const journal = new FolderJournal(resolve(address));
    const { access, force } = options;
    let isForeign = false;
    try {
      if (access === "read") await readdir(address);
      if (access === "write" || (await journal.hasUnfinishedCommit()))
        await journal.acquire(workspace.options);
      if (access === "read") await journal.release();
      else isForeign = journal.sizeOf(CATALOG) === undefined && journal.sizeOf(MANIFEST) !== undefined;
    } catch (error) {
      await journal.release().catch(() => {});
      workspace.options.signal?.throwIfAborted();
      if (access === "read" && codeOf(error) === "ENOENT")
        throw new UsageError(`There is no folder ${address}. Check the path, or load a table there first.`);
      throw new UsageError(
        `Cannot ${access} the folder ${address}: ${messageOf(error)}. Check the path, its permissions and its free space.`,
      );
    }
    if (isForeign && !force) {
      await journal.release();
      throw new UsageError(
        `${address} has a ${MANIFEST} that crivo did not create. Choose another folder, or pass --force to replace it.`,
      );
    }
    return new FolderDatabase(address, journal, options.format, workspace);
  }

  override async isOccupied(write: Write): Promise<boolean> {
    const file = fileOf(write.table, write.part, this.formatOf(write));
    if (write.previous?.parts.some((part) => part.file === file)) return false;
    if (write.previous || isWhole(write.part)) return this.journal.sizeOf(file) !== undefined;
    return ((await readdir(join(this.journal.root, dirname(file))).catch(ifMissing)) ?? []).length > 0;
  }

  override async inspect(table: TableName): Promise<ForeignTable | undefined> {
    const file = fileOf(table, {}, "parquet");
    if (this.journal.sizeOf(file) === undefined) return undefined;
    const rows = readParquet([this.journal.current(file)]);
    return {
      columns: await select(
        this.engine,
        sql`select column_name as name, column_type as type from (describe from ${rows})`,
      ),
      part: {
        file,
        rows: await selectValue(this.engine, sql`select count(*) from ${rows}`),
        ...(await this.measure(file)),
      },
      format: "parquet",
    };
  }

  override async read({ table, stored }: ReadRequest): Promise<Sql | undefined> {
    if (stored) return this.query(stored, stored.parts);
    const file = fileOf(table, {}, "parquet");
    return this.journal.sizeOf(file) === undefined
      ? undefined
      : sql`select * from ${readParquet([this.journal.current(file)])}`;
  }

  override async userEngine({ tables }: Catalog): Promise<Engine> {
    const view = ({ schema = "main", name }: TableName, query: Sql): Sql =>
      sql`create schema if not exists memory.${id(schema)}; create or replace view memory.${id(schema, name)} as ${query}`;
    const statements = tables.map((table) => {
      const fault = this.state.faultOf(table);
      return view(table, fault ? failingQuery(table, fault) : this.query(table, table.parts));
    });
    if ((await this.state.history({ limit: 1 })).length > 0) {
      const history = sql`select run, "table" as table_name, status, "finishedAt" as finished_at, cast(detail as varchar) as detail
        from read_json(${`${literalPath(join(this.journal.root, HISTORY))}/*.json`}, hive_partitioning = false,
          columns = {run: 'varchar', "table": 'varchar', status: 'varchar', "finishedAt": 'timestamptz', detail: 'json'})`;
      statements.push(view({ schema: STATE_SCHEMA, name: "history" }, history));
    }
    if (statements.length > 0) await this.engine.query(joinSql(statements, ";\n"));
    return this.engine;
  }

  override locate({ parts: [part] }: StoredTable): string {
    const path = join(this.label, part?.file ?? "");
    return part && isWhole(part.key) ? path : `${dirname(path)}/`;
  }

  /** Opening the folder has locked out other writers, and its journal stands in for a transaction. */
  override async begin(): Promise<void> {}

  override async stageRows(write: Write, rows: Rows): Promise<Staged & Written> {
    const target: Target = { table: write.table, kind: "table" };
    const isDerived = write.role === "derived";
    const written = await this.writeFile(write, isDerived ? await this.withExactSums(rows.select) : rows);
    const [source] = write.derivedFrom?.parts ?? [];
    if (source) await this.journal.restrict(written.file, fileIn(source));
    if (isDerived) {
      // The recipe's later statements read the file.
      await this.makeWay({ ...target, kind: "view" });
      await this.engine.query(
        sql`create view ${this.nameOf(write.table)} as select * from ${readParquet([this.journal.current(written.file)])}`,
      );
    }
    return { target, at: write.table, ...written };
  }

  override async stageChanges(write: MergeWrite, changes: KeyedChanges): Promise<Staged & Merged> {
    const { table, kept } = write;
    const layout = { ...write, format: this.formatOf(write) };
    const files = new Set(kept?.parts.map(fileIn));
    const parts = await mergeFiles(write, changes, {
      engine: this.engine,
      read: (part) => this.keptRows(write, part),
      write: async (key, select) => {
        const file = fileOf(table, key, layout.format);
        files.add(file);
        const rows = await this.journal.stage(file, (path) =>
          writeTableFile(this.engine, path, layout, { select }),
        );
        return { key, rows, file, ...(await this.measure(file)) };
      },
    });
    for (const file of files) if (!parts.some((part) => part.file === file)) this.journal.remove(file);
    return {
      target: { table, kind: "table" },
      at: table,
      rows: changes.inserted,
      parts,
      format: layout.format,
    };
  }

  /** A recipe's view also ends as a file. */
  override seal({ at }: Staged, write: Write): Promise<Written> {
    return this.stageRows(write, { select: sql`select * from ${this.nameOf(at)}` });
  }

  override async retain({ previous, cleared }: Write, name: string): Promise<Retained> {
    const parts: Part[] = [];
    for (const part of cleared) {
      const file = fileOf({ schema: STATE_SCHEMA, name }, part.key, previous?.format ?? "parquet");
      await this.journal.stageCopy(fileIn(part), file);
      parts.push({ ...part, file });
    }
    return { schema: STATE_SCHEMA, parts };
  }

  override async countRows(table: StoredTable, where: Sql): Promise<number[]> {
    const counts: number[] = [];
    for (const part of table.parts) {
      const count = sql`select count(*) from (${this.query(table, [part])}) where ${where}`;
      counts.push(part.rows > 0 ? await selectValue<number>(this.engine, count) : 0);
    }
    return counts;
  }

  override async editRows(
    table: StoredTable,
    { where, set }: RowEdit,
    parts: readonly Part[],
  ): Promise<void> {
    const values = Object.entries(set ?? {}).map(
      ([name, value]) => sql`case when ${where} then ${value} else ${id(name)} end as ${id(name)}`,
    );
    for (const part of parts) {
      const rows = this.query(table, [part]);
      const select = set
        ? sql`select * replace (${values}) from (${rows})`
        : sql`select * from (${rows}) where (${where}) is not true`;
      await this.journal.stage(fileIn(part), (path) => writeTableFile(this.engine, path, table, { select }));
      await this.journal.restrict(fileIn(part), fileIn(part));
      Object.assign(part, await this.measure(fileIn(part)));
    }
  }

  dropParts(parts: readonly Part[]): void {
    for (const part of parts) this.journal.remove(fileIn(part));
  }

  override async dropTable({ parts }: StoredTable): Promise<void> {
    this.dropParts(parts);
  }

  override commit(): Promise<void> {
    return this.journal.commit();
  }

  override rollback(): Promise<void> {
    return this.journal.rollback();
  }

  override close(): Promise<void> {
    return this.journal.release();
  }

  private async writeFile(write: Write, rows: Rows): Promise<Written & { file: string }> {
    const { kept, cleared, part } = write;
    const layout = { ...write, format: this.formatOf(write) };
    const save = (file: string, content: Rows): Promise<number> =>
      this.journal.stage(file, (path) => writeTableFile(this.engine, path, layout, content));

    const remaining = kept?.parts.filter((each) => !cleared.includes(each)) ?? [];
    const grown = remaining.find((each) => isWithin(each, part));
    const file = fileOf(write.table, part, layout.format);
    const all = grown && { with: rows.with, select: unionAll([this.keptRows(write, grown), rows.select]) };
    const written = await save(file, all ?? rows);
    for (const gone of grown ? [...cleared, grown] : cleared)
      if (gone.file !== file) this.journal.remove(fileIn(gone));
    // Other programs take a folder's columns from its first file, so every part follows a change of them.
    // A table that was one file moves into its folder.
    for (const old of remaining.filter((each) => each !== grown)) {
      const moved =
        dirname(fileIn(old)) === dirname(file) ? fileIn(old) : fileOf(write.table, old.key, layout.format);
      if (moved === old.file && !isReshaped(write)) continue;
      await save(moved, { select: this.keptRows(write, old) });
      if (moved !== old.file) this.journal.remove(fileIn(old));
      Object.assign(old, { file: moved }, await this.measure(moved));
    }
    return { rows: written - (grown?.rows ?? 0), format: layout.format, file, ...(await this.measure(file)) };
  }

  /** A sum of integers is a 128-bit integer, which Parquet lacks and DuckDB would write as a float. */
  private async withExactSums(query: Sql): Promise<Rows> {
    const columns = await select<{ column_name: string; column_type: string }>(
      this.engine,
      sql`describe select * from (${query})`,
    );
    const casts = columns
      .filter((column) => column.column_type.endsWith("HUGEINT"))
      .map(({ column_name }) => sql`cast(${id(column_name)} as decimal(38, 0)) as ${id(column_name)}`);
    return { select: casts.length > 0 ? sql`select * replace (${casts}) from (${query})` : query };
  }

  private formatOf({ role, previous, kept, table }: Write): FileFormat {
    if (role !== "data" && role !== "rejects") return "parquet";
    const format = this.format ?? previous?.format ?? "parquet";
    if (kept && kept.format !== format) {
      throw new UsageError(
        `${displayName(table)} is stored as ${kept.format}. Leave out --format, or load into another folder.`,
      );
    }
    return format;
  }

  private async measure(file: string): Promise<Pick<Part, "sizeBytes" | "checksum">> {
    return { sizeBytes: this.journal.sizeOf(file), checksum: await checksumOf(this.journal.current(file)) };
  }

  /** The rows of a part that stays, with the write's columns. */
  private keptRows(write: Write, part: Part): Sql {
    return sql`select ${keptValues(write)} from (${this.query(write.kept ?? write, [part])})`;
  }

  private query(layout: FileLayout, parts: Part[]): Sql {
    if (parts.length === 0) return noRows(layout.columns);
    const paths = parts.map((part) => this.journal.current(fileIn(part)));
    return readFilesQuery(paths, layout);
  }
}

/** Stands for a table with a fault, so that only the queries that read it fail. */
function failingQuery({ columns }: StoredTable, fault: string): Sql {
  const failure = sql`(select 1 as dq_fault where error(${fault})) as dq_failure`;
  if (columns.length === 0) return sql`select * from ${failure}`;
  return sql`select ${columns.map(({ name, type }) => sql`cast(null as ${sqlType(type)}) as ${id(name)}`)} from ${failure}`;
}
