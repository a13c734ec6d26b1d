import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { listOf, type Node, type ResourceType, type Settings, settingsOf, textsOf } from "../node.js";
import { explicitConfig } from "../project/config.js";
import type { Environment } from "../templates/environment.js";

export const DEFAULT_DOCS: Settings = { show: true, node_color: null };

/** The defaults that dbt lists and crivo has no use for. */
const RELATION_CONFIG: Settings = {
  batch_size: null,
  lookback: 1,
  begin: null,
  on_configuration_change: "apply",
  packages: [],
  event_time: null,
  concurrent_batches: null,
};

const IDENTITY = "name resource_type package_name path original_file_path unique_id fqn description";
const DECLARED = `${IDENTITY} config unrendered_config created_at depends_on`;
const PARSED = `${DECLARED} database schema alias checksum tags columns meta group docs patch_path build_path relation_name raw_code doc_blocks`;
const COMPILED = `${PARSED} language refs sources metrics functions compiled_path compiled compiled_code extra_ctes_injected extra_ctes contract`;

/** The keys of each type's entry, besides the node's own `fields`. dbt's schema allows no others. */
const KEYS: Record<ResourceType, string[]> = {
  model: words(
    `${COMPILED} access constraints version latest_version deprecation_date primary_key time_spine`,
  ),
  seed: words(`${PARSED} root_path`),
  test: words(`${COMPILED} column_name attached_node test_metadata`),
  snapshot: words(COMPILED),
  analysis: words(COMPILED),
  operation: words(COMPILED),
  function: words(COMPILED),
  source: words(
    `${IDENTITY} database schema source_name identifier quoting freshness columns meta tags config patch_path unrendered_config relation_name created_at doc_blocks`,
  ),
  exposure: words(`${DECLARED} meta tags refs sources metrics`),
  metric: words(`${DECLARED} meta tags refs sources metrics group metadata`),
  semantic_model: words(`${DECLARED} refs group metadata`),
  saved_query: words(`${DECLARED} refs group tags metadata`),
  unit_test: words(`${IDENTITY} config created_at depends_on schema version`),
};

/** The values that are the same for every node. */
const FIXED: Settings = {
  build_path: null,
  deprecation_date: null,
  time_spine: null,
  metadata: null,
  doc_blocks: [],
  metrics: [],
  functions: [],
  extra_ctes: [],
};

/** The keys that are left out where they have no value. */
const OPTIONAL = new Set(
  words("compiled compiled_code extra_ctes_injected column_name attached_node test_metadata"),
);

/** An entry of each type to copy. Adding forty keys one by one makes an object that is slow to fill and to write. */
const BLANKS = new Map(
  Object.entries(KEYS).map(([type, keys]) => [
    type,
    Object.fromEntries(keys.filter((key) => !OPTIONAL.has(key)).map((key) => [key, FIXED[key] ?? null])),
  ]),
);

/** The values that the node does not hold as the manifest shows them. */
const DERIVED: Record<string, (node: Node, environment: Environment) => unknown> = {
  config: fullConfig,
  unrendered_config: explicitConfig,
  checksum: (node, environment) =>
    node.test_metadata
      ? { name: "none", checksum: "" }
      : { name: "sha256", checksum: checksumOf(node, environment) },
  path: (node) => (node.resource_type === "source" ? node.original_file_path : node.path),
  depends_on: ({ resource_type, depends_on }) =>
    resource_type === "seed" ? { macros: depends_on.macros } : depends_on,
  created_at: (_, { startedAt }) => startedAt.getTime() / 1000,
  root_path: (node, environment) => environment.packageOf(node).dir,
  group: ({ config }) => config.group ?? null,
  access: ({ config }) => config.access,
  docs: ({ config }) => ({ ...DEFAULT_DOCS, ...settingsOf(config.docs) }),
  contract: ({ config }) => ({ ...contractOf(config), checksum: null }),
  quoting: ({ quoting }) => ({ database: null, schema: null, identifier: null, column: null, ...quoting }),
  extra_ctes_injected: (node) => node.compiled,
  constraints: (node) => node.constraints ?? [],
  primary_key: primaryKeyOf,
};

/** A node as the manifest, `graph`, `model` and `results` show it. */
export function entryOf(node: Node, environment: Environment): Settings {
  const entry: Settings = { ...BLANKS.get(node.resource_type) };
  for (const key of KEYS[node.resource_type]) {
    const derive = DERIVED[key];
    const value = derive ? derive(node, environment) : node[key as keyof Node];
    if (value !== undefined) entry[key] = value;
  }
  return Object.assign(entry, node.fields);
}

export function fullConfig({ config, resource_type }: Node): Settings {
  if (resource_type === "source") return { event_time: null, ...config };
  if (!["model", "seed", "snapshot", "analysis"].includes(resource_type)) return config;
  const docs = { ...DEFAULT_DOCS, ...settingsOf(config.docs) };
  return {
    ...RELATION_CONFIG,
    ...(resource_type === "model" && { freshness: null }),
    ...config,
    docs,
    contract: contractOf(config),
  };
}

export function checksumOf(node: Node, environment: Environment): string {
  const text =
    node.resource_type === "seed"
      ? readFileSync(resolve(environment.root.dir, environment.fileOf(node)), "utf8").trim()
      : node.raw_code;
  return createHash("sha256").update(text).digest("hex");
}

function contractOf({ contract }: Settings): Settings {
  return { enforced: false, alias_types: true, ...settingsOf(contract) };
}

function primaryKeyOf({ constraints = [], columns }: Node): string[] {
  const isKey = (constraint: unknown): boolean => settingsOf(constraint).type === "primary_key";
  const ofModel = constraints.find(isKey);
  if (ofModel) return textsOf(ofModel.columns);
  return Object.keys(columns).filter((name) => listOf(columns[name]?.constraints).some(isKey));
}

function words(text: string): string[] {
  return text.split(" ");
}
