import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { readText } from "../../authored-file.js";

/** Finds the line on which a template appears. `file` is relative to the project's root. */
export type LineFinder = (file: string, template: string) => number;

/** Parsed YAML keeps no positions, so this searches the file's text. It gives line 1 if nothing matches. */
export function lineFinder(projectDir: string): LineFinder {
  const files = new Map<string, string[]>();
  return (file, template) => {
    let lines = files.get(file);
    if (!lines) {
      const path = resolve(projectDir, file);
      lines = existsSync(path) ? readText(path, file).split("\n") : [];
      files.set(file, lines);
    }
    const start = template.replace(/^\{\{ | \}\}$|\n.*/gs, "");
    return lines.findIndex((line) => line.includes(start)) + 1 || 1;
  };
}
