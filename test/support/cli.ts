import { spawn } from "node:child_process";
import { resolve } from "node:path";

export const CLI = resolve("dist/cli/main.js");

type Options = { cwd?: string; env?: Record<string, string | undefined> };

/** Starts the built command. `done` settles when it has ended. */
export function start(args: string[], { cwd, env }: Options = {}) {
  const child = spawn(process.execPath, [CLI, ...args], { cwd, env: { ...process.env, ...env } });
  let [stdout, stderr] = ["", ""];
  child.stdout.setEncoding("utf8").on("data", (text) => (stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (stderr += text));
  const done = new Promise<{ code: number | null; stdout: string; stderr: string }>((resolve) =>
    child.on("close", (code) => resolve({ code, stdout, stderr })),
  );
  return { child, done };
}

export function crivo(args: string[], options?: Options) {
  return start(args, options).done;
}
