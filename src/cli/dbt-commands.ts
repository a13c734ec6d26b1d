import { type Command, Option } from "commander";
import type {
  DepsOptions,
  DocsOptions,
  FreshnessOptions,
  OperationOptions,
  ShowOptions,
} from "../models/options.js";
import type { BuildEvent, BuildResult } from "../models/result.js";
import { painterFor, printable, printableLines } from "../report/terminal.js";
import { followRun, printWarnings } from "./build.js";
import { print, withProgress } from "./common.js";
import {
  optionsOf,
  type ProjectFlags,
  withProjectFlags,
  withRunFlags,
  withSelectionFlags,
} from "./dbt-flags.js";

/** dbt's commands other than those that build and list. */
export function addDbtCommands(program: Command): void {
  for (const add of [
    addDeps,
    addSource,
    addRunOperation,
    addShow,
    addRetry,
    addDocs,
    addParse,
    addDebug,
    addClean,
  ])
    add(program);
}

function addDeps(program: Command): void {
  withProjectFlags(program.command("deps").description("install a dbt project's packages"))
    .option("--upgrade", "choose versions anew, whatever package-lock.yml says")
    .option("--lock", "only write package-lock.yml")
    .action(async (flags: ProjectFlags & DepsOptions) => {
      const { deps } = await import("../models/deps/deps.js");
      const result = await withProgress(flags, (options) =>
        deps({ ...options, onEvent: printWarnings(flags) }),
      );
      const lines = result.packages.map(({ name, version, revision }) =>
        printable(`${flags.lock ? "Locked" : "Installed"} ${name} ${version ?? revision ?? ""}`.trim()),
      );
      if (result.lockChanged) lines.push("Wrote package-lock.yml");
      if (flags.json || !flags.quiet)
        print(result, flags, () => lines.join("\n") || "The project names no packages.");
    });
}

function addSource(program: Command): void {
  const source = program.command("source").description("check a dbt project's sources");
  withRunFlags(
    withSelectionFlags(source.command("freshness").description("check how old each source's newest row is")),
  )
    .option("-o, --output <file>", "where to write the results, if not to target/sources.json")
    .action(async (flags: ProjectFlags & FreshnessOptions) => {
      const { sourceFreshness } = await import("../models/commands/index.js");
      await followRun(optionsOf(flags), sourceFreshness);
    });
}

function addRunOperation(program: Command): void {
  withRunFlags(
    withProjectFlags(program.command("run-operation <macro>").description("call a macro of a dbt project")),
  )
    .option("--args <yaml>", "its arguments, such as '{days: 30}'")
    .action(async (macro: string, flags: ProjectFlags & OperationOptions) => {
      const { runOperation } = await import("../models/commands/index.js");
      await followRun(
        flags,
        (options) => runOperation(macro, options),
        () => [],
      );
    });
}

function addShow(program: Command): void {
  withRunFlags(
    withSelectionFlags(program.command("show").description("print the first rows of a dbt model's query")),
  )
    .option("--inline <sql>", "a query of your own, which may call ref and macros")
    .option("--limit <count>", "how many rows: 5 by default, and -1 for all", Number)
    .addOption(new Option("--output <format>", "how to print them").choices(["text", "json"]))
    .action(async (flags: ProjectFlags & ShowOptions & { output?: string }) => {
      const [{ show }, { tableLines }, { objectMaker }] = await Promise.all([
        import("../models/commands/index.js"),
        import("../report/rows.js"),
        import("../runtime/engine.js"),
      ]);
      const linesOf = ({ results }: BuildResult): string[] =>
        results.flatMap(({ name, preview }) => {
          if (!preview) return [];
          if (flags.output === "json")
            return JSON.stringify(
              { ...(!flags.inline && { node: name }), show: preview.rows.map(objectMaker(preview.columns)) },
              null,
              2,
            );
          const heading = flags.quiet || flags.inline ? [] : [`Previewing node '${printable(name)}':`];
          return [...heading, ...tableLines(preview, painterFor(process.stdout))];
        });
      await followRun(optionsOf(flags), show, linesOf);
    });
}

function addRetry(program: Command): void {
  withRunFlags(
    withProjectFlags(
      program.command("retry").description("run again what failed or was skipped in a dbt project"),
    ),
  )
    .option("-f, --full-refresh", "rebuild incremental models from nothing")
    .action(async (flags: ProjectFlags) => {
      const { retry } = await import("../models/commands/index.js");
      await followRun(flags, retry);
    });
}

function addDocs(program: Command): void {
  const docs = program.command("docs").description("describe a dbt project's tables");
  withRunFlags(
    withSelectionFlags(docs.command("generate").description("write manifest.json and catalog.json")),
  )
    .option("--no-compile", "do not compile the nodes first")
    .option("--empty-catalog", "do not ask the database for its tables")
    .action(async (flags: ProjectFlags & DocsOptions) => {
      const { docsGenerate } = await import("../models/commands/index.js");
      await followRun(optionsOf(flags), docsGenerate, ({ catalogPath }) =>
        flags.quiet ? [] : [`Catalog written to ${catalogPath}`],
      );
    });
}

function addParse(program: Command): void {
  withProjectFlags(
    program.command("parse").description("check a dbt project and write its manifest.json"),
  ).action(async (flags: ProjectFlags) => {
    const [{ parse }, { eventLines }] = await Promise.all([
      import("../models/commands/index.js"),
      import("../report/dbt-lines.js"),
    ]);
    const result = await withProgress(flags, (options) =>
      parse({ ...options, onEvent: printWarnings(flags) }),
    );
    const found: BuildEvent = { kind: "found", counts: result.counts };
    if (flags.json || !flags.quiet)
      print(result, flags, () => eventLines(found, painterFor(process.stdout)).join("\n"));
  });
}

function addDebug(program: Command): void {
  withProjectFlags(program.command("debug").description("check a dbt project's profile and connection"))
    .addOption(new Option("--connection").hideHelp())
    .action(async (flags: ProjectFlags) => {
      const { debug } = await import("../models/commands/index.js");
      const result = await withProgress(flags, debug);
      const lines = result.checks.map(
        ({ name, status, message }) =>
          `${status === "pass" ? "OK   " : "ERROR"} ${name}: ${printableLines(message)}`,
      );
      if (result.status === "error") process.exitCode = 1;
      else lines.push("All checks passed!");
      print(result, flags, () => lines.join("\n"));
    });
}

function addClean(program: Command): void {
  withProjectFlags(program.command("clean").description("delete a dbt project's clean-targets")).action(
    async (flags: ProjectFlags) => {
      const { clean } = await import("../models/commands/clean.js");
      const result = await withProgress(flags, clean);
      const lines = result.removed.map((path) => `Deleted ${printable(path)}`);
      if (flags.json || !flags.quiet) print(result, flags, () => lines.join("\n") || "Nothing to delete.");
    },
  );
}
