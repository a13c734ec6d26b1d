import { closeSync, openSync, readSync } from "node:fs";
import { THREAD_LIMITS } from "../../runtime/thread-limits.js";
import { LINE_FEED } from "../ascii.js";
import { notePadded } from "../formats/lines.js";
import { type Findings, type Tally, tallyOf } from "../spool/sink.js";
import type { WrittenPiece } from "./tasks.js";

/** How far to look for a line's start. Without one there is no cut. */
const SEARCH_BYTES = 1 << 16;

/** Where a file's pieces start, and then its size. A cut comes before an ASCII byte, which is no byte order mark. */
export function cutsOf(path: string, size: number, threads: number): number[] {
  const { minPieceBytes, maxPieceBytes } = THREAD_LIMITS;
  const rounds = Math.ceil(size / (threads * maxPieceBytes));
  const count = threads === 1 ? 1 : Math.min(threads * rounds, Math.floor(size / minPieceBytes));
  const cuts = new Set([0]);
  const buffer = Buffer.allocUnsafe(SEARCH_BYTES);
  const file = openSync(path, "r");
  try {
    for (let piece = 1; piece < count; piece++) {
      const from = Math.floor((piece * size) / count);
      const bytes = buffer.subarray(0, readSync(file, buffer, 0, buffer.length, from));
      const at = bytes.findIndex((byte, index) => byte < 0x80 && bytes[index - 1] === LINE_FEED);
      if (at >= 0 && from + at < size) cuts.add(from + at);
    }
  } finally {
    closeSync(file);
  }
  return [...cuts, size];
}

/** What one reader of all the pieces would have found. */
export function joinFindings(pieces: readonly WrittenPiece[], name: string): Findings {
  const all = pieces.map(({ findings }) => findings);
  const tally = tallyOf(0);
  for (const kind of Object.keys(tally) as (keyof Tally)[])
    tally[kind] = all.reduce((sum, findings) => sum + findings.tally[kind], 0);
  const leftOut = all.flatMap((findings, index) =>
    findings.leftOut.filter(
      (note) =>
        !all
          .slice(0, index)
          .some((earlier) =>
            earlier.leftOut.some(({ kind, name }) => kind === note.kind && name === note.name),
          ),
    ),
  );
  notePadded(
    pieces.reduce((sum, { paddedRows }) => sum + paddedRows, 0),
    { name, leftOut },
  );
  // Delimited text has no typed cell, error or fix of its own.
  const withNul = new Set(all.flatMap((findings) => [...findings.withNul]));
  return { tally, leftOut, withNul, native: new Set(), withErrors: new Set(), fixes: new Map() };
}
