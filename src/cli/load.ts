import { type Command, Option } from "commander";
import type { LoadFilesOptions } from "../gate/each.js";
import {
  type CommonFlags,
  destinationFlag,
  encodingFlag,
  headerFlag,
  printLoad,
  withWorkspaceFlags,
} from "./common.js";
import { alertFlag, withReporters } from "./reporters.js";

export function addLoad(program: Command): void {
  const command = program
    .command("load")
    .description("validate files, publish the good rows and quarantine the rest")
    .argument("<contract>", "the contract's file")
    .argument("<input...>", "files, globs, URLs or DEST#TABLE")
    .addOption(destinationFlag("to"))
    .addOption(new Option("--format <format>", "the files of a folder").choices(["parquet", "csv"]))
    .option("--batch <name>", "name the batch; under append, the same name again replaces it")
    .option(
      "--each",
      "load each file in its own commit, in name order; one that fails does not stop the rest",
    )
    .option("--allow-empty", "succeed when an input matches no file")
    .addOption(headerFlag())
    .addOption(encodingFlag())
    .option("--accept", "publish although the breaker or a batch rule objects")
    .option("--adopt", "under append or merge, take over an existing table and keep its rows")
    .option("--force", "under replace, load again, or replace a table that crivo did not create")
    .addOption(alertFlag());
  withWorkspaceFlags(command).action(
    async (contract: string, inputs: string[], flags: LoadFilesOptions & CommonFlags) => {
      const { loadFiles } = await import("../gate/each.js");
      await printLoad(await withReporters(flags, (options) => loadFiles(contract, inputs, options)), flags);
    },
  );
}
