import { closeSync, constants, openSync, writeSync, writevSync } from "node:fs";
import { type Chunk, encodeChunks, type Group } from "./chunk.js";
import { byteLength, type CellBlock } from "./pages.js";
import { type Origins, RowGroup, type SpoolColumn } from "./row-group.js";

/** A spool's file, to which several threads add at once. */
export interface SpoolFile {
  path: string;
  columns: readonly SpoolColumn[];
  /** Its size so far, in shared memory. */
  size: BigInt64Array;
}

/** Row groups whose cells are in the file, and whose origin columns wait until their place among the others is known. */
export interface Segment {
  groups: (Group & { origins: Origins })[];
  /** The columns that have any value. */
  used: Set<string>;
}

/** Lays out one thread's rows as row groups, and writes their cells. */
export class SpoolWriter {
  private filling: RowGroup | undefined;
  private segment: Segment = { groups: [], used: new Set() };

  constructor(readonly file: SpoolFile) {}

  /** `fields[c]` is the field that holds column `c`, or -1 where the input lacks it. */
  addBlock(block: CellBlock, fields: readonly number[], input: number): void {
    const { bounds, width, rows, lines } = block;
    if (rows === 0) return;
    this.filling ??= new RowGroup(this.file.columns);
    const taken = Math.min(rows, this.filling.room);
    this.filling.addBlock({ ...block, rows: taken }, fields, input);
    if (this.filling.isFull) this.flush();
    const rest = {
      rows: rows - taken,
      bounds: bounds.subarray(2 * width * taken),
      lines: lines.subarray(taken),
    };
    this.addBlock({ ...block, ...rest }, fields, input);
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
    const columns = writeChunks(this.file, filling.chunks(), filling.rows);
    segment.groups.push({ rows: filling.rows, columns, origins: filling.origins() });
    for (const name of filling.usedColumns) segment.used.add(name);
    filling.clear();
  }
}

/** Returns each chunk's entry for the footer. */
export function writeChunks(file: SpoolFile, chunks: readonly Chunk[], rows: number): Group["columns"] {
  const { bytes, entriesAt } = encodeChunks(chunks, rows);
  return entriesAt(append(file, bytes));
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
