import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join, resolve } from "node:path";
import { dump } from "js-yaml";
import { CrivoError, UsageError } from "../../errors.js";
import { withHttp } from "../../http/client.js";
import type { DepsOptions } from "../options.js";
import { PROJECT_FILE } from "../project/packages.js";
import { readBasics } from "../project/project.js";
import { readYaml } from "../project/yaml.js";
import type { DepsResult } from "../result.js";
import { withoutEnvSecrets } from "../templates/settings.js";
import { isInside, isWithin } from "./archive.js";
import { declarationsOf, hashOf, readDeclarations } from "./declarations.js";
import { type Pinned, Resolver } from "./resolver.js";

const LOCK_FILE = "package-lock.yml";
const FOLDER_NAME = /^\w[\w.-]*$/;

/** Installs the project's packages, at the versions of package-lock.yml while that answers to packages.yml. */
export async function deps(given: DepsOptions = {}): Promise<DepsResult> {
  const basics = readBasics(given);
  const { dir, options, settings, renderEarly } = basics;
  const { path = "dbt_packages" } = renderEarly({ path: settings["packages-install-path"] }, PROJECT_FILE);
  const installPath = resolve(dir, String(path));
  if (existsSync(installPath) && isWithin(dir, installPath))
    throw new UsageError(
      `${PROJECT_FILE}: "packages-install-path" holds the project itself. Give it a folder of its own.`,
    );
  const declared = readDeclarations(dir, "", renderEarly);
  if (declared.length === 0) return { packages: [], installPath, lockChanged: false };
  const hash = hashOf(declared);
  const lock = options.upgrade ? undefined : readYaml(join(dir, LOCK_FILE), LOCK_FILE);
  const isLocked = lock?.sha1_hash === hash;
  const wanted = isLocked ? declarationsOf(lock.packages, LOCK_FILE, renderEarly) : declared;

  mkdirSync(installPath, { recursive: true });
  // On the same disk, so that nothing installed is touched until every package has arrived.
  const staging = mkdtempSync(join(installPath, ".fetching-"));
  try {
    const pinned = await withHttp(options, async (http) => {
      const found = await new Resolver(basics, http, staging).resolve(wanted, { isLocked });
      checkNames(found, String(settings.name));
      if (!options.lock) await install(found, installPath);
      return found;
    });
    const packages = pinned.map(({ name, lock }) => ({ name, ...lock }));
    if (!isLocked)
      writeFileSync(
        join(dir, LOCK_FILE),
        dump({ packages, sha1_hash: hash }, { sortKeys: true, lineWidth: -1 }),
      );
    return { packages, installPath, lockChanged: !isLocked };
  } catch (error) {
    if (error instanceof CrivoError) error.message = withoutEnvSecrets(error.message);
    throw error;
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}

function checkNames(packages: readonly Pinned[], rootName: string): void {
  const taken = new Set([rootName]);
  for (const { name } of packages) {
    if (!FOLDER_NAME.test(name))
      throw new UsageError(`A package is named "${name}", which cannot name a folder. Rename or remove it.`);
    if (taken.has(name))
      throw new UsageError(
        `Two projects are named ${name}. Ask for that package in one way only, here and in its dependents.`,
      );
    taken.add(name);
  }
}

/** Replaces the installed packages. Other files in that folder stay, and so does a local package that lives there. */
async function install(packages: readonly Pinned[], installPath: string): Promise<void> {
  const fetched = await Promise.all(
    packages.map(async ({ name, lock, files }) => ({
      place: join(realpathSync(installPath), name),
      home: realpathSync(await files()),
      isLocal: "local" in lock,
    })),
  );
  for (const name of readdirSync(installPath)) {
    const path = join(realpathSync(installPath), name);
    const isPackage = existsSync(join(path, PROJECT_FILE)) || fetched.some(({ place }) => place === path);
    if (isPackage && !fetched.some(({ home }) => isInside(home, path))) rmSync(path, { recursive: true });
  }
  for (const { place, home, isLocal } of fetched) {
    if (!isLocal) renameSync(home, place);
    else if (home !== place) symlinkSync(home, place, "junction");
  }
}
