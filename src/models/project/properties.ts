import { readText } from "../../authored-file.js";
import { UsageError } from "../../errors.js";
import { type ColumnInfo, isSettings, listOf, type Settings, settingsOf, textsOf } from "../node.js";
import { FOLDER_KINDS, type Package, type PackageFile } from "./packages.js";
import { namedEntries, parseYaml } from "./yaml.js";

/** What a YAML file says of one model, seed, source or the like. */
export interface Entry {
  file: PackageFile;
  body: Settings & { name: string };
}

/** The semantic layer has templates of its own, which stay as they are. */
const RENDERED = new Set([
  "models",
  "seeds",
  "snapshots",
  "analyses",
  "sources",
  "exposures",
  "data_tests",
  "unit_tests",
  "groups",
  "macros",
]);

/** The YAML files that describe a package's nodes. */
export class Properties {
  private readonly documents: { file: PackageFile; settings: Settings }[];

  constructor(
    home: Package,
    private readonly render: (settings: Settings, file: string) => Settings,
  ) {
    const files = FOLDER_KINDS.flatMap((kind) => home.files(kind, ".yml", ".yaml"));
    this.documents = [...new Map(files.map((file) => [file.original, file])).values()].map((file) => ({
      file,
      settings: parseYaml(readText(file.absolute, file.shown), file.shown),
    }));
  }

  /** The entries under a top-level key, such as `models`. */
  entries(key: string): Entry[] {
    return this.documents.flatMap(({ file, settings }) =>
      namedEntries(settings[key], key, file.shown).map((body) => ({
        file,
        body: RENDERED.has(key) ? (this.render(body, file.shown) as Entry["body"]) : body,
      })),
    );
  }

  /** Those entries by the name of the file that they describe, with one for each version of a model. */
  byFileName(key: string): Map<string, Entry> {
    const found = new Map<string, Entry>();
    for (const entry of this.entries(key).flatMap(versionsOf)) {
      const name = String(entry.body.defined_in ?? entry.body.name);
      const other = found.get(name)?.file.shown;
      if (other)
        throw new UsageError(`${entry.file.shown}: "${name}" is also described in ${other}. Keep one.`);
      found.set(name, entry);
    }
    return found;
  }
}

function versionsOf({ file, body }: Entry): Entry[] {
  const versions = listOf(body.versions).map(settingsOf);
  if (versions.length === 0) return [{ file, body }];
  const numbers = versions.map(({ v }) => v);
  const latest =
    body.latest_version ??
    numbers.sort((a, b) => Number(b) - Number(a) || String(b).localeCompare(String(a)))[0];
  return versions.map((version) => {
    const listed = listOf(version.columns).map(settingsOf);
    const own = listed.filter(({ name }) => name !== undefined);
    const { include = "all", exclude } = listed.find(({ name }) => name === undefined) ?? {};
    const inherited = namedEntries(body.columns, "columns", file.shown).filter(
      ({ name }) =>
        (!Array.isArray(include) || include.includes(name)) &&
        !textsOf(exclude).includes(name) &&
        !own.some((column) => column.name === name),
    );
    const config = { ...settingsOf(body.config), ...settingsOf(version.config) };
    const defaults = { defined_in: `${body.name}_v${version.v}`, latest_version: latest };
    return { file, body: { ...body, ...defaults, ...version, config, columns: [...inherited, ...own] } };
  });
}

/** An entry's configuration, with the keys that older projects write beside `config`. */
export function configOf(body: Settings): Settings[] {
  const beside = ["tags", "meta", "access", "group", "docs"].filter((key) => body[key] != null);
  return [Object.fromEntries(beside.map((key) => [key, body[key]])), settingsOf(body.config)];
}

/** An entry's constraints, with the keys that dbt gives each. */
export function constraintsOf({ constraints }: Settings): Settings[] {
  const defaults = {
    type: null,
    name: null,
    expression: null,
    warn_unenforced: true,
    warn_unsupported: true,
    to: null,
    to_columns: [],
  };
  return listOf(constraints)
    .filter(isSettings)
    .map((each) => ({ ...defaults, ...each }));
}

/** Each column as the manifest shows it, with the entry that holds its tests. */
export function columnsOf(body: Settings, file: PackageFile): [ColumnInfo, Settings][] {
  return namedEntries(body.columns, "columns", file.shown).map((entry) => {
    const config = settingsOf(entry.config);
    const column = {
      name: entry.name,
      description: String(entry.description ?? ""),
      data_type: entry.data_type ?? null,
      quote: entry.quote ?? null,
      constraints: constraintsOf(entry),
      tags: [...textsOf(entry.tags), ...textsOf(config.tags)],
      meta: { ...settingsOf(entry.meta), ...settingsOf(config.meta) },
      config: { meta: {}, tags: [], ...config },
      granularity: entry.granularity ?? null,
      doc_blocks: [],
    };
    return [column, entry];
  });
}
