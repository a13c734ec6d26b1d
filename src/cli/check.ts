import type { Command } from "commander";
import type { CheckOptions } from "../gate/check.js";
import { type CommonFlags, encodingFlag, headerFlag, printLoad, withWorkspaceFlags } from "./common.js";
import { junitFlag, withReporters } from "./reporters.js";

export function addCheck(program: Command): void {
  const command = program
    .command("check")
    .description("validate files and write nothing")
    .argument("<contract>", "the contract's file")
    .argument("<input...>", "files, globs, URLs or DEST#TABLE")
    .option("--on <dest>", "judge as a load into this destination would, and only read it")
    .option("--batch <name>", "under append, the batch there that the inputs would replace")
    .option("--rows <n>", "list every reason of the first so many bad rows", Number)
    .addOption(headerFlag())
    .addOption(encodingFlag())
    .addOption(junitFlag());
  withWorkspaceFlags(command).action(
    async (contract: string, inputs: string[], flags: CheckOptions & CommonFlags) => {
      const { check } = await import("../gate/check.js");
      await printLoad(await withReporters(flags, (options) => check(contract, inputs, options)), flags);
    },
  );
}
