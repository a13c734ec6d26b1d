import { isSettings, listOf, type Node, type Settings, settingsOf, textsOf } from "../node.js";

const ELEMENT = { description: null, label: null, expr: null, config: { meta: {} } };
const MEASURE_INPUT = {
  name: null,
  filter: null,
  alias: null,
  join_to_timespine: false,
  fill_nulls_with: null,
};
const METRIC_INPUT = { name: null, filter: null, alias: null, offset_window: null, offset_to_grain: null };

/** The keys that dbt gives each part, by the key that holds the part. Packages read them without checking. */
const DEFAULTS: Record<string, Settings> = {
  entities: { name: null, type: null, role: null, ...ELEMENT },
  dimensions: { name: null, type: null, is_partition: false, type_params: null, metadata: null, ...ELEMENT },
  measures: {
    name: null,
    agg: null,
    create_metric: false,
    agg_params: null,
    non_additive_dimension: null,
    agg_time_dimension: null,
    ...ELEMENT,
  },
  measure: MEASURE_INPUT,
  base_measure: MEASURE_INPUT,
  conversion_measure: MEASURE_INPUT,
  metric: METRIC_INPUT,
  metrics: METRIC_INPUT,
  numerator: METRIC_INPUT,
  denominator: METRIC_INPUT,
  conversion_type_params: { calculation: "conversion_rate", window: null, constant_properties: null },
  cumulative_type_params: { window: null, grain_to_date: null, period_agg: "first", metric: null },
};

const METRIC_PARAMETERS: Settings = {
  measure: null,
  input_measures: [],
  numerator: null,
  denominator: null,
  expr: null,
  window: null,
  grain_to_date: null,
  metrics: [],
  conversion_type_params: null,
  cumulative_type_params: null,
  metric_aggregation_params: null,
};

export function semanticModelParts({ entities, measures, dimensions }: Settings): Settings {
  return settingsOf(
    inFull({ entities: listOf(entities), measures: listOf(measures), dimensions: listOf(dimensions) }, ""),
  );
}

export function metricParameters(given: unknown): Settings {
  return { ...METRIC_PARAMETERS, ...settingsOf(inFull(given, "")) };
}

export function filterOf(filter: unknown): Settings | null {
  return filter ? { where_filters: textsOf(filter).map((text) => ({ where_sql_template: text })) } : null;
}

/** The entries of the metrics that a semantic model's measures ask for with `create_metric`. */
export function createdMetrics({ measures }: Settings): (Settings & { name: string })[] {
  return listOf(measures)
    .map(settingsOf)
    .filter((measure) => measure.create_metric)
    .map(({ name, label, description }) => ({
      name: String(name),
      label,
      description: description ?? `Metric created from measure ${name}`,
      type: "simple",
      type_params: { measure: name, expr: name },
    }));
}

/** Gives metrics, saved queries and exposures the metrics and semantic models that they name as parents. */
export function linkSemanticLayer(nodes: readonly Node[]): void {
  const metrics = new Map<unknown, Node>();
  const measures = new Map<unknown, Node>();
  for (const node of nodes) {
    if (node.resource_type === "metric") metrics.set(node.name, node);
    for (const measure of listOf(node.fields?.measures)) measures.set(settingsOf(measure).name, node);
  }
  if (metrics.size === 0) return;
  const namesIn = (...inputs: unknown[]): unknown[] => inputs.flat().map((each) => settingsOf(each).name);
  for (const { fields = {}, depends_on } of nodes) {
    const given = settingsOf(fields.type_params);
    const { base_measure, conversion_measure } = settingsOf(given.conversion_type_params);
    const parents = [
      ...namesIn(given.measure, base_measure, conversion_measure).map((name) => measures.get(name)),
      ...[
        ...namesIn(given.numerator, given.denominator, given.metrics),
        ...listOf(settingsOf(fields.query_params).metrics),
        ...listOf(fields.metrics).flat(),
      ].map((name) => metrics.get(name)),
    ];
    for (const parent of new Set(parents)) if (parent) depends_on.nodes.push(parent.unique_id);
  }
}

/** Spells out YAML's short forms: a name for a measure or metric, and `7 days` for a window. */
function inFull(given: unknown, key: string): unknown {
  if (given == null) return null;
  if (key === "filter") return filterOf(given);
  if (key === "expr") return String(given);
  if (key === "config") return { meta: {}, ...settingsOf(given) };
  if (Array.isArray(given)) return given.map((each) => inFull(each, key));
  if (isSettings(given)) {
    const parts = Object.entries(given).map(([name, each]) => [name, inFull(each, name)]);
    return { ...DEFAULTS[key], ...Object.fromEntries(parts) };
  }
  if (DEFAULTS[key]) return { ...DEFAULTS[key], name: given };
  if (!key.endsWith("window")) return given;
  const [count, unit = ""] = String(given).split(" ");
  return { count: Number(count), granularity: unit.replace(/s$/, "") };
}
