import { type Command, Option } from "commander";
import { RESOURCE_TYPES } from "../models/node.js";
import { type BuildOptions, INDIRECT_SELECTIONS } from "../models/options.js";
import { type CommonFlags, withCommonFlags } from "./common.js";

export interface ProjectFlags extends BuildOptions, CommonFlags {
  quiet?: boolean;
  models?: string[];
  resourceTypes?: BuildOptions["resourceType"];
  excludeResourceTypes?: BuildOptions["excludeResourceType"];
}

/** These tune parts of dbt that crivo does not have. Orchestrators pass them, so they are taken and ignored. */
const IGNORED_SWITCHES = [
  "version-check",
  "partial-parse",
  "static-parser",
  "use-colors",
  "send-anonymous-usage-stats",
  "populate-cache",
  "cache-selected-only",
  "show-all-deprecations",
  "debug",
];
const IGNORED_VALUES = ["log-path", "log-level", "log-level-file", "log-format-file", "printer-width"];

function option(flags: string, description: string, variable?: string): Option {
  const made = new Option(flags, description);
  return variable ? made.env(`DBT_${variable}`) : made;
}

/** The flags that every command on a dbt project takes. */
export function withProjectFlags(command: Command): Command {
  const types = [...RESOURCE_TYPES, "all", "default"];
  const options = [
    option("-s, --select <selector...>", "the nodes to take, such as +orders or tag:nightly"),
    option("--exclude <selector...>", "the nodes to leave"),
    option("--selector <name>", "a selector of selectors.yml"),
    option(
      "--indirect-selection <mode>",
      "which tests come with their parents",
      "INDIRECT_SELECTION",
    ).choices(INDIRECT_SELECTIONS),
    option("--resource-type <type...>", "only nodes of these types").choices(types),
    option("--exclude-resource-type <type...>", "no nodes of these types").choices(types),
    option("--state <dir>", "an earlier run's artifacts, for state: and result:", "STATE"),
    option("--project-dir <dir>", "the folder of dbt_project.yml", "PROJECT_DIR"),
    option("--profiles-dir <dir>", "the folder of profiles.yml", "PROFILES_DIR"),
    option("--profile <name>", "a profile other than the project's", "PROFILE"),
    option("-t, --target <name>", "a target other than the profile's default", "TARGET"),
    option("--target-path <dir>", "where artifacts go", "TARGET_PATH"),
    option("--vars <yaml>", "variables, such as '{day: 2026-01-31}'"),
    option("--warn-error", "treat warnings as errors"),
    option("--no-write-json", "write neither manifest.json nor run_results.json"),
    option("-q, --quiet", "print only results and failures"),
  ];
  const hidden = [
    "-m, --models <selector...>",
    "--resource-types <type...>",
    "--exclude-resource-types <type...>",
    ...IGNORED_SWITCHES.flatMap((name) => [`--${name}`, `--no-${name}`]),
    ...IGNORED_VALUES.map((name) => `--${name} <value>`),
  ];
  for (const each of options) command.addOption(each);
  for (const flags of hidden) command.addOption(new Option(flags).hideHelp());
  return withCommonFlags(command);
}

/** Maps dbt's alias flags to the library's options. */
export function optionsOf<T extends ProjectFlags>(flags: T): T {
  return {
    ...flags,
    select: flags.select ?? flags.models,
    resourceType: flags.resourceType ?? flags.resourceTypes,
    excludeResourceType: flags.excludeResourceType ?? flags.excludeResourceTypes,
  };
}

/** dbt takes its flags before the command's name too, as in `dbt --warn-error build`. */
export function commandFirst(program: Command, args: string[]): string[] {
  if (!args[0]?.startsWith("-")) return args;
  const at = args.findIndex((name, index) => {
    const options = program.commands.find((command) => command.name() === name)?.options ?? [];
    const before = options.find(({ long, short }) => [long, short].includes(args[index - 1]));
    return options.some(({ long }) => long === "--project-dir") && !before?.required;
  });
  return at < 0 ? args : [args[at] as string, ...args.toSpliced(at, 1)];
}
