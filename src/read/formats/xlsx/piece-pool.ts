import { on } from "node:events";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { inBackground } from "../../../errors.js";
import { PACKAGE_DIR } from "../../../package.js";
import { XmlError } from "../../../xml.js";
import type { Piece } from "./parts.js";
import { type ParsedPiece, parsePiece } from "./piece.js";

/** Below this much XML, threads cost more to start than they save. */
const MIN_THREAD_BYTES = 8 << 20;
/** The main thread cannot feed more. */
const MAX_THREADS = 4;
/** What a thread takes, with room to spare for the rest of the run. */
const MEMORY_PER_THREAD = 300e6;
const PIECES_PER_THREAD = 3;

/** Parses a sheet's pieces, in order. Parsing is most of a workbook's time, so a large sheet takes several threads. */
export async function* parsePieces(
  pieces: AsyncIterable<Piece>,
  sheetBytes: number,
  memory: number,
): AsyncGenerator<ParsedPiece> {
  const count = Math.min(MAX_THREADS, availableParallelism(), Math.floor(memory / MEMORY_PER_THREAD));
  if (sheetBytes < MIN_THREAD_BYTES || count < 2) {
    for await (const piece of pieces) yield parsePiece(piece);
    return;
  }
  const threads = Array.from({ length: count }, () => new PieceThread());
  const pending: Promise<ParsedPiece>[] = [];
  let sent = 0;
  try {
    for await (const piece of pieces) {
      pending.push(inBackground((threads[sent++ % count] as PieceThread).parse(piece)));
      if (pending.length === count * PIECES_PER_THREAD) yield pending.shift() as Promise<ParsedPiece>;
    }
    yield* pending;
  } finally {
    await Promise.all(threads.map(({ worker }) => worker.terminate()));
  }
}

class PieceThread {
  readonly worker = new Worker(join(PACKAGE_DIR, "dist/read/formats/xlsx/piece-thread.js"), {
    execArgv: [],
    resourceLimits: { maxYoungGenerationSizeMb: 12 },
  });
  private readonly replies = on(this.worker, "message");

  async parse(piece: Piece): Promise<ParsedPiece> {
    this.worker.postMessage(piece, [piece.xml.buffer]);
    const { done, value } = await this.replies.next();
    if (done) throw new Error("A workbook's thread has ended.");
    const [reply] = value as [ParsedPiece | string];
    if (typeof reply === "string") throw new XmlError(reply);
    return reply;
  }
}
