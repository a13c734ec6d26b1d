import type { Command } from "commander";
import type { QueryOptions } from "../destination/query.js";
import { asJson, asLines, asTable } from "../report/rows.js";
import { painterFor } from "../report/terminal.js";
import { type CommonFlags, destinationFlag, withCommonFlags, withProgress } from "./common.js";

export function addSql(program: Command): void {
  const command = program
    .command("sql")
    .description("query a destination, read-only")
    .argument("<query>", "SQL for the destination's engine")
    .addOption(destinationFlag("on"));
  withCommonFlags(command).action(async (text: string, flags: QueryOptions & CommonFlags) => {
    const { queryText } = await import("../report/query-text.js");
    const forPerson = process.stdout.isTTY ? asTable(painterFor(process.stdout)) : asLines;
    const result = await withProgress(flags, (options) =>
      queryText(text, flags.json ? asJson : forPerson, options),
    );
    result.pipe(process.stdout);
  });
}
