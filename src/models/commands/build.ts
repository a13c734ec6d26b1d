import { UsageError } from "../../errors.js";
import type { Node, ResourceType } from "../node.js";
import type { BuildOptions, CompileOptions } from "../options.js";
import { inlineNode } from "../project/inline.js";
import { type Project, readProject } from "../project/project.js";
import type { BuildCommand, BuildResult } from "../result.js";
import { execute } from "../run/execute.js";
import { selectNodes } from "../selection/select.js";

export const TYPES: Record<BuildCommand, readonly ResourceType[]> = {
  build: ["source", "seed", "model", "snapshot", "test", "unit_test", "exposure", "saved_query", "function"],
  run: ["model"],
  test: ["test", "unit_test"],
  seed: ["seed"],
  snapshot: ["snapshot"],
  compile: ["model", "snapshot", "test", "analysis"],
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
export function compile(options: CompileOptions = {}): Promise<BuildResult> {
  return invoke("compile", options);
}

export async function invoke(command: BuildCommand, options: CompileOptions): Promise<BuildResult> {
  const { inline, select = [], selector } = options;
  if (inline !== undefined && (select.length > 0 || selector))
    throw new UsageError("Say what to compile with --select or --inline, not both.");
  const project = await readProject(command, options);
  const selected = inline === undefined ? selectedFor(command, project) : [inlineNode(inline, project)];
  return execute(project, { as: command, selected });
}

export function selectedFor(command: BuildCommand, project: Project): Node[] {
  const types = TYPES[command];
  return selectNodes(project, project.environment.options, types).filter((node) =>
    types.includes(node.resource_type),
  );
}
