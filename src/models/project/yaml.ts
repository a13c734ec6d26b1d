// Contracts use the `yaml` package, for the line of each key. A project may have thousands of files, so it uses
// js-yaml: 500 files of ten columns parse in 0.14 s of CPU against 0.37 s, where all of `crivo ls` takes 1.6 s.

import { existsSync } from "node:fs";
import * as yaml from "js-yaml";
import { readText } from "../../authored-file.js";
import { UsageError } from "../../errors.js";
import { Float } from "../../jinja/index.js";
import { grouped } from "../../text.js";
import { isSettings, type Settings } from "../node.js";

const MAX_ALIASES = 10_000;
/** How many characters the expansion of aliases may add to a file. */
const MAX_EXPANSION = 10_000_000;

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
  // `1.0` must print as such in SQL and in a test's name.
  adjusted(yaml.floatYaml11Tag, (value) => (Number.isInteger(value) ? new Float(value) : value)),
]);

/** With `json`, the last of two equal keys wins, as in dbt. */
const OPTIONS = { schema: SCHEMA, json: true, maxAliases: MAX_ALIASES, maxTotalMergeKeys: MAX_EXPANSION };

/** Reads a mapping. Errors never quote the text, which in a profile may be a password. */
export function parseYaml(text: string, file: string): Settings {
  let settings: unknown;
  try {
    settings = yaml.loadAll(text, OPTIONS)[0] ?? {};
  } catch (error) {
    if (!(error instanceof yaml.YAMLException)) throw error;
    throw new UsageError(`${file}:${(error.mark?.line ?? 0) + 1}: ${error.reason}. Mend the YAML there.`);
  }
  if (!isSettings(settings)) throw new UsageError(`${file}: expected YAML of the form "key: value".`);
  if (text.includes("*") && isLongerThan(text.length + MAX_EXPANSION, settings)) {
    throw new UsageError(
      `${file}: its aliases expand past ${grouped(MAX_EXPANSION)} characters. Look for one that repeats others, or itself.`,
    );
  }
  return settings;
}

/** Measures the expanded size: through aliases, a small file can expand to a huge or endless tree. */
function isLongerThan(limit: number, settings: Settings): boolean {
  const unread: object[] = [settings];
  let length = 0;
  for (let next = unread.pop(); next && length <= limit; next = unread.pop()) {
    for (const value of Object.values(next)) {
      length += typeof value === "string" ? value.length + 1 : 1;
      if (typeof value === "object" && value !== null) unread.push(value);
    }
  }
  return length > limit;
}

export function readYaml(path: string, file: string): Settings | undefined {
  return existsSync(path) ? parseYaml(readText(path, file), file) : undefined;
}

/** A list of mappings, each with a name, as under `models:` or `columns:`. */
export function namedEntries(value: unknown, key: string, file: string): (Settings & { name: string })[] {
  const entries = value ?? [];
  if (!Array.isArray(entries) || !entries.every((entry) => isSettings(entry) && entry.name != null)) {
    throw new UsageError(`${file}: "${key}" must be a list in which each item has a "name".`);
  }
  return entries.map((entry) =>
    typeof entry.name === "string" ? entry : { ...entry, name: String(entry.name) },
  );
}
