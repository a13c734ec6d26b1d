import { createHash } from "node:crypto";
import { readdir } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import {
  type Catalog,
  type FileFormat,
  type HistoryEntry,
  isSameTable,
  isWhole,
  isWithin,
  type Part,
  type PartKey,
  parseCatalog,
  STATE_SCHEMA,
  type StoredTable,
} from "../../database/catalog.js";
import { changesManifest, manifestOf } from "../../database/manifest.js";
import type { HistoryFilter, Rows, Store, Write, Written } from "../../database/store.js";
import type { DestinationOptions } from "../../destination/destination.js";
import { codeOf, ifMissing, messageOf, UsageError } from "../../errors.js";
import type { Engine } from "../../runtime/engine.js";
import type { Workspace } from "../../runtime/workspace.js";
import { displayName, noRows, sqlType, type TableName } from "../../sql/column-type.js";
import { literalPath, readParquet } from "../../sql/duckdb-dialect.js";
import { id, join as joinSql, type Sql, sql, unionAll } from "../../sql/sql.js";
import { checksumOf, FolderInspector, fileIn } from "./inspector.js";
import { FolderJournal } from "./journal.js";
import { FolderDrafts } from "./staging.js";
import { type FileLayout, readFilesQuery, writeTableFile } from "./table-files.js";

const MANIFEST = "manifest.json";
const CATALOG = `${STATE_SCHEMA}/catalog.json`;
const HISTORY = `${STATE_SCHEMA}/history`;

/** Tables as Parquet or CSV files. */
export class FolderStore implements Store {
  readonly drafts: FolderDrafts;
  readonly inspector: FolderInspector;

  /** The parts as `loadCatalog` found them. */
  private loaded: string[] = [];
  /** Tables whose file or folder is gone. They stay on record, since it may come back. */
  private absent: StoredTable[] = [];

  private constructor(
    private readonly address: string,
    private readonly journal: FolderJournal,
    private readonly format: FileFormat | undefined,
    private readonly workspace: Workspace,
  ) {
    this.inspector = new FolderInspector(address, journal);
    this.drafts = new FolderDrafts(workspace.duckdb, async (write, select) => {
      const written = await this.write(write, { select });
      return { ...written, path: journal.current(written.file) };
    });
  }

  static async open(
    address: string,
    options: DestinationOptions,
    workspace: Workspace,
  ): Promise<FolderStore> {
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
    return new FolderStore(address, journal, options.format, workspace);
  }

  async loadCatalog(): Promise<Catalog> {
    const catalog = parseCatalog(await this.journal.readText(CATALOG), this.address);
    this.loaded = partVersions(catalog);
    const isGone = ({ parts: [part] }: StoredTable): boolean =>
      !part || this.journal.sizeOf(isWhole(part.key) ? fileIn(part) : dirname(fileIn(part))) === undefined;
    this.absent = catalog.tables.filter(isGone);
    return { ...catalog, tables: catalog.tables.filter((table) => !this.absent.includes(table)) };
  }

  async isOvertaken(): Promise<boolean> {
    if (await this.journal.hasUnfinishedCommit()) return true;
    const now = new Set(partVersions(parseCatalog(await this.journal.readText(CATALOG), this.address)));
    return !this.loaded.every((version) => now.has(version));
  }

  async isOccupied(write: Write): Promise<boolean> {
    const file = fileOf(write.table, write.part, this.formatOf(write));
    if (write.previous?.parts.some((part) => part.file === file)) return false;
    if (write.previous || isWhole(write.part)) return this.journal.sizeOf(file) !== undefined;
    return ((await readdir(join(this.journal.root, dirname(file))).catch(ifMissing)) ?? []).length > 0;
  }

  async write(write: Write, rows: Rows): Promise<Written & { file: string }> {
    const { kept, cleared, part, columns } = write;
    const layout = { ...write, format: this.formatOf(write) };
    const save = (file: string, content: Rows): Promise<number> =>
      this.journal.stage(file, (path) => writeTableFile(this.workspace.duckdb, path, layout, content));
    const widened = (old: Part): Sql =>
      sql`${noRows(columns)} union all by name ${this.query(kept ?? layout, [old])}`;

    const remaining = kept?.parts.filter((each) => !cleared.includes(each)) ?? [];
    const grown = remaining.find((each) => isWithin(each, part));
    const file = fileOf(write.table, part, layout.format);
    const select = grown ? unionAll([sql`(${widened(grown)})`, rows.select]) : rows.select;
    const written = await save(file, { ...rows, select });
    for (const gone of cleared) if (gone.file !== file) this.journal.remove(fileIn(gone));
    // Other programs take a folder's columns from its first file, so every part gains a new column.
    if (kept?.columns.length !== columns.length) {
      for (const old of remaining.filter((each) => each !== grown)) {
        await save(fileIn(old), { select: widened(old) });
        Object.assign(old, await this.measure(fileIn(old)));
      }
    }
    return { rows: written - (grown?.rows ?? 0), format: layout.format, file, ...(await this.measure(file)) };
  }

  async read(table: TableName, stored: StoredTable | undefined): Promise<Sql | undefined> {
    if (stored) return this.query(stored, stored.parts);
    const file = fileOf(table, {}, "parquet");
    return this.journal.sizeOf(file) === undefined
      ? undefined
      : sql`select * from ${readParquet([this.journal.current(file)])}`;
  }

  async history({ table, status, limit }: HistoryFilter): Promise<HistoryEntry[]> {
    const files = (await readdir(join(this.journal.root, HISTORY)).catch(ifMissing)) ?? [];
    const entries: HistoryEntry[] = [];
    for (const file of files.sort().reverse()) {
      if (entries.length === limit) break;
      if (!file.endsWith(table === undefined ? ".json" : `.${safeName(table)}.json`)) continue;
      const entry: HistoryEntry = JSON.parse((await this.journal.readText(`${HISTORY}/${file}`)) ?? "");
      if (status === undefined || entry.status === status) entries.push(entry);
    }
    return entries;
  }

  async commit(catalog: Catalog, entries: HistoryEntry[]): Promise<void> {
    for (const entry of entries)
      await this.journal.stageJson(`${HISTORY}/${entry.run}.${safeName(entry.table)}.json`, entry);
    const absent = this.absent.filter((gone) => !catalog.tables.some((table) => isSameTable(table, gone)));
    await this.journal.stageJson(CATALOG, { ...catalog, tables: [...catalog.tables, ...absent] });
    if (changesManifest(catalog, entries)) await this.journal.stageJson(MANIFEST, manifestOf(catalog));
    await this.journal.commit();
  }

  rollback(): Promise<void> {
    return this.journal.rollback();
  }

  async engine({ tables }: Catalog): Promise<Engine> {
    const view = ({ schema = "main", name }: TableName, query: Sql): Sql =>
      sql`create schema if not exists memory.${id(schema)}; create or replace view memory.${id(schema, name)} as ${query}`;
    const statements = tables.map((table) => {
      const fault = this.inspector.faultOf(table);
      return view(table, fault ? failingQuery(table, fault) : this.query(table, table.parts));
    });
    if ((await this.history({ limit: 1 })).length > 0) {
      const history = sql`select run, "table" as table_name, status, "finishedAt" as finished_at, cast(detail as varchar) as detail
        from read_json(${`${literalPath(join(this.journal.root, HISTORY))}/*.json`}, hive_partitioning = false,
          columns = {run: 'varchar', "table": 'varchar', status: 'varchar', "finishedAt": 'timestamptz', detail: 'json'})`;
      statements.push(view({ schema: STATE_SCHEMA, name: "history" }, history));
    }
    if (statements.length > 0) await this.workspace.duckdb.query(joinSql(statements, ";\n"));
    return this.workspace.duckdb;
  }

  locate({ parts: [part] }: StoredTable): string {
    const path = join(this.address, part?.file ?? "");
    return part && isWhole(part.key) ? path : `${dirname(path)}/`;
  }

  close(): Promise<void> {
    return this.journal.release();
  }

  private formatOf({ role, previous, kept, table }: Write): FileFormat {
    if (role === "state" || role === "derived") return "parquet";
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

/** Each changes when its part's file is rewritten, and not when a batch is added beside it. */
function partVersions({ tables }: Catalog): string[] {
  return tables.flatMap(({ parts, revision }) =>
    parts.map(({ key, file, sizeBytes, provenance }) =>
      [file, sizeBytes, isWhole(key) ? revision : provenance?.run].join(),
    ),
  );
}

function fileOf({ schema, name }: TableName, part: PartKey, format: FileFormat): string {
  const steps = [schema ?? [], name].flat().map(safeName);
  if (isWhole(part)) return `${steps.join("/")}.${format}`;
  const label = Object.values(part).join("-");
  // A digest keeps apart the labels that a file system would not: too long, or alike but for letter case.
  const digest = createHash("sha256").update(JSON.stringify(part)).digest("hex").slice(0, 8);
  const isPlain = Object.keys(part).length === 1 && /^[a-z0-9][a-z0-9_-]{0,80}$/.test(label);
  return `${steps.join("/")}/${isPlain ? label : `${label.replace(/[^\w-]/g, "_").slice(0, 60)}.${digest}`}.${format}`;
}

/** A name as one step of a path, whatever it holds. */
function safeName(name: string): string {
  return name.replace(/[^\p{L}\p{N}_ -]/gu, (mark) =>
    Buffer.from(mark).toString("hex").toUpperCase().replace(/../g, "%$&"),
  );
}
