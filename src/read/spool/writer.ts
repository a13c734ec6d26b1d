import { closeSync, constants, openSync, writeSync, writevSync } from "node:fs";
import { byteLength } from "../../parquet/bytes.js";
import type { Chunk } from "../../parquet/chunk.js";
import { chunksAt, type RowGroup } from "../../parquet/footer.js";
import type { CellBlock } from "./pages.js";
import { FillingGroup, type Origins, type SpoolColumn } from "./row-group.js";

/** A spool's file, to which several threads add at once. */
export interface SpoolFile {
  path: string;
  columns: readonly SpoolColumn[];
  /** Its size so far, in shared memory. */
  size: BigInt64Array;
}

/** Row groups whose cells are in the file, and whose origin columns wait until their place among the others is known. */
export interface Segment {
  groups: (RowGroup & { origins: Origins })[];
  /** The columns that have any value. */
  used: Set<string>;
}

/** Lays out one thread's rows as row groups, and writes their cells. */
export class SpoolWriter {
  private filling: FillingGroup | undefined;
  private segment: Segment = { groups: [], used: new Set() };

  constructor(readonly file: SpoolFile) {}

  /** `fields[c]` is the field that holds column `c`, or -1 where the input lacks it. */
  addBlock(block: CellBlock, fields: readonly number[], input: number): void {
    for (let done = 0; done < block.rows; ) {
      this.filling ??= new FillingGroup(this.file.columns);
      done = this.filling.addRows(block, done, fields, input);
      if (this.filling.isFull) this.flush();
    }
  }

  /** Returns the rows that were added since the last call. */
  take(): Segment {
    this.flush();
    const { segment } = this;
    this.segment = { groups: [], used: new Set() };
    return segment;
  }

  private flush(): void {
    const { filling, segment } = this;
    if (!filling?.rows) return;
    const chunks = writeChunks(this.file, filling.chunks());
    segment.groups.push({ rows: filling.rows, chunks, origins: filling.origins() });
    for (const name of filling.usedColumns) segment.used.add(name);
    filling.clear();
  }
}

/** Returns each chunk's entry for the footer. */
export function writeChunks(file: SpoolFile, chunks: readonly Chunk[]): RowGroup["chunks"] {
  const offset = append(
    file,
    chunks.flatMap(({ parts }) => parts),
  );
  return chunksAt(
    offset,
    chunks.map(({ info }) => info),
  );
}

/** Returns where the bytes start. */
export function append({ path, size }: SpoolFile, parts: Uint8Array[]): number {
  const length = byteLength(parts);
  const start = Number(Atomics.add(size, 0, BigInt(length)));
  const file = openSync(path, constants.O_WRONLY | constants.O_CREAT);
  try {
    // A full disk cuts a write short, and only the next one says why.
    for (let done = writevSync(file, parts, start); done < length; )
      done += writeSync(file, Buffer.concat(parts), done, length - done, start + done);
  } finally {
    closeSync(file);
  }
  return start;
}
