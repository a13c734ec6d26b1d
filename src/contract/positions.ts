import type { Contract, Problem } from "./model.js";

/** Where a value lies in its record: `path` in JSON, and `at` in a fixed-width line. */

/** The keys of a path. `geometry.coordinates[0]` has three, and `\.` is a dot within a key. */
export function pathKeys(path: string): string[] {
  const keys = [""];
  for (const [token, index] of path.replace(/^\$\./, "").matchAll(/\\.|\[(\d+)\]|./gs)) {
    if (index !== undefined) keys.push(index);
    else if (token === ".") keys.push("");
    else keys.push(`${keys.pop()}${token.replace(/^\\(?=.)/s, "")}`);
  }
  return keys;
}

/** The path that `pathKeys` reads as these keys. */
export function pathText(keys: readonly string[]): string {
  return keys.map((key) => key.replace(/[\\.[]|^\$$/g, "\\$&")).join(".") || "$.";
}

/** Offsets in characters, from 0 and without the end: `13-24` is 12 to 24. */
export function rangeOf(at: string | number): { start: number; end: number } {
  const [first = 0, last = first] = String(at).split("-").map(Number);
  return { start: first - 1, end: last };
}

export function* positionProblems({ columns, read }: Contract): Generator<Problem> {
  const isFixedWidth = columns.some(({ at }) => at !== undefined);
  const paths = new Map<string, string>();
  for (const { name, at, path, optional } of columns) {
    if (at !== undefined && rangeOf(at).start >= rangeOf(at).end) {
      const message = `${at} ends before it starts. Give the first and the last character, as in 13-24.`;
      yield { path: ["columns", name, "at"], message };
    }
    if (isFixedWidth && at === undefined && !optional) {
      const message = `other columns have "at", so the file is fixed-width. Give "${name}" its characters too, as in "at: 13-24".`;
      yield { path: ["columns", name], message };
    }
    if (path === undefined) continue;
    const rival = paths.get(pathText(pathKeys(path)));
    if (rival) yield { path: ["columns", name, "path"], message: `"${rival}" has the same path.` };
    paths.set(pathText(pathKeys(path)), name);
  }
  for (const key of ["escape", "quote"] as const) {
    if (read[key] !== undefined && read[key] === read.delimiter)
      yield { path: ["read", key], message: `${key} and delimiter must differ.` };
  }
  try {
    new RegExp(read.only_rows ?? "");
  } catch {
    yield { path: ["read", "only_rows"], message: "expected a regular expression, such as ^3." };
  }
}
