import { type Command, Option } from "commander";
import { UsageError } from "../errors.js";
import type { LoadResult } from "../gate/result.js";
import type { RunOptions } from "../options.js";
import { showProgress } from "../report/progress.js";
import { painterFor } from "../report/terminal.js";
import { Interrupted, printError } from "./failure.js";

export interface CommonFlags extends Pick<RunOptions, "memory" | "tempDir"> {
  json?: boolean;
}

/** Gathers the values of a flag that may be given several times. */
export function repeatable(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** For a command that always opens a workspace, which can therefore start before the command's code is loaded. */
export function withWorkspaceFlags(command: Command): Command {
  return withCommonFlags(command).hook("preAction", async () =>
    (await import("../runtime/workspace.js")).openAhead(),
  );
}

export function withCommonFlags(command: Command): Command {
  return command
    .option("--memory <size>", "the most memory to use, such as 1GB; more work spills to disk")
    .option("--temp-dir <dir>", "where scratch files go")
    .addOption(jsonFlag());
}

export function jsonFlag(): Option {
  return new Option("--json", "print the result as one JSON value");
}

export function encodingFlag(): Option {
  return new Option("--encoding <name>", "the inputs' encoding, such as windows-1252");
}

/** Gathers each `--header` into the option `headers`. */
export function headerFlag(): Option {
  const option = new Option("--header <header>", "send 'Name: value' with each HTTP input; may be repeated");
  option.attributeName = () => "headers";
  return option.argParser((line, headers?: Record<string, string>) => {
    const colon = line.indexOf(":");
    // Commander's own error would print the argument, which may be a token.
    if (colon < 1) throw new UsageError("Write --header as 'Name: value', in quotes.");
    const [name, value] = [line.slice(0, colon).trim().toLowerCase(), line.slice(colon + 1).trim()];
    return { ...headers, [name]: headers?.[name] ? `${headers[name]}, ${value}` : value };
  });
}

export function destinationFlag(name: "to" | "on"): Option {
  return new Option(`--${name} <dest>`, "a folder, a .duckdb file, or a postgres:// or trino:// URL").env(
    "CRIVO_DEST",
  );
}

/** Runs a library call with progress on stderr. A first Ctrl-C lets it clean up; a second ends it at once. */
export async function withProgress<Flags, T>(
  flags: Flags,
  run: (options: Flags & RunOptions) => Promise<T>,
): Promise<T> {
  const controller = new AbortController();
  const stopListening = (): unknown => process.off("SIGINT", interrupt).off("SIGTERM", interrupt);
  const interrupt = (signal: NodeJS.Signals): void => {
    stopListening();
    controller.abort(new Interrupted(signal === "SIGINT" ? 130 : 143));
  };
  process.on("SIGINT", interrupt).on("SIGTERM", interrupt);
  const progress = await showProgress(process.stderr);
  try {
    return await run({ ...flags, signal: controller.signal, onProgress: progress.onProgress });
  } finally {
    stopListening();
    progress.stop();
  }
}

/** Prints a result as JSON or for a person, as the flags ask. */
export function print(result: unknown, { json }: CommonFlags, forPerson: () => string): void {
  console.log(json ? JSON.stringify(result, null, 2) : forPerson());
}

/** Prints a run of the gate, and sets the exit code by it. */
export async function printLoad(result: LoadResult, flags: CommonFlags): Promise<void> {
  const [{ summary }, { hasFailed, loadWithoutSensitive }] = await Promise.all([
    import("../report/summary.js"),
    import("../gate/result.js"),
  ]);
  if (result.error) printError(result.error);
  print(loadWithoutSensitive(result), flags, () => summary(result, painterFor(process.stdout)));
  if (hasFailed(result)) process.exitCode = 1;
}
