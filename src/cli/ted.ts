import type { Command } from "commander";
import type { TedFetchOptions } from "../ted/fetch.js";
import { plural } from "../text.js";
import { type CommonFlags, jsonFlag, print, withProgress } from "./common.js";

export function addTed(program: Command): void {
  program
    .command("ted")
    .description("Brazil's federal budget transfers")
    .command("fetch")
    .description("save the Transferegov tables as files for the gate")
    .requiredOption("--out <dir>", "where to save them, such as data/transferegov")
    .option("--base-url <url>", "the API's address (default: Transferegov's)")
    .addOption(jsonFlag())
    .action(async (flags: TedFetchOptions & CommonFlags) => {
      const result = await withProgress(flags, (await import("../ted/fetch.js")).tedFetch);
      print(result, flags, () =>
        Object.values(result.tables)
          .map(({ file, rows }) => `${file}: ${plural(rows, "record")}`)
          .join("\n"),
      );
    });
}
