import { rm, stat } from "node:fs/promises";
import type { Workspace } from "../engine/workspace.js";
import { RefusedError } from "../errors.js";
import { noRows } from "../sql/column-type.js";
import { readParquet } from "../sql/duckdb-dialect.js";
import { id, type Sql, sql, unionAll } from "../sql/sql.js";
import { readCsv } from "./csv.js";
import { asUtf8 } from "./encoding.js";
import { Fingerprint } from "./fingerprint.js";
import type { Layout } from "./header.js";
import type { InputFile } from "./inputs.js";
import { isJson, readJson } from "./json.js";
import { parquetRows } from "./parquet.js";
import { printedAs } from "./parsed-page.js";
import { BROKEN_COLUMNS, Sink, type Tally } from "./sink.js";
import { ORIGIN_COLUMNS } from "./spool.js";
import { areTables, readTables, sentToCluster } from "./tables.js";
import { ThreadedSpool } from "./threaded-spool.js";
import { type Content, unpack } from "./unpack.js";
import { TextWindow } from "./window.js";

export interface InputIdentity {
  name: string;
  fingerprint: string;
  /** The size of the content, unpacked. */
  sizeBytes: number;
}

export interface Source extends InputIdentity {
  tally: Tally;
  /** The number of its first row. */
  first: number;
  /** Columns, by position, whose values the format types. */
  native: ReadonlySet<number>;
  withNul: ReadonlySet<number>;
  /** The documents that its zip also held. */
  leftOut?: string[];
}

/** Inputs as rows of text that know their origin. */
export interface Batch {
  /** `dq_file` is a position in this list. */
  sources: Source[];
  /** Inputs whose content was known, and that were not read. */
  known: InputIdentity[];
  /** A query with the origin columns, and each cell as `dq_raw_<position>`. */
  rows: Sql;
  rowCount: number;
  /** Set for a table, whose `dq_n` tells its rows apart within this run, and says no more. */
  isUnordered?: boolean;
  /** The positions of the columns that `rows` also has in two halves, which are quicker to read: see `halvesOf`. */
  halved?: ReadonlySet<number>;
  /** A query with the origin columns, `dq_raw`, `dq_check` and `dq_message`. */
  broken: Sql;
  /** Frees the scratch space. */
  release(): Promise<void>;
}

export function rawName(position: number): string {
  return `dq_raw_${position}`;
}

/** A cell is in one of two columns: its value, when its text is just how the engine prints that, or else its text. */
export function halvesOf(position: number): { parsed: string; rest: string; text: Sql } {
  const [parsed, rest] = [`dq_parsed_${position}`, `dq_rest_${position}`];
  return { parsed, rest, text: sql`coalesce(${id(rest)}, cast(${id(parsed)} as varchar))` };
}

/** Whether the files hold exactly this content, in this order. Reads them only if the sizes allow it. */
export async function haveContent(
  files: InputFile[],
  expected: readonly InputIdentity[],
  { scratch }: Workspace,
): Promise<boolean> {
  if (files.every((file) => file.identity !== undefined)) {
    return (
      [...new Set(expected.map((input) => input.fingerprint))].join() ===
      files.map((file) => file.identity).join()
    );
  }
  const seen = new Set<string>();
  for (const file of files) {
    for await (const content of unpack(await file.path(), file.name, scratch)) {
      const match = await findKnown(content, expected);
      if (!match || (!seen.has(match.fingerprint) && match !== expected[seen.size])) return false;
      seen.add(match.fingerprint);
    }
  }
  return seen.size === expected.length;
}

/** Reads the files, but no content twice, and none that is in `known`. */
export async function readBatch(
  files: InputFile[],
  layout: Layout,
  known: readonly InputIdentity[],
  workspace: Workspace,
): Promise<Batch> {
  const { cluster } = workspace;
  if (!cluster) return readFiles(files, layout, known, workspace);
  if (areTables(files)) return readTables(files, layout, known, cluster);
  return sentToCluster(await readFiles(files, layout, known, workspace), layout, workspace);
}

async function readFiles(
  files: InputFile[],
  layout: Layout,
  known: readonly InputIdentity[],
  workspace: Workspace,
): Promise<Batch> {
  const { scratch } = workspace;
  const names = layout.columns.map((_, position) => rawName(position));
  const columns = layout.columns.map(({ type }, position) => {
    const [printed, halves] = [printedAs(type), halvesOf(position)];
    return printed
      ? { name: halves.rest, parsed: { ...printed, name: halves.parsed } }
      : { name: rawName(position) };
  });
  const spools = {
    rows: new ThreadedSpool(scratch.path("rows.parquet"), columns),
    broken: new ThreadedSpool(
      scratch.path("broken.parquet"),
      BROKEN_COLUMNS.map((name) => ({ name })),
    ),
  };
  const [sources, skipped]: [Source[], InputIdentity[]] = [[], []];
  const direct: [Source, (first: number) => Sql][] = [];
  try {
    for (const file of files) {
      const loaded = known.find((input) => input.fingerprint === file.identity);
      if (loaded) {
        skipped.push({ ...loaded, name: file.name });
        continue;
      }
      const path = await file.path();
      const before = await stat(path);
      for await (const content of unpack(path, file.name, scratch)) {
        const twin = file.identity === undefined && (await findKnown(content, [...known, ...sources]));
        if (twin) {
          skipped.push({ name: content.name, fingerprint: twin.fingerprint, sizeBytes: twin.sizeBytes });
          continue;
        }
        const sink = new Sink(content.name, layout, sources.length, spools);
        const first = spools.rows.rows;
        spools.rows.expectedBytes = content.size ?? before.size;
        const { query, ...identity } = await readContent(content, file.identity, sink, workspace);
        const source = {
          ...identity,
          first,
          tally: sink.tally,
          native: sink.native,
          withNul: sink.withNul,
          leftOut: content.leftOut,
        };
        sources.push(source);
        if (query) direct.push([source, query]);
      }
      const after = await stat(path);
      if (after.size !== before.size || after.mtimeMs !== before.mtimeMs) {
        throw new RefusedError(
          `${file.name}: the file changed while it was read. Run this again once it is complete.`,
        );
      }
    }
    await Promise.all([spools.rows.finish(), spools.broken.finish()]);
  } finally {
    await Promise.all([spools.rows.close(), spools.broken.close()]);
  }

  let rowCount = spools.rows.rows;
  const queries = direct.map(([source, query]) => {
    source.first = rowCount;
    rowCount += source.tally.records;
    return query(source.first);
  });
  const halved = new Set(
    spools.rows.rows === 0 ? [] : columns.flatMap(({ parsed }, position) => (parsed ? position : [])),
  );
  const cells = names.map((name, position) =>
    halved.has(position) ? sql`${halvesOf(position).text} as ${id(name)}` : id(name),
  );
  const halves = [...halved].map(halvesOf).flatMap(({ parsed, rest }) => [id(parsed), id(rest)]);
  const fromSpool = (extra: Sql[]): Sql =>
    sql`select dq_n, dq_file, dq_line, ${[...cells, ...extra]} from (${spooled(spools.rows, names)}) as dq_spool`;
  return {
    sources,
    known: skipped,
    ...(queries.length === 0
      ? { rows: fromSpool(halves), halved }
      : { rows: unionAll([fromSpool([]), ...queries]) }),
    rowCount,
    broken: spooled(spools.broken, BROKEN_COLUMNS),
    release: () => rm(spools.rows.path, { force: true }),
  };
}

function spooled(spool: ThreadedSpool, names: readonly string[]): Sql {
  if (spool.rows > 0) return sql`select * from ${readParquet([spool.path])}`;
  return noRows([
    ...ORIGIN_COLUMNS.map((name) => ({ name, type: "integer" as const })),
    ...names.map((name) => ({ name, type: "text" as const })),
  ]);
}

async function findKnown(
  content: Content,
  known: readonly InputIdentity[],
): Promise<InputIdentity | undefined> {
  if (!known.some((input) => input.sizeBytes === (content.size ?? input.sizeBytes))) return undefined;
  const fingerprint = await Fingerprint.of(content.chunks());
  return known.find((input) => input.fingerprint === fingerprint);
}

async function readContent(
  content: Content,
  identity: string | undefined,
  sink: Sink,
  { duckdb, options }: Workspace,
): Promise<InputIdentity & { query?: (first: number) => Sql }> {
  const { name, stored } = content;
  const fingerprint = new Fingerprint();
  let sizeBytes = 0;
  const report = (total: number): void =>
    options.onProgress?.({
      kind: "progress",
      task: `reading ${name}`,
      done: sizeBytes,
      total,
      unit: "bytes",
    });
  async function* chunks(): AsyncGenerator<Buffer> {
    for await (const chunk of content.chunks()) {
      fingerprint.add(chunk);
      options.signal?.throwIfAborted();
      report(content.size ?? Number.POSITIVE_INFINITY);
      sizeBytes += chunk.length;
      yield chunk;
    }
    report(sizeBytes);
  }

  let query: ((first: number) => Sql) | undefined;
  if (stored) {
    for await (const _ of chunks());
    if (stored.format === "parquet") query = await parquetRows(stored.path, sink, duckdb);
    else await (await import("./xlsx.js")).readXlsx(stored.path, sink);
  } else {
    const text = asUtf8(chunks(), sink);
    try {
      const window = new TextWindow(text);
      await window.advance(0);
      await (isJson(window.bytes, name) ? readJson(window, sink) : readCsv(window, sink));
    } finally {
      await text.return(undefined);
    }
  }
  return { name, sizeBytes, fingerprint: identity ?? fingerprint.digest(), query };
}
