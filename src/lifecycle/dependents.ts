import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { StoredTable } from "../database/catalog.js";
import { withDependents } from "../destination/lineage.js";
import { ifMissing } from "../errors.js";
import { displayName } from "../sql/column-type.js";

/** What is needed of dbt's `manifest.json`. */
interface Manifest {
  sources?: Record<string, { identifier?: string; name: string }>;
  nodes?: Record<
    string,
    { resource_type: string; schema: string; alias: string; config?: { materialized?: string } }
  >;
  child_map?: Record<string, string[]>;
}

/** The tables that recipes built from these, directly or not. */
export function recipeTablesOn(sources: readonly StoredTable[], tables: readonly StoredTable[]): string[] {
  const names = sources.map(displayName);
  return withDependents(tables, ({ inputs }) => names.some((name) => Object.hasOwn(inputs, name))).flatMap(
    ({ outputs }) => outputs,
  );
}

/** The models and snapshots that a dbt project built on a source of this name, by its last manifest. */
export async function modelTablesOn(name: string, targetFolder: string): Promise<string[]> {
  const text = await readFile(join(targetFolder, "manifest.json"), "utf8").catch(ifMissing);
  const { sources = {}, nodes = {}, child_map: children = {} }: Manifest = JSON.parse(text ?? "{}");
  const reached = new Set(
    Object.keys(sources).filter((key) => (sources[key]?.identifier ?? sources[key]?.name) === name),
  );
  for (const key of reached) for (const child of children[key] ?? []) reached.add(child);
  return [...reached]
    .flatMap((key) => nodes[key] ?? [])
    .filter(
      ({ resource_type, config }) =>
        ["model", "snapshot"].includes(resource_type) && config?.materialized !== "ephemeral",
    )
    .map(({ schema, alias }) => `${schema}.${alias}`);
}
