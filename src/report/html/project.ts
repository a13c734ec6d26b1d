import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { ifMissing, messageOf, UsageError } from "../../errors.js";
import { BUILDING_COMMANDS, LAST_BUILD } from "../../models/artifacts/last-build.js";
import { type Build, buildOf, type Manifest, type RunResults } from "./build.js";
import { type Freshness, freshnessOf, type SourceResults } from "./freshness.js";

/** What the report shows about a dbt project, from the artifacts that crivo or dbt left. */
export interface ProjectReport {
  name: string;
  build?: Build;
  freshness?: Freshness;
  /** Whether any source has a limit on its age. */
  hasFreshnessLimits: boolean;
}

/** Returns `undefined` if no project was named and the current folder holds no results. */
export async function readProjectReport({
  projectDir,
  targetPath,
}: {
  projectDir?: string;
  targetPath?: string;
}): Promise<ProjectReport | undefined> {
  const dir = resolve(projectDir ?? "", targetPath ?? process.env.DBT_TARGET_PATH ?? "target");
  const read = async <T>(name: string): Promise<T | undefined> => {
    const text = await readFile(resolve(dir, name), "utf8").catch(ifMissing);
    return text === undefined ? undefined : JSON.parse(text);
  };
  try {
    const run = newestBuild(await read(LAST_BUILD), await read("run_results.json"));
    const sources = await read<SourceResults>("sources.json");
    if (!run && !sources && (projectDir ?? targetPath) === undefined) return undefined;
    const manifest = await read<Manifest>("manifest.json");
    if (!manifest || (!run && !sources)) throw new Error("there is none");
    return {
      name: manifest.metadata.project_name,
      build: run && buildOf(run, manifest),
      freshness: sources && freshnessOf(sources, manifest),
      hasFreshnessLimits: Object.values(manifest.sources).some(
        ({ freshness }) => (freshness?.error_after?.count ?? freshness?.warn_after?.count) != null,
      ),
    };
  } catch (error) {
    throw new UsageError(
      `Cannot read the last build in ${dir}: ${messageOf(error)}. Run "crivo build" first.`,
    );
  }
}

/** crivo writes its own file last, so a newer run_results.json is dbt's, or of a command that builds nothing. */
function newestBuild(own: RunResults | undefined, last: RunResults | undefined): RunResults | undefined {
  if (!last || !BUILDING_COMMANDS.includes(last.args.which)) return own;
  const timeOf = ({ metadata }: RunResults): number => Date.parse(metadata.generated_at);
  return own && timeOf(own) >= timeOf(last) ? own : last;
}
