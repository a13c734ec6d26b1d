import type { Command } from "commander";
import { plural } from "../text.js";
import { jsonFlag, print } from "./common.js";

export function addInit(program: Command): void {
  program
    .command("init")
    .description("copy a pack to edit")
    .argument("<pack>", "transactions, cnpj or ted")
    .argument("[dir]", "where to put it (default: the pack's name)")
    .option("--force", "overwrite files that exist")
    .addOption(jsonFlag())
    .action(async (pack: string, dir: string | undefined, flags: { force?: boolean; json?: boolean }) => {
      const result = await (await import("../packs.js")).init(pack, dir, flags);
      print(result, flags, () =>
        [`Wrote ${plural(result.files.length, "file")} to ${result.dir}:`, ...result.files].join("\n  "),
      );
    });
}
