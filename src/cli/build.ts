import type { Command } from "commander";
import type { BuildCommand, BuildEvent } from "../models/result.js";
import { painterFor } from "../report/terminal.js";
import { addSwitch, optionsOf, type ProjectFlags, withProjectFlags, withRunFlags } from "./dbt-flags.js";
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
    const command = withRunFlags(withProjectFlags(program.command(name).description(description)));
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
    if (name === "build")
      command
        .option("--atomic", "publish everything at once, and only if nothing failed")
        .addOption(alertFlag());
    command.action((flags: ProjectFlags) => runCommand(name, optionsOf(flags)));
  }
}

async function runCommand(command: BuildCommand, flags: ProjectFlags): Promise<void> {
  const [{ invoke }, { closingLines, compiledLines, eventLines }] = await Promise.all([
    import("../models/commands.js"),
    import("../report/dbt-lines.js"),
  ]);
  const stream = flags.json ? process.stderr : process.stdout;
  const paint = painterFor(stream);
  const write = (lines: string[]): void => {
    const time = new Date().toISOString().slice(11, 19);
    stream.write(lines.map((line) => `${time}  ${line}\n`).join(""));
  };
  const onEvent = (event: BuildEvent): void => {
    const isMessage = event.kind === "log" || event.kind === "warning";
    if (!flags.quiet && (isMessage || (!flags.json && command !== "compile")))
      write(eventLines(event, paint));
  };
  const result = await withReporters(flags, (options) => invoke(command, { ...options, onEvent }));
  if (flags.json) {
    console.log(JSON.stringify(result, null, 2));
  } else {
    for (const line of compiledLines(result, flags)) console.log(line);
    if (!flags.quiet || result.status === "error") write(closingLines(result, paint));
  }
  if (result.status === "error") process.exitCode = 1;
}
