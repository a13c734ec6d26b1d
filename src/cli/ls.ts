import { type Command, Option } from "commander";
import { displayName, type Node, valueAt } from "../models/node.js";
import { printWarnings } from "./build.js";
import { withProgress } from "./common.js";
import { optionsOf, type ProjectFlags, withSelectionFlags } from "./dbt-flags.js";

const DEFAULT_KEYS =
  "name resource_type package_name original_file_path unique_id alias source_name config tags depends_on";

const FORMATS = {
  selector: (node: Node): string => {
    if (["model", "seed", "test", "snapshot", "analysis"].includes(node.resource_type))
      return node.fqn.join(".");
    return `${node.resource_type}:${node.package_name}.${displayName(node)}`;
  },
  name: displayName,
  path: (node: Node): string => node.original_file_path,
  json: (node: Node, keys: string[]): string =>
    JSON.stringify(Object.fromEntries(keys.map((key) => [key, valueAt(node, key.split("."))]))),
};

interface ListFlags extends ProjectFlags {
  output: keyof typeof FORMATS;
  outputKeys?: string[];
}

export function addLs(program: Command): void {
  withSelectionFlags(program.command("ls").alias("list").description("list the nodes of a dbt project"))
    .addOption(
      new Option("--output <format>", "what to print of each")
        .choices(Object.keys(FORMATS))
        .default("selector"),
    )
    .option("--output-keys <key...>", "the keys that --output json prints")
    .action(async (flags: ListFlags) => {
      const { ls } = await import("../models/commands/index.js");
      const given = optionsOf(flags.models ? { ...flags, resourceType: ["model" as const] } : flags);
      const nodes = await withProgress(given, (options) => ls({ ...options, onEvent: printWarnings(flags) }));
      const keys = (flags.outputKeys ?? [DEFAULT_KEYS]).flatMap((text) => text.split(" "));
      if (flags.json) console.log(JSON.stringify(nodes, null, 2));
      else process.stdout.write(nodes.map((node) => `${FORMATS[flags.output](node, keys)}\n`).join(""));
    });
}
