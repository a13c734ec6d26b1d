import { existsSync, readFileSync } from "node:fs";
import * as yaml from "js-yaml";
import { UsageError } from "../../errors.js";
import { Float } from "../../jinja/index.js";
import { isSettings, type Settings } from "../node.js";

/** `1.0` must print as such in SQL and in a test's name. */
class WholeFloat extends Float {
  toJSON(): number {
    return this.value;
  }
}

function adjusted<T>(
  tag: yaml.ScalarTagDefinition<T>,
  adjust: (value: T, text: string) => unknown,
): yaml.ScalarTagDefinition {
  return {
    ...tag,
    resolve(text, ...rest): unknown {
      const value = tag.resolve(text, ...rest);
      return value === yaml.NOT_RESOLVED ? value : adjust(value, text);
    },
  };
}

/** YAML 1.1 as Python reads it, where `y` and `n` are text. Dates and very long integers keep their text. */
const SCHEMA: yaml.Schema = new yaml.Schema([
  yaml.strTag,
  yaml.seqTag,
  yaml.mapTag,
  yaml.mergeTag,
  yaml.nullYaml11Tag,
  adjusted(yaml.boolYaml11Tag, (value, text) => (text.length === 1 ? text : value)),
  adjusted(yaml.intYaml11Tag, (value, text) => (Number.isSafeInteger(value) ? value : text)),
  adjusted(yaml.floatYaml11Tag, (value) => (Number.isInteger(value) ? new WholeFloat(value) : value)),
]);

/** Reads a mapping. A fault quotes none of the text, which in a profile may be a password. */
export function parseYaml(text: string, file: string): Settings {
  try {
    // `json` lets a repeated key win, as it does in dbt.
    const settings = yaml.loadAll(text, { schema: SCHEMA, json: true, maxAliases: 10_000 })[0] ?? {};
    if (isSettings(settings)) return settings;
  } catch (error) {
    if (!(error instanceof yaml.YAMLException)) throw error;
    throw new UsageError(`${file}:${(error.mark?.line ?? 0) + 1}: ${error.reason}. Mend the YAML there.`);
  }
  throw new UsageError(`${file}: expected YAML of the form "key: value".`);
}

export function readText(path: string): string {
  return readFileSync(path, "utf8").replace(/^\ufeff/, "");
}

export function readYaml(path: string, file: string): Settings | undefined {
  return existsSync(path) ? parseYaml(readText(path), file) : undefined;
}

/** A list of mappings, each with a name, as under `models:` or `columns:`. */
export function namedEntries(value: unknown, key: string, file: string): (Settings & { name: string })[] {
  const entries = value ?? [];
  if (!Array.isArray(entries) || !entries.every((entry) => isSettings(entry) && entry.name != null)) {
    throw new UsageError(`${file}: "${key}" must be a list in which each item has a "name".`);
  }
  return entries.map((entry) =>
    typeof entry.name === "string" ? entry : { ...entry, name: `${entry.name}` },
  );
}
