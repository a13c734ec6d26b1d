import type { Command } from "commander";
import type { QueryOptions } from "../destination/query.js";
import { toObjects } from "../engine/engine.js";
import { rowsAsLines, rowsAsTable } from "../report/rows.js";
import { painterFor } from "../report/terminal.js";
import { attended, type CommonFlags, destinationFlag, withCommonFlags } from "./common.js";

export function addSql(program: Command): void {
  const command = program
    .command("sql")
    .description("query a destination, read-only")
    .argument("<query>", "SQL for the destination's engine")
    .addOption(destinationFlag("on"));
  withCommonFlags(command).action(async (text: string, flags: QueryOptions & CommonFlags) => {
    const { queryResult } = await import("../destination/query.js");
    const result = await attended(flags, (options) => queryResult(text, options));
    if (flags.json) console.log(JSON.stringify(toObjects(result)));
    else if (process.stdout.isTTY) console.log(rowsAsTable(result, painterFor(process.stdout)));
    else console.log(rowsAsLines(result));
  });
}
