import { mkdir, readdir, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { ifMissing, UsageError } from "../errors.js";
import { load } from "../gate/load.js";
import type { LoadResult } from "../gate/result.js";
import type { RunOptions } from "../options.js";
import { init } from "../packs.js";
import { writeTransactions } from "./transactions.js";

export interface DemoResult extends LoadResult {
  dir: string;
}

const MARKER = ".crivo-demo";

/** Generates dirty sample data in a folder and runs the whole flow on it. */
export async function demo(dir = "crivo-demo", options: RunOptions = {}): Promise<DemoResult> {
  await claim(dir);
  await init("transactions", dir, { force: true });
  const input = join(dir, "raw_transactions.csv");
  await writeTransactions(input, { rows: 10_000, dirty: 0.02 });
  return { ...(await load(join(dir, "transactions.yml"), input, { ...options, to: dir, force: true })), dir };
}

/** The demo writes over its own files, so it takes only an empty folder or one that it made. */
async function claim(dir: string): Promise<void> {
  await mkdir(dir, { recursive: true });
  const isOwn = await stat(join(dir, MARKER)).catch(ifMissing);
  if (!isOwn && (await readdir(dir)).length > 0)
    throw new UsageError(`${dir} is not empty. Give the demo a new folder.`);
  await writeFile(join(dir, MARKER), "");
}
