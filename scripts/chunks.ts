import { resolve } from "node:path";
import type { ChunkingContext } from "rolldown";

/** What the usual commands import as they run. A PostgreSQL `build` needs no DuckDB, so that stands apart. */
const PATHS: Record<string, string[]> = {
  cli: ["cli/main"],
  build: ["models/commands/index", "models/adapters/duckdb", "report/dbt-lines"],
  duckdb: ["runtime/duckdb", "backends/duckdb/database"],
  workspace: ["runtime/workspace"],
  load: ["gate/each", "contract/yaml", "backends/folder/database", "report/summary"],
};

let reached: { path: string; modules: Set<string> }[] | undefined;

/**
 * Puts the modules that the same paths need into one file, since Node takes half a millisecond to load each file.
 * Left to itself, the bundler makes a file for each set of commands that share a module: over 70 for one `load`.
 */
export function chunkOf(module: string, context: ChunkingContext): string | undefined {
  reached ??= Object.entries(PATHS).map(([path, roots]) => ({ path, modules: importedBy(roots, context) }));
  const paths = reached.filter(({ modules }) => modules.has(module)).map(({ path }) => path);
  if (paths.includes("cli")) return paths.length > 1 ? "common" : undefined;
  return paths.join("-") || undefined;
}

/** The roots and all that they import, without following `import()`. */
function importedBy(roots: string[], context: ChunkingContext): Set<string> {
  const modules = new Set(roots.map((root) => resolve("src", `${root}.ts`)));
  const unknown = [...modules].find((root) => !context.getModuleInfo(root));
  if (unknown) throw new Error(`scripts/chunks.ts lists ${unknown}, which nothing imports.`);
  for (const module of modules)
    for (const imported of context.getModuleInfo(module)?.importedIds ?? []) modules.add(imported);
  return modules;
}
