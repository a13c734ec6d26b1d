import type { Command } from "commander";
import type { InferOptions } from "../infer/infer.js";
import {
  type CommonFlags,
  encodingFlag,
  headerFlag,
  print,
  withProgress,
  withWorkspaceFlags,
} from "./common.js";

export function addInfer(program: Command): void {
  const command = program
    .command("infer")
    .description("print a starting contract for a file")
    .argument("<input...>", "files, globs, URLs or DEST#TABLE of one layout")
    .option("--name <table>", "the table's name (default: the file's)")
    .addOption(headerFlag())
    .option("--sheet <name>", "a workbook's sheet, by name or number (default: the first with a table)")
    .addOption(encodingFlag());
  withWorkspaceFlags(command).action(async (inputs: string[], flags: InferOptions & CommonFlags) => {
    const { infer } = await import("../infer/infer.js");
    const result = await withProgress(flags, (options) => infer(inputs, options));
    print(result, flags, () => result.yaml.trimEnd());
  });
}
