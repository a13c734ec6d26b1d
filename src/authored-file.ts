import { isUtf8 } from "node:buffer";
import { readFileSync } from "node:fs";
import { UsageError } from "./errors.js";

/** A file's text without its byte order mark. Another encoding is refused, since its accents would be lost. */
export function utf8Text(bytes: Buffer, shown: string): string {
  const text = bytes.toString();
  const isDecoded = isUtf8(bytes);
  const faultAt = text.indexOf(isDecoded ? "\0" : "\ufffd");
  if (faultAt < 0) return text.replace(/^\ufeff/, "");
  const line = text.slice(0, faultAt).split("\n").length;
  const cause = isDecoded ? "the file holds a NUL, as UTF-16 does" : "the file is not UTF-8";
  throw new UsageError(`${shown}:${line}: ${cause}. Save it as UTF-8 text.`);
}

/** The text of a contract, recipe or model, with line ends normalized so that every checkout reads the same. */
export function authoredText(bytes: Buffer, shown: string): string {
  return utf8Text(bytes, shown).replace(/\r\n?/g, "\n");
}

export function readText(path: string, shown: string): string {
  return authoredText(readFileSync(path), shown);
}
