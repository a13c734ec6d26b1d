import { join } from "node:path";
import { Artifacts } from "../artifacts/artifacts.js";
import { readCatalog } from "../artifacts/catalog.js";
import type { DocsOptions } from "../options.js";
import { readProject } from "../project/project.js";
import type { DocsResult } from "../result.js";
import { Connections } from "../run/connections.js";
import { execute } from "../run/execute.js";
import { selectNodes } from "../selection/select.js";
import { TYPES } from "./build.js";

/** Compiles the project, and writes catalog.json: the columns and types of what the database has of it. */
export async function docsGenerate(given: DocsOptions = {}): Promise<DocsResult> {
  const project = await readProject("generate", given);
  const { options, adapter } = project.environment;
  const selected = selectNodes(project, options, [...TYPES.compile, "seed", "snapshot", "source"]);
  const compiled =
    given.compile === false ? [] : selected.filter((node) => TYPES.compile.includes(node.resource_type));
  const result = await execute(project, { as: "compile", selected: compiled, mayBeEmpty: true });
  const connections = new Connections(adapter);
  const catalog = await connections
    .use((session) => readCatalog(given.emptyCatalog ? [] : selected, project, session))
    .finally(() => connections.close());
  new Artifacts(project).save("catalog.json", "catalog/v1", catalog);
  return { ...result, catalogPath: join(project.targetPath, "catalog.json") };
}
