/** What YAML, a profile or a `config()` call gave. Readers narrow the values that they use. */
export type Settings = Record<string, unknown>;

export const RESOURCE_TYPES = [
  "model",
  "seed",
  "test",
  "source",
  "snapshot",
  "analysis",
  "operation",
  "exposure",
  "unit_test",
  "metric",
  "semantic_model",
  "saved_query",
  "function",
] as const;

export type ResourceType = (typeof RESOURCE_TYPES)[number];

/** Node types that exist only in YAML, other than sources. None is built. */
export const DECLARED_TYPES: readonly ResourceType[] = [
  "exposure",
  "unit_test",
  "semantic_model",
  "metric",
  "saved_query",
  "function",
];

/** The plural of a node type, as used for keys in YAML files and the manifest. */
export function pluralOf(type: string): string {
  return type === "analysis" ? "analyses" : `${type.replace(/y$/, "ie")}s`;
}

export interface Hook {
  sql: string;
  /** Whether it runs inside the node's transaction. */
  transaction: boolean;
}

export interface NodeConfig extends Settings {
  enabled: boolean;
  tags: string[];
  meta: Settings;
  materialized?: string;
  "pre-hook"?: Hook[];
  "post-hook"?: Hook[];
}

export interface ColumnInfo extends Settings {
  name: string;
  description: string;
  tags: string[];
}

export interface Reference {
  name: string;
  package: string | null;
  version: string | number | null;
}

/** A part of a project. The keys are dbt's, as in the manifest. */
export interface Node {
  unique_id: string;
  resource_type: ResourceType;
  package_name: string;
  name: string;
  fqn: string[];
  /** Relative to the folder for its type, such as `models`. */
  path: string;
  /** Relative to its package's root. */
  original_file_path: string;
  /** The YAML file that describes it, as `package://path`. */
  patch_path: string | null;
  config: NodeConfig;
  tags: string[];
  meta: Settings;
  description: string;
  columns: Record<string, ColumnInfo>;
  database: string | null;
  schema: string;
  alias: string;
  relation_name: string | null;
  language: "sql" | "python";
  raw_code: string;
  refs: Reference[];
  sources: [source: string, table: string][];
  depends_on: { macros: string[]; nodes: string[] };
  /** Models only. */
  version?: string | number | null;
  latest_version?: string | number | null;
  constraints?: Settings[];
  /** Sources only. */
  source_name?: string;
  identifier?: string;
  quoting?: Settings;
  freshness?: unknown;
  /** Generic tests only. */
  test_metadata?: { name: string; kwargs: Settings; namespace: string | null };
  column_name?: string | null;
  attached_node?: string | null;
  /** The manifest's fields that only this type of node has, such as an exposure's `owner`. */
  fields?: Settings;
  /** Set when the node is compiled. */
  compiled?: boolean;
  compiled_code?: string;
  compiled_path?: string;
}

type Identity = Pick<Node, "resource_type" | "package_name" | "name" | "path" | "original_file_path">;

export function newNode(given: Identity & Partial<Node>): Node {
  const { resource_type, package_name, name, path } = given;
  return {
    unique_id: `${resource_type}.${package_name}.${name}`,
    fqn: [package_name, ...path.split("/").slice(0, -1), name],
    patch_path: null,
    config: { enabled: true, tags: [], meta: {} },
    tags: [],
    meta: {},
    description: "",
    columns: {},
    database: null,
    schema: "",
    alias: name,
    relation_name: null,
    language: "sql",
    raw_code: "",
    refs: [],
    sources: [],
    depends_on: { macros: [], nodes: [] },
    ...given,
  };
}

export function isEphemeral(node: Node): boolean {
  return node.config.materialized === "ephemeral";
}

export function isTest(node: Node): boolean {
  return node.resource_type === "test" || node.resource_type === "unit_test";
}

/** The name that `ls` and the result lines show. */
export function displayName(node: Node): string {
  return node.source_name === undefined ? node.name : `${node.source_name}.${node.name}`;
}

export function isSettings(value: unknown): value is Settings {
  return typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}

export function settingsOf(value: unknown): Settings {
  return isSettings(value) ? value : {};
}

/** dbt takes one item wherever it takes a list. */
export function listOf(value: unknown): unknown[] {
  if (value === undefined || value === null) return [];
  return Array.isArray(value) ? value : [value];
}

/** The value at a path of keys, such as `meta.owner`. */
export function valueAt(settings: unknown, keys: readonly string[]): unknown {
  return keys.reduce((level, key) => settingsOf(level)[key], settings);
}

export function textsOf(value: unknown): string[] {
  return listOf(value).map(String);
}

export type Matcher = (node: Node) => boolean;
