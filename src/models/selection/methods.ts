import { posix } from "node:path";
import { UsageError } from "../../errors.js";
import { quotedList } from "../../text.js";
import {
  listOf,
  type Matcher,
  type Node,
  RESOURCE_TYPES,
  type ResourceType,
  textsOf,
  valueAt,
} from "../node.js";
import type { Project } from "../project/project.js";
import { resultMatcher, sourceStatusMatcher, stateMatcher } from "./state.js";

/** `keys` are the dotted parts after the method's name, as in `config.meta.owner`. */
type Method = (value: string, project: Project, keys: string[]) => Matcher;

const TEST_TYPES: Record<string, Matcher> = {
  generic: (node) => node.test_metadata !== undefined,
  schema: (node) => node.test_metadata !== undefined,
  singular: (node) => node.resource_type === "test" && !node.test_metadata,
  data: (node) => node.resource_type === "test",
  unit: (node) => node.resource_type === "unit_test",
};

const VERSIONS: Record<string, Matcher> = {
  latest: (node) => node.version != null && node.version === node.latest_version,
  prerelease: (node) => Number(node.version) > Number(node.latest_version),
  old: (node) => Number(node.version) < Number(node.latest_version),
  none: (node) => node.resource_type === "model" && node.version == null,
};

const METHODS: Record<string, Method> = {
  fqn: byFqn,
  path: byPath,
  config: byConfig,
  state: stateMatcher,
  result: resultMatcher,
  source_status: sourceStatusMatcher,
  tag: (value) => byText(value, (node) => node.tags),
  group: (value) => byText(value, ({ config }) => textsOf(config.group)),
  access: (value) => (node) => node.config.access === value,
  package: (value, { root }) => byText(value === "this" ? root.name : value, (node) => [node.package_name]),
  file: (value) =>
    byText(value, ({ original_file_path: path }) => [posix.basename(path), posix.parse(path).name]),
  test_name: (value) =>
    byText(value, (node) =>
      node.resource_type === "unit_test" ? [node.name] : textsOf(node.test_metadata?.name),
    ),
  test_type: (value) => oneOf(TEST_TYPES, "test type", value),
  version: (value) => oneOf(VERSIONS, "version", value),
  resource_type: (value) =>
    oneOf(Object.fromEntries(RESOURCE_TYPES.map((type) => [type, ofType(type)])), "resource type", value),
  source: (value) => byDottedName("source", value.includes(".") ? value : `${value}.*`),
  exposure: (value) => byDottedName("exposure", value),
  metric: (value) => byDottedName("metric", value),
  semantic_model: (value) => byDottedName("semantic_model", value),
  saved_query: (value) => byDottedName("saved_query", value),
  unit_test: (value) => byDottedName("unit_test", value),
  function: (value) => byDottedName("function", value),
};

export function matcherFor(method: string, value: string, project: Project): Matcher {
  const [name = "", ...keys] = method.split(".");
  return oneOf(METHODS, "selector method", name)(value, project, keys);
}

function oneOf<T>(choices: Record<string, T>, what: string, name: string): T {
  if (Object.hasOwn(choices, name)) return choices[name] as T;
  throw new UsageError(`"${name}" is not a ${what}. Use one of ${quotedList(Object.keys(choices), 30)}.`);
}

/** A shell pattern. With `withinFolder`, a star stops at a slash and only a double one crosses it. */
function wildcard(pattern: string, withinFolder = false): RegExp {
  const any = withinFolder ? "[^/]" : ".";
  const source = pattern.replace(/\*\*\/|\*+|\[!?[^\]]+\]|[^\w]/gu, (part) => {
    if (part === "**/") return "(?:.*/)?";
    if (part.startsWith("*")) return `${any}*`;
    if (part === "?") return any;
    if (part.length > 2) return part.replace(/[\\^]/g, "\\$&").replace("[!", "[^");
    return /[$()+.[\\\]^{|}]/.test(part) ? `\\${part}` : part;
  });
  try {
    return new RegExp(`^${source}$`, "s");
  } catch {
    throw new UsageError(`The selector "${pattern}" has a range in brackets that runs backwards.`);
  }
}

function byText(pattern: string, namesOf: (node: Node) => string[]): Matcher {
  const expression = wildcard(pattern);
  return (node) => namesOf(node).some((text) => expression.test(text));
}

function ofType(type: ResourceType): Matcher {
  return (node) => node.resource_type === type;
}

/** The last parts of `package.source.table` or `package.name`. */
function byDottedName(type: ResourceType, value: string): Matcher {
  const patterns = value
    .split(".")
    .reverse()
    .map((part) => wildcard(part));
  return (node) => {
    const parts = [node.name, ...textsOf(node.source_name), node.package_name];
    return (
      node.resource_type === type &&
      patterns.length <= parts.length &&
      patterns.every((pattern, index) => pattern.test(parts[index] ?? ""))
    );
  };
}

function byFqn(value: string): Matcher {
  const parts = value.split(".");
  const firstWild = parts.findIndex((part) => /[*?[\]]/.test(part));
  const fixed = firstWild < 0 ? parts : parts.slice(0, firstWild);
  const rest = firstWild < 0 ? undefined : wildcard(parts.slice(firstWild).join("."));
  const leads = (fqn: string[]): boolean =>
    fqn.length >= parts.length &&
    fixed.every((part, index) => fqn[index] === part) &&
    (rest?.test(fqn.slice(firstWild).join(".")) ?? true);
  return (node) => {
    if (node.resource_type === "source") return false;
    if (node.name === value) return true;
    if (node.version != null && node.fqn.slice(-2).join("_") === parts.slice(-2).join("_")) return true;
    const fqn = node.fqn.join(".").split(".");
    return leads(fqn) || leads(fqn.slice(1));
  };
}

/** A node matches by its file, a folder above that, or the YAML file that describes it. */
function byPath(value: string, { root }: Project): Matcher {
  const pattern = wildcard(posix.normalize(value).replace(/\/$/, ""), true);
  return ({ package_name, original_file_path, patch_path }) => {
    const folders = original_file_path.split("/");
    const paths = [
      ...folders.map((_, depth) => folders.slice(0, depth + 1).join("/")),
      ...textsOf(patch_path?.split("://")[1]),
    ];
    return package_name === root.name && paths.some((path) => pattern.test(path));
  };
}

function byConfig(value: string, _: Project, keys: string[]): Matcher {
  const matches = (setting: unknown): boolean =>
    typeof setting === "boolean" || keys[0] === "severity"
      ? String(setting).toLowerCase() === value.toLowerCase()
      : setting === value;
  return ({ config }) => listOf(valueAt(config, keys)).some(matches);
}
