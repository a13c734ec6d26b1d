import { existsSync, readdirSync, statSync } from "node:fs";
import { dirname, join, posix, relative, resolve } from "node:path";
import { UsageError } from "../../errors.js";
import { listOf, type Settings, settingsOf, textsOf } from "../node.js";
import { readYaml } from "./yaml.js";

export const PROJECT_FILE = "dbt_project.yml";

export interface PackageFile {
  /** Relative to the folder for its type, such as `models`. All these paths use forward slashes. */
  path: string;
  original: string;
  absolute: string;
  /** The path relative to the project's root, for messages. */
  shown: string;
}

const DEFAULT_FOLDERS = {
  model: "models",
  seed: "seeds",
  test: "tests",
  macro: "macros",
  analysis: "analyses",
  snapshot: "snapshots",
} as const;

export type FolderKind = keyof typeof DEFAULT_FOLDERS;

export const FOLDER_KINDS = Object.keys(DEFAULT_FOLDERS) as FolderKind[];

export function sourceFolders(settings: Settings, kinds: readonly FolderKind[] = FOLDER_KINDS): string[] {
  return kinds.flatMap((kind) => textsOf(settings[`${kind}-paths`] ?? DEFAULT_FOLDERS[kind]));
}

/** The root project, or a package that it uses. */
export class Package {
  readonly name: string;
  private readonly listed = new Map<FolderKind, PackageFile[]>();

  /** `prefix` is the package's path relative to the root project. */
  constructor(
    readonly dir: string,
    readonly prefix: string,
    readonly settings: Settings,
  ) {
    if (typeof settings.name !== "string" || !/^[^\d\W]\w*$/.test(settings.name)) {
      throw new UsageError(`${join(prefix, PROJECT_FILE)}: set "name" to letters, digits and underscores.`);
    }
    this.name = settings.name;
  }

  files(kind: FolderKind, ...extensions: string[]): PackageFile[] {
    let files = this.listed.get(kind);
    if (!files) {
      const folders = sourceFolders(this.settings, [kind]);
      files = folders.flatMap((folder) => (existsSync(join(this.dir, folder)) ? this.walk(folder, "") : []));
      this.listed.set(kind, files);
    }
    return files.filter(({ path }) => extensions.includes(posix.extname(path).toLowerCase()));
  }

  private walk(folder: string, under: string): PackageFile[] {
    const entries = readdirSync(join(this.dir, folder, under), { withFileTypes: true });
    const files: PackageFile[] = [];
    const nested: PackageFile[][] = [];
    for (const entry of entries) {
      // Skip editors' backup and lock files.
      if (/^[.#~]/.test(entry.name)) continue;
      const path = under + entry.name;
      const original = posix.join(folder, path);
      if (entry.isDirectory()) nested.push(this.walk(folder, `${path}/`));
      else files.push({ path, original, absolute: `${this.dir}/${original}`, shown: this.prefix + original });
    }
    return files.concat(...nested);
  }
}

export function findProjectDir(given: string | undefined): string {
  for (let dir = resolve(given ?? "."); ; dir = dirname(dir)) {
    if (existsSync(join(dir, PROJECT_FILE))) return dir;
    if (given !== undefined || dir === dirname(dir)) {
      throw new UsageError(
        `There is no ${PROJECT_FILE} in ${resolve(given ?? ".")}. Name the project's folder with --project-dir.`,
      );
    }
  }
}

/** The root project, then the installed packages, then the local ones that are not installed. */
export function findPackages(
  rootDir: string,
  render: (settings: Settings, file: string) => Settings,
): Package[] {
  const open = (dir: string): Package => {
    const prefix = dir === rootDir ? "" : `${relative(rootDir, dir)}/`;
    const settings = readYaml(join(dir, PROJECT_FILE), prefix + PROJECT_FILE);
    if (!settings) throw new UsageError(`The package at ${dir} has no ${PROJECT_FILE}. Check packages.yml.`);
    return new Package(dir, prefix, render(settings, prefix + PROJECT_FILE));
  };
  const root = open(rootDir);
  const installDir = resolve(rootDir, String(root.settings["packages-install-path"] ?? "dbt_packages"));
  const installed = (existsSync(installDir) ? readdirSync(installDir) : [])
    .map((name) => join(installDir, name))
    .filter(
      (dir) => statSync(dir, { throwIfNoEntry: false })?.isDirectory() && existsSync(join(dir, PROJECT_FILE)),
    );
  const packages = new Map([root, ...installed.map(open)].map((each) => [each.name, each]));
  for (const { dir, prefix } of packages.values()) {
    const declared = ["packages.yml", "dependencies.yml"].flatMap((file) =>
      listOf(readYaml(join(dir, file), prefix + file)?.packages).map(settingsOf),
    );
    for (const { local } of declared) {
      if (local === undefined || (dir !== rootDir && !existsSync(resolve(dir, String(local))))) continue;
      const found = open(resolve(dir, String(local)));
      if (!packages.has(found.name)) packages.set(found.name, found);
    }
    if (dir === rootDir && installed.length === 0 && declared.some(({ local }) => local === undefined)) {
      throw new UsageError(
        `The project names packages, and ${relative(rootDir, installDir)} holds none. Run "crivo deps".`,
      );
    }
  }
  return [...packages.values()];
}
