import type { Node } from "../node.js";
import type { Project } from "../project/project.js";
import { type BuildCommand, type BuildResult, countNodes, countResults } from "../result.js";
import { Invocation } from "./invocation.js";
import type { Work } from "./tasks.js";

/** What a command does with a project. */
export interface Plan {
  /** The command whose rules hold. Under "compile" no hook runs and no schema is made. */
  as: BuildCommand;
  selected: readonly Node[];
  /** Selecting nothing is then no warning. */
  mayBeEmpty?: boolean;
  /** What to do with each selected node, if not what that command does. */
  work?: Work;
  /** Writes the results, in place of run_results.json. */
  save?(invocation: Invocation, seconds: number): void;
}

export async function execute(project: Project, plan: Plan): Promise<BuildResult> {
  const { options, startedAt, setup, args } = project.environment;
  options.onEvent?.({ kind: "found", counts: countNodes(project.graph.nodes) });
  const invocation = new Invocation(plan.as, project, plan.selected, options);
  const elapsed = (): number => (Date.now() - startedAt.getTime()) / 1000;
  try {
    if (plan.selected.length > 0 || !plan.mayBeEmpty) await invocation.run(plan.work);
  } catch (error) {
    args.interrupted = true;
    throw error;
  } finally {
    // Write the artifacts even if the run stops early, or an earlier run's would be mistaken for this one's.
    if (options.writeJson !== false) {
      invocation.artifacts.saveManifest();
      if (plan.save) plan.save(invocation, elapsed());
      else invocation.artifacts.saveResults(invocation.results, elapsed());
    }
  }
  const results = [...invocation.results.values()];
  const counts = countResults(results);
  return {
    command: setup.command as BuildResult["command"],
    status: counts.error > 0 ? "error" : "success",
    project: project.root.name,
    results,
    counts,
    targetPath: project.targetPath,
    seconds: elapsed(),
  };
}
