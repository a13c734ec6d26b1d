import { inBackground } from "../../../errors.js";
import { THREAD_LIMITS } from "../../../runtime/thread-limits.js";
import type { ThreadPool } from "../../../runtime/threads.js";
import { XmlError } from "../../../xml.js";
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
      pending.push(inBackground(parseOn(threads, piece)));
      if (pending.length === PIECES_AHEAD) yield pending.shift() as Promise<ParsedPiece>;
    }
    yield* pending;
  } finally {
    await Promise.allSettled(pending);
  }
}

async function parseOn(threads: ThreadPool, piece: Piece): Promise<ParsedPiece> {
  const parsed = await threads.run<Piece, ParsedPiece | string>("parseSheetPiece", piece);
  if (typeof parsed === "string") throw new XmlError(parsed);
  return parsed;
}
