import { isSettings, listOf, type ResourceType, type Settings, settingsOf, textsOf } from "../node.js";
import type { Entry } from "./properties.js";

/** The manifest's fields for the nodes that exist only in YAML, from what their entries say. */
const FIELDS: Partial<Record<ResourceType, (body: Settings) => Settings>> = {
  exposure: (body) => ({ ...picked(body, "type", "label", "maturity", "url"), owner: ownerOf(body) }),
  unit_test: (body) => ({
    ...picked(body, "model", "versions"),
    given: listOf(body.given).map((each) => ({ input: settingsOf(each).input, ...fixtureOf(each) })),
    expect: fixtureOf(body.expect),
    overrides: body.overrides ? { macros: {}, vars: {}, env_vars: {}, ...settingsOf(body.overrides) } : null,
  }),
  function: (body) => ({ returns: body.returns, arguments: listOf(body.arguments) }),
  semantic_model: (body) => ({
    ...picked(body, "model", "label", "defaults", "primary_entity"),
    node_relation: null,
    entities: listOf(body.entities).map(withTextExpression),
    measures: listOf(body.measures).map(withTextExpression),
    dimensions: listOf(body.dimensions).map(withTextExpression),
  }),
  metric: (body) => ({
    ...picked(body, "type", "time_granularity"),
    label: body.label ?? body.name,
    filter: filterOf(body.filter),
    type_params: metricParameters(body.type_params),
  }),
  saved_query(body): Settings {
    const { metrics, group_by, where, order_by, limit = null } = settingsOf(body.query_params);
    const lists = { metrics: textsOf(metrics), group_by: textsOf(group_by), order_by: textsOf(order_by) };
    return {
      ...picked(body, "label"),
      query_params: { ...lists, where: filterOf(where), limit },
      exports: listOf(body.exports)
        .map(settingsOf)
        .map(({ name, config }) => {
          const {
            export_as,
            schema = null,
            alias = null,
          } = { ...settingsOf(body.config), ...settingsOf(config) };
          return { name, config: { export_as, schema_name: schema, alias } };
        }),
    };
  },
};

export function declaredFields(type: ResourceType, body: Settings): Settings | undefined {
  return FIELDS[type]?.(body);
}

export function groupEntry(packageName: string, { file, body }: Entry): Settings {
  return {
    ...picked(body, "name", "description"),
    resource_type: "group",
    package_name: packageName,
    path: file.path,
    original_file_path: file.original,
    unique_id: `group.${packageName}.${body.name}`,
    owner: ownerOf(body),
    config: { meta: {}, ...settingsOf(body.config) },
  };
}

export function macroFields(packageName: string, { file, body }: Entry): Settings {
  return {
    description: String(body.description ?? ""),
    meta: settingsOf(settingsOf(body.config).meta ?? body.meta),
    patch_path: `${packageName}://${file.original}`,
    arguments: listOf(body.arguments)
      .map(settingsOf)
      .map((each) => ({ ...picked(each, "name", "type"), description: String(each.description ?? "") })),
  };
}

function picked(body: Settings, ...keys: string[]): Settings {
  return Object.fromEntries(keys.map((key) => [key, body[key] ?? null]));
}

function ownerOf({ owner }: Settings): Settings {
  return { email: null, name: null, ...settingsOf(owner) };
}

function fixtureOf(given: unknown): Settings {
  const { rows = null, format = "dict", fixture = null } = settingsOf(given);
  return { rows, format, fixture };
}

function withTextExpression(given: unknown): Settings {
  const element = settingsOf(given);
  return { ...element, expr: element.expr == null ? null : String(element.expr) };
}

function filterOf(filter: unknown): Settings | null {
  return filter ? { where_filters: textsOf(filter).map((text) => ({ where_sql_template: text })) } : null;
}

/** Spells out YAML's short forms: a name for a measure or metric, and `7 days` for a window. */
function metricParameters(given: unknown, key = ""): unknown {
  if (given == null) return key ? null : {};
  if (key === "filter") return filterOf(given);
  if (key === "expr") return String(given);
  if (Array.isArray(given)) return given.map((each) => metricParameters(each, key));
  if (isSettings(given))
    return Object.fromEntries(
      Object.entries(given).map(([name, each]) => [name, metricParameters(each, name)]),
    );
  if (/(measure|metrics?|numerator|denominator)$/.test(key)) return { name: given };
  if (!key.endsWith("window")) return given;
  const [count, unit = ""] = String(given).split(" ");
  return { count: Number(count), granularity: unit.replace(/s$/, "") };
}
