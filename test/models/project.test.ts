import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { compile, ls } from "../../src/index.js";
import { withCtes } from "../../src/models/run/compile.js";
import { messageOf, offline } from "./support.js";

const ALIAS_BOMB = Array.from({ length: 30 }, (_, level) =>
  level === 0 ? "a0: &a0 x" : `a${level}: &a${level} [*a${level - 1}, *a${level - 1}, *a${level - 1}]`,
).join("\n");

async function nodesOf(files: Record<string, string>, vars = {}) {
  const nodes = await ls({ projectDir: offline(files), vars });
  return Object.fromEntries(nodes.map((node) => [node.name, node]));
}

async function sqlOf(files: Record<string, string>, vars = {}) {
  const projectDir = offline(files);
  const { results } = await compile({ projectDir, vars });
  return Object.fromEntries(
    results.map(({ name, compiledPath, message }) => [
      name,
      message ?? readFileSync(join(projectDir, compiledPath as string), "utf8"),
    ]),
  );
}

test("config: the project file, then YAML, then config()", async () => {
  const { a } = await nodesOf({
    "dbt_project.yml": `
models:
  +materialized: view
  +post-hook: first
  shop: { +tags: one, +meta: { x: 1, y: 1 }, sub: { materialized: table, +schema: marts, +alias: low } }`,
    "models/s.yml":
      "models: [{ name: a, config: { alias: middle, tags: [two], meta: { y: 2 }, materialized: incremental } }]",
    "models/sub/a.sql": "{{ config(alias='top', tags='three', post_hook=['second']) }} select 1",
  });
  expect(a).toMatchObject({
    fqn: ["shop", "sub", "a"],
    tags: ["one", "two", "three"],
    meta: { x: 1, y: 2 },
    relation_name: '"memory"."dw_marts"."top"',
    config: { materialized: "incremental", "post-hook": [{ sql: "first" }, { sql: "second" }] },
  });
});

test("a project's generate_schema_name wins", async () => {
  const { a, b } = await nodesOf({
    "macros/s.sql":
      "{% macro generate_schema_name(custom, node) %}\n {{ custom }}_{{ node.name }}\n{% endmacro %}",
    "models/a.sql": "{{ config(schema='x') }} select 1",
    "models/b.sql": "{{ config(schema='x') }} select 1",
  });
  expect([a.schema, b.schema]).toEqual(["x_a", "x_b"]);
});

test("vars, and YAML values as Python reads them", async () => {
  const sql = await sqlOf(
    {
      "dbt_project.yml":
        "vars: { a: 1, b: 1, c: 1, d: [y, yes, 1.0, 2026-01-02], e: '{{ target.schema }}', shop: { b: 2, c: 2 } }",
      "models/m.sql":
        "{{ var('a') }} {{ var('b') }} {{ var('c') }} {{ var('d') }} {{ var('e') }} {{ var('f', 4) }}",
    },
    { c: 3 },
  );
  expect(sql.m).toBe("1 2 3 ['y', True, 1.0, '2026-01-02'] dw 4");
});

test("packages: models, dispatch, and the root project's overrides", async () => {
  const sql = await sqlOf({
    "packages.yml": "packages: [{ local: vendor/kit }]",
    "dbt_project.yml": "models: { kit: { +alias: renamed } }\nvars: { kit: { size: 2 } }",
    "vendor/kit/dbt_project.yml": "name: kit\nvars: { size: 1 }",
    "vendor/kit/models/part.sql": "{{ config(alias='own') }}{{ var('size') }}",
    "vendor/kit/macros/m.sql": `
      {% macro say(what) %}{{ return(adapter.dispatch(what, 'kit')()) }}{% endmacro %}
      {% macro default__hi() %}default{% endmacro %}{% macro duckdb__hi() %}duck{% endmacro %}
      {% macro duckdb__bye() %}duck{% endmacro %}`,
    "macros/m.sql": "{% macro default__bye() %}root{% endmacro %}",
    "models/a.sql": "{{ kit.say('hi') }} {{ kit.say('bye') }} {{ ref('kit', 'part') }}",
  });
  expect(sql).toEqual({ part: "2", a: 'duck root "memory"."dw"."renamed"' });
});

test("any value of a template can stand in a config", async () => {
  const projectDir = offline({
    "models/a.sql":
      "{{ config(meta={'day': modules.datetime.date(2026, 1, 2), 'big': 2 ** 70, 'in': this}) }}",
  });
  await ls({ projectDir });
  const { nodes } = JSON.parse(readFileSync(join(projectDir, "target/manifest.json"), "utf8"));
  expect(nodes["model.shop.a"].meta).toEqual({
    day: "2026-01-02",
    big: "1180591620717411303424",
    in: '"memory"."dw"."a"',
  });
});

test("docs blocks, source identifiers and model versions", async () => {
  const files = {
    "models/d.md": "{% docs about %}\nAll sales.\n{% enddocs %}",
    "models/s.yml": `
sources: [{ name: pos, tables: [{ name: t, identifier: T 1 }] }]
models: [{ name: m, description: "{{ doc('about') }}", latest_version: 2, versions: [{ v: 1 }, { v: 2 }] }]`,
    "models/m_v1.sql": "select 1",
    "models/m.sql": "select 2",
    "models/a.sql": "{{ source('pos', 't') }} {{ ref('m').identifier }} {{ ref('m', v=1).identifier }}",
  };
  expect((await nodesOf(files)).m.description).toBe("All sales.");
  expect((await sqlOf(files)).a).toBe('"memory"."pos"."T 1" m_v2 m_v1');
});

test("tests have dbt's names, ids and aliases", async () => {
  const projectDir = offline({
    "models/planos_acao_ted.sql": "select 1",
    "models/programas_ted.sql": "select 1",
    "models/s.yml": `
sources: [{ name: pos, tables: [{ name: t, columns: [{ name: c, tests: [not_null] }] }] }]
models:
  - name: planos_acao_ted
    columns:
      - name: id_programa
        tests:
          - relationships: { to: ref('programas_ted'), field: id_programa }
          - accepted_values: { arguments: { values: [não, 1], quote: false }, config: { severity: warn } }`.replace(
      "ref('programas_ted')",
      `"ref('programas_ted')"`,
    ),
  });
  expect(
    (await ls({ projectDir, resourceType: ["test"] })).map(({ unique_id, alias }) => [unique_id, alias]),
  ).toEqual([
    [
      expect.stringMatching(/\.accepted_values_planos_acao_ted_id_programa__False__n_o__1\.\w{10}$/),
      expect.any(String),
    ],
    [
      "test.shop.relationships_planos_acao_ted_id_programa__id_programa__ref_programas_ted_.0068483702",
      "relationships_planos_acao_ted_86b657bf4f66784348e218608dcd8819",
    ],
    [expect.any(String), "source_not_null_pos_t_c"],
  ]);
});

test("ephemeral models come first as CTEs, each once", async () => {
  const sql = await sqlOf({
    "dbt_project.yml": "models: { shop: { e: { +materialized: ephemeral } } }",
    "models/e/a.sql": "select 1",
    "models/e/b.sql": "select * from {{ ref('a') }}",
    "models/c.sql": "-- with\nWITH x as (select 1) select * from {{ ref('b') }}, {{ ref('a') }}",
  });
  expect(sql.c.replace(/\s+/g, " ")).toBe(
    "-- with WITH __dbt__cte__a as ( select 1 ), __dbt__cte__b as ( select * from __dbt__cte__a ), x as (select 1) select * from __dbt__cte__b, __dbt__cte__a",
  );
});

test("CTEs join a query's own `with` behind any comments", () => {
  const blanks = fc
    .array(fc.constantFrom(" ", "\n", "-- with x\n", "/* with\n */"), { minLength: 1 })
    .map((each) => each.join(""));
  fc.assert(
    fc.property(blanks, blanks, fc.constantFrom("", "recursive "), (before, after, recursive) => {
      const head = `${before}with${after}${recursive}`;
      expect(withCtes(`${head}recursive_x as (1)`, [" c"])).toBe(`${head} c, recursive_x as (1)`);
      expect(withCtes(`${before}select with_x`, [" c"])).toBe(`with c ${before}select with_x`);
    }),
    { seed: 1 },
  );
});

test.each([
  [
    { "models/a.sql": "{{ ref('x') }}", "models/b.sql": "{{ source('s', 't') }}" },
    /a\.sql: a depends on ref\('x'\), which was not found.*\n.*b\.sql/,
  ],
  [{ "models/a.sql": "{{ ref('b') }}", "models/b.sql": "{{ config(enabled=false) }}" }, "which is disabled"],
  [{ "models/a.sql": "{{ ref('b') }}", "models/b.sql": "{{ ref('a') }}" }, "found a cycle: a > b > a"],
  [
    { "models/a.sql": "1", "models/x/a.sql": "1" },
    "models/a.sql and models/x/a.sql both have the name shop.a",
  ],
  [
    { "models/a.sql": "1", "models/b.sql": "{{ config(alias='a') }}" },
    'both have the relation "memory"."dw"."a"',
  ],
  [
    { "models/a.sql": "\n\nselect\n{{ env_var('CRIVO_NEVER_SET') }}" },
    "models/a.sql:4: The environment variable CRIVO_NEVER_SET",
  ],
  [{ "models/a.sql": "{{ env_var('DBT_ENV_SECRET_X', '') }}" }, "only profiles.yml may read"],
  [{ "models/s.yml": "models:\n  - name: a\n   columns: []" }, "models/s.yml:3: "],
  [
    { "models/s.yml": "models:\n  - name: a\n    description: '{{ doc(\"x\") }}'" },
    "models/s.yml:3: There is no docs block",
  ],
  [{ "models/s.yml": "models: [{ name: a, meta: &a { x: *a } }]" }, "models/s.yml: its aliases expand past"],
  [{ "models/s.yml": ALIAS_BOMB }, "models/s.yml: its aliases expand past 10,000,000 characters"],
  [{ "models/a.sql": `{{ config(post_hook='{"sql": x') }}` }, "starts as JSON and is not"],
  [{ "models/s.yml": "models: { a: 1 }" }, '"models" must be a list'],
  [{ "packages.yml": "packages: [{ package: a/b }]" }, "dbt_packages holds none"],
  [{ "profiles.yml": "shop: { target: a, outputs: { a: { type: oracle } } }" }, 'has the type "oracle"'],
  [{ "profiles.yml": "shop: { target: a, outputs: { b: {} } }" }, 'there is no target "a". It has "b"'],
])("a broken project is refused with its cause: %j", async (files, message) => {
  await expect(ls({ projectDir: offline(files) })).rejects.toThrow(message);
});

test("a fault that only running shows fails its node alone", async () => {
  const result = await compile({
    projectDir: offline({
      "models/a.sql": "select 1",
      "models/late.sql": "{% if execute %}{{ ref('a') }}{% endif %}",
      "models/unset.sql": "select\n{{ var('nope') }}",
    }),
  });
  expect(result.counts).toMatchObject({ pass: 1, error: 2 });
  expect(messageOf(result, "late")).toContain(`Add "-- depends_on: {{ ref('a') }}"`);
  expect(messageOf(result, "unset")).toContain('models/unset.sql:2: The variable "nope" is not set');
});

test("compile takes a query of the caller's", async () => {
  const projectDir = offline({ "models/a.sql": "select 1" });
  const { results } = await compile({ projectDir, inline: "from {{ ref('a') }}" });
  expect(results).toMatchObject([{ compiledCode: 'from "memory"."dw"."a"' }]);
});
