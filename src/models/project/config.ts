import { UsageError } from "../../errors.js";
import {
  type Hook,
  isSettings,
  listOf,
  type Node,
  type NodeConfig,
  pluralOf,
  type ResourceType,
  type Settings,
  settingsOf,
  textsOf,
} from "../node.js";
import type { Package } from "./packages.js";

const RELATION_DEFAULTS: Settings = {
  alias: null,
  schema: null,
  database: null,
  group: null,
  incremental_strategy: null,
  persist_docs: {},
  "pre-hook": [],
  "post-hook": [],
  quoting: {},
  column_types: {},
  full_refresh: null,
  unique_key: null,
  on_schema_change: "ignore",
  grants: {},
  contract: { enforced: false },
};

const DEFAULTS: Partial<Record<ResourceType, Settings>> = {
  model: { ...RELATION_DEFAULTS, materialized: "view", access: "protected" },
  analysis: { ...RELATION_DEFAULTS, materialized: "view" },
  seed: { ...RELATION_DEFAULTS, materialized: "seed", delimiter: ",", quote_columns: null },
  snapshot: { ...RELATION_DEFAULTS, materialized: "snapshot" },
  test: {
    alias: null,
    schema: "dbt_test__audit",
    database: null,
    group: null,
    materialized: "test",
    severity: "ERROR",
    store_failures: null,
    store_failures_as: null,
    where: null,
    limit: null,
    fail_calc: "count(*)",
    warn_if: "!= 0",
    error_if: "!= 0",
  },
};

/** Where dbt_project.yml configures a kind of node, if not under its plural. */
const SECTIONS: Partial<Record<ResourceType, string[]>> = {
  test: ["tests", "data_tests"],
  analysis: ["models", "analyses"],
  saved_query: ["saved-queries"],
  semantic_model: ["semantic-models"],
};

const HOOK_AS_JSON = /^\s*\{\s*"(sql|transaction)"/;
const MERGED_BY_KEY = new Set([
  "meta",
  "column_types",
  "quoting",
  "docs",
  "contract",
  "snapshot_meta_column_names",
]);

/**
 * A node's configuration. Rising priority: its own project file, deeper folders winning; its `own` layers
 * (YAML, then `config()`); and, for a package's node, the root project's file.
 */
export function resolveConfig(
  node: Node,
  home: Package,
  root: Package,
  own: readonly Settings[],
): NodeConfig {
  const config: NodeConfig = { enabled: true, tags: [], meta: {}, ...DEFAULTS[node.resource_type] };
  const layers = [...projectLayers(home, node), ...own, ...(home === root ? [] : projectLayers(root, node))];
  for (const layer of layers) for (const key in layer) apply(config, key, layer[key]);
  if (typeof config.enabled !== "boolean") {
    throw new UsageError(
      `${home.prefix}${node.original_file_path}: "enabled" must be true or false, not ${JSON.stringify(config.enabled)}. ` +
        'For text from a variable, add "| as_bool".',
    );
  }
  return config;
}

/** The part of a node's configuration that is not its type's default. */
export function explicitConfig({ config, resource_type }: Node): Settings {
  const defaults = DEFAULTS[resource_type] ?? {};
  const explicit: Settings = {};
  for (const key in config) if (config[key] !== defaults[key]) explicit[key] = config[key];
  if (config.enabled) delete explicit.enabled;
  if (config.tags.length === 0) delete explicit.tags;
  if (Object.keys(config.meta).length === 0) delete explicit.meta;
  return explicit;
}

function projectLayers({ settings }: Package, { resource_type, fqn }: Node): Settings[] {
  const layers: Settings[] = [];
  for (const section of SECTIONS[resource_type] ?? [pluralOf(resource_type)]) {
    let level = settings[section];
    for (let depth = 0; isSettings(level); level = level[fqn[depth++] as string]) {
      const layer: Settings = {};
      for (const key in level) {
        if (key.startsWith("+")) layer[key.slice(1).trim()] = level[key];
        else if (!isSettings(level[key])) layer[key] = level[key];
      }
      layers.push(layer);
    }
  }
  return layers;
}

function apply(config: NodeConfig, key: string, value: unknown): void {
  if (key === "tags") config.tags = [...new Set([...config.tags, ...textsOf(value)])];
  else if (/^(pre|post)[-_]hook$/.test(key)) {
    const name = key.replace("_", "-") as "pre-hook" | "post-hook";
    config[name] = [...(config[name] ?? []), ...listOf(value).map(asHook)];
  } else if (key === "grants") config.grants = mergeGrants(settingsOf(config.grants), settingsOf(value));
  else if (MERGED_BY_KEY.has(key)) config[key] = { ...settingsOf(config[key]), ...settingsOf(value) };
  else config[key] = value;
}

/** A hook is SQL, a mapping, or the JSON text that `before_begin` and `after_commit` return. */
export function asHook(value: unknown): Hook {
  const hook = typeof value === "string" && HOOK_AS_JSON.test(value) ? parseHook(value) : value;
  return isSettings(hook)
    ? { sql: String(hook.sql ?? ""), transaction: hook.transaction !== false }
    : { sql: String(hook), transaction: true };
}

function parseHook(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    throw new UsageError(
      `The hook ${json} starts as JSON and is not. Write it as SQL, or as a mapping with "sql".`,
    );
  }
}

/** `+select` adds to the grantees of the layers below, and `select` replaces them. */
function mergeGrants(below: Settings, layer: Settings): Settings {
  const merged = { ...below };
  for (const [key, grantees] of Object.entries(layer)) {
    const privilege = key.replace(/^\+/, "");
    merged[privilege] = [...(key === privilege ? [] : textsOf(below[privilege])), ...textsOf(grantees)];
  }
  return merged;
}
