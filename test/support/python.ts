import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

/** Where `.ci/run` installs Python with pyarrow, fastparquet, pandas and openpyxl. */
const PYTHON = join(homedir(), ".cache/crivo/python/bin/python");

export const hasPython = existsSync(PYTHON);

/** Runs a script, which finds `args` in `sys.argv[1:]`, and returns what it prints. */
export async function python(script: string, ...args: string[]) {
  const options = { maxBuffer: 1 << 28, env: { ...process.env, PYTHONUTF8: "1" } };
  return (await promisify(execFile)(PYTHON, ["-c", script, ...args], options)).stdout;
}
