import type { Command } from "commander";
import type { BuildCommand, BuildEvent, BuildResult } from "../models/result.js";
import { painterFor, printable } from "../report/terminal.js";
import { addSwitch, optionsOf, type ProjectFlags, withRunFlags, withSelectionFlags } from "./dbt-flags.js";
import { alertFlag, junitFlag, withReporters } from "./reporters.js";

const DESCRIPTIONS: Record<BuildCommand, string> = {
  build: "load a dbt project's seeds, build its models and run its tests",
  run: "build a dbt project's models",
  test: "run a dbt project's data tests and unit tests",
  seed: "load a dbt project's seeds",
  snapshot: "take a dbt project's snapshots",
  compile: "write a dbt project's SQL under target/compiled",
};

export function addBuildCommands(program: Command): void {
  for (const [name, description] of Object.entries(DESCRIPTIONS) as [BuildCommand, string][]) {
    const command = withRunFlags(withSelectionFlags(program.command(name).description(description)));
    if (name !== "test" && name !== "seed") addSwitch(command, "--empty", "give each ref and source no rows");
    if (name !== "test" && name !== "snapshot")
      command.option("-f, --full-refresh", "rebuild incremental models from nothing");
    if (name === "test" || name === "build")
      command.option("--store-failures", "keep each test's failing rows in a table").addOption(junitFlag());
    if (name === "run" || name === "build") {
      command
        .option("--event-time-start <time>", "run microbatch models from this time, in UTC")
        .option("--event-time-end <time>", "and up to this one");
    }
    if (name === "compile")
      command.option("--inline <sql>", "a query of your own, which may call ref and macros");
    if (name === "build")
      command
        .option("--atomic", "publish everything at once, and only if nothing failed")
        .addOption(alertFlag());
    command.action((flags: ProjectFlags) => runCommand(name, optionsOf(flags)));
  }
}

async function runCommand(command: BuildCommand, flags: ProjectFlags): Promise<void> {
  const [{ invoke }, { compiledLines }] = await Promise.all([
    import("../models/commands/index.js"),
    import("../report/dbt-lines.js"),
  ]);
  const linesOf = (result: BuildResult): string[] => compiledLines(result, flags);
  await followRun(flags, (options) => invoke(command, options), command === "compile" ? linesOf : undefined);
}

/** Prints a run as dbt does, and sets the exit code. With `linesOf`, those lines replace the one for each node. */
export async function followRun<Flags extends ProjectFlags, Result extends BuildResult>(
  flags: Flags,
  run: (options: Flags) => Promise<Result>,
  linesOf?: (result: Result) => string[],
): Promise<void> {
  const { closingLines, eventLines } = await import("../report/dbt-lines.js");
  const stream = flags.json ? process.stderr : process.stdout;
  const paint = painterFor(stream);
  const write = (lines: string[]): void => {
    const time = new Date().toISOString().slice(11, 19);
    stream.write(lines.map((line) => `${time}  ${line}\n`).join(""));
  };
  const onEvent = (event: BuildEvent): void => {
    const isMessage = event.kind === "log" || event.kind === "warning";
    if (!flags.quiet && (isMessage || (!flags.json && !linesOf))) write(eventLines(event, paint));
  };
  const result = await withReporters(flags, (options) => run({ ...options, onEvent }));
  if (flags.json) {
    console.log(JSON.stringify(result, null, 2));
  } else {
    for (const line of linesOf?.(result) ?? []) console.log(line);
    const hasTotals = !flags.quiet && (!linesOf || result.command === "compile");
    if (hasTotals || result.status === "error") write(closingLines(result, paint));
  }
  if (result.status === "error") process.exitCode = 1;
}

/** For a command whose standard output is its result. */
export function printWarnings({ quiet }: ProjectFlags): (event: BuildEvent) => void {
  return (event) => {
    if (event.kind === "warning" && !quiet) console.error(`[WARNING]: ${printable(event.message)}`);
  };
}
