import { readFile, stat } from "node:fs/promises";
import { resolve } from "node:path";
import { ifMissing, messageOf, UsageError } from "../../errors.js";
import type { NodeStatus } from "../../models/result.js";

/** A project's last run, from the artifacts that it left. */
export interface Build {
  project: string;
  command: string;
  finishedAt: string;
  seconds: number;
  /** What ran, and the parents of what ran. */
  nodes: BuildNode[];
}

export interface BuildNode {
  id: string;
  name: string;
  /** Its materialization, or else its resource type. */
  kind: string;
  isTest: boolean;
  file: string;
  parents: string[];
  /** For a test: the node that it was declared on. */
  subject?: string;
  /** Missing where the run did not select it. */
  result?: { status: NodeStatus; failures: number | null; message: string | null };
}

interface ManifestNode {
  name: string;
  resource_type: string;
  original_file_path: string;
  source_name?: string;
  attached_node?: string | null;
  config?: { materialized?: string };
  depends_on?: { nodes?: string[] };
}

interface Manifest {
  metadata: { project_name: string };
  nodes: Record<string, ManifestNode>;
  sources: Record<string, ManifestNode>;
}

interface RunResults {
  metadata: { generated_at: string };
  args: { which: string };
  elapsed_time: number;
  results: (NonNullable<BuildNode["result"]> & { unique_id: string })[];
}

/** Returns `undefined` if no project was named and the current folder holds no build. */
export async function readBuild({
  projectDir,
  targetPath,
}: {
  projectDir?: string;
  targetPath?: string;
}): Promise<Build | undefined> {
  const dir = resolve(projectDir ?? "", targetPath ?? process.env.DBT_TARGET_PATH ?? "target");
  const isNamed = (projectDir ?? targetPath) !== undefined;
  if (!isNamed && !(await stat(resolve(dir, "run_results.json")).catch(ifMissing))) return undefined;
  const read = async <T>(name: string): Promise<T> => JSON.parse(await readFile(resolve(dir, name), "utf8"));
  try {
    return buildOf(await read<RunResults>("run_results.json"), await read<Manifest>("manifest.json"));
  } catch (error) {
    throw new UsageError(
      `Cannot read the last build in ${dir}: ${messageOf(error)}. Run "crivo build" first.`,
    );
  }
}

function buildOf(run: RunResults, manifest: Manifest): Build {
  const known = new Map(Object.entries({ ...manifest.sources, ...manifest.nodes }));
  const results = new Map(run.results.map((result) => [result.unique_id, result]));
  const parentsOf = (id: string): string[] =>
    (known.get(id)?.depends_on?.nodes ?? []).filter((parent) => known.has(parent));
  const ids = new Set(results.keys());
  // An ephemeral model has no result of its own, but links those that do.
  for (const id of ids) {
    if (results.has(id) || known.get(id)?.config?.materialized === "ephemeral")
      for (const parent of parentsOf(id)) ids.add(parent);
  }
  const nodes = [...ids].flatMap((id): BuildNode[] => {
    const node = known.get(id);
    if (!node) return [];
    const { name, source_name, resource_type, config, attached_node, original_file_path } = node;
    return [
      {
        id,
        name: source_name ? `${source_name}.${name}` : name,
        kind: (resource_type === "model" && config?.materialized) || resource_type,
        isTest: resource_type === "test",
        file: original_file_path,
        parents: parentsOf(id).filter((parent) => ids.has(parent)),
        subject: attached_node ?? undefined,
        result: results.get(id),
      },
    ];
  });
  return {
    project: manifest.metadata.project_name,
    command: run.args.which,
    finishedAt: run.metadata.generated_at,
    seconds: run.elapsed_time,
    nodes,
  };
}
