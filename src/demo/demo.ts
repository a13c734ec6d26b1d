import { mkdir, readdir, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type CnpjLoadResult, cnpjLoad } from "../cnpj/load.js";
import { ifMissing, UsageError } from "../errors.js";
import { load } from "../gate/load.js";
import type { LoadResult } from "../gate/result.js";
import { build } from "../models/commands/build.js";
import type { BuildResult } from "../models/result.js";
import type { RunOptions } from "../options.js";
import { init } from "../packs.js";
import { report } from "../report/html/report.js";
import { writeMonth } from "./cnpj-month.js";
import { type SampleOptions, writeTransactions } from "./transactions.js";

export interface DemoResult extends LoadResult {
  dir: string;
  /** The path of the HTML report. */
  report: string;
  /** The build of the TED pack, in the subfolder `ted`. */
  ted: BuildResult;
  /** The load of an invented CNPJ month, in the subfolder `cnpj`. */
  cnpj: CnpjLoadResult;
}

const MARKER = ".crivo-demo";

/** Runs that give the report its trends. One file has its amounts in cents, and trips. */
const EARLIER_DAYS: SampleOptions[] = [
  { rows: 7_400, dirty: 0.012, seed: 2 },
  { rows: 8_900, dirty: 0.016, seed: 3 },
  { rows: 8_200, dirty: 0.01, seed: 4 },
  { rows: 9_100, dirty: 0.014, seed: 5, scale: 100 },
  { rows: 9_500, dirty: 0.013, seed: 6 },
];

/** Generates dirty sample data in a folder and runs the whole flow on it. */
export async function demo(dir = "crivo-demo", options: RunOptions = {}): Promise<DemoResult> {
  await claim(dir);
  await init("transactions", dir, { force: true });
  const input = join(dir, "raw_transactions.csv");
  const loadDay = async (sample: SampleOptions): Promise<LoadResult> => {
    await writeTransactions(input, sample);
    return load(join(dir, "transactions.yml"), input, { ...options, to: dir, force: true });
  };
  for (const day of EARLIER_DAYS) await loadDay(day);
  const result = await loadDay({ rows: 10_000, dirty: 0.02 });
  const { file } = await report({ ...options, on: dir, out: join(dir, "report.html") });
  const ted = await buildTed(join(dir, "ted"), options);
  return { ...result, dir, report: file, ted, cnpj: await loadMonth(join(dir, "cnpj"), options) };
}

async function loadMonth(dir: string, options: RunOptions): Promise<CnpjLoadResult> {
  const from = join(dir, "zips");
  await writeMonth(from, { month: "2026-08", companies: 2000 });
  return cnpjLoad({ ...options, from, to: dir, force: true });
}

async function buildTed(dir: string, options: RunOptions): Promise<BuildResult> {
  await init("ted", dir, { force: true });
  const vars = { sample_path: join(dir, "sample.duckdb") };
  return build({ ...options, projectDir: dir, profilesDir: dir, target: "sample", vars });
}

/** The demo writes over its own files, so it takes only an empty folder or one that it made. */
async function claim(dir: string): Promise<void> {
  await mkdir(dir, { recursive: true });
  const isOwn = await stat(join(dir, MARKER)).catch(ifMissing);
  if (!isOwn && (await readdir(dir)).length > 0)
    throw new UsageError(`${dir} is not empty. Give the demo a new folder.`);
  await writeFile(join(dir, MARKER), "");
}
