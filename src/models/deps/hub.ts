import { UsageError } from "../../errors.js";
import { type HttpClient, textOf } from "../../http/client.js";
import { BadReply, HttpError } from "../../http/retry.js";
import { DBT_VERSION } from "../builtins/index.js";
import { isSettings, type Settings, settingsOf, textsOf } from "../node.js";
import { type Declaration, declarationsOf } from "./declarations.js";
import { compareVersions, isPrerelease, isVersion, satisfies } from "./versions.js";

const DEFAULT_URL = "https://hub.getdbt.com/";
const PACKAGE_NAME = /^\w[\w.-]*\/\w[\w.-]*$/;

export interface Release {
  name: string;
  version: string;
  tarball: string;
  dependencies: Declaration[];
}

/** dbt's package hub, or the one that DBT_PACKAGE_HUB_URL names. */
export class Hub {
  private readonly listed = new Map<string, Settings>();

  constructor(
    private readonly http: HttpClient,
    private readonly checksDbtVersion: boolean,
  ) {}

  /** The newest release that meets all that was asked of one package. */
  async choose(wanted: readonly [Declaration, ...Declaration[]]): Promise<Release> {
    const [{ location, settings }] = wanted;
    const releases = this.listed.get(location) ?? (await this.list(wanted[0]));
    this.listed.set(location, releases);
    const conditions = wanted.flatMap((each) => textsOf(each.settings.version));
    const takesPrerelease = settings.install_prerelease === true || conditions.some(isPrerelease);
    const known = Object.keys(releases).filter(isVersion).sort(compareVersions);
    const fitting = known.filter(
      (each) =>
        (takesPrerelease || !isPrerelease(each)) &&
        conditions.every((condition) => satisfies(each, condition)),
    );
    const version = fitting.findLast(
      (each) => !this.checksDbtVersion || runsHere(settingsOf(releases[each])),
    );
    if (!version) {
      const asked = wanted.map(
        ({ settings, origin }) => `${textsOf(settings.version).join(", ")} (${origin})`,
      );
      const advice =
        fitting.length > 0
          ? `Those that do ask for another dbt than ${DBT_VERSION}; --no-version-check takes one anyway`
          : `The newest are ${known.slice(-5).join(", ")}`;
      throw new UsageError(`No usable version of ${location} meets ${asked.join(" and ")}. ${advice}.`);
    }
    const { name, downloads, packages } = settingsOf(releases[version]);
    return {
      name: String(name),
      version,
      tarball: String(settingsOf(downloads).tarball),
      dependencies: declarationsOf(packages, `${location} ${version}`),
    };
  }

  private async list({ location, origin }: Declaration): Promise<Settings> {
    if (!PACKAGE_NAME.test(location))
      throw new UsageError(
        `${origin}: "${location}" is no hub name. Write it with its owner, as in dbt-labs/dbt_utils.`,
      );
    const base = (process.env.DBT_PACKAGE_HUB_URL || DEFAULT_URL).replace(/\/$/, "");
    try {
      return await this.http.request({ url: `${base}/api/v1/${location}.json` }, async (reply) =>
        releasesIn(await textOf(reply)),
      );
    } catch (error) {
      if (!(error instanceof HttpError && error.status === 404)) throw error;
      throw new UsageError(`${origin}: the hub has no package ${location}. Check the name.`);
    }
  }
}

function releasesIn(text: string): Settings {
  try {
    const { versions } = JSON.parse(text);
    if (isSettings(versions)) return versions;
  } catch {
    // Reported below, like JSON of another shape.
  }
  throw new BadReply("the reply is not a list of a package's versions");
}

function runsHere({ require_dbt_version }: Settings): boolean {
  const conditions = textsOf(require_dbt_version).flatMap((text) =>
    text.split(",").map((each) => each.trim()),
  );
  return conditions.filter(isVersion).every((condition) => satisfies(DBT_VERSION, condition));
}
