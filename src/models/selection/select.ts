import type { Graph } from "../graph.js";
import { isTest, type Node, type ResourceType } from "../node.js";
import type { IndirectSelection, ProjectOptions } from "../options.js";
import type { Project } from "../project/project.js";
import { matcherFor } from "./methods.js";
import { type Combination, type Spec, specOf, type Term } from "./spec.js";

interface Selection {
  chosen: Set<Node>;
  /** The selected nodes, plus tests that are selected only if another term selects their other parents. */
  candidates: Set<Node>;
}

/** The nodes that the options select, of the given types unless the options name others, in the project's order. */
export function selectNodes(
  project: Project,
  options: ProjectOptions,
  types: readonly ResourceType[],
): Node[] {
  const { chosen } = evaluate(specOf(project, options), project);
  const { resourceType = [], excludeResourceType = [] } = options;
  const isWanted = (type: ResourceType): boolean =>
    resourceType.includes("all") ||
    resourceType.includes(type) ||
    ((resourceType.length === 0 || resourceType.includes("default")) && types.includes(type));
  return project.graph.nodes.filter(
    (node) =>
      chosen.has(node) && isWanted(node.resource_type) && !excludeResourceType.includes(node.resource_type),
  );
}

function evaluate(spec: Spec, project: Project): Selection {
  if (!("operator" in spec)) return evaluateTerm(spec, project);
  const parts = spec.parts.map((part) => evaluate(part, project));
  const chosen = combine(
    spec,
    parts.map((part) => part.chosen),
  );
  const candidates = combine(
    spec,
    parts.map((part) => part.candidates),
  );
  if (spec.indirect === "cautious" || spec.indirect === "buildable") {
    const covered = coveredBy(chosen, spec.indirect, project.graph);
    for (const test of candidates)
      if (project.graph.parentsOf(test).every((parent) => covered.has(parent))) chosen.add(test);
  }
  if (spec.text !== undefined && chosen.size === 0) {
    project.environment.warn(
      `The selection criterion '${spec.text}' does not match any enabled nodes`,
      "NoNodesForSelectionCriteria",
    );
  }
  return { chosen, candidates };
}

function combine({ operator }: Combination, sets: Set<Node>[]): Set<Node> {
  if (operator === "union") return new Set(sets.flatMap((set) => [...set]));
  const [first = [], ...rest] = sets;
  return new Set(
    [...first].filter((node) => rest.every((set) => set.has(node) === (operator === "intersection"))),
  );
}

function evaluateTerm(term: Term, project: Project): Selection {
  const { graph } = project;
  const matched = graph.nodes.filter(matcherFor(term.method, term.value, project));
  const below = [...graph.descendants(matched, term.childrensParents ? undefined : term.children)];
  const above = term.childrensParents
    ? graph.ancestors([...matched, ...below])
    : graph.ancestors(matched, term.parents);
  const chosen = new Set([...matched, ...below, ...above]);
  const tests = term.indirect === "empty" ? [] : [...graph.descendants(chosen, 1)].filter(isTest);
  const covered = coveredBy(chosen, term.indirect, graph);
  const isCovered = (parent: Node): boolean =>
    term.indirect === "eager" ||
    covered.has(parent) ||
    (term.indirect === "buildable" && parent.resource_type === "source");
  for (const test of tests) if (graph.parentsOf(test).every(isCovered)) chosen.add(test);
  return { chosen, candidates: new Set([...chosen, ...tests]) };
}

/** The nodes that may be a parent of a test that is selected indirectly. */
function coveredBy(chosen: Set<Node>, mode: IndirectSelection, graph: Graph): Set<Node> {
  return new Set([...chosen, ...(mode === "buildable" ? graph.ancestors(chosen) : [])]);
}
