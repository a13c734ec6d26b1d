import type { FailingRows } from "../../models/artifacts/last-build.js";
import type { NodeStatus } from "../../models/result.js";
import type { Tone } from "./problem.js";

/** The newest result of each of a project's nodes. */
export interface Build {
  /** The last command that built or tested anything. */
  command: string;
  finishedAt: string;
  seconds: number;
  wasInterrupted: boolean;
  /** What ran, and the parents of what ran. */
  nodes: BuildNode[];
}

export interface BuildNode {
  id: string;
  /** Stands for the node in the page's ids. */
  anchor: string;
  name: string;
  /** Its materialization, or else its resource type. */
  kind: string;
  isTest: boolean;
  file: string;
  description: string;
  columns: { name: string; description?: string }[];
  parents: BuildNode[];
  children: BuildNode[];
  /** For a test: the node that it was declared on, or else all that it reads. */
  subjects: BuildNode[];
  tests: BuildNode[];
  /** Missing where no run selected it. */
  result?: Result & { finishedAt: string };
}

interface Result {
  status: NodeStatus;
  failures: number | null;
  message: string | null;
  sample?: FailingRows;
}

/** How old a source's newest row may be. */
export type Limits = Partial<
  Record<"warn_after" | "error_after", { count: number | null; period: string | null } | null>
>;

interface ManifestNode {
  name: string;
  resource_type: string;
  original_file_path: string;
  description?: string;
  columns?: Record<string, BuildNode["columns"][number]>;
  source_name?: string;
  freshness?: Limits | null;
  attached_node?: string | null;
  config?: { materialized?: string };
  depends_on?: { nodes?: string[] };
}

export interface Manifest {
  metadata: { project_name: string };
  nodes: Record<string, ManifestNode>;
  sources: Record<string, ManifestNode>;
  unit_tests?: Record<string, ManifestNode>;
}

export interface RunResults {
  metadata: { generated_at: string };
  args: { which: string; interrupted?: boolean };
  elapsed_time: number;
  results: (Result & { unique_id: string; timing?: { completed_at: string }[] })[];
}

const TONES: Record<NodeStatus, Tone> = {
  success: "good",
  pass: "good",
  warn: "warn",
  fail: "bad",
  error: "bad",
  skipped: "idle",
  "no-op": "good",
};

export const VERBS: Record<Tone, string> = { good: "passed", warn: "warned", bad: "failed", idle: "skipped" };

export function toneOf({ result }: BuildNode): Tone | undefined {
  return result && (TONES[result.status] ?? "bad");
}

export function having(nodes: readonly BuildNode[], tone: Tone): BuildNode[] {
  return nodes.filter((node) => toneOf(node) === tone);
}

export function nameOf({ name, source_name }: ManifestNode): string {
  return source_name ? `${source_name}.${name}` : name;
}

export function buildOf(run: RunResults, manifest: Manifest): Build {
  const known = new Map(Object.entries({ ...manifest.sources, ...manifest.nodes, ...manifest.unit_tests }));
  const finishedAt = run.metadata.generated_at;
  const results = new Map(
    run.results.map((each) => [
      each.unique_id,
      { ...each, finishedAt: each.timing?.at(-1)?.completed_at ?? finishedAt },
    ]),
  );
  const parentsOf = (id: string): string[] => known.get(id)?.depends_on?.nodes ?? [];
  const nodes = new Map<string, BuildNode>();
  const ids = new Set(results.keys());
  for (const id of ids) {
    const entry = known.get(id);
    if (!entry) continue;
    nodes.set(id, { ...unlinkedNode(entry), id, anchor: `node-${nodes.size}`, result: results.get(id) });
    // An ephemeral model has no result of its own, but links those that do.
    if (results.has(id) || entry.config?.materialized === "ephemeral")
      for (const parent of parentsOf(id)) ids.add(parent);
  }
  for (const node of nodes.values()) {
    const parents = parentsOf(node.id).flatMap((id) => nodes.get(id) ?? []);
    const attached = nodes.get(known.get(node.id)?.attached_node ?? "");
    if (node.isTest) node.subjects = attached ? [attached] : parents;
    else node.parents = parents;
    for (const subject of node.subjects) subject.tests.push(node);
    for (const parent of node.parents) parent.children.push(node);
  }
  return {
    command: run.args.which,
    finishedAt,
    seconds: run.elapsed_time,
    wasInterrupted: run.args.interrupted === true,
    nodes: [...nodes.values()],
  };
}

function unlinkedNode(entry: ManifestNode): Omit<BuildNode, "id" | "anchor"> {
  const { resource_type: type, config, original_file_path, description = "", columns = {} } = entry;
  return {
    name: nameOf(entry),
    kind: (type === "model" && config?.materialized) || type,
    isTest: type === "test" || type === "unit_test",
    file: original_file_path,
    description,
    columns: Object.values(columns),
    parents: [],
    children: [],
    subjects: [],
    tests: [],
  };
}
