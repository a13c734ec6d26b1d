import { mkdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { Option } from "commander";
import type { LoadResult } from "../gate/result.js";
import type { BuildResult } from "../models/result.js";
import { notify, type RunOptions } from "../options.js";
import { withProgress } from "./common.js";

/** The flags that send a result somewhere besides the terminal. */
interface ReporterFlags {
  alert?: string;
  junit?: string;
}

export function alertFlag(): Option {
  return new Option("--alert <url>", "a Slack, Teams or Google Chat webhook to tell when the data fails").env(
    "CRIVO_ALERT",
  );
}

export function junitFlag(): Option {
  return new Option("--junit <file>", "also write the result as JUnit XML");
}

/** Runs a library call as `withProgress` does, then sends the alert and writes the JUnit file. */
export function withReporters<Flags extends object, T extends LoadResult | BuildResult>(
  flags: Flags,
  run: (options: Flags & RunOptions) => Promise<T>,
): Promise<T> {
  const { alert, junit }: ReporterFlags = flags;
  if (!alert && !junit) return withProgress(flags, run);
  return withProgress(flags, async (options) => {
    const [{ checkWebhook, sendAlert }, { toJUnit }] = await Promise.all([
      import("../report/alert.js"),
      import("../report/junit.js"),
    ]);
    if (alert) checkWebhook(alert);
    const result = await run(options);
    const { error } = alert ? await sendAlert(alert, result, options) : {};
    if (error) notify(options, error);
    if (junit) {
      await mkdir(dirname(junit), { recursive: true });
      await writeFile(junit, toJUnit(result));
    }
    return result;
  });
}
