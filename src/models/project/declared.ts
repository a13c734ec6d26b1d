import { listOf, type ResourceType, type Settings, settingsOf, textsOf } from "../node.js";
import type { Entry } from "./properties.js";
import { filterOf, metricParameters, semanticModelParts } from "./semantic-layer.js";

const METRIC_CALL = /^\s*metric\(.*?(\w+)["']\s*\)/;

/** The manifest's fields for the nodes that exist only in YAML, from what their entries say. */
const FIELDS: Partial<Record<ResourceType, (body: Settings) => Settings>> = {
  exposure: (body) => ({
    ...picked(body, "type", "label", "maturity", "url"),
    owner: ownerOf(body),
    metrics: textsOf(body.depends_on)
      .flatMap((call) => METRIC_CALL.exec(call)?.[1] ?? [])
      .map((name) => [name]),
  }),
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
    ...semanticModelParts(body),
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
