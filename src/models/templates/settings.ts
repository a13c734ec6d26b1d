import {
  type Awaitable,
  type Callable,
  define,
  fromJs,
  type Globals,
  hasTemplateSyntax,
  Module,
  parse,
  type Run,
  TemplateError,
  toJs,
  toText,
  type Value,
} from "../../jinja/index.js";
import { builtinGlobals, newRun, pythonLiteral } from "../builtins/index.js";
import { isSettings, type Settings } from "../node.js";
import type { Warn } from "../project/flags.js";
import type { LineFinder } from "../project/lines.js";

const SECRET_PREFIX = "DBT_ENV_SECRET";
const CUSTOM_PREFIX = "DBT_ENV_CUSTOM_ENV_";

/** A conversion inside a block, as in `{% if x %}{{ y | as_bool }}{% endif %}`, which renders as text. */
const CONVERTS_IN_BLOCK = /\{%.*\|\s*as_(bool|number|native)\b/s;

/** These are rendered later, for the node that they belong to. */
const DEFERRED =
  /^\+?((pre|post)[-_]hook|on-run-(start|end)|vars|query-comment|loaded_at_query|sql_header|(data_)?tests)$/;

/** Unwraps a render that cannot be asynchronous: only database calls are, and parsing makes none. */
export function synchronous<T>(value: Awaitable<T>): T {
  return value as T;
}

export function envVar(allowSecrets: boolean, overrides: Record<string, string> = {}): Callable {
  return define("env_var", ["var", "default?"], (given, fallback) => {
    const name = toText(given);
    if (name.startsWith(SECRET_PREFIX) && !allowSecrets) {
      throw new TemplateError(`${name} is a secret, which only profiles.yml may read.`);
    }
    const value = overrides[name] ?? process.env[name] ?? fallback;
    if (value !== undefined) return value;
    throw new TemplateError(
      `The environment variable ${name} is not set. Set it, or give env_var a default.`,
    );
  });
}

/** The `DBT_ENV_CUSTOM_ENV_*` variables, which artifacts record without that prefix. */
export function customEnvironment(): Settings {
  const entries = Object.entries(process.env).filter(([name]) => name.startsWith(CUSTOM_PREFIX));
  return Object.fromEntries(entries.map(([name, value]) => [name.slice(CUSTOM_PREFIX.length), value]));
}

/** Masks secret environment variables, since a database's error may quote a setting of the profile. */
export function withoutEnvSecrets(text: string): string {
  return Object.entries(process.env)
    .flatMap(([name, value]) => (name.startsWith(SECRET_PREFIX) && value?.trim() ? [value] : []))
    .sort((a, b) => b.length - a.length)
    .reduce((shown, secret) => shown.replaceAll(secret, "*****"), text);
}

/** `var`. Without `missing`, a variable that has neither a value nor a default is an error. */
export function varFunction(
  vars: Settings,
  present: (value: unknown, run: Run) => Awaitable<Value>,
  missing?: null,
): Value {
  const call = define("var", ["var_name", "default?"], (given, fallback = missing, run) => {
    const name = toText(given);
    if (Object.hasOwn(vars, name)) return present(vars[name], run);
    if (fallback !== undefined) return fallback;
    throw new TemplateError(`The variable "${name}" is not set. Pass it with --vars, or give var a default.`);
  });
  const has = define("has_var", ["var_name"], (name) => Object.hasOwn(vars, toText(name)));
  return new Module("var", { has_var: has }, call);
}

interface SettingsScope {
  vars: Settings;
  warn: Warn;
  target?: Settings;
  allowSecrets?: boolean;
}

/** What the templates in a YAML file can name. */
export function settingsGlobals({ vars, warn, target, allowSecrets = false }: SettingsScope): Globals {
  const names = new Map(builtinGlobals({ warn }));
  names.set("var", varFunction(vars, fromJs)).set("env_var", envVar(allowSecrets));
  if (target) names.set("target", fromJs(target));
  return (name) => names.get(name);
}

/** Renders, in place, each text in a YAML file's values. */
export function renderSettings(
  settings: Settings,
  file: string,
  globals: Globals,
  lineOf: LineFinder,
): Settings {
  // An alias repeats an object, which must be rendered once.
  const seen = new Set<unknown>();
  const visit = (value: unknown): unknown => {
    if (typeof value === "string") {
      if (!hasTemplateSyntax(value)) return value;
      const template = parse(value, file, lineOf(file, value));
      const rendered = synchronous(template.renderNative(globals, newRun({ native: true })));
      return toJs(CONVERTS_IN_BLOCK.test(value) ? pythonLiteral(rendered) : rendered);
    }
    if ((!Array.isArray(value) && !isSettings(value)) || seen.has(value)) return value;
    seen.add(value);
    const holder = value as Settings;
    for (const key in holder) {
      // At the top of dbt_project.yml, these keys hold configuration and no tests.
      if (!DEFERRED.test(key) || (key.endsWith("tests") && isSettings(holder[key])))
        holder[key] = visit(holder[key]);
    }
    return value;
  };
  return visit(settings) as Settings;
}
