import type { Command } from "commander";
import type { ReportOptions } from "../report/html/report.js";
import { printable } from "../report/terminal.js";
import { type CommonFlags, destinationFlag, print, withCommonFlags, withProgress } from "./common.js";

export function addReport(program: Command): void {
  const command = program
    .command("report")
    .description("write the last runs and the last build as one HTML file")
    .addOption(destinationFlag("on"))
    .option(
      "--project-dir <dir>",
      "a dbt project whose last build to show (default: this folder, if it was built)",
    )
    .option("--target-path <dir>", "that project's artifacts (default: target)")
    .option("--out <file>", "the file to write", "report.html");
  withCommonFlags(command).action(async (flags: ReportOptions & CommonFlags) => {
    const { report } = await import("../report/html/report.js");
    const result = await withProgress(flags, report);
    print(result, flags, () => `Wrote ${printable(result.file)}`);
  });
}
