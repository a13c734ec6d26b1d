import { existsSync } from "node:fs";
import { readFile, rename, writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { ifMissing, UsageError } from "../errors.js";
import type { Spellings } from "./spellings.js";

const LEFT_OUT = "The message quoted an erased value.";

export interface ProjectOptions {
  /** The dbt projects whose last builds say which models read the table, and lose their failed tests' rows. Default: the working directory. */
  projectDir?: string | string[];
  /** Other folders in which those projects were told to keep their artifacts. */
  targetPath?: string | string[];
}

/** Every folder in which the projects may have artifacts. */
export async function targetFolders({ projectDir = [], targetPath = [] }: ProjectOptions): Promise<string[]> {
  const named = [projectDir].flat();
  const { DBT_ENGINE_TARGET_PATH, DBT_TARGET_PATH } = process.env;
  const paths = ["target", DBT_ENGINE_TARGET_PATH || [], DBT_TARGET_PATH || [], targetPath].flat();
  if (named.length === 0 && !existsSync("dbt_project.yml")) return paths.map((path) => resolve(path));
  const { declaredTargetPath, readBasics } = await import("../models/project/project.js");
  const declared = (basics: ReturnType<typeof readBasics>): string[] => {
    try {
      return [declaredTargetPath(basics)];
    } catch (error) {
      if ([targetPath].flat().length > 0) return [];
      throw new UsageError(
        `The target-path of the dbt project in ${basics.dir} depends on how it is built. Give its folder with --target-path.`,
        { cause: error },
      );
    }
  };
  return (named.length > 0 ? named : ["."]).flatMap((dir) =>
    [...declared(readBasics({ projectDir: dir })), ...paths].map((path) => resolve(dir, path)),
  );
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
