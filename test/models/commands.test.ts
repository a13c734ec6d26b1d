import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import {
  build,
  debug,
  docsGenerate,
  ls,
  parse,
  retry,
  run,
  runOperation,
  test as runTests,
  show,
  sourceFreshness,
} from "../../src/index.js";
import { crivo } from "../support/cli.js";
import { messageOf, offline, onEachEngine, project, verdicts } from "./support.js";

const artifact = (dir, name) => JSON.parse(readFileSync(join(dir, "target", name), "utf8"));
const table = (query) => `{{ config(materialized='table') }} ${query}`;

onEachEngine((engine) => {
  test("unit tests take rows in each format, and a failing one keeps its model from being built", async () => {
    const { projectDir } = await project(engine, {
      "seeds/rates.csv": "rate\n2\n",
      "tests/fixtures/two.csv": "ID,price\n1,1.5\n2,\n",
      "models/a.sql": "select 1 as id, 1.00::decimal(9,2) as price, date '2026-01-01' as day, 'x' as note",
      "models/b.sql":
        "with t as (select * from {{ ref('a') }}) select id, price * rate as total, day, note from t, {{ ref('rates') }} r",
      "models/c.sql": `{{ config(materialized='incremental') }} select id, '{{ var("v", "-") }}{{ env_var("E", "-") }}' as tag
        from {{ ref('a') }} {% if is_incremental() %} where id > (select max(id) from {{ this }}) {% endif %}`,
      "models/u.yml": `unit_tests:
        - { name: dict, model: b, given: [{ input: ref('a'), rows: [{ day: 2026-02-03, note: "it's" }] }, { input: ref('rates') }],
            expect: { rows: [{ day: 2026-02-03, note: "it's", id: null }] } }
        - { name: csv, model: b, given: [{ input: ref('a'), format: csv, fixture: two }, { input: ref('rates') }],
            expect: { format: csv, rows: "id,total\\n2,\\n1,3" } }
        - { name: repeated, model: b, given: [{ input: ref('a'), rows: [{ id: 1 }, { id: 1 }] }, { input: ref('rates') }],
            expect: { rows: [{ id: 1 }, { id: 2 }] } }
        - { name: not_given, model: b, given: [], expect: { rows: [] } }
        - { name: misspelled, model: b, given: [{ input: ref('a'), rows: [{ idd: 1 }] }], expect: { rows: [] } }
        - { name: overridden, model: c, overrides: { macros: { is_incremental: true }, vars: { v: p }, env_vars: { E: q } },
            given: [{ input: ref('a'), rows: [{ id: 1 }, { id: 5 }] }, { input: this, format: sql, rows: "select 3 as id" }],
            expect: { format: sql, rows: "select 5 as id, 'pq' as tag" } }`,
    });
    const result = await build({ projectDir });
    expect(verdicts(result)).toEqual({
      ...{
        rates: "success",
        a: "success",
        b: "skipped",
        c: "success",
        dict: "pass",
        csv: "pass",
        overridden: "pass",
      },
      ...{ repeated: "fail 1", not_given: "error", misspelled: "error" },
    });
    expect(result.results.find(({ name }) => name === "repeated").sample).toEqual([
      { difference: "missing", id: 2 },
      { difference: "unexpected", id: 1 },
    ]);
    expect(messageOf(result, "not_given")).toContain(`The model reads a. Add it to the test's "given".`);
    expect(messageOf(result, "misspelled")).toContain(`The rows of ref('a') name the column "idd".`);
    expect((await runTests({ projectDir, select: ["dict"] })).counts).toMatchObject({ pass: 1, total: 1 });
  });

  test("source freshness gives a verdict for each source with thresholds, and selects the fresher ones", async () => {
    const { projectDir, query } = await project(engine, {
      "models/s.yml": `sources:
        - name: raw
          loaded_at_field: loaded
          freshness: { warn_after: { count: 2, period: hour }, error_after: { count: 2, period: day } }
          tables:
            - { name: t }
            - { name: late, identifier: t, freshness: { filter: "k > 1" } }
            - { name: stale, identifier: t, config: { loaded_at_query: "select min(loaded) from {{ this }}" } }
            - { name: rowless, identifier: t, freshness: { filter: "k > 9" } }
            - { name: absent }
            - { name: unwatched, freshness: null }`,
    });
    await query(`create schema raw; create table raw.t as select 1 as k, now() - interval '1 hour' as loaded
      union all select 2, now() - interval '3 hour' union all select 3, timestamptz '2020-01-02 03:04:05+02'`);
    expect(verdicts(await sourceFreshness({ projectDir }))).toEqual({
      ...{
        "raw.t": "pass",
        "raw.late": "warn",
        "raw.stale": "error",
        "raw.rowless": "error",
        "raw.absent": "error",
      },
    });
    const entry = (name) =>
      artifact(projectDir, "sources.json").results.find((each) => each.unique_id.endsWith(name));
    expect(entry("stale")).toMatchObject({
      max_loaded_at: "2020-01-02T01:04:05.000Z",
      criteria: { warn_after: { count: 2 } },
    });
    expect(entry("absent").status).toBe("runtime error");

    const state = join(projectDir, "before");
    cpSync(join(projectDir, "target"), state, { recursive: true });
    await query("insert into raw.t values (1, now())");
    await sourceFreshness({ projectDir });
    expect(await ls({ projectDir, state, select: ["source_status:fresher"] })).toMatchObject([{ name: "t" }]);
  });

  test("--defer reads another run's tables, --empty builds no rows, and the catalog has what was built", async () => {
    const { projectDir, query } = await project(engine, {
      "macros/s.sql": "{% macro generate_schema_name(custom, node) %}{{ var('to') }}{% endmacro %}",
      "models/a.sql": table("select '{{ var('to') }}'::text as made_in"),
      "models/b.sql": table("select * from {{ ref('a') }}"),
      "models/b.yml":
        "models: [{ name: b, config: { persist_docs: { columns: true } }, columns: [{ name: made_in, description: Where }] }]",
    });
    const state = join(projectDir, "prod");
    await run({ projectDir, vars: { to: "prod" }, targetPath: state });
    const dev = { projectDir, vars: { to: "dev" } };
    const rowsAfter = async (options) => {
      expect((await run({ ...dev, ...options })).status).toBe("success");
      return (await query("select made_in from dev.b")).map((row) => row.made_in);
    };
    expect(await rowsAfter({ select: ["b"], defer: true, state })).toEqual(["prod"]);
    await docsGenerate(dev);
    expect(Object.values(artifact(projectDir, "catalog.json").nodes)).toMatchObject([
      {
        unique_id: "model.shop.b",
        metadata: { type: "BASE TABLE", schema: "dev", name: "b" },
        columns: { made_in: { index: 1, comment: "Where" } },
      },
    ]);
    expect(await rowsAfter({ defer: true, state })).toEqual(["dev"]);
    expect(await rowsAfter({ select: ["b"], defer: true, favorState: true, state })).toEqual(["prod"]);
    expect(await rowsAfter({ empty: true })).toEqual([]);
    await expect(run({ ...dev, defer: true })).rejects.toThrow("--defer needs an earlier run.");
  });
});

test("retry runs what failed or was skipped, with the earlier variables", async () => {
  const { projectDir, query } = await project("duckdb", {
    "models/a.sql": "select 1 as k",
    "models/b.sql": "select wrong from {{ ref('a') }}",
    "models/c.sql": "select k * {{ var('n') }} as k from {{ ref('b') }}",
    "models/unselected.sql": "select 1",
  });
  await expect(retry({ projectDir })).rejects.toThrow("There is no run to retry");
  await build({ projectDir, select: ["+c"], vars: "n: 7" });
  writeFileSync(join(projectDir, "models/b.sql"), "select k from {{ ref('a') }}");
  expect(verdicts(await retry({ projectDir }))).toEqual({ b: "success", c: "success" });
  expect(await query("select k from dw.c")).toEqual([{ k: 7 }]);
  expect(await retry({ projectDir })).toMatchObject({ status: "success", results: [] });

  const stop = new AbortController();
  const onEvent = ({ kind }) => kind === "finish" && stop.abort();
  await expect(run({ projectDir, select: ["+b"], signal: stop.signal, onEvent })).rejects.toThrow();
  expect(verdicts(await retry({ projectDir }))).toEqual({ b: "success" });
});

test("run-operation calls a macro and no hook, and show builds nothing", async () => {
  const { projectDir, query } = await project("duckdb", {
    "dbt_project.yml": "on-run-start: [wrong]",
    "macros/m.sql":
      "{% macro fill(n) %}{% do run_query('create table t as select * from range(' ~ n ~ ') r(k)') %}{% endmacro %}",
    "models/e.sql": "{{ config(materialized='ephemeral') }} select k from t",
    "models/m.sql": "select k from {{ ref('e') }} order by k desc -- last",
  });
  expect((await runOperation("fill", { projectDir, args: "{n: 9}" })).status).toBe("success");
  expect(messageOf(await runOperation("shop.fill", { projectDir, args: { n: 1 } }), "shop.fill")).toContain(
    "already exists",
  );
  await expect(runOperation("fil", { projectDir })).rejects.toThrow('There is no macro "fil".');
  const rowsOf = async (options) => (await show({ projectDir, ...options })).results[0].preview.rows.flat();
  expect(await rowsOf({ select: ["m"] })).toEqual([8, 7, 6, 5, 4]);
  expect(await rowsOf({ inline: "select count(*) from {{ ref('e') }};" })).toEqual([9]);
  expect(await query("select table_name from information_schema.tables")).toEqual([{ table_name: "t" }]);
});

test("parse writes the manifest, and debug names the step that fails", async () => {
  const projectDir = offline({
    "models/a.sql": "{{ config(group='sales') }} select 1",
    "models/off.sql": "{{ config(enabled=false) }} select 1",
    "models/g.yml": "groups: [{ name: sales, owner: { name: Sales } }]",
  });
  expect((await parse({ projectDir })).counts).toEqual({ model: 1 });
  expect(artifact(projectDir, "manifest.json")).toMatchObject({
    group_map: { sales: ["model.shop.a"] },
    disabled: { "model.shop.off": [{ unrendered_config: { enabled: false } }] },
  });
  expect((await debug({ projectDir })).checks.map(({ status }) => status)).toEqual(["pass", "pass", "pass"]);
  expect(await debug({ projectDir, target: "prod" })).toMatchObject({
    status: "error",
    checks: [
      { name: "project" },
      { name: "profile", message: expect.stringContaining('there is no target "prod"') },
    ],
  });
});

test("a project's flags hold unless an option overrules them", async () => {
  const projectDir = offline({
    "dbt_project.yml": "flags: { warn_error: true }",
    "models/a.sql": "select 1",
  });
  const missing = { projectDir, select: ["a", "b"] };
  await expect(ls(missing)).rejects.toThrow("--warn-error makes this warning an error.");
  expect(await ls({ ...missing, warnError: false })).toHaveLength(1);
  expect(await ls({ ...missing, warnErrorOptions: "silence: [NoNodesForSelectionCriteria]" })).toHaveLength(
    1,
  );
  await expect(ls({ ...missing, warnError: false, warnErrorOptions: { error: "all" } })).rejects.toThrow(
    "--warn-error-options makes",
  );
});

test.each([
  [{ DBT_WARN_ERROR: "false" }, [], 0, "does not match"],
  [{ DBT_ENGINE_WARN_ERROR: "1" }, [], 2, "makes this warning an error"],
  [{ DBT_WARN_ERROR: "true" }, ["--no-warn-error"], 0, "does not match"],
  [{ DBT_WARN_ERROR: "maybe" }, [], 2, 'DBT_WARN_ERROR must be true or false, not "maybe".'],
  [{ DBT_SAMPLE: "3 days" }, [], 2, "crivo does not sample its inputs. Unset DBT_SAMPLE."],
])("the variables %j with the flags %j", async (env, flags, code, text) => {
  const result = await crivo([...flags, "ls", "-s", "b"], { cwd: offline({}), env });
  expect(result).toMatchObject({ code, stderr: expect.stringContaining(text) });
});

test("the examples of the commands' page run", async () => {
  const page = readFileSync("docs/dbt-commands.md", "utf8");
  const files = [...page.matchAll(/```(?:yaml|sql)\n(?:#|--|\{#) (\S+\/\S+).*?\n(.*?)```/gs)].map((match) =>
    match.slice(1),
  );
  const { projectDir } = await project("duckdb", Object.fromEntries(files));
  const examples = [...page.matchAll(/```console\n\$ crivo (.*?)\n(.*?)```/gs)];
  expect(examples.length).toBeGreaterThan(4);
  for (const [, command, shown] of examples) {
    const args = command.match(/'[^']*'|\S+/g).map((arg) => arg.replaceAll("'", ""));
    const { stdout } = await crivo(args, { cwd: projectDir });
    for (const line of shown.split("\n")) expect(stdout).toContain(line.replace("…", "").trim());
  }
});
