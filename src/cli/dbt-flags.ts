import { type Command, Option } from "commander";
import { RESOURCE_TYPES } from "../models/node.js";
import { type BuildOptions, INDIRECT_SELECTIONS } from "../models/options.js";
import { optionsFromVariables } from "../models/variables.js";
import { type CommonFlags, withCommonFlags } from "./common.js";

export interface ProjectFlags extends BuildOptions, CommonFlags {
  quiet?: boolean;
  models?: string[];
  resourceTypes?: BuildOptions["resourceType"];
  excludeResourceTypes?: BuildOptions["excludeResourceType"];
}

/** These tune parts of dbt that crivo does not have. Orchestrators pass them, so they are taken and ignored. */
const IGNORED_SWITCHES = [
  "use-colors-file",
  "use-experimental-parser",
  "use-fast-test-edges",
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

const ON_BY_DEFAULT = {
  "write-json": "write no artifacts, such as manifest.json",
  print: "hide what templates print",
  "version-check": "let deps choose a package that asks for another version of dbt",
};

/** Adds a flag with its opposite, as in `--defer` and `--no-defer`, so that either can overrule a variable. */
export function addSwitch(command: Command, flags: string, description: string): Command {
  return command.option(flags, description).addOption(new Option(flags.replace(/.*--/, "--no-")).hideHelp());
}

/** The flags of the commands that compile or run nodes. */
export function withRunFlags(command: Command): Command {
  command
    .option("--threads <count>", "how many nodes run at once", Number)
    .option("--defer-state <dir>", "the artifacts to defer to, if not those of --state");
  addSwitch(command, "-x, --fail-fast", "start no node after one fails");
  addSwitch(command, "--defer", "read what this target lacks from the run in --state");
  return addSwitch(command, "--favor-state", "with --defer, do so for all that is not selected");
}

/** The flags that choose nodes, with those of every command on a dbt project. */
export function withSelectionFlags(command: Command): Command {
  const types = [...RESOURCE_TYPES, "all", "default"];
  const options = [
    new Option("-s, --select <selector...>", "the nodes to take, such as +orders or tag:nightly"),
    new Option("--exclude <selector...>", "the nodes to leave"),
    new Option("--selector <name>", "a selector of selectors.yml"),
    new Option("--indirect-selection <mode>", "which tests come with their parents").choices(
      INDIRECT_SELECTIONS,
    ),
    new Option("--resource-type <type...>", "only nodes of these types").choices(types),
    new Option("--exclude-resource-type <type...>", "no nodes of these types").choices(types),
  ];
  for (const each of options) command.addOption(each);
  for (const flags of [
    "-m, --models <selector...>",
    "--resource-types <type...>",
    "--exclude-resource-types <type...>",
  ])
    command.addOption(new Option(flags).hideHelp());
  return withProjectFlags(command);
}

/** The flags that every command on a dbt project takes. */
export function withProjectFlags(command: Command): Command {
  const options = [
    new Option("--state <dir>", "an earlier run's artifacts, for state: and result:"),
    new Option("--project-dir <dir>", "the folder of dbt_project.yml"),
    new Option("--profiles-dir <dir>", "the folder of profiles.yml"),
    new Option("--profile <name>", "a profile other than the project's"),
    new Option("-t, --target <name>", "a target other than the profile's default"),
    new Option("--target-path <dir>", "where artifacts go"),
    new Option("--vars <yaml>", "variables, such as '{day: 2026-01-31}'"),
    new Option(
      "--warn-error-options <yaml>",
      "warnings to treat as errors or to silence, such as '{error: all}'",
    ),
  ];
  const hidden = [
    ...IGNORED_SWITCHES.flatMap((name) => [`--${name}`, `--no-${name}`]),
    ...IGNORED_VALUES.map((name) => `--${name} <value>`),
  ];
  for (const each of options) command.addOption(each);
  for (const flags of hidden) command.addOption(new Option(flags).hideHelp());
  addSwitch(command, "--warn-error", "treat warnings as errors");
  addSwitch(command, "-q, --quiet", "print only results and failures");
  for (const [name, description] of Object.entries(ON_BY_DEFAULT))
    command.addOption(new Option(`--${name}`).hideHelp()).option(`--no-${name}`, description);
  return withCommonFlags(command).hook("preAction", applyVariables);
}

/** Fills in the flags that were not typed from their `DBT_*` variables. */
function applyVariables(command: Command): void {
  const isSet = (key: string): boolean => command.getOptionValue(key) !== undefined;
  // `--resource-type` is also spelled in the plural.
  const unset = command.options
    .map((option) => option.attributeName())
    .filter((key) => !isSet(key) && !isSet(`${key}s`));
  for (const [key, value] of Object.entries(optionsFromVariables(unset))) command.setOptionValue(key, value);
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
    const named = program.commands.find((command) => command.name() === name);
    const options = (named?.commands[0] ?? named)?.options ?? [];
    const before = options.find(({ long, short }) => [long, short].includes(args[index - 1]));
    return options.some(({ long }) => long === "--project-dir") && !before?.required;
  });
  return at < 0 ? args : [...args.slice(at), ...args.slice(0, at)];
}
