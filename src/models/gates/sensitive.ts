import { relative, resolve } from "node:path";
import { HISTORY } from "../../database/database-state.js";
import { CrivoError } from "../../errors.js";
import { wasLoadedSensitive } from "../../runtime/sensitive-errors.js";
import { id } from "../../sql/sql.js";
import { Relation } from "../builtins/index.js";
import { type Node, settingsOf } from "../node.js";
import type { Project } from "../project/project.js";
import type { Connections, Session } from "../run/connections.js";

/**
 * Whether the project can reach a column that a contract marks sensitive. SQL may carry one anywhere under any name,
 * through views and macros that the graph does not show, so the answer holds for every node. In doubt it is yes.
 */
export async function reachesSensitive(project: Project, connections: Connections): Promise<boolean> {
  const sources = project.graph.nodes.filter((node) => node.resource_type === "source");
  const databases = new Set([
    connections.adapter.database,
    ...sources.map(({ database }) => String(database)),
  ]);
  try {
    for (const source of sources) if (await isDeclaredSensitive(source, project)) return true;
    for (const database of databases)
      if (await connections.use((session) => holdsSensitive(database, session))) return true;
    return false;
  } catch (error) {
    if (error instanceof CrivoError) return true;
    throw error;
  }
}

async function isDeclaredSensitive(source: Node, { environment }: Project): Promise<boolean> {
  const { contract } = settingsOf(source.meta.crivo);
  if (typeof contract !== "string") return false;
  const { readContract } = await import("../../contract/yaml.js");
  const { columns } = await readContract(relative("", resolve(environment.packageOf(source).dir, contract)));
  return columns.some((column) => column.sensitive);
}

async function holdsSensitive(database: string, session: Session): Promise<boolean> {
  if (!(await session.kindOf(new Relation({ database, schema: HISTORY.schema, identifier: HISTORY.name }))))
    return false;
  return wasLoadedSensitive((await session.database()).engine, id(database, HISTORY.schema, HISTORY.name));
}
