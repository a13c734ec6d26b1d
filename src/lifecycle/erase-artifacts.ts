import { readFile, rename, writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { ifMissing } from "../errors.js";
import type { Spellings } from "./spellings.js";

const LEFT_OUT = "The message quoted an erased value.";

/** A dbt project's folder of artifacts. */
export function targetFolder(projectDir = "."): string {
  return resolve(projectDir, process.env.DBT_TARGET_PATH || "target");
}

/**
 * Removes from a project's results the messages that quote the value, and the rows of every failed test,
 * since a model may have reshaped the value or put the person's other cells there.
 */
export async function eraseFromArtifacts(folder: string, spellings: Spellings): Promise<void> {
  for (const name of ["last_build.json", "run_results.json", "sources.json"]) {
    const path = resolve(folder, name);
    const text = await readFile(path, "utf8").catch(ifMissing);
    if (text === undefined) continue;
    const artifact: { results?: Record<string, unknown>[] } = JSON.parse(text);
    const before = JSON.stringify(artifact);
    for (const result of artifact.results ?? []) {
      result.sample = undefined;
      for (const key of ["message", "error"]) {
        const message = result[key];
        if (typeof message === "string" && spellings.test("inName", message)) result[key] = LEFT_OUT;
      }
    }
    const after = JSON.stringify(artifact);
    if (after === before) continue;
    // An orchestrator may read the file meanwhile.
    await writeFile(`${path}.erased`, after);
    await rename(`${path}.erased`, path);
  }
}
