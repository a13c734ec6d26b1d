import { join } from "node:path";
import { CrivoError } from "../../errors.js";
import { sql } from "../../sql/sql.js";
import { adapterFor } from "../adapters/index.js";
import { Artifacts } from "../artifacts/artifacts.js";
import { entryOf } from "../artifacts/entries.js";
import { type Node, RESOURCE_TYPES } from "../node.js";
import type { ProjectOptions } from "../options.js";
import { PROJECT_FILE } from "../project/packages.js";
import { profileOf, readBasics, readProject } from "../project/project.js";
import { countNodes, type DebugResult, type ParseResult } from "../result.js";
import { Connections } from "../run/connections.js";
import { selectNodes } from "../selection/select.js";
import { withoutEnvSecrets } from "../templates/settings.js";

const LISTED = RESOURCE_TYPES.filter((type) => type !== "analysis" && type !== "operation");

/** The selected nodes as the manifest shows them, ordered by id. It never connects. */
export async function ls(given: ProjectOptions = {}): Promise<Node[]> {
  const project = await readProject("list", given);
  const { environment } = project;
  const nodes = selectNodes(project, given, LISTED).filter((node) => node.resource_type !== "operation");
  if (environment.options.writeJson !== false) new Artifacts(project).saveManifest();
  if (nodes.length === 0) environment.warn("No nodes selected!", "NoNodesSelected");
  return nodes
    .sort((a, b) => (a.unique_id < b.unique_id ? -1 : 1))
    .map((node) => ({
      ...node,
      ...entryOf(node, environment),
      depends_on: node.depends_on,
      fields: undefined,
    }));
}

/** Reads the whole project and writes manifest.json. It never connects. */
export async function parse(options: ProjectOptions = {}): Promise<ParseResult> {
  const project = await readProject("parse", options);
  if (project.environment.options.writeJson !== false) new Artifacts(project).saveManifest();
  return {
    project: project.root.name,
    counts: countNodes(project.graph.nodes),
    targetPath: project.targetPath,
  };
}

/** Checks the project's file, its profile and the connection in turn, and stops at the first that fails. */
export async function debug(options: ProjectOptions = {}): Promise<DebugResult> {
  const checks: DebugResult["checks"] = [];
  const passed = (name: string, message: string): void =>
    void checks.push({ name, status: "pass", message: withoutEnvSecrets(message) });
  try {
    const basics = readBasics(options);
    passed("project", join(basics.dir, PROJECT_FILE));
    const profile = profileOf(basics);
    const adapter = await adapterFor(profile, options);
    passed("profile", `${profile.name}, target ${profile.target}, in ${profile.file}`);
    const connections = new Connections(adapter);
    await connections
      .use(async (session) => (await session.database()).engine.query(sql`select 1`))
      .finally(() => connections.close());
    passed("connection", `${adapter.type}, database ${adapter.database}, schema ${adapter.schema}`);
    return { status: "success", checks };
  } catch (error) {
    if (!(error instanceof CrivoError)) throw error;
    const name = String(["project", "profile", "connection"][checks.length]);
    return {
      status: "error",
      checks: [...checks, { name, status: "error", message: withoutEnvSecrets(error.message) }],
    };
  }
}
