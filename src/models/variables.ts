import { UsageError } from "../errors.js";
import { quotedList } from "../text.js";
import { RESOURCE_TYPES, type Settings } from "./node.js";
import { INDIRECT_SELECTIONS } from "./options.js";

type Reader = (name: string, text: string) => unknown;

/** The `DBT_*` variables that stand in for each flag, with their older names last. */
const VARIABLES: Record<string, [read: Reader, ...suffixes: string[]]> = {
  defer: [asSwitch, "DEFER", "DEFER_TO_STATE"],
  deferState: [asText, "DEFER_STATE"],
  empty: [asSwitch, "EMPTY"],
  eventTimeEnd: [asText, "EVENT_TIME_END"],
  eventTimeStart: [asText, "EVENT_TIME_START"],
  excludeResourceType: [asTypes, "EXCLUDE_RESOURCE_TYPES"],
  failFast: [asSwitch, "FAIL_FAST"],
  favorState: [asSwitch, "FAVOR_STATE", "FAVOR_STATE_MODE"],
  fullRefresh: [asSwitch, "FULL_REFRESH"],
  indirectSelection: [asSelection, "INDIRECT_SELECTION"],
  print: [asSwitch, "PRINT"],
  profile: [asText, "PROFILE"],
  profilesDir: [asText, "PROFILES_DIR"],
  projectDir: [asText, "PROJECT_DIR"],
  quiet: [asSwitch, "QUIET"],
  resourceType: [asTypes, "RESOURCE_TYPES"],
  state: [asText, "STATE", "ARTIFACT_STATE_PATH"],
  storeFailures: [asSwitch, "STORE_FAILURES"],
  target: [asText, "TARGET"],
  targetPath: [asText, "TARGET_PATH"],
  versionCheck: [asSwitch, "VERSION_CHECK"],
  warnError: [asSwitch, "WARN_ERROR"],
  warnErrorOptions: [asText, "WARN_ERROR_OPTIONS"],
  writeJson: [asSwitch, "WRITE_JSON"],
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

/** The values that the `DBT_*` variables give to these options, which the caller left out. */
export function optionsFromVariables(unset: readonly string[]): Settings {
  for (const [suffix, [values, feature]] of Object.entries(REFUSED)) {
    const [name, text] = variable(suffix) ?? [];
    if (text && values.test(text)) throw new UsageError(`crivo does not ${feature}. Unset ${name}.`);
  }
  const options: Settings = {};
  for (const [key, [read, ...suffixes]] of Object.entries(VARIABLES)) {
    const found = unset.includes(key) && suffixes.map(variable).find(Boolean);
    if (found) options[key] = read(...found);
  }
  if (TRUE.test(variable("NO_PRINT")?.[1] ?? "") && unset.includes("print")) options.print ??= false;
  if (TRUE.test(variable("SINGLE_THREADED")?.[1] ?? "")) options.threads = 1;
  return options;
}

/** As in dbt, an empty variable is not set, and `DBT_ENGINE_X` comes before `DBT_X`. */
function variable(suffix: string): [name: string, text: string] | undefined {
  const name = [`DBT_ENGINE_${suffix}`, `DBT_${suffix}`].find((each) => process.env[each]?.trim());
  return name === undefined ? undefined : [name, String(process.env[name]).trim()];
}

function asText(_name: string, text: string): string {
  return text;
}

function asSwitch(name: string, text: string): boolean {
  if (TRUE.test(text) || FALSE.test(text)) return TRUE.test(text);
  throw new UsageError(`${name} must be true or false, not "${text}".`);
}

function asSelection(name: string, text: string): string {
  return oneOf(INDIRECT_SELECTIONS, name, text);
}

function asTypes(name: string, text: string): string[] {
  return text.split(/\s+/).map((type) => oneOf([...RESOURCE_TYPES, "all", "default"], name, type));
}

function oneOf(choices: readonly string[], name: string, text: string): string {
  if (choices.includes(text)) return text;
  throw new UsageError(`${name} takes ${quotedList(choices, 20)}, not "${text}".`);
}

/** As in dbt, these variables reach only the commands that have their flag. */
const COMMANDS_OF: Record<string, string[]> = {
  empty: ["build", "run", "snapshot", "compile"],
  fullRefresh: ["build", "run", "seed", "compile", "retry"],
  storeFailures: ["build", "test"],
  eventTimeStart: ["build", "run"],
  eventTimeEnd: ["build", "run"],
  ...Object.fromEntries(
    ["indirectSelection", "resourceType", "excludeResourceType"].map((key) => [
      key,
      [
        "build",
        "run",
        "test",
        "seed",
        "snapshot",
        "compile",
        "ls",
        "show",
        "sourceFreshness",
        "docsGenerate",
      ],
    ]),
  ),
};

/** The options of a library function that takes `keys`, filled in from the variables as its command's flags are. */
export function withVariables(command: string, keys: readonly string[], given: Settings = {}): Settings {
  const unset = keys.filter(
    (key) => given[key] === undefined && (COMMANDS_OF[key]?.includes(command) ?? true),
  );
  return { ...given, ...optionsFromVariables(unset) };
}
