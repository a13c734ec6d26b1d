import { Artifacts } from "./artifacts/artifacts.js";
import { entryOf } from "./artifacts/entries.js";
import { type Node, RESOURCE_TYPES, type ResourceType } from "./node.js";
import type { BuildOptions, ProjectOptions } from "./options.js";
import { readProject } from "./project/project.js";
import { type BuildCommand, type BuildResult, countResults } from "./result.js";
import { Invocation } from "./run/invocation.js";
import { selectNodes } from "./selection/select.js";

const TYPES: Record<BuildCommand | "ls", readonly ResourceType[]> = {
  build: ["source", "seed", "model", "snapshot", "test", "unit_test", "exposure", "saved_query", "function"],
  run: ["model"],
  test: ["test", "unit_test"],
  seed: ["seed"],
  snapshot: ["snapshot"],
  compile: ["model", "snapshot", "test", "analysis"],
  ls: RESOURCE_TYPES.filter((type) => type !== "analysis" && type !== "operation"),
};

/** Loads seeds, builds models and runs tests, in the graph's order. A failed test skips what is built on its parents. */
export function build(options: BuildOptions = {}): Promise<BuildResult> {
  return invoke("build", options);
}

/** Builds the selected models. */
export function run(options: BuildOptions = {}): Promise<BuildResult> {
  return invoke("run", options);
}

/** Runs the selected data tests and unit tests. */
export function test(options: BuildOptions = {}): Promise<BuildResult> {
  return invoke("test", options);
}

/** Loads the selected seeds. */
export function seed(options: BuildOptions = {}): Promise<BuildResult> {
  return invoke("seed", options);
}

/** Takes the selected snapshots. */
export function snapshot(options: BuildOptions = {}): Promise<BuildResult> {
  return invoke("snapshot", options);
}

/** Writes the selected nodes' SQL under target/compiled. It connects only if a template asks the database. */
export function compile(options: BuildOptions = {}): Promise<BuildResult> {
  return invoke("compile", options);
}

/** The selected nodes as the manifest shows them, ordered by id. It never connects. */
export async function ls(options: ProjectOptions = {}): Promise<Node[]> {
  const project = await readProject("list", options);
  const nodes = selectNodes(project, options, TYPES.ls).filter((node) => node.resource_type !== "operation");
  if (project.environment.options.writeJson !== false) new Artifacts(project).saveManifest();
  if (nodes.length === 0) project.environment.warn("No nodes selected!", "NoNodesSelected");
  return nodes
    .sort((a, b) => (a.unique_id < b.unique_id ? -1 : 1))
    .map((node) => ({
      ...node,
      ...entryOf(node, project.environment),
      depends_on: node.depends_on,
      fields: undefined,
    }));
}

export async function invoke(command: BuildCommand, given: BuildOptions): Promise<BuildResult> {
  const start = performance.now();
  const project = await readProject(command, given);
  const { options } = project.environment;
  const found: Partial<Record<ResourceType, number>> = {};
  for (const { resource_type: type } of project.graph.nodes) found[type] = (found[type] ?? 0) + 1;
  options.onEvent?.({ kind: "found", counts: found });
  const selected = selectNodes(project, options, TYPES[command]).filter((node) =>
    TYPES[command].includes(node.resource_type),
  );
  const invocation = new Invocation(command, project, selected, options);
  const elapsed = (): number => Math.round(performance.now() - start) / 1000;
  // Write the artifacts even if the run stops early, or an earlier run's would be mistaken for this one's.
  await invocation.run().finally(() => {
    if (options.writeJson === false) return;
    invocation.artifacts.saveManifest();
    invocation.artifacts.saveResults(invocation.results, elapsed());
  });
  const results = [...invocation.results.values()];
  const counts = countResults(results);
  const status = counts.error > 0 ? "error" : "success";
  return {
    command,
    status,
    project: project.root.name,
    results,
    counts,
    targetPath: project.targetPath,
    seconds: elapsed(),
  };
}
