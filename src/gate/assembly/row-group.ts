import { Arena, byteLength, copyInto, int32 } from "../../parquet/bytes.js";
import { type Chunk, type ChunkInfo, encodeColumn } from "../../parquet/chunk.js";
import { Column, Values } from "../../parquet/column.js";
import { withDictionary } from "../../parquet/dictionary.js";
import { type ParquetFile, readColumn } from "../../parquet/reader.js";
import { type PhysicalType, TYPES } from "../../parquet/schema.js";
import { type Run, rowsIn, splice } from "../../parquet/splice.js";
import { statisticsOf } from "../../parquet/statistics.js";
import { compress } from "../../parquet/zstd.js";
import { CHANGED, GroupVerdicts } from "./group-verdicts.js";

/** What a thread does in an assembly: one row group of the spool becomes one of good rows and one of flagged rows. */

/** Where a published column's cells come from. */
export interface ColumnSource {
  /** The spool's column, for the cells that did not change. Without one, they are NULL. */
  spooled?: string;
  /** The verdicts' columns that say which cells changed, and to what. */
  changes?: { flag: string; value: string };
  /** The text of every cell. */
  constant?: string;
}

export interface GroupJob {
  /** With only this row group. */
  spool: ParquetFile;
  /** The `dq_n` of its first row. */
  first: number;
  /** With the row groups that may have verdicts on its rows. */
  verdicts: ParquetFile;
  good: ColumnSource[];
  /** The spool's columns that a flagged row has after those of its verdict. */
  flagged: string[];
  /** The memory of an earlier result, for this one. */
  spare?: SharedArrayBuffer;
}

export interface AssembledGroup {
  /** The chunks of `good`, and then those of `flagged`. Shared, since moving a buffer slows all of a thread's typed arrays. */
  bytes: SharedArrayBuffer;
  good: { rows: number; chunks: ChunkInfo[] };
  flagged: { rows: number; chunks: ChunkInfo[] };
  /** How many verdicts were on its rows. */
  verdicts: number;
}

const arena: Arena = new Arena();

export function assembleGroup(job: GroupJob): AssembledGroup {
  arena.clear();
  const verdicts = new GroupVerdicts(job.verdicts, job.first, job.spool.groups[0]?.rows ?? 0, arena);
  const kept = verdicts.goodRuns();
  const good = kept.length === 0 ? [] : job.good.map((source) => goodChunk(source, kept, job, verdicts));
  const { inSpool, inVerdicts } = verdicts.flaggedRuns();
  const flagged =
    inSpool.length === 0
      ? []
      : [
          ...job.verdicts.fields.map(({ name }) => flaggedChunk(job.verdicts, name, inVerdicts)),
          ...job.flagged.map((name) => flaggedChunk(job.spool, name, inSpool)),
        ];
  const parts = [...good, ...flagged].flatMap((chunk) => chunk.parts);
  const size = byteLength(parts);
  const bytes = job.spare && job.spare.byteLength >= size ? job.spare : new SharedArrayBuffer(2 * size);
  copyInto(Buffer.from(bytes), parts);
  return {
    bytes,
    good: { rows: rowsIn(kept), chunks: good.map(({ info }) => info) },
    flagged: { rows: rowsIn(inSpool), chunks: flagged.map(({ info }) => info) },
    verdicts: verdicts.count,
  };
}

function goodChunk(source: ColumnSource, kept: Run[], job: GroupJob, verdicts: GroupVerdicts): Chunk {
  arena.clear();
  const column = goodCells(source, kept, job, verdicts);
  return encodeColumn(column, arena, {
    statistics: statisticsOf(column),
    compress: (page) => compress(arena.join(page)),
  });
}

function goodCells(
  { spooled, changes, constant }: ColumnSource,
  kept: Run[],
  job: GroupJob,
  verdicts: GroupVerdicts,
): Column {
  if (constant !== undefined) return repeated(constant, rowsIn(kept));
  const runs = changes ? verdicts.goodRuns(changes.flag) : kept;
  const changed =
    changes && runs.some(({ source }) => source === CHANGED)
      ? [readColumn(job.verdicts, changes.value, arena)]
      : [];
  const base = spooled
    ? readColumn(job.spool, spooled, arena)
    : nulls(changed[0]?.type ?? TYPES.text, verdicts.groupRows);
  const cells = splice([base, ...changed], runs, arena);
  return cells === base ? base : withDictionary(cells, arena);
}

function flaggedChunk(file: ParquetFile, name: string, runs: Run[]): Chunk {
  arena.clear();
  const { info, parts } = encodeColumn(splice([readColumn(file, name, arena)], runs, arena), arena);
  return { info, parts: [Buffer.concat(parts)] };
}

function nulls(type: PhysicalType, rows: number): Column {
  return new Column(type, rows, arena.take(Math.ceil(rows / 8)).fill(0), 0, arena.take(0));
}

function repeated(text: string, rows: number): Column {
  const value = Buffer.from(text);
  const dictionary = new Values(TYPES.text, 1, arena.join([int32(value.length), value]));
  const present = arena.take(Math.ceil(rows / 8)).fill(0xff);
  return new Column(TYPES.text, rows, present, rows, arena.take(rows).fill(0), dictionary);
}
