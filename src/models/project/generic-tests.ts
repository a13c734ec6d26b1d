import { createHash } from "node:crypto";
import { UsageError } from "../../errors.js";
import { fromJs, repr, toText } from "../../jinja/index.js";
import {
  type ColumnInfo,
  isSettings,
  listOf,
  type Node,
  newNode,
  pluralOf,
  type Settings,
  settingsOf,
} from "../node.js";
import type { PackageFile } from "./packages.js";

const CONFIG_KEYS = [
  "severity",
  "tags",
  "enabled",
  "where",
  "limit",
  "warn_if",
  "error_if",
  "fail_calc",
  "store_failures",
  "store_failures_as",
  "meta",
  "database",
  "schema",
  "alias",
];

const MAX_ALIAS_LENGTH = 63;
const TEST_NAME = /^(\w+\.)?[\w\P{ASCII}]+$/u;

/** The place in a YAML file where a list of tests is declared. */
export interface TestSite {
  packageName: string;
  file: PackageFile;
  /** The model, seed, snapshot or source under test. */
  target: Pick<Node, "name" | "source_name" | "version"> & Partial<Node>;
  column?: ColumnInfo;
  /** False where a project's flag makes `arguments` an argument like any other. */
  nestsArguments?: boolean;
}

/** The tests under an entry's `tests` or `data_tests`, each with its configuration not yet rendered. */
export function declaredTests(entry: Settings, site: TestSite): { node: Node; config: Settings }[] {
  return [...listOf(entry.data_tests), ...listOf(entry.tests)].map((test) => genericTest(test, site));
}

function genericTest(declared: unknown, site: TestSite): { node: Node; config: Settings } {
  const { target, column, file, packageName } = site;
  const [fullName, given] = nameAndBody(declared, site);
  const { arguments: nested, config: nestedConfig, name: ownName, description, ...flat } = given;
  const kwargs: Settings = { ...flat };
  if (column) kwargs.column_name = column.quote ? `"${column.name}"` : column.name;
  Object.assign(
    kwargs,
    site.nestsArguments === false && nested !== undefined ? { arguments: nested } : nested,
  );
  const config: Settings = {};
  for (const key of CONFIG_KEYS) {
    if (kwargs[key] != null) config[key] = kwargs[key];
    delete kwargs[key];
  }
  Object.assign(config, nestedConfig);

  const [testName = "", namespace = null] = fullName.split(".").reverse();
  const isSource = target.source_name !== undefined;
  const subject = isSource
    ? ["source", testName, target.source_name, target.name]
    : [testName, target.name, ...(target.version == null ? [] : [`v${target.version}`])];
  const stem = (namespace ? [namespace, ...subject] : subject).join("_");
  const name = ownName == null ? `${stem}_${argumentsInName(kwargs)}` : String(ownName);
  const isShortened = ownName == null && name.length > MAX_ALIAS_LENGTH;
  const shortName = isShortened ? `${stem.slice(0, 30)}_${md5(name)}` : name;
  if (isShortened) config.alias ??= shortName;

  const version = target.version == null ? "" : `, version='${target.version}'`;
  const relation = isSource
    ? `source('${target.source_name}', '${target.name}')`
    : `ref('${target.name}'${version})`;
  kwargs.model = `{{ get_where_subquery(${relation}) }}`;
  const hash = md5(name + hashable({ kwargs, name: testName, namespace })).slice(-10);
  const node = newNode({
    unique_id: `test.${packageName}.${name}.${hash}`,
    resource_type: "test",
    package_name: packageName,
    name,
    fqn: [packageName, ...file.path.split("/").slice(0, -1), name],
    path: `${shortName}.sql`,
    original_file_path: file.original,
    description: String(description ?? ""),
    tags: [...(column?.tags ?? []), ...(isSource ? (target.tags ?? []) : [])],
    raw_code: `{{ ${namespace ? `${namespace}.` : ""}test_${testName}(**_dbt_generic_test_kwargs) }}`,
    test_metadata: { name: testName, kwargs, namespace },
    column_name: column?.name ?? null,
    fields: {
      file_key_name: `${pluralOf(String(target.resource_type))}.${target.source_name ?? target.name}`,
    },
    attached_node: isSource ? null : (target.unique_id ?? null),
  });
  return { node, config };
}

/** A test is `name`, `name: { ... }` or `{ test_name: name, ... }`. */
function nameAndBody(declared: unknown, { file, target }: TestSite): [string, Settings] {
  const test = typeof declared === "string" ? { [declared]: null } : settingsOf(declared);
  const { test_name, ...rest } = test;
  const entries = test_name === undefined ? Object.entries(test) : [[test_name, rest]];
  const [name, body] = entries[0] ?? [];
  if (entries.length === 1 && typeof name === "string" && TEST_NAME.test(name) && isSettings(body ?? {}))
    return [name, settingsOf(body)];
  throw new UsageError(
    `${file.shown}: cannot read this test of ${target.name}: ${JSON.stringify(declared)}. ` +
      "Write the test's name, with its arguments indented under it.",
  );
}

function argumentsInName(kwargs: Settings): string {
  return Object.keys(kwargs)
    .sort()
    .flatMap((key) => (isSettings(kwargs[key]) ? Object.values(kwargs[key]) : [kwargs[key]].flat()))
    .map((value) => toText(fromJs(value)).replace(/\W+/g, "_"))
    .join("__");
}

/** Python's repr, with keys sorted and each leaf made text: what dbt hashes into a test's id. */
function hashable(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(hashable).join(", ")}]`;
  if (!isSettings(value)) return repr(toText(fromJs(value)));
  const keys = Object.keys(value).sort();
  return `{${keys.map((key) => `${repr(key)}: ${hashable(value[key])}`).join(", ")}}`;
}

function md5(text: string): string {
  return createHash("md5").update(text).digest("hex");
}
