import { statSync } from "node:fs";
import { rm } from "node:fs/promises";
import type { InputIdentity } from "../database/catalog.js";
import { RefusedError } from "../errors.js";
import type { Workspace } from "../runtime/workspace.js";
import { isNumeric, isTemporal, noRows } from "../sql/column-type.js";
import { readParquet, SCRATCH_FORMAT } from "../sql/duckdb-dialect.js";
import { id, type Sql, sql, unionAll } from "../sql/sql.js";
import { type Batch, type PreparsedColumn, rawName, type Source, withOrigin } from "./batch.js";
import { readContent } from "./content.js";
import type { RowsQuery } from "./formats/format.js";
import { checkPages } from "./formats/parquet/parquet.js";
import { HeaderMatcher, type Layout } from "./header.js";
import { KnownContent } from "./inputs/fingerprint.js";
import type { InputFile } from "./inputs/inputs.js";
import { unpack } from "./inputs/unpack.js";
import { canonicalFormatOf, canonicalText } from "./spool/preparse.js";
import type { SpoolColumn } from "./spool/row-group.js";
import { BROKEN_COLUMNS, Sink } from "./spool/sink.js";
import { checkRowCount } from "./spool/spool.js";
import { ThreadedSpool } from "./spool/threaded-spool.js";

/** Reads files on this machine into a batch. */
export async function readFiles(
  files: InputFile[],
  layout: Layout,
  known: readonly InputIdentity[],
  workspace: Workspace,
): Promise<Batch> {
  const reader = new BatchReader(layout, new KnownContent(known), workspace);
  try {
    for (const file of files) await reader.add(file);
    return await reader.finish();
  } finally {
    await reader.close();
  }
}

class BatchReader {
  private readonly sources: Source[] = [];
  private readonly skipped: InputIdentity[] = [];
  /** The Parquet inputs, which the engine reads where they are. */
  private readonly inPlace: { source: Source; query: RowsQuery; checkUnchanged(): void }[] = [];
  private readonly columns: SpoolColumn[];
  private readonly spools: Record<"rows" | "broken", ThreadedSpool>;

  constructor(
    private readonly layout: Layout,
    private readonly known: KnownContent,
    private readonly workspace: Workspace,
  ) {
    const { scratch } = workspace;
    this.columns = layout.columns.map((column, position) => {
      const canonical = canonicalFormatOf(column, layout.read);
      return canonical
        ? { name: `dq_rest_${position}`, parsed: { name: `dq_parsed_${position}`, canonical } }
        : { name: rawName(position) };
    });
    this.spools = {
      rows: new ThreadedSpool(scratch.path("rows.parquet"), this.columns),
      broken: new ThreadedSpool(
        scratch.path("broken.parquet"),
        BROKEN_COLUMNS.map((name) => ({ name })),
      ),
    };
  }

  async add(file: InputFile): Promise<void> {
    const { known, spools, workspace } = this;
    const loaded = known.get(file.identity);
    if (loaded) return this.skip(file.name, loaded);
    const path = await file.path();
    const before = statSync(path);
    const checkUnchanged = (): void => {
      const now = statSync(path, { throwIfNoEntry: false });
      if (now?.size === before.size && now.mtimeMs === before.mtimeMs) return;
      throw new RefusedError(
        `${file.name}: the file changed while it was read. Run this again once it is complete.`,
        { code: "unavailable" },
      );
    };
    for await (const content of unpack(path, file.name, workspace.scratch)) {
      const duplicate = file.identity === undefined && (await known.find(content));
      if (duplicate) {
        this.skip(content.name, duplicate);
        continue;
      }
      const sink = new Sink(content.name, this.layout, this.sources.length, spools);
      const { tally, native, withNul, withErrors, fixes } = sink;
      const first = spools.rows.rows;
      spools.rows.expectedBytes = content.size ?? before.size;
      const { query, ...identity } = await readContent(content, file.identity, sink, workspace);
      for (const column of typedColumns(file, this.layout)) native.add(column);
      const leftOut = sink.leftOut.concat(content.leftOut ?? []);
      const source = { ...identity, first, tally, native, withNul, withErrors, fixes, leftOut };
      this.sources.push(source);
      known.add(identity);
      if (query) this.inPlace.push({ source, query, checkUnchanged });
    }
    checkUnchanged();
  }

  async finish(): Promise<Batch> {
    const { rows: spool, broken } = this.spools;
    await Promise.all([spool.finish(), broken.finish()]);
    let rowCount = spool.rows;
    const preparsed = this.preparsedColumns();
    const parts = spool.rows > 0 || this.inPlace.length === 0 ? [this.spooledRows(preparsed)] : [];
    for (const { source, query } of this.inPlace) {
      source.first = rowCount;
      rowCount += source.tally.records;
      parts.push(query(source.first));
    }
    checkRowCount(rowCount);
    const merged = this.workspace.scratch.path("merged.parquet");
    if (parts.length > 1) await this.merge(parts, merged);
    return {
      sources: this.sources,
      known: this.skipped,
      rows: parts.length > 1 ? sql`select * from ${readParquet([merged])}` : unionAll(parts),
      rowCount,
      preparsed: this.inPlace.length === 0 ? preparsed : undefined,
      broken: spooled(broken, BROKEN_COLUMNS),
      checkFiles: () => this.checkFiles(),
      release: async () => {
        for (const { checkUnchanged } of this.inPlace) checkUnchanged();
        await Promise.all([spool.path, merged].map((path) => rm(path, { force: true })));
      },
    };
  }

  async close(): Promise<void> {
    await Promise.all([this.spools.rows.close(), this.spools.broken.close()]);
  }

  /** DuckDB streams one file to several writers, but not a union. */
  private async merge(parts: readonly Sql[], path: string): Promise<void> {
    const copy = sql`copy (${unionAll(parts)}) to ${path} (${SCRATCH_FORMAT})`;
    try {
      await this.workspace.duckdb.apart((engine) => engine.query(copy));
    } catch (error) {
      await this.checkFiles();
      throw error;
    }
  }

  private async checkFiles(): Promise<void> {
    for (const { source, query, checkUnchanged } of this.inPlace) {
      checkUnchanged();
      await this.workspace.duckdb.apart((engine) => checkPages(query(0), source.name, engine));
    }
  }

  private skip(name: string, { fingerprint, sizeBytes }: InputIdentity): void {
    this.skipped.push({ name, fingerprint, sizeBytes });
  }

  private preparsedColumns(): Map<number, PreparsedColumn> {
    const { rows, usedColumns } = this.spools.rows;
    const preparsed = new Map<number, PreparsedColumn>();
    for (const [position, { name, parsed: half }] of this.columns.entries()) {
      if (!half || rows === 0) continue;
      const parsed = id(half.name);
      const rest = usedColumns.has(name) ? id(name) : undefined;
      const canonical = canonicalText(parsed, half.canonical);
      const text = rest ? sql`coalesce(${rest}, ${canonical})` : canonical;
      preparsed.set(position, { canonical: half.canonical, parsed, rest, text });
    }
    return preparsed;
  }

  private spooledRows(preparsed: ReadonlyMap<number, PreparsedColumn>): Sql {
    const names = this.columns.map((_, position) => rawName(position));
    const columns = names.map(
      (name, position) => sql`${preparsed.get(position)?.text ?? id(name)} as ${id(name)}`,
    );
    if (this.inPlace.length === 0)
      columns.push(
        ...[...preparsed.values()].flatMap(({ parsed, rest }) => (rest ? [parsed, rest] : parsed)),
      );
    return sql`select dq_n, dq_file, dq_line, ${columns} from (${spooled(this.spools.rows, names)}) as dq_spool`;
  }
}

function typedColumns({ typedFields }: InputFile, layout: Layout): number[] {
  if (!typedFields) return [];
  const typed = new HeaderMatcher(layout).columnsIn(typedFields);
  return layout.columns.flatMap(({ type }, column) =>
    typed.has(column) && (isNumeric(type) || isTemporal(type)) ? column : [],
  );
}

function spooled(spool: ThreadedSpool, names: readonly string[]): Sql {
  return spool.rows > 0 ? sql`select * from ${readParquet([spool.path])}` : noRows(withOrigin(names));
}
