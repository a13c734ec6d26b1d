import { expect, test } from "vitest";
import { build, run, test as runTests } from "../../src/index.js";
import { messageOf, onEachEngine, project, verdicts } from "./support.js";

onEachEngine((engine) => {
  test("tests count what dbt's count", async () => {
    const { projectDir, query } = await project(engine, {
      "seeds/t.csv": "k,c\n1,a\n1,z\n1,z\n,\n,a\n9,a\n9,a\n",
      "seeds/p.csv": "k\n1\n",
      "macros/t.sql":
        "{% macro test_old(model, most) %}select * from {{ model }} where k > {{ most }}{% endmacro %}",
      "tests/generic/t.sql":
        "{% test soft(model) %}{{ config(severity='warn') }}select * from {{ model }}{% endtest %}",
      "tests/single.sql": "select * from {{ ref('p') }} -- all of it",
      "seeds/s.yml": `
seeds:
  - name: t
    tests: [{ old: { name: macro_form, most: "{{ var('most', 5) }}" } }, { soft: { name: soft } }, { missing: { name: unknown } }]
    columns:
      - name: k
        data_tests:
          - not_null: { name: nulls, config: { store_failures: true } }
          - unique: { name: repeats }
          - relationships: { name: orphans, arguments: { to: "ref('p')", field: k } }
          - not_null: { name: filtered, config: { where: "c = 'a'" } }
          - not_null: { name: limited, limit: 0 }
          - not_null: { name: below, config: { error_if: ">5", warn_if: ">2" } }
          - not_null: { name: between, config: { error_if: ">5", warn_if: ">1" } }
      - { name: c, tests: [{ accepted_values: { name: values, values: [a] } }] }`,
    });
    const result = await build({ projectDir });
    expect(verdicts(result)).toEqual({
      t: "success",
      p: "success",
      single: "fail 1",
      macro_form: "fail 2",
      soft: "warn 7",
      unknown: "error",
      nulls: "fail 2",
      repeats: "fail 2",
      orphans: "fail 2",
      filtered: "fail 1",
      limited: "pass",
      below: "pass",
      between: "warn 2",
      values: "fail 1",
    });
    expect(messageOf(result, "between")).toBe("Got 2 results, configured to warn if >1");
    expect(messageOf(result, "unknown")).toContain('seeds/s.yml: there is no test named "missing"');
    expect(result.results.find(({ name }) => name === "single")?.sample).toEqual([{ k: 1 }]);
    expect(await query("select count(*) as n from dw_dbt_test__audit.nulls")).toEqual([{ n: 2 }]);
    expect(verdicts(await runTests({ projectDir, select: ["soft"], warnError: true }))).toEqual({
      soft: "fail 7",
    });
  });

  test("a failure skips only what is built on all of its parents", async () => {
    const { projectDir } = await project(engine, {
      "models/a.sql": "select 1 as k",
      "models/b.sql": "select 2 as k",
      "models/on_a.sql": "select * from {{ ref('a') }}",
      "models/on_both.sql": "select * from {{ ref('on_a') }} union all select * from {{ ref('b') }}",
      "models/broken.sql": "select nope",
      "models/inlined.sql": "{{ config(materialized='ephemeral') }} select * from {{ ref('broken') }}",
      "models/after.sql": "select * from {{ ref('inlined') }}",
      "tests/a_in_b.sql": "select * from {{ ref('a') }} except select * from {{ ref('b') }}",
      "tests/of_after.sql": "select * from {{ ref('after') }}",
    });
    const result = await build({ projectDir });
    expect(verdicts(result)).toEqual({
      a: "success",
      b: "success",
      on_a: "success",
      a_in_b: "fail 1",
      on_both: "skipped",
      broken: "error",
      after: "skipped",
      of_after: "skipped",
    });
    expect(result).toMatchObject({ status: "error", counts: { pass: 3, error: 2, skip: 3, total: 8 } });
    expect(verdicts(await build({ projectDir, exclude: ["a_in_b"] })).on_both).toBe("success");
    expect(verdicts(await run({ projectDir, select: ["broken after"] }))).toEqual({
      broken: "error",
      after: "skipped",
    });
    expect(
      (await run({ projectDir, select: ["broken on_both"], failFast: true, threads: 1 })).counts.skip,
    ).toBe(1);
  });

  test("hooks run in order, and a failed one leaves the old table", async () => {
    const { projectDir, query } = await project(engine, {
      "dbt_project.yml": `
on-run-start: "create table if not exists dw.log (entry text); delete from dw.log"
on-run-end: "insert into dw.log values ('3 {{ schemas | join }} {{ results | map(attribute='status') | join }}')"`,
      "models/a.sql": `{{ config(materialized='table', pre_hook="insert into dw.log values ('1 {{ this.name }}')",
        post_hook=["insert into dw.log select '2 ' || max({{ var('column', 'k') }}) from {{ this }}"]) }}
        select {{ var('k') }} as k`,
    });
    const log = async () => (await query("select entry from dw.log order by 1")).map(({ entry }) => entry);
    expect((await run({ projectDir, vars: { k: 7 } })).counts.pass).toBe(3);
    expect(await log()).toEqual(["1 a", "2 7", "3 dw success"]);
    expect(verdicts(await run({ projectDir, vars: "{ k: 8, column: nope }" })).a).toBe("error");
    expect(await log()).toEqual(["3  error"]);
    expect(await query("select k from dw.a")).toEqual([{ k: 7 }]);
  });

  test("a model changes between table and view, and the views on it stay", async () => {
    const { projectDir, query } = await project(engine, {
      "models/a.sql": "{{ config(materialized=var('as')) }} select {{ var('k') }} as k",
    });
    await run({ projectDir, vars: { as: "table", k: 0 } });
    await query("create view dw.mine as select k from dw.a; create view dw.top as select k from dw.mine");
    for (const [k, as] of ["table", "view", "view", "incremental"].entries()) {
      expect((await run({ projectDir, vars: { as, k } })).status).toBe("success");
      expect(await query("select k from dw.top")).toEqual([{ k }]);
    }
  });

  test("templates query the database", async () => {
    const { projectDir, query } = await project(engine, {
      "models/a.sql": "select 1 as x, 'y' as y",
      "models/b.sql": `{% set found = run_query('select x + 1 from ' ~ ref('a')) %}
        select {{ found.rows[0][0] if execute }} as n,
          '{{ adapter.get_columns_in_relation(ref('a')) | map(attribute='name') | join }}' as names,
          {{ adapter.get_relation(this.database, 'dw', 'absent') is none }} as absent`,
    });
    await run({ projectDir });
    expect(await query("select * from dw.b")).toEqual([{ n: 2, names: "xy", absent: true }]);
  });

  test("an enforced contract checks columns and holds constraints", async () => {
    const { projectDir } = await project(engine, {
      "models/a.sql":
        "{{ config(materialized='table', contract={'enforced': true}) }} select {{ var('select') }}",
      "models/s.yml":
        "models: [{ name: a, columns: [{ name: k, data_type: int, constraints: [{ type: check, expression: k > 0 }] }] }]",
    });
    const message = async (select: string) => messageOf(await run({ projectDir, vars: { select } }), "a");
    expect(await message("1 as k")).toBe("SELECT 1");
    expect(await message("2 as k")).toBe("SELECT 1");
    expect(await message("0 as k")).toMatch(/check constraint/i);
    expect(await message("true as k")).toContain(
      "only the contract has k integer; only the SQL has k boolean",
    );
  });

  test("a node that crivo cannot run is an error, and what depends on it is skipped", async () => {
    const { projectDir, query } = await project(engine, {
      "models/a.sql": "select 1 as k",
      "models/py.py": "def model(dbt, session):\n    return dbt.ref('a')",
      "models/odd.sql": "{{ config(materialized='dynamic_table') }} select 1",
      "models/after.sql": "select * from {{ ref('odd') }}",
      "models/e.yml":
        "exposures: [{ name: board, type: dashboard, owner: { name: o }, depends_on: [\"ref('after')\"] }]",
    });
    await query("create schema dw; create table dw.odd as select 1 as k");
    const result = await build({ projectDir });
    expect(result).toMatchObject({ status: "error", counts: { pass: 1, error: 2, skip: 2 } });
    await expect(query("select * from dw.after")).rejects.toThrow(/does not exist/);
    expect(["py", "odd"].map((name) => messageOf(result, name))).toEqual([
      "crivo does not run Python models. Run it with dbt, and pass --exclude py here.",
      `crivo does not run the materialization "dynamic_table" on ${engine}. Run it with dbt, and pass --exclude odd here.`,
    ]);
    expect(await build({ projectDir, exclude: ["py", "odd"] })).toMatchObject({
      status: "success",
      counts: { pass: 2, noOp: 1 },
    });
  });

  test("two runs at once in one process both land, and an empty file is no model", async () => {
    const { projectDir, query } = await project(engine, {
      "models/a.sql": "select 1 as k",
      "models/b.sql": "select 2 as k",
      "models/empty.sql": "\n",
    });
    await query("create schema dw");
    const results = await Promise.all(["a empty", "b"].map((name) => run({ projectDir, select: [name] })));
    expect(results.map(verdicts)).toEqual([{ a: "success" }, { b: "success" }]);
    expect(await query("select a.k + b.k as k from dw.a, dw.b")).toEqual([{ k: 3 }]);
  });

  test("a failed start hook skips the nodes only when the project asks", async () => {
    for (const skips of [false, true]) {
      const settings = `on-run-start: [select nope, select 1]\nflags: { skip_nodes_if_on_run_start_fails: ${skips} }`;
      const { projectDir } = await project(engine, {
        "dbt_project.yml": settings,
        "models/a.sql": "select 1 as k",
      });
      expect(Object.values(verdicts(await run({ projectDir })))).toEqual([
        "error",
        "skipped",
        skips ? "skipped" : "success",
      ]);
    }
  });

  test("an abort stops a running model and frees the database", async () => {
    const slow =
      engine === "postgres" ? "pg_sleep(60)::text as s" : "sum(hash(range)) as s from range(1e12::bigint)";
    const { projectDir, query } = await project(engine, {
      "models/a.sql": `{{ config(materialized='table') }} select ${slow}`,
    });
    const controller = new AbortController();
    const onEvent = ({ kind }: { kind: string }) =>
      kind === "start" && setTimeout(() => controller.abort(new Error("stop")), 100);
    await expect(run({ projectDir, signal: controller.signal, onEvent })).rejects.toThrow("stop");
    expect(await query("select 1 from information_schema.tables where table_schema = 'dw'")).toEqual([]);
  });
});
