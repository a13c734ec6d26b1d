import { type Command, Option } from "commander";
import type { OutOption, QueryOptions } from "../destination/query.js";
import { asJson, asLines, asTable } from "../report/rows.js";
import { painterFor, printable } from "../report/terminal.js";
import { plural } from "../text.js";
import { type CommonFlags, destinationFlag, print, withProgress, withWorkspaceFlags } from "./common.js";

export type QueryFlags = QueryOptions & Partial<OutOption> & CommonFlags;

export function addSql(program: Command): void {
  const command = program
    .command("sql")
    .description("query a destination, read-only")
    .argument("<query>", "SQL for the destination's engine")
    .addOption(destinationFlag("on"))
    .addOption(outFlag());
  withWorkspaceFlags(command).action((text: string, flags: QueryFlags) => printQuery(text, flags));
}

export function outFlag(): Option {
  return new Option("--out <file>", "write the rows to a .csv, .xlsx, .jsonl or .parquet file");
}

/** Prints a query's rows, or writes them to `--out`. A terminal shows only the columns `shown`, if they are given. */
export async function printQuery(text: string, flags: QueryFlags, shown?: readonly string[]): Promise<void> {
  const { out } = flags;
  if (out !== undefined) {
    const { query } = await import("../destination/query.js");
    const written = await withProgress(flags, (options) => query(text, { ...options, out }));
    const lines = [...written.notices, `Wrote ${plural(written.rows, "row")} to ${out}.`];
    return print(written, flags, () => lines.map(printable).join("\n"));
  }
  const { queryText } = await import("../report/query-text.js");
  const forPerson = process.stdout.isTTY ? asTable(painterFor(process.stdout), shown) : asLines;
  const result = await withProgress(flags, (options) =>
    queryText(text, flags.json ? asJson : forPerson, options),
  );
  result.pipe(process.stdout);
}
