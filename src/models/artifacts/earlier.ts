import { existsSync } from "node:fs";
import { join } from "node:path";
import { readText } from "../../authored-file.js";
import { UsageError } from "../../errors.js";
import { type Settings, settingsOf } from "../node.js";

/** An artifact of an earlier run, by crivo or dbt. `advice` says what to do if it is not there. */
export function readArtifact(folder: string | undefined, name: string, advice: string): Settings {
  const path = folder === undefined ? undefined : join(folder, name);
  if (!path || !existsSync(path)) throw new UsageError(advice);
  try {
    return settingsOf(JSON.parse(readText(path, path)));
  } catch {
    throw new UsageError(`${path} is not JSON. Name another folder with --state.`);
  }
}
