import type { Command, Option } from "commander";
import { UsageError } from "../errors.js";
import { quotedList } from "../text.js";

/** The `DBT_*` variables that stand in for each flag, with their older names last. */
const VARIABLES: Record<string, string[]> = {
  defer: ["DEFER", "DEFER_TO_STATE"],
  deferState: ["DEFER_STATE"],
  empty: ["EMPTY"],
  eventTimeEnd: ["EVENT_TIME_END"],
  eventTimeStart: ["EVENT_TIME_START"],
  excludeResourceType: ["EXCLUDE_RESOURCE_TYPES"],
  failFast: ["FAIL_FAST"],
  favorState: ["FAVOR_STATE", "FAVOR_STATE_MODE"],
  fullRefresh: ["FULL_REFRESH"],
  indirectSelection: ["INDIRECT_SELECTION"],
  print: ["PRINT"],
  profile: ["PROFILE"],
  profilesDir: ["PROFILES_DIR"],
  projectDir: ["PROJECT_DIR"],
  quiet: ["QUIET"],
  resourceType: ["RESOURCE_TYPES"],
  state: ["STATE", "ARTIFACT_STATE_PATH"],
  storeFailures: ["STORE_FAILURES"],
  target: ["TARGET"],
  targetPath: ["TARGET_PATH"],
  versionCheck: ["VERSION_CHECK"],
  warnError: ["WARN_ERROR"],
  warnErrorOptions: ["WARN_ERROR_OPTIONS"],
  writeJson: ["WRITE_JSON"],
};

const TRUE = /^(1|true|t|yes|y|on)$/i;
const FALSE = /^(0|false|f|no|n|off)$/i;

/** The values that ask for something that crivo does not do. */
const REFUSED: Record<string, [values: RegExp, feature: string]> = {
  SAMPLE: [/./, "sample its inputs"],
  LOG_FORMAT: [/^json$/i, "write a JSON log"],
  INTROSPECT: [FALSE, "compile without the queries that templates make"],
  UPLOAD_TO_ARTIFACTS_INGEST_API: [TRUE, "upload artifacts"],
};

/** Fills in the flags that were not typed from their `DBT_*` variables. */
export function applyVariables(command: Command): void {
  for (const [suffix, [values, feature]] of Object.entries(REFUSED)) {
    const [name, text] = variable(suffix) ?? [];
    if (text && values.test(text)) throw new UsageError(`crivo does not ${feature}. Unset ${name}.`);
  }
  const isSet = (key: string): boolean => command.getOptionValue(key) !== undefined;
  for (const option of command.options) {
    const key = option.attributeName();
    const found = VARIABLES[key]?.map(variable).find(Boolean);
    // `--resource-type` is also spelled in the plural.
    if (found && !isSet(key) && !isSet(`${key}s`)) command.setOptionValue(key, valueFor(option, ...found));
  }
  if (TRUE.test(variable("NO_PRINT")?.[1] ?? "") && !isSet("print")) command.setOptionValue("print", false);
  if (TRUE.test(variable("SINGLE_THREADED")?.[1] ?? "")) command.setOptionValue("threads", 1);
}

/** As in dbt, an empty variable is not set, and `DBT_ENGINE_X` comes before `DBT_X`. */
function variable(suffix: string): [name: string, text: string] | undefined {
  const name = [`DBT_ENGINE_${suffix}`, `DBT_${suffix}`].find((each) => process.env[each]?.trim());
  return name === undefined ? undefined : [name, String(process.env[name]).trim()];
}

function valueFor({ required, variadic, argChoices }: Option, name: string, text: string): unknown {
  if (!required) {
    if (TRUE.test(text) || FALSE.test(text)) return TRUE.test(text);
    throw new UsageError(`${name} must be true or false, not "${text}".`);
  }
  const values = variadic ? text.split(/\s+/) : [text];
  if (argChoices && !values.every((value) => argChoices.includes(value)))
    throw new UsageError(`${name} takes ${quotedList(argChoices, 20)}, not "${text}".`);
  return variadic ? values : text;
}
