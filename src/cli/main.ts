#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import { codeOf } from "../errors.js";
import { VERSION } from "../package.js";
import { addBuildCommands } from "./build.js";
import { addCheck } from "./check.js";
import { addCnpj } from "./cnpj.js";
import { addDbtCommands } from "./dbt-commands.js";
import { commandFirst } from "./dbt-flags.js";
import { addDemo } from "./demo.js";
import { reportError, usageMessage } from "./failure.js";
import { addInfer } from "./infer.js";
import { addInit } from "./init.js";
import { addLifecycleCommands } from "./lifecycle.js";
import { addLoad } from "./load.js";
import { addLs } from "./ls.js";
import { addQuarantine } from "./quarantine.js";
import { addRecipe } from "./recipe.js";
import { addReplay } from "./replay.js";
import { addReport } from "./report.js";
import { addSql } from "./sql.js";
import { addTed } from "./ted.js";

const program: Command = new Command("crivo")
  .description(
    "Gets messy files into Parquet, DuckDB or PostgreSQL. No bad row gets through, and none is lost.",
  )
  .version(VERSION)
  .showHelpAfterError("Add --help to see the options.")
  .configureOutput({ outputError: (text, write) => write(usageMessage(text)) })
  .exitOverride();

// Each command's file holds only its flags; the code behind it is imported when it runs.
for (const add of [
  addDemo,
  addInit,
  addInfer,
  addCheck,
  addLoad,
  addQuarantine,
  addReplay,
  addLifecycleCommands,
  addSql,
  addCnpj,
  addTed,
  addBuildCommands,
  addLs,
  addDbtCommands,
  addRecipe,
  addReport,
])
  add(program);

// A reader such as `head` may close the pipe early. Any other error means that output was lost.
process.stdout.once("error", (error) =>
  process.exit(codeOf(error) === "EPIPE" ? undefined : reportError(error)),
);

try {
  await program.parseAsync(commandFirst(program, process.argv.slice(2)), { from: "user" });
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else process.exitCode = reportError(error);
}

// With all work done and all output written, this spares Node the freeing of its heap.
process.once("beforeExit", () => process.exit());
