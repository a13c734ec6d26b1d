import type { Command } from "commander";
import { UsageError } from "../errors.js";
import type { EraseOptions } from "../lifecycle/erase.js";
import type { HistoryOptions } from "../lifecycle/history.js";
import type { PruneOptions } from "../lifecycle/prune.js";
import type { UndoOptions } from "../lifecycle/undo.js";
import { eraseText, historyText, pruneText, undoText } from "../report/lifecycle.js";
import {
  type CommonFlags,
  destinationFlag,
  print,
  repeatable,
  withProgress,
  withWorkspaceFlags,
} from "./common.js";

export function addLifecycleCommands(program: Command): void {
  const command = (name: string, description: string): Command =>
    program.command(name).description(description).addOption(destinationFlag("on"));
  const changing = (name: string, description: string): Command =>
    command(name, description).option("--dry-run", "say what would happen, and change nothing");

  const listing = command("history", "list the runs, newest first")
    .argument("[table]", "only this table's")
    .option("--limit <count>", "only this many", Number);
  withWorkspaceFlags(listing).action(
    async (table: string | undefined, flags: HistoryOptions & CommonFlags) => {
      const { history } = await import("../lifecycle/history.js");
      const runs = await withProgress({ ...flags, table }, history);
      print(runs, flags, () => historyText(runs));
    },
  );

  const undoing = changing("undo", "take back a table's last load, with its quarantine")
    .argument("<table>", "the table's name")
    .option("--batch <name>", "under append, take out this batch instead");
  withWorkspaceFlags(undoing).action(async (table: string, flags: UndoOptions & CommonFlags) => {
    const { undo } = await import("../lifecycle/undo.js");
    const result = await withProgress(flags, (options) => undo(table, options));
    print(result, flags, () => undoText(result));
  });

  const erasing = changing("erase", "remove the rows with a value, and every copy of it that crivo keeps")
    .argument("<table>", "the table's name")
    .option("--match <column=value>", "the rows to remove", repeatable)
    .option(
      "--project-dir <dir>",
      "a dbt project to clear too, and whose models to name; repeatable",
      repeatable,
    )
    .option("--target-path <dir>", "another folder of those projects' artifacts; repeatable", repeatable);
  withWorkspaceFlags(erasing).action(
    async (table: string, flags: Omit<EraseOptions, "match"> & CommonFlags & { match?: string[] }) => {
      const [, column, value = ""] =
        (flags.match?.length === 1 && /^([^=]+)=(.*)$/s.exec(flags.match.join())) || [];
      if (column === undefined)
        throw new UsageError("Give one --match COLUMN=VALUE. To erase several values, run erase for each.");
      const { erase } = await import("../lifecycle/erase.js");
      const result = await withProgress({ ...flags, match: { [column]: value } }, (options) =>
        erase(table, options),
      );
      print(result, flags, () => eraseText(result));
    },
  );

  const pruning = changing("prune", "drop old history, quarantine history and undo data").requiredOption(
    "--older-than <age>",
    "such as 90d or 12h",
  );
  withWorkspaceFlags(pruning).action(async (flags: PruneOptions & CommonFlags) => {
    const { prune } = await import("../lifecycle/prune.js");
    const result = await withProgress(flags, prune);
    print(result, flags, () => pruneText(result));
  });
}
