import { createHash } from "node:crypto";
import { join } from "node:path";
import { UsageError } from "../../errors.js";
import { fromJs, toJson } from "../../jinja/index.js";
import { quotedList } from "../../text.js";
import { isSettings, listOf, type Settings, settingsOf } from "../node.js";
import { readYaml } from "../project/yaml.js";

/** The keys that each kind of package may leave out, with dbt's defaults, which count in the lock file's hash. */
const OPTIONAL = {
  package: { install_prerelease: false },
  git: { revision: null, "warn-unpinned": null, subdirectory: null },
  tarball: {},
  local: {},
} satisfies Record<string, Settings>;

export type PackageKind = keyof typeof OPTIONAL;

const KINDS = Object.keys(OPTIONAL) as PackageKind[];
const REQUIRED: Partial<Record<PackageKind, string>> = { package: "version", tarball: "name" };

/** One entry under `packages`. */
export interface Declaration {
  kind: PackageKind;
  /** The hub's name, the address or the path. It may hold a secret. */
  location: string;
  settings: Settings;
  /** As written, where a secret is still a call to `env_var`. */
  unrendered: Settings;
  /** The file or package that asks for it, for messages. */
  origin: string;
}

export type Render = (settings: Settings, file: string) => Settings;

/** What the project in this folder asks for. `prefix` goes before its files' names in messages. */
export function readDeclarations(dir: string, prefix: string, render: Render): Declaration[] {
  const files = ["packages.yml", "dependencies.yml"].flatMap((name) => {
    const { packages } = readYaml(join(dir, name), prefix + name) ?? {};
    return packages === undefined ? [] : [declarationsOf(packages, prefix + name, render)];
  });
  if (files.length > 1)
    throw new UsageError(`${prefix}packages.yml and dependencies.yml both list packages. Keep them in one.`);
  return files.flat();
}

export function declarationsOf(entries: unknown, origin: string, render?: Render): Declaration[] {
  return listOf(entries).map((entry) => {
    const unrendered = settingsOf(entry);
    const settings = render?.({ ...unrendered, ...copyOfVersions(unrendered) }, origin) ?? unrendered;
    if ("private" in settings)
      throw new UsageError(
        `${origin}: "private" packages need dbt's platform. Name the repository under "git".`,
      );
    const [kind, ...others] = KINDS.filter((each) => settings[each]);
    if (!kind || others.length > 0)
      throw new UsageError(`${origin}: each package needs one of ${quotedList(KINDS)}.`);
    const required = REQUIRED[kind];
    if (required && !settings[required])
      throw new UsageError(`${origin}: a "${kind}" entry needs a "${required}".`);
    const known = [kind, ...listOf(required), "name", ...Object.keys(OPTIONAL[kind])].map(String);
    const unknown = Object.keys(settings).find((key) => !known.includes(key));
    if (unknown && render)
      throw new UsageError(
        `${origin}: a "${kind}" entry has no "${unknown}". It takes ${quotedList(known)}.`,
      );
    return { kind, location: String(settings[kind]), settings, unrendered, origin };
  });
}

/** The `sha1_hash` of package-lock.yml, by which dbt and crivo know that it still answers to packages.yml. */
export function hashOf(declarations: readonly Declaration[]): string {
  const lines = declarations.map(({ kind, settings, unrendered }) =>
    toJson(fromJs(withSortedKeys({ ...OPTIONAL[kind], ...settings, unrendered }))),
  );
  return createHash("sha1").update(lines.sort().join("\n")).digest("hex");
}

/** Rendering works in place, and must leave the list as written. */
function copyOfVersions({ version }: Settings): Settings {
  return Array.isArray(version) ? { version: [...version] } : {};
}

function withSortedKeys(value: unknown): unknown {
  if (!isSettings(value)) return value;
  return Object.fromEntries(
    Object.keys(value)
      .sort()
      .map((key) => [key, withSortedKeys(value[key])]),
  );
}
