import { UsageError } from "../../errors.js";
import { withUnixNewlines } from "../../jinja/index.js";
import { quotedList } from "../../text.js";
import { readArtifact } from "../artifacts/earlier.js";
import { checksumOf, fullConfig } from "../artifacts/entries.js";
import { manifestKeyOf } from "../artifacts/manifest.js";
import { listOf, type Matcher, type Node, type Settings, settingsOf, valueAt } from "../node.js";
import type { Project } from "../project/project.js";
import { BUILTIN_PACKAGE } from "../templates/macros.js";

/** A node of the earlier manifest, which dbt may have written. */
type Earlier = Node & { checksum?: { checksum: string } };

type Change = (node: Node, old: Earlier) => boolean;

const RELATION_KEYS = ["database", "schema", "alias"];
/** These name or label a node, and change nothing that it holds. */
const NOT_COMPARED = new Set([...RELATION_KEYS, "tags", "group", "docs", "contract"]);

export function resultMatcher(status: string, project: Project): Matcher {
  const results = listOf(earlierArtifact(project, "run_results.json").results).map(settingsOf);
  const ids = new Set(results.filter((result) => result.status === status).map(({ unique_id }) => unique_id));
  return (node) => ids.has(node.unique_id);
}

/** The sources whose newest row is newer than in an earlier run of `source freshness`. */
export function sourceStatusMatcher(value: string, project: Project): Matcher {
  if (value !== "fresher") throw new UsageError(`"${value}" is not a source status. Use "fresher".`);
  const loadTimes = ({ results }: Settings): Map<unknown, number> =>
    new Map(
      listOf(results)
        .map(settingsOf)
        .map((each) => [each.unique_id, Date.parse(String(each.max_loaded_at))]),
    );
  const before = loadTimes(earlierArtifact(project, "sources.json"));
  const advice = 'This selector needs the sources\' current state. Run "crivo source freshness" first.';
  const now = loadTimes(readArtifact(project.targetPath, "sources.json", advice));
  return ({ unique_id }) => Number(now.get(unique_id)) > (before.get(unique_id) || Number.NEGATIVE_INFINITY);
}

export function stateMatcher(value: string, project: Project): Matcher {
  const manifest = earlierArtifact(project, "manifest.json");
  const earlier = (node: Node): Earlier | undefined =>
    settingsOf(manifest[manifestKeyOf(node.resource_type)])[node.unique_id] as Earlier | undefined;
  const modifiedBy =
    (...changes: Change[]): Matcher =>
    (node) => {
      const old = earlier(node);
      return !old || changes.some((change) => change(node, old));
    };
  if (
    project.environment.setup.flags.state_modified_compare_more_unrendered_values &&
    value.includes("modified")
  ) {
    throw new UsageError(
      'crivo compares rendered configuration. Remove the flag "state_modified_compare_more_unrendered_values", and make both manifests with one target.',
    );
  }
  const changes = changesSince(manifest, project);
  const modified = modifiedBy(...Object.values(changes));
  const matchers = new Map<string, Matcher>([
    ["new", (node) => !earlier(node)],
    ["old", (node) => earlier(node) !== undefined],
    ["modified", modified],
    ["unmodified", (node) => !modified(node)],
  ]);
  for (const [name, change] of Object.entries(changes)) matchers.set(`modified.${name}`, modifiedBy(change));
  const matcher = matchers.get(value);
  if (matcher) return matcher;
  throw new UsageError(`"${value}" is not a state. Use one of ${quotedList([...matchers.keys()], 12)}.`);
}

/** The ways in which a node can differ from its earlier self, by their names after `state:modified.`. */
function changesSince(manifest: Settings, project: Project): Record<string, Change> {
  const oldSource = (id: string): string =>
    withUnixNewlines(String(valueAt(manifest, ["macros", id, "macro_sql"])));
  const changedMacros = new Set(
    project.environment.macros.all
      .filter(({ packageName }) => packageName !== BUILTIN_PACKAGE)
      .filter(({ id, macro }) => oldSource(id).trim() !== macro.block.source.trim())
      .map(({ id }) => id),
  );
  // dbt's manifest lists defaults that crivo's omits, so a removed key counts only if crivo wrote the manifest.
  const isOwn = "crivo_version" in settingsOf(valueAt(manifest, ["metadata", "env"]));
  return {
    body: (node, old) =>
      node.resource_type === "seed"
        ? checksumOf(node, project.environment) !== old.checksum?.checksum
        : node.resource_type === "unit_test" || node.resource_type === "exposure"
          ? Object.entries(node.fields ?? {}).some(([key, value]) => differ(value, old[key as keyof Node]))
          : !node.test_metadata && node.raw_code !== withUnixNewlines(old.raw_code ?? ""),
    configs(node, old): boolean {
      const config = fullConfig(node);
      return Object.keys({ ...node.config, ...(isOwn && old.config) }).some(
        (key) => !NOT_COMPARED.has(key) && differ(config[key], old.config[key]),
      );
    },
    relation: (node, old) =>
      RELATION_KEYS.some((key) => differ(node.config[key], old.config[key])) ||
      (node.resource_type === "source" && (node.schema !== old.schema || node.identifier !== old.identifier)),
    persisted_descriptions: (node, old) =>
      Object.values(settingsOf(node.config.persist_docs)).includes(true) &&
      differ(descriptionsOf(node), descriptionsOf(old)),
    macros: (node) => node.depends_on.macros.some((id) => changedMacros.has(id)),
    contract: (node, old) =>
      differ(settingsOf(node.config.contract).enforced, settingsOf(old.config.contract).enforced),
  };
}

function descriptionsOf({ description, columns = {} }: Node): string[] {
  return [description, ...Object.values(columns).map((column) => column.description)];
}

/** Compares as JSON, ignoring the `index` that dbt adds to each hook. */
function differ(a: unknown, b: unknown): boolean {
  const text = (value: unknown): string =>
    JSON.stringify(value ?? null, (key, each) => (key === "index" ? undefined : each));
  return text(a) !== text(b);
}

function earlierArtifact({ environment }: Project, name: string): Settings {
  const advice = `This selector compares with an earlier run. Name the folder of its ${name} with --state.`;
  return readArtifact(environment.options.state, name, advice);
}
