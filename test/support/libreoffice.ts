import { execFile, spawnSync } from "node:child_process";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { folder } from "./files.js";

export const hasLibreOffice = spawnSync("sh", ["-c", "command -v soffice"]).status === 0;

/** Opens and saves these workbooks in one start of LibreOffice, and returns the saved copies. */
export async function savedByLibreOffice(paths: string[]) {
  const out = folder();
  const profile = `-env:UserInstallation=${pathToFileURL(folder())}`;
  await promisify(execFile)("soffice", [
    profile,
    "--headless",
    "--convert-to",
    "xlsx",
    "--outdir",
    out,
    ...paths,
  ]);
  return paths.map((path) => join(out, basename(path)));
}
