import { appendFile } from "node:fs/promises";
import { inBackground } from "../../errors.js";
import type { ChunkInfo } from "../../parquet/chunk.js";
import { type Codec, chunksAt, encodeFooter, MAGIC, type RowGroup } from "../../parquet/footer.js";
import type { ParquetFile } from "../../parquet/reader.js";
import type { Field } from "../../parquet/schema.js";
import type { Workspace } from "../../runtime/workspace.js";
import type { AssembledGroup, ColumnSource, GroupJob } from "./row-group.js";

export interface Assembly {
  spool: ParquetFile;
  verdicts: ParquetFile;
  /** The published file's columns. */
  columns: { field: Field; source: ColumnSource }[];
  paths: Record<"good" | "flagged", string>;
}

/** Has the threads make the row groups of both files, and writes them in order. Returns the number of good rows. */
export async function writeFiles(
  assembly: Assembly,
  task: string,
  { threads, options }: Workspace,
): Promise<number> {
  const { spool, verdicts, columns, paths } = assembly;
  const cells = spool.fields.filter(({ name }) => !verdicts.fields.some((field) => field.name === name));
  const goodFile = new GrowingFile(
    paths.good,
    columns.map(({ field }) => field),
    "zstd",
  );
  const flaggedFile = new GrowingFile(paths.flagged, [...verdicts.fields, ...cells], "uncompressed");

  const jobs = groupJobs(
    assembly,
    cells.map(({ name }) => name),
  );
  const running: Promise<AssembledGroup>[] = [];
  let unused = verdicts.groups.reduce((sum, { rows }) => sum + rows, 0);
  try {
    for (let done = 0; done < jobs.length; done++) {
      options.signal?.throwIfAborted();
      options.onProgress?.({ kind: "progress", task, done, total: jobs.length });
      for (const job of jobs.slice(done + running.length, done + 3 * threads.size))
        running.push(inBackground(threads.runFirst("assembleGroup", job)));
      const group = await (running.shift() as Promise<AssembledGroup>);
      await flaggedFile.add(group.flagged, await goodFile.add(group.good, group.bytes));
      unused -= group.verdicts;
    }
  } finally {
    await Promise.allSettled(running);
  }
  if (unused !== 0) throw new Error(`${unused} verdicts reached no row.`);
  await flaggedFile.finish();
  options.onProgress?.({ kind: "progress", task, done: jobs.length, total: jobs.length });
  return goodFile.finish();
}

function groupJobs({ spool, verdicts, columns }: Assembly, flagged: string[]): GroupJob[] {
  // A verdict's first column is `dq_n`.
  const ranges = verdicts.groups.map(({ chunks }) => chunks[0]?.bounds?.map((bound) => bound.readInt32LE()));
  let end = 0;
  return spool.groups.map((group) => {
    const first = end;
    end += group.rows;
    const groups = verdicts.groups.filter((_, index) => {
      const [least = 0, greatest = end] = ranges[index] ?? [];
      return least < end && greatest >= first;
    });
    return {
      spool: located(spool, [group]),
      first,
      verdicts: located(verdicts, groups),
      good: columns.map(({ source }) => source),
      flagged,
    };
  });
}

/** Only what a thread needs to find these groups' cells, since each job is copied to it. */
function located({ path, fields }: ParquetFile, groups: ParquetFile["groups"]): ParquetFile {
  return {
    path,
    fields: fields.map(({ annotation: _, ...field }) => field),
    groups: groups.map(({ rows, chunks }) => ({
      rows,
      chunks: chunks.map(({ offset, size }) => ({ offset, size })),
    })),
  };
}

/** A new Parquet file, to which encoded row groups are added. */
class GrowingFile {
  private readonly groups: RowGroup[] = [];
  private size = 0;

  constructor(
    private readonly path: string,
    private readonly fields: readonly Field[],
    private readonly codec: Codec,
  ) {}

  /** Takes the group's chunks from the start of `bytes`, and returns the rest. */
  async add({ rows, chunks }: { rows: number; chunks: ChunkInfo[] }, bytes: Uint8Array): Promise<Uint8Array> {
    if (rows === 0) return bytes;
    const size = chunks.reduce((sum, chunk) => sum + chunk.size, 0);
    this.groups.push({ rows, chunks: chunksAt(await this.append(bytes.subarray(0, size)), chunks) });
    return bytes.subarray(size);
  }

  /** Returns its number of rows. */
  async finish(): Promise<number> {
    // Every page that `encodeColumn` writes has definition levels.
    const fields = this.fields.map((field) => ({ ...field, isRequired: false }));
    await this.append(Buffer.concat(encodeFooter(fields, this.groups, this.codec)));
    return this.groups.reduce((sum, { rows }) => sum + rows, 0);
  }

  /** Returns where the bytes start. */
  private async append(bytes: Uint8Array): Promise<number> {
    if (this.size === 0) await appendFile(this.path, MAGIC, { flag: "w" });
    const start = this.size || MAGIC.length;
    await appendFile(this.path, bytes);
    this.size = start + bytes.length;
    return start;
  }
}
