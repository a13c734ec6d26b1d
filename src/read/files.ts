import { statSync } from "node:fs";
import { rm } from "node:fs/promises";
import type { InputIdentity } from "../database/catalog.js";
import { RefusedError } from "../errors.js";
import type { Workspace } from "../runtime/workspace.js";
import { isNumeric, isStoredAs, isTemporal, noRows } from "../sql/column-type.js";
import { readParquet, SCRATCH_FORMAT } from "../sql/duckdb-dialect.js";
import { id, type Sql, sql, unionAll } from "../sql/sql.js";
import { type Batch, type PreparsedColumn, parsedName, rawName, type Source, withOrigin } from "./batch.js";
import { readContent } from "./content.js";
import type { RowsQuery } from "./formats/format.js";
import { checkPages } from "./formats/parquet/parquet.js";
import { HeaderMatcher, type Layout } from "./header.js";
import { KnownContent } from "./inputs/fingerprint.js";
import type { InputFile } from "./inputs/inputs.js";
import { type Content, unpack } from "./inputs/unpack.js";
import { canonicalFormatOf, canonicalText } from "./spool/preparse.js";
import type { SpoolColumn } from "./spool/row-group.js";
import { BROKEN_COLUMNS, type Findings, Sink } from "./spool/sink.js";
import { checkRowCount, Spool } from "./spool/spool.js";
import { type ThreadedRead, ThreadedReader } from "./threads/threaded-reader.js";

/** Reads files on this machine into a batch. */
export async function readFiles(
  files: InputFile[],
  layout: Layout,
  known: readonly InputIdentity[],
  workspace: Workspace,
): Promise<Batch> {
  const reader = new BatchReader(layout, new KnownContent(known), workspace);
  try {
    for (const file of files) await reader.add(file).catch(blaming(file));
    return await reader.finish();
  } catch (error) {
    // A fault in an earlier input comes first.
    await reader.settled;
    throw error;
  } finally {
    await reader.close();
  }
}

/** For `.catch`: names the input in a refusal, unless it is an earlier input's. */
function blaming({ name }: InputFile): (error: unknown) => never {
  return (error) => {
    if (error instanceof RefusedError) error.file ??= name;
    throw error;
  };
}

/** One content of a file. */
interface Input {
  file: InputFile;
  content: Content;
  checkUnchanged(): void;
}

class BatchReader {
  /** Inputs are added in their order, whichever thread finishes first. This waits for all so far. */
  settled: Promise<void> = Promise.resolve();
  private hasFailed = false;
  private readonly identities = new Set<string | undefined>();
  private readonly threaded: ThreadedReader;
  private readonly sources: Source[] = [];
  private readonly skipped: InputIdentity[] = [];
  /** The Parquet inputs, which the engine reads where they are. */
  private readonly inPlace: { source: Source; query: RowsQuery; checkUnchanged(): void }[] = [];
  private readonly columns: SpoolColumn[];
  private readonly spools: Record<"rows" | "broken", Spool>;

  constructor(
    private readonly layout: Layout,
    private readonly known: KnownContent,
    private readonly workspace: Workspace,
  ) {
    const { scratch } = workspace;
    this.columns = layout.columns.map((column, position) => {
      const canonical = canonicalFormatOf(column, layout.read);
      return canonical
        ? { name: `dq_rest_${position}`, parsed: { name: parsedName(position), canonical } }
        : { name: rawName(position) };
    });
    this.spools = {
      rows: new Spool(scratch.path("rows.parquet"), this.columns),
      broken: new Spool(
        scratch.path("broken.parquet"),
        BROKEN_COLUMNS.map((name) => ({ name })),
      ),
    };
    this.threaded = new ThreadedReader(layout, this.spools, workspace);
  }

  async add(file: InputFile): Promise<void> {
    const { known, workspace } = this;
    if (this.hasFailed || (file.identity !== undefined && this.identities.has(file.identity)))
      await this.settled;
    this.identities.add(file.identity);
    const loaded = known.get(file.identity);
    if (loaded) return this.inTurn(file, () => this.skip(file.name, loaded));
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
      const input = { file, content, checkUnchanged };
      if (!this.threaded.takes(content, before.size)) {
        await this.settled;
        await this.read(input);
        continue;
      }
      const duplicate = await this.duplicateOf(input);
      const reading = duplicate ? undefined : this.threaded.read(content, file.identity);
      this.inTurn(file, async () =>
        duplicate ? this.skip(content.name, duplicate) : this.addThreaded(input, await reading),
      );
    }
    this.inTurn(file, checkUnchanged);
  }

  async finish(): Promise<Batch> {
    const { rows: spool, broken } = this.spools;
    await this.settled;
    const file = spool.finish();
    broken.finish();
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
      spool: this.inPlace.length === 0 ? file : undefined,
      broken: spooled(broken, BROKEN_COLUMNS),
      checkFiles: () => this.checkFiles(),
      release: async () => {
        for (const { checkUnchanged } of this.inPlace) checkUnchanged();
        await Promise.all([spool.path, merged].map((path) => rm(path, { force: true })));
      },
    };
  }

  close(): Promise<void> {
    return this.threaded.close();
  }

  private inTurn(file: InputFile, step: () => void | Promise<void>): void {
    this.settled = this.settled.then(step).catch(blaming(file));
    this.settled.catch(() => (this.hasFailed = true));
  }

  private async duplicateOf({ file, content }: Input): Promise<InputIdentity | undefined> {
    return file.identity === undefined ? this.known.find(content) : undefined;
  }

  /** Reads on this thread. */
  private async read(input: Input): Promise<void> {
    const { file, content, checkUnchanged } = input;
    const duplicate = await this.duplicateOf(input);
    if (duplicate) return this.skip(content.name, duplicate);
    const layout = file.typedFields ? { ...this.layout, isTable: true } : this.layout;
    const sink = new Sink(content.name, layout, this.sources.length, this.spools);
    const first = this.spools.rows.rows;
    const { query, ...identity } = await readContent(content, file.identity, sink, this.workspace);
    const source = this.addSource(input, identity, sink.findings, first);
    if (query) this.inPlace.push({ source, query, checkUnchanged });
  }

  private async addThreaded(input: Input, read: ThreadedRead | undefined): Promise<void> {
    const { name } = input.content;
    this.workspace.options.signal?.throwIfAborted();
    if (!read) return this.read(input);
    const { sizeBytes, fingerprint, findings, parts } = read;
    // Its twin was still being read when it was started.
    const duplicate = input.file.identity === undefined && this.known.get(fingerprint);
    if (duplicate) return this.skip(name, duplicate);
    const first = this.spools.rows.rows;
    let linesBefore = 0;
    for (const { segments, lines } of parts) {
      this.spools.rows.addSegment(segments.rows, this.sources.length, linesBefore);
      this.spools.broken.addSegment(segments.broken, this.sources.length, linesBefore);
      linesBefore += lines;
    }
    this.addSource(input, { name, sizeBytes, fingerprint }, findings, first);
  }

  private addSource(
    { file, content }: Input,
    identity: InputIdentity,
    findings: Findings,
    first: number,
  ): Source {
    for (const column of typedColumns(file, this.layout)) findings.native.add(column);
    const source = {
      ...identity,
      ...findings,
      first,
      converted: convertedColumns(file, this.layout),
      leftOut: findings.leftOut.concat(content.leftOut ?? []),
    };
    this.sources.push(source);
    this.known.add(identity);
    return source;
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
  const typed = new HeaderMatcher(layout).columnsIn(typedFields.map(({ name }) => name));
  return layout.columns.flatMap(({ type }, column) =>
    typed.has(column) && (isNumeric(type) || isTemporal(type)) ? column : [],
  );
}

function convertedColumns({ typedFields }: InputFile, layout: Layout): Set<number> | undefined {
  if (!typedFields) return undefined;
  const matcher = new HeaderMatcher(layout);
  return new Set(
    typedFields.flatMap(({ name, type }) => {
      const position = matcher.columnOf(name) ?? -1;
      const column = layout.columns[position];
      return column && isStoredAs(column.type, type) ? position : [];
    }),
  );
}

function spooled(spool: Spool, names: readonly string[]): Sql {
  return spool.rows > 0 ? sql`select * from ${readParquet([spool.path])}` : noRows(withOrigin(names));
}
