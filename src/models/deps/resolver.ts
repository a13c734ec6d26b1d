import { existsSync, realpathSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { UsageError } from "../../errors.js";
import type { HttpClient } from "../../http/client.js";
import { saveFile } from "../../http/download.js";
import { fromJs, toText } from "../../jinja/index.js";
import { withoutSecrets } from "../../text.js";
import type { Settings } from "../node.js";
import type { ProjectOptions } from "../options.js";
import { PROJECT_FILE } from "../project/packages.js";
import type { Basics } from "../project/project.js";
import { readYaml } from "../project/yaml.js";
import { withoutEnvSecrets } from "../templates/settings.js";
import { isWithin, removeOutwardLinks, unpack } from "./archive.js";
import { type Declaration, readDeclarations } from "./declarations.js";
import { checkOut } from "./git.js";
import { Hub } from "./hub.js";

const UNPINNED = ["HEAD", "main", "master"];

/** A package at one version. */
export interface Pinned {
  /** Its folder's name. */
  name: string;
  /** Its entry in package-lock.yml, without the name. */
  lock: Settings;
  dependencies(): Declaration[];
  /** Where its files are, once fetched. */
  files(): Promise<string>;
}

type Wanted = [Declaration, ...Declaration[]];

/** Chooses a version of each package, and fetches packages into the staging folder. */
export class Resolver {
  private readonly hub: Hub;
  private fetched = 0;

  constructor(
    private readonly basics: Basics<ProjectOptions>,
    private readonly http: HttpClient,
    private readonly staging: string,
  ) {
    this.hub = new Hub(http, basics.options.versionCheck !== false);
  }

  /** As in dbt, each new demand narrows a package's versions, and no earlier choice is tried again. */
  async resolve(declared: readonly Declaration[], { isLocked }: { isLocked: boolean }): Promise<Pinned[]> {
    const demands = new Map<string, Wanted>();
    const pinned = new Map<string, Pinned>();
    const queue = [...declared];
    for (const declaration of queue) {
      const key = this.keyOf(declaration);
      const earlier = demands.get(key);
      const wanted: Wanted = earlier ? [...earlier, declaration] : [declaration];
      demands.set(key, wanted);
      if (declaration.kind === "git") revisionOf(wanted);
      if (earlier && declaration.kind !== "package") continue;
      const before = pinned.get(key);
      const chosen = await this.pin(wanted);
      pinned.set(key, chosen);
      if (!isLocked && (!before || before.lock.version !== chosen.lock.version))
        queue.push(...chosen.dependencies());
    }
    return [...pinned.values()];
  }

  private keyOf({ kind, location, settings }: Declaration): string {
    if (kind === "local") return resolve(this.basics.dir, location);
    return `${kind} ${location.replace(/\.git$/, "")} ${settings.subdirectory ?? ""}`;
  }

  private async pin(wanted: Wanted): Promise<Pinned> {
    const [{ kind, location, settings, unrendered, origin }] = wanted;
    const written = withoutEnvSecrets(String(unrendered[kind]));
    if (kind === "package") {
      const { name, version, tarball, dependencies } = await this.hub.choose(wanted);
      return {
        name,
        lock: { package: location, version },
        dependencies: () => dependencies,
        files: () => this.download(tarball),
      };
    }
    if (kind === "tarball")
      return {
        ...this.inFolder(await this.download(location), written, { tarball: written }),
        name: String(settings.name),
      };
    if (kind === "local")
      return this.inFolder(resolve(this.basics.dir, location), `${origin}: ${location}`, { local: location });

    const revision = revisionOf(wanted);
    if (UNPINNED.includes(revision) && wanted.every((each) => each.settings["warn-unpinned"] !== false)) {
      const message = `${withoutSecrets(written)} is not pinned, so its next commit may break the project. Set "revision" to a tag or commit.`;
      this.basics.warn(message, "DepsUnpinned");
    }
    const dir = this.newPath();
    const commit = await checkOut({
      url: location,
      revision,
      dir,
      cwd: this.basics.dir,
      signal: this.basics.options.signal,
    });
    const subdirectory = settings.subdirectory ? String(settings.subdirectory) : undefined;
    const home = resolve(dir, subdirectory ?? "");
    if (!isWithin(home, dir))
      throw new UsageError(
        `${origin}: the repository has no folder "${subdirectory}". Check "subdirectory".`,
      );
    removeOutwardLinks(home);
    return this.inFolder(realpathSync(home), written, {
      git: written,
      revision: commit,
      ...(subdirectory && { subdirectory }),
    });
  }

  private inFolder(home: string, shown: string, lock: Settings): Pinned {
    const { dir, renderEarly } = this.basics;
    const { name } = readYaml(join(home, PROJECT_FILE), PROJECT_FILE) ?? {};
    if (typeof name !== "string")
      throw new UsageError(
        `${withoutSecrets(shown)} has no ${PROJECT_FILE} with a "name". Check where it points.`,
      );
    // dbt starts every local path at the root project. A local package's own neighbour is found too.
    const fromRoot = (each: Declaration): Declaration =>
      each.kind === "local" && "local" in lock && !existsSync(resolve(dir, each.location))
        ? { ...each, location: relative(dir, resolve(home, each.location)) }
        : each;
    return {
      name,
      lock,
      files: async () => home,
      dependencies: () => readDeclarations(home, `${name}/`, renderEarly).map(fromRoot),
    };
  }

  private async download(url: string): Promise<string> {
    const dir = this.newPath();
    await saveFile(this.http, { url, path: `${dir}.tar.gz` });
    return unpack(`${dir}.tar.gz`, dir, withoutSecrets(url));
  }

  private newPath(): string {
    return join(this.staging, String(++this.fetched));
  }
}

function revisionOf(wanted: Wanted): string {
  const asked = wanted.flatMap(({ settings: { revision } }) =>
    revision == null ? [] : [toText(fromJs(revision))],
  );
  const [revision = "HEAD", other] = new Set(asked);
  if (other === undefined) return revision;
  const origins = wanted.map(({ origin }) => origin).join(" and ");
  throw new UsageError(
    `${origins} ask for ${withoutSecrets(wanted[0].location)} at ${revision} and at ${other}. Make them agree.`,
  );
}
