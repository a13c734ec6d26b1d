import { UsageError } from "../../errors.js";
import { quotedList } from "../../text.js";
import { isSettings, type Settings, textsOf } from "../node.js";
import type { BuildOptions } from "../options.js";
import { parseYaml } from "./yaml.js";

/** dbt's names for the warnings that crivo gives, as `warn_error_options` lists them. */
export type WarningName =
  | "DepsUnpinned"
  | "JinjaLogWarning"
  | "LogFreshnessResult"
  | "LogTestResult"
  | "MacroNotCalled"
  | "NodeNotFoundOrDisabled"
  | "NoNodeForYamlKey"
  | "NoNodesForSelectionCriteria"
  | "NoNodesSelected"
  | "NoSourceInputs"
  | "NothingToDo";

export type Warn = (message: string, name: WarningName) => void;

const WARNING_LISTS = ["error", "warn", "silence", "include", "exclude"];

/** The options, with the project's `flags` for those that the caller left out. */
export function withProjectFlags<Options extends BuildOptions>(options: Options, flags: Settings): Options {
  if (flags.log_format === "json")
    throw new UsageError(
      'crivo has no JSON log. Remove "log_format" from "flags"; --json prints the result.',
    );
  const switchOf = (name: string): boolean | undefined => {
    if (flags[name] == null || typeof flags[name] === "boolean") return flags[name] ?? undefined;
    throw new UsageError(`The project's flag "${name}" must be true or false.`);
  };
  return {
    ...options,
    warnError: options.warnError ?? switchOf("warn_error"),
    warnErrorOptions: warningLists(options.warnErrorOptions ?? flags.warn_error_options ?? {}),
    failFast: options.failFast ?? switchOf("fail_fast"),
    writeJson: options.writeJson ?? switchOf("write_json"),
    versionCheck: options.versionCheck ?? switchOf("version_check"),
  };
}

/** What becomes of a warning under `--warn-error` and `--warn-error-options`. */
export function levelOf(name: WarningName, options: BuildOptions): "error" | "warn" | "silence" {
  const lists = warningLists(options.warnErrorOptions ?? {});
  const errors = textsOf(lists.error ?? lists.include);
  if (textsOf(lists.silence).includes(name)) return "silence";
  if (options.warnError) return "error";
  if (textsOf(lists.warn ?? lists.exclude).includes(name)) return "warn";
  return errors.some((each) => [name, "all", "*"].includes(each)) ? "error" : "warn";
}

export function warnerFor(options: BuildOptions): Warn {
  return (message, name) => {
    const level = levelOf(name, options);
    if (level === "warn") options.onEvent?.({ kind: "warning", message });
    const flag = options.warnError ? "--warn-error" : "--warn-error-options";
    if (level === "error") throw new UsageError(`${message}\n${flag} makes this warning an error.`);
  };
}

function warningLists(given: unknown): Settings {
  const lists = typeof given === "string" ? parseYaml(given, "--warn-error-options") : given;
  if (isSettings(lists) && Object.keys(lists).every((key) => WARNING_LISTS.includes(key))) return lists;
  throw new UsageError(`--warn-error-options takes ${quotedList(WARNING_LISTS)}, as in '{error: all}'.`);
}
