import type { Command } from "commander";
import type { DiscardOptions } from "../quarantine/discard.js";
import type { ExportOptions } from "../quarantine/export.js";
import { printable } from "../report/terminal.js";
import { grouped, plural } from "../text.js";
import { type CommonFlags, destinationFlag, print, withProgress, withWorkspaceFlags } from "./common.js";

type Flags<Options> = Options & CommonFlags & { id?: string[] };

export function addQuarantine(program: Command): void {
  const quarantine = program
    .command("quarantine")
    .description("export quarantined rows to correct, or give them up");
  const subcommand = (name: string, description: string): Command =>
    quarantine
      .command(name)
      .description(description)
      .argument("[table]", "the table's name or contract; not needed where there is only one")
      .addOption(destinationFlag("on"))
      .option("--batch <name>", "only the rows of this batch")
      .option("--rule <name>", "only the rows that fail this rule, such as amount.gt")
      .option("--id <dq_id...>", "only these rows");

  const exporting = subcommand("export", "write quarantined rows to a file to correct")
    .option("--out <file>", "a .xlsx or .csv file (default: TABLE-quarantine.xlsx)")
    .option("--force", "replace the file if it exists");
  withWorkspaceFlags(exporting).action(async (table: string | undefined, flags: Flags<ExportOptions>) => {
    const { exportQuarantine } = await import("../quarantine/export.js");
    const result = await withProgress({ ...flags, table, ids: flags.id }, exportQuarantine);
    const nextStep =
      result.rows > 0
        ? 'Correct the cells, then give the file to "crivo replay --from".'
        : "There is nothing to correct.";
    print(result, flags, () =>
      printable(`Wrote ${plural(result.rows, "row")} of ${result.table} to ${result.file}. ${nextStep}`),
    );
  });

  const discarding = subcommand("discard", "give up quarantined rows; the history keeps them")
    .option("--all", "every row")
    .option("--reason <text>", "why, for the history");
  withWorkspaceFlags(discarding).action(async (table: string | undefined, flags: Flags<DiscardOptions>) => {
    const { discardQuarantine } = await import("../quarantine/discard.js");
    const result = await withProgress({ ...flags, table, ids: flags.id }, discardQuarantine);
    print(result, flags, () =>
      printable(
        `${result.table}: ${plural(result.discarded, "row")} discarded, ${grouped(result.remaining)} left in the quarantine.`,
      ),
    );
  });
}
