import { resolve } from "node:path";
import { UsageError } from "../../errors.js";
import { readArtifact } from "../artifacts/earlier.js";
import { listOf, type Settings, settingsOf } from "../node.js";
import type { BuildOptions } from "../options.js";
import { declaredTargetPath, readBasics, readProject } from "../project/project.js";
import { type BuildCommand, type BuildResult, countResults } from "../result.js";
import { execute } from "../run/execute.js";
import { selectedFor, TYPES } from "./build.js";
import { runOperation } from "./run-operation.js";

const UNFINISHED = ["error", "fail", "skipped", "runtime error", "partial success"];

/** The earlier run's flags that hold again, unless they are given anew. */
const KEPT = [
  "profile target vars threads full_refresh fail_fast store_failures empty event_time_start event_time_end atomic",
  "select exclude selector indirect_selection resource_type exclude_resource_type defer defer_state favor_state",
].join(" ");

/** Runs again what failed or was skipped in the last run, whose run_results.json is in `state` or the target folder. */
export async function retry(given: BuildOptions = {}): Promise<BuildResult> {
  const basics = readBasics(given);
  const { dir, settings, options: own } = basics;
  const targetPath = resolve(dir, given.targetPath ?? declaredTargetPath(basics));
  const folder = given.state ?? targetPath;
  const earlier = readArtifact(
    folder,
    "run_results.json",
    `There is no run to retry: ${folder} has no run_results.json.`,
  );
  const args = settingsOf(earlier.args);
  const results = listOf(earlier.results).map(settingsOf);
  const statuses = own.warnError ? [...UNFINISHED, "warn"] : UNFINISHED;
  const isFinished = ({ status }: Settings): boolean => !statuses.includes(String(status));
  const finished = new Set(results.filter(isFinished).map(({ unique_id }) => unique_id));
  const unfinished = new Set(
    results.filter((result) => !isFinished(result)).map(({ unique_id }) => unique_id),
  );
  const defined = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined));
  const options: BuildOptions = {
    ...restored(args, KEPT),
    ...defined,
    state: undefined,
    ...restored(args, "state"),
  };
  const command = args.which as BuildCommand;

  if (args.which !== "run-operation" && !Object.hasOwn(TYPES, command))
    throw new UsageError(`The last command was "${command}", which has no retry. Run it again.`);
  if (unfinished.size === 0 && !args.interrupted) {
    given.onEvent?.({ kind: "log", message: "The last run left nothing to retry." });
    const project = String(settings.name);
    return {
      command,
      status: "success",
      project,
      results: [],
      counts: countResults([]),
      targetPath,
      seconds: 0,
    };
  }
  if (args.which === "run-operation")
    return runOperation(String(args.macro), { ...options, args: settingsOf(args.args) });
  const project = await readProject(command, options);
  // An atomic build published nothing, and a run that stopped early has no results for the nodes that it did not reach.
  const selected =
    args.atomic || args.interrupted
      ? selectedFor(command, project).filter((node) => args.atomic || !finished.has(node.unique_id))
      : project.graph.nodes.filter(
          (node) => unfinished.has(node.unique_id) && node.resource_type !== "operation",
        );
  return execute(project, { as: command, selected });
}

function restored(args: Settings, keys: string): BuildOptions {
  const entries = keys.split(" ").filter((key) => args[key] != null);
  return Object.fromEntries(
    entries.map((key) => [key.replace(/_(.)/g, (_, letter) => letter.toUpperCase()), args[key]]),
  );
}
