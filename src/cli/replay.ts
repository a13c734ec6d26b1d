import type { Command } from "commander";
import type { ReplayOptions } from "../replay/replay.js";
import { painterFor } from "../report/terminal.js";
import { type CommonFlags, destinationFlag, print, withProgress, withWorkspaceFlags } from "./common.js";
import { printError } from "./failure.js";

export function addReplay(program: Command): void {
  const command = program
    .command("replay")
    .description("send quarantined rows through the gate again, and publish those that pass")
    .argument("<contract>", "the contract's file")
    .addOption(destinationFlag("to"))
    .option("--from <file>", "a corrected export, as xlsx or CSV")
    .option("--encoding <name>", "the encoding of a corrected CSV file, such as windows-1252")
    .option("--dry-run", "show the changed cells and the verdicts, and change nothing");
  withWorkspaceFlags(command).action(async (contract: string, flags: ReplayOptions & CommonFlags) => {
    const [{ replay }, { replaySummary }] = await Promise.all([
      import("../replay/replay.js"),
      import("../report/replay-summary.js"),
    ]);
    const result = await withProgress(flags, (options) => replay(contract, options));
    if (result.error) {
      printError(result.error);
      process.exitCode = 1;
    }
    print(result, flags, () => replaySummary(result, painterFor(process.stdout)));
  });
}
