import { expect, test } from "vitest";
import { build, ls } from "../../src/index.js";
import { project, verdicts } from "./support.js";

const KIT = {
  "packages.yml": "packages: [{ local: kit }]",
  "kit/dbt_project.yml": "name: kit\nversion: 1.2.3",
};

/** Builds a project with this template in its last hook, and returns what it printed. */
async function printed(template: string, files: Record<string, string> = {}) {
  const { projectDir } = await project("duckdb", {
    ...KIT,
    "models/a.sql": "select 1 as k",
    ...files,
    "dbt_project.yml": "on-run-end: '{{ say() }}'",
    "macros/say.sql": `{% macro say() %}${template}{% endmacro %}`,
  });
  const lines: string[] = [];
  const { results } = await build({
    projectDir,
    onEvent: (event) => event.kind === "log" && lines.push(event.message),
  });
  expect(results.filter(({ status }) => status === "error")).toMatchObject([]);
  return { projectDir, lines };
}

test("a project's YAML configures and tests a model of a package", async () => {
  const { projectDir, query } = await project("duckdb", {
    ...KIT,
    "kit/models/a.sql": "select 1 as k",
    "kit/models/b.sql": "select k from {{ ref('a') }}, range(2)",
    "models/b.yml": "models: [{ name: b, config: { alias: c }, columns: [{ name: k, tests: [unique] }] }]",
  });
  expect(verdicts(await build({ projectDir }))).toEqual({ a: "success", b: "success", unique_b_k: "fail 1" });
  expect(await query("select k from dw.c")).toEqual([{ k: 1 }, { k: 1 }]);
});

test("macros keep values in context, log generators and read a package's version", async () => {
  const { lines } = await printed(`{% do context.update({'kept': [1]}) %}
    {{ print(context.get('kept') ~ builtins.ref.config.dependencies['kit'].version ~ ([1] | select)) }}`);
  expect(lines).toEqual(["[1]1.2.3<generator object>"]);
});

test("a query's result prints as a table", async () => {
  const { lines } =
    await printed(`{% set found = run_query("select 1.5 as k, null as word, 3 from range(3)") %}
    {% do found.print_table(max_rows=1, max_columns=2) %}
    {{ print(tojson(found.columns[0].data_type.jsonify(found[0][0]))) }}`);
  expect(lines).toEqual([
    "| k   | word | ... |\n| --- | ---- | --- |\n| 1.5 |      | ... |\n| ... | ...  | ... |",
    "1.5",
  ]);
});

test("graph has a test's macro, and each metric with its parents and all its keys", async () => {
  const { projectDir, lines } = await printed(
    `{% for node in graph.nodes.values() if node.test_metadata %}{{ print(node.depends_on.macros) }}{% endfor %}
    {% set given = graph.metrics['metric.shop.share'].type_params %}
    {{ print([given.measure, given.numerator.name, given.numerator.alias]) }}`,
    {
      "models/a.yml": `models: [{ name: a, columns: [{ name: k, tests: [unique] }] }]
semantic_models: [{ name: sales, model: "ref('a')", measures: [{ name: total, agg: sum, create_metric: true }] }]
metrics: [{ name: share, type: ratio, type_params: { numerator: total, denominator: total } }]
exposures: [{ name: board, type: dashboard, depends_on: ["metric('share')"] }]`,
    },
  );
  expect(lines).toEqual(["['macro.dbt.test_unique']", "[None, 'total', None]"]);
  const needed = await ls({ projectDir, select: ["+exposure:board"], indirectSelection: "empty" });
  expect(needed.map(({ name }) => name).sort()).toEqual(["a", "board", "sales", "share", "total"]);
});

test("a result has both stages, and its config has none for any other key", async () => {
  const { lines } = await printed(`{% set config = results[0].node.config %}
    {{ print([results[0].timing | map(attribute='name') | list, config.absent, config.get('absent', 1), config.materialized]) }}`);
  expect(lines).toEqual(["[['compile', 'execute'], None, 1, 'view']"]);
});
