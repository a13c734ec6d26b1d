import { inBackground } from "../../../errors.js";
import { THREAD_LIMITS } from "../../../runtime/thread-limits.js";
import type { ThreadPool } from "../../../runtime/threads.js";
import type { Part, Piece } from "./parts.js";
import { type ParsedPiece, parsePiece } from "./piece.js";

/** The main thread cannot feed more threads than this, and each piece that waits takes memory. */
const PIECES_AHEAD = 6;

/** Parses a sheet's pieces, in order. Parsing is most of a workbook's time, so a large sheet takes the run's threads. */
export async function* parsePieces(sheet: Part, threads: ThreadPool): AsyncGenerator<ParsedPiece> {
  if (sheet.size < THREAD_LIMITS.sheetBytes || threads.size < 2) {
    for await (const piece of sheet.pieces("row")) yield parsePiece(piece);
    return;
  }
  const pending: Promise<ParsedPiece>[] = [];
  try {
    for await (const piece of sheet.pieces("row")) {
      // An error loses its class between threads, so a piece that fails is parsed again here.
      const parsed = threads.run<Piece, ParsedPiece>("parseSheetPiece", piece).catch(() => parsePiece(piece));
      pending.push(inBackground(parsed));
      if (pending.length === PIECES_AHEAD) yield pending.shift() as Promise<ParsedPiece>;
    }
    yield* pending;
  } finally {
    await Promise.allSettled(pending);
  }
}
