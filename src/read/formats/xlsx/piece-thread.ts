import { parentPort } from "node:worker_threads";
import { XmlError } from "../../../xml.js";
import type { Piece } from "./parts.js";
import { parsePiece } from "./piece.js";

parentPort?.on("message", (piece: Piece) => {
  try {
    const parsed = parsePiece(piece);
    parentPort?.postMessage(parsed, [parsed.tags.buffer, parsed.values.buffer]);
  } catch (error) {
    if (!(error instanceof XmlError)) throw error;
    parentPort?.postMessage(error.message);
  }
});
