import { spawn } from "node:child_process";
import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

/** Generated inputs are kept here between runs. */
export const DATA_DIR: string = process.env.CRIVO_BENCH_DIR ?? join(tmpdir(), "crivo-bench");

export const CRIVO: string[] = [process.execPath, resolve("dist/cli/main.js")];

export interface Runner {
  name: string;
  command: string[];
  cwd?: string;
  env?: Record<string, string>;
  /** Runs before each timing, and is not part of it. */
  prepare?(): unknown;
}

export interface Timing {
  seconds: number;
  /** The largest resident size of any one process. */
  megabytes: number;
  stdout: string;
}

/** Times a whole process. GNU time reports its memory. */
export async function time({ name, command, cwd, env, prepare }: Runner): Promise<Timing> {
  await prepare?.();
  mkdirSync(DATA_DIR, { recursive: true });
  const report = join(DATA_DIR, `memory-${process.pid}`);
  const start = performance.now();
  const child = spawn("time", ["-f", "%M", "-o", report, ...command], {
    cwd,
    env: { ...process.env, ...env },
  });
  let [stdout, stderr] = ["", ""];
  child.stdout.on("data", (text) => (stdout += text));
  child.stderr.on("data", (text) => (stderr += text));
  const code = await new Promise((done, fail) => child.on("close", done).on("error", fail));
  const seconds = (performance.now() - start) / 1000;
  if (code !== 0)
    throw new Error(`${name} exited with ${code}:\n${stdout.slice(-2000)}\n${stderr.slice(-2000)}`);
  const megabytes = Math.round((Number(readFileSync(report, "utf8")) * 1024) / 1e6);
  rmSync(report);
  return { seconds, megabytes, stdout };
}

/**
 * Runs each in turn for several rounds, prints the medians with their ratio to the first runner's, and returns them.
 * `verify` checks after the first round that all gave the same result.
 */
export async function race(
  title: string,
  runners: Runner[],
  rounds = 3,
  verify?: () => Promise<void>,
): Promise<Timing[]> {
  const timings: Timing[][] = runners.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, runner] of runners.entries()) timings[index]?.push(await time(runner));
    if (round === 0) await verify?.();
  }
  const medians = timings.map(
    (each) => each.toSorted((a, b) => a.seconds - b.seconds)[rounds >> 1] as Timing,
  );
  console.log(title);
  for (const [index, { seconds, megabytes }] of medians.entries()) {
    const ratio = index === 0 ? "" : `  ${(seconds / (medians[0]?.seconds ?? 1)).toFixed(2)}×`;
    const all = timings[index]?.map((timing) => timing.seconds.toFixed(2)).join(" ");
    console.log(
      `  ${runners[index]?.name.padEnd(24)} ${seconds.toFixed(2).padStart(7)} s ${String(megabytes).padStart(6)} MB${ratio}  (${all})`,
    );
  }
  return medians;
}
