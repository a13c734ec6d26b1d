import { isUtf8 } from "node:buffer";
import { readFileSync } from "node:fs";
import { UsageError } from "../../errors.js";
import { withUnixNewlines } from "../../jinja/index.js";

/** A file's text without its byte order mark. Another encoding is refused, since its accents would be lost. */
export function readUtf8(path: string, shown: string): string {
  const text = readFileSync(path, "utf8");
  // A file may also hold the replacement character on purpose.
  const undecoded = text.includes("\ufffd") && !isUtf8(readFileSync(path));
  const faultAt = text.indexOf(undecoded ? "\ufffd" : "\0");
  if (faultAt < 0) return text.replace(/^\ufeff/, "");
  const line = text.slice(0, faultAt).split("\n").length;
  const cause = undecoded ? "the file is not UTF-8" : "the file holds a NUL, as UTF-16 does";
  throw new UsageError(`${shown}:${line}: ${cause}. Save it as UTF-8 text.`);
}

/** A project's SQL, YAML or Markdown, the same on whichever system it was saved. */
export function readText(path: string, shown: string): string {
  return withUnixNewlines(readUtf8(path, shown));
}
