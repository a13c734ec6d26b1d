import { join } from "node:path";
import {
  DECLARED_TYPES,
  type Node,
  pluralOf,
  RESOURCE_TYPES,
  type ResourceType,
  type Settings,
} from "../node.js";
import type { Project } from "../project/project.js";
import { namedEntries, readYaml } from "../project/yaml.js";
import { DEFAULT_DOCS, entryOf } from "./entries.js";

export function manifestKeyOf(type: ResourceType): string {
  return type === "source" || DECLARED_TYPES.includes(type) ? pluralOf(type) : "nodes";
}

/** The entries of `graph`: nodes by id, under the keys that the manifest gives their kinds. */
export function graphEntries({ graph, environment, groups }: Project): Record<string, Settings> {
  const kinds: Record<string, Settings> = { groups: byId(groups) };
  // dbt reads YAML last, and macros that loop over `graph` show the order.
  const ordered = graph.nodes.toSorted((a, b) => Number("test_metadata" in a) - Number("test_metadata" in b));
  for (const key of new Set(RESOURCE_TYPES.map(manifestKeyOf))) {
    const own = ordered.filter((node) => manifestKeyOf(node.resource_type) === key);
    kinds[key] = byId(own.map((node) => entryOf(node, environment)));
  }
  return kinds;
}

/** All of manifest.json but its metadata. */
export function manifestOf(project: Project): Settings {
  const { graph, environment, dir, groups } = project;
  const edges = (of: (node: Node) => string[]): Settings =>
    Object.fromEntries(graph.nodes.map((node) => [node.unique_id, of(node)]));
  const idsOf = (nodes: Node[]): string[] => nodes.map(({ unique_id }) => unique_id);
  const { selectors } = readYaml(join(dir, "selectors.yml"), "selectors.yml") ?? {};
  const disabled: Record<string, Settings[]> = {};
  for (const node of project.disabled)
    disabled[node.unique_id] = [...(disabled[node.unique_id] ?? []), entryOf(node, environment)];
  return {
    ...graphEntries(project),
    macros: byId(macroEntries(project)),
    docs: byId(
      environment.docs.all.map(({ packageName, name, file, text }) => ({
        name,
        resource_type: "doc",
        package_name: packageName,
        path: file.path,
        original_file_path: file.original,
        unique_id: `doc.${packageName}.${name}`,
        block_contents: text,
      })),
    ),
    disabled,
    selectors: Object.fromEntries(
      namedEntries(selectors, "selectors", "selectors.yml").map((each) => [each.name, each]),
    ),
    parent_map: edges((node) => node.depends_on.nodes),
    child_map: edges((node) => idsOf(graph.childrenOf(node))),
    group_map: Object.fromEntries(
      groups.map(({ name }) => [name, idsOf(graph.nodes.filter(({ config }) => config.group === name))]),
    ),
  };
}

function macroEntries({ environment, macroProperties }: Project): Settings[] {
  const { macros, setup, startedAt } = environment;
  const prefixes = new Map(setup.packages.map(({ name, prefix }) => [name, prefix]));
  return macros.all.map(({ id, packageName, macro: { block } }) => {
    const path = block.file.slice(prefixes.get(packageName)?.length);
    return {
      name: id.split(".").at(-1),
      resource_type: "macro",
      package_name: packageName,
      path,
      original_file_path: path,
      unique_id: id,
      macro_sql: block.source,
      depends_on: { macros: [] },
      description: "",
      meta: {},
      docs: DEFAULT_DOCS,
      patch_path: null,
      arguments: [],
      created_at: startedAt.getTime() / 1000,
      supported_languages: null,
      ...macroProperties.get(id),
    };
  });
}

function byId(entries: readonly Settings[]): Settings {
  return Object.fromEntries(entries.map((entry) => [entry.unique_id, entry]));
}
