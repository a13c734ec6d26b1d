import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { readText } from "../../authored-file.js";

/** The line of a file, named from the project's root, where a template stands. */
export type LineFinder = (file: string, template: string) => number;

/** Parsed YAML keeps no positions, so the template's first line is looked for in the text. Not found, it is line 1. */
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
