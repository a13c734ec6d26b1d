import { existsSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { UsageError } from "../../errors.js";
import { isWithin } from "../deps/archive.js";
import { textsOf } from "../node.js";
import type { ProjectOptions } from "../options.js";
import { PROJECT_FILE, sourceFolders } from "../project/packages.js";
import { readBasics } from "../project/project.js";
import type { CleanResult } from "../result.js";

/** Deletes the project's `clean-targets`. If one is outside the project or holds its code, it deletes none. */
export async function clean(given: ProjectOptions = {}): Promise<CleanResult> {
  const { dir, options, settings, renderEarly } = readBasics(given);
  const paths = renderEarly(
    Object.fromEntries(Object.entries(settings).filter(([key]) => /-(paths?|targets)$/.test(key))),
    PROJECT_FILE,
  );
  const targets = textsOf(paths["clean-targets"] ?? options.targetPath ?? paths["target-path"] ?? "target");
  const removed = targets.map((each) => resolve(dir, each)).filter((path) => existsSync(path));
  const kept = [PROJECT_FILE, ...sourceFolders(paths)].map((each) => resolve(dir, each));
  for (const path of removed) {
    if (!isWithin(path, dir) || kept.some((each) => isWithin(each, path)))
      throw new UsageError(
        `${path} is outside the project or holds its code, so nothing was deleted. Correct "clean-targets" in ${PROJECT_FILE}.`,
      );
  }
  for (const path of removed) rmSync(path, { recursive: true, force: true });
  return { removed };
}
