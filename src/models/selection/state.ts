import { existsSync } from "node:fs";
import { join } from "node:path";
import { UsageError } from "../../errors.js";
import { quotedList } from "../../text.js";
import { checksumOf } from "../artifacts.js";
import { type Node, type Settings, settingsOf } from "../node.js";
import type { Project } from "../project/project.js";
import { readText } from "../project/yaml.js";
import type { Matcher } from "./methods.js";

type Earlier = Node & { checksum?: { checksum: string } };

/** These name or label a node, and change nothing that it holds. */
const NOT_COMPARED = new Set(["alias", "schema", "database", "tags", "group", "docs", "contract"]);

function readArtifact<T>({ environment }: Project, name: string): T {
  const { state } = environment.options;
  if (state === undefined || !existsSync(join(state, name))) {
    throw new UsageError(
      `This selector compares with an earlier run. Name the folder of its ${name} with --state.`,
    );
  }
  try {
    return JSON.parse(readText(join(state, name)));
  } catch {
    throw new UsageError(`${join(state, name)} is not JSON. Name another folder with --state.`);
  }
}

export function resultMatcher(status: string, project: Project): Matcher {
  const { results = [] } = readArtifact<{ results?: { unique_id: string; status: string }[] }>(
    project,
    "run_results.json",
  );
  const ids = new Set(results.filter((result) => result.status === status).map(({ unique_id }) => unique_id));
  return (node) => ids.has(node.unique_id);
}

export function stateMatcher(value: string, project: Project): Matcher {
  const manifest = readArtifact<Record<string, Settings>>(project, "manifest.json");
  const earlier = (node: Node): Earlier | undefined =>
    (manifest[`${node.resource_type.replace(/y$/, "ie")}s`]?.[node.unique_id] ??
      manifest.nodes?.[node.unique_id]) as Earlier;
  const changedMacros = new Set(
    project.environment.macros.all
      .filter(
        ({ id, macro }) =>
          String(settingsOf(manifest.macros?.[id]).macro_sql).trim() !== macro.block.source.trim(),
      )
      .map(({ id }) => id),
  );
  const descriptions = (node: Node): unknown => [
    node.description,
    Object.values(node.columns ?? {}).map((each) => each.description),
  ];
  const changes: Record<string, (node: Node, old: Earlier) => boolean> = {
    body: (node, old) =>
      node.resource_type === "seed"
        ? checksumOf(node, project) !== old.checksum?.checksum
        : !node.test_metadata && node.raw_code !== (old.raw_code ?? ""),
    configs: (node, old) =>
      Object.keys({ ...node.config }).some(
        (key) => !NOT_COMPARED.has(key) && differ(node.config[key], old.config[key]),
      ) ||
      Object.keys(old.config).some(
        (key) => !(key in node.config) && manifest.metadata?.crivo_version !== undefined,
      ),
    relation: (node, old) =>
      ["database", "schema", "alias"].some((key) => differ(node.config[key], old.config[key])) ||
      (node.resource_type === "source" &&
        differ([node.schema, node.identifier], [old.schema, old.identifier])),
    persisted_descriptions: (node, old) =>
      Object.values(settingsOf(node.config.persist_docs)).includes(true) &&
      differ(descriptions(node), descriptions(old)),
    macros: (node) => node.depends_on.macros.some((id) => changedMacros.has(id)),
    contract: (node, old) =>
      differ(settingsOf(node.config.contract).enforced, settingsOf(old.config.contract).enforced),
  };
  const modified =
    (checks: (typeof changes)[string][]): Matcher =>
    (node) => {
      const old = earlier(node);
      return !old || checks.some((check) => check(node, old));
    };
  const matchers: Record<string, Matcher> = {
    new: (node) => !earlier(node),
    old: (node) => earlier(node) !== undefined,
    modified: modified(Object.values(changes)),
    unmodified: (node) => !modified(Object.values(changes))(node),
    ...Object.fromEntries(
      Object.entries(changes).map(([name, check]) => [`modified.${name}`, modified([check])]),
    ),
  };
  if (Object.hasOwn(matchers, value)) return matchers[value] as Matcher;
  throw new UsageError(`"${value}" is not a state. Use one of ${quotedList(Object.keys(matchers), 12)}.`);
}

/** dbt gives each hook an index, which says nothing here. */
function differ(a: unknown, b: unknown): boolean {
  const text = (value: unknown): string =>
    JSON.stringify(value ?? null, (key, each) => (key === "index" ? undefined : each));
  return text(a) !== text(b);
}
