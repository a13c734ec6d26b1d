import { inBackground } from "../../errors.js";
import type { ParquetFile } from "../../parquet/reader.js";
import type { Field } from "../../parquet/schema.js";
import { ParquetWriter } from "../../parquet/writer.js";
import type { Workspace } from "../../runtime/workspace.js";
import type { AssembledGroup, ColumnSource, GroupJob } from "./row-group.js";

/** For each thread, so that none waits while the file is written. */
const GROUPS_AHEAD = 3;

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
  const goodFile = new ParquetWriter(
    paths.good,
    columns.map(({ field }) => field),
    "zstd",
  );
  const flaggedFile = new ParquetWriter(paths.flagged, [...verdicts.fields, ...cells], "uncompressed");

  const jobs = groupJobs(assembly, cells);
  const running: Promise<AssembledGroup>[] = [];
  const startNext = (spare?: SharedArrayBuffer): void => {
    const { done, value } = jobs.next();
    if (!done) running.push(inBackground(threads.runFirst("assembleGroup", { ...value, spare })));
  };
  let unused = verdicts.groups.reduce((sum, { rows }) => sum + rows, 0);
  try {
    for (let ahead = 0; ahead < GROUPS_AHEAD * threads.size; ahead++) startNext();
    for (let done = 1; running.length > 0; done++) {
      const group = await (running.shift() as Promise<AssembledGroup>);
      await flaggedFile.add(group.flagged, await goodFile.add(group.good, new Uint8Array(group.bytes)));
      startNext(group.bytes);
      unused -= group.verdicts;
      options.onProgress?.({ kind: "progress", task, done, total: spool.groups.length });
      options.signal?.throwIfAborted();
    }
  } finally {
    await Promise.allSettled(running);
  }
  if (unused !== 0) throw new Error(`${unused} verdicts reached no row.`);
  await flaggedFile.finish();
  return goodFile.finish();
}

function* groupJobs(
  { spool, verdicts, columns }: Assembly,
  cells: readonly Field[],
): Generator<GroupJob, void> {
  const [good, flagged] = [columns.map(({ source }) => source), cells.map(({ name }) => name)];
  // A verdict's first column is `dq_n`.
  const ranges = verdicts.groups.map(({ chunks }) => chunks[0]?.bounds?.map((bound) => bound.readInt32LE()));
  let first = 0;
  for (const group of spool.groups) {
    const end = first + group.rows;
    const groups = verdicts.groups.filter((_, index) => {
      const [least = 0, greatest = end] = ranges[index] ?? [];
      return least < end && greatest >= first;
    });
    yield { spool: located(spool, [group]), first, verdicts: located(verdicts, groups), good, flagged };
    first = end;
  }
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
