import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { build, run } from "../../src/index.js";
import { hasPostgres } from "../support/destinations.js";
import { folder } from "../support/files.js";
import { messageOf, offline, onEachEngine, project } from "./support.js";

const passing = async (result: ReturnType<typeof build>) =>
  expect((await result).results.filter(({ status }) => status === "error")).toEqual([]);

test("a source's external_location is a path or a call, in each formatter", async () => {
  const dir = folder({ "l'a.csv": "k\n1\n", "b.csv": "k\n2\n", "c.csv": "k\n3\n" });
  const tables = [
    { name: "a", identifier: "l'a" },
    { name: "b", config: { external_location: "read_csv('%(dir)s/%(name)s.csv')", formatter: "oldstyle" } },
    {
      name: "c",
      meta: { external_location: "read_csv('$dir/$name.csv', types={'k': 'int'})", formatter: "template" },
    },
  ];
  const { projectDir, query } = await project("duckdb", {
    "models/s.yml": JSON.stringify({
      sources: [{ name: "s", meta: { dir, external_location: "{dir}/{identifier}.csv" }, tables }],
    }),
    "models/m.sql": tables.map(({ name }) => `from {{ source('s', '${name}') }}`).join(" union all "),
  });
  await passing(build({ projectDir }));
  expect(await query("from dw.m order by k")).toEqual([{ k: 1 }, { k: 2 }, { k: 3 }]);
});

test("an external model is a file and a view of it, which a later run in memory finds again", async () => {
  const root = folder();
  const external = (config: string, query = "select 1 as k, 'x' as v") =>
    `{{ config(materialized='external', ${config}) }} ${query}`;
  const projectDir = offline(
    {
      "dbt_project.yml": 'on-run-start: "{{ register_upstream_external_models() }}"',
      "models/a.sql": external(""),
      "models/b.sql": external("format='json'"),
      "models/c.sql": external("options={'partition_by': 'k, v'}", "select 1 as k, 'x' as v, 0 as w"),
      "models/d.sql": external("", "select 1 as k, 'x' as v where false"),
      "models/joined.sql": external(
        `location='${root}/new/all.csv', delimiter=';'`,
        [..."abcd"]
          .map((name) => `select '${name}' as name, k, v from {{ ref('${name}') }}`)
          .join(" union all "),
      ),
    },
    { type: "duckdb", external_root: root },
  );
  await passing(run({ projectDir, exclude: ["joined"] }));
  await passing(run({ projectDir, select: ["joined"] }));
  expect(readFileSync(join(root, "new/all.csv"), "utf8")).toBe("name;k;v\na;1;x\nb;1;x\nc;1;x\n");
});

onEachEngine((engine) => {
  test("a project's materialization runs with hooks in one transaction, and may call crivo's", async () => {
    const { projectDir, query } = await project(engine, {
      "macros/m.sql": `{% materialization upsert, default %}
          {% set found, relation = get_or_create_relation(database, schema, model.alias, 'table') %}
          {{ run_hooks(pre_hooks) }}
          {% set temp = make_temp_relation(this) %}
          {% call statement('main') %}{{ create_table_as(found, temp if found else this, sql) }}{% endcall %}
          {% if found %}
            {% do adapter.expand_target_column_types(temp, this) %}
            {% set merge = adapter.get_incremental_strategy_macro(context, 'merge') %}
            {% do run_query(merge({'target_relation': this, 'temp_relation': temp, 'unique_key': 'k',
                                   'dest_columns': process_schema_changes('append_new_columns', temp, this)})) %}
          {% endif %}
          {% do apply_grants(relation, config.get('grants'), should_revoke(found)) %}{% do persist_docs(relation, model) %}
          {{ run_hooks(post_hooks) }}{{ adapter.commit() }}{{ run_hooks(post_hooks, inside_transaction=false) }}
          {{ return({'relations': [relation]}) }}
        {% endmaterialization %}
        {% materialization view, default %}{{ return(dbt.materialization_table_default()) }}{% endmaterialization %}`,
      "models/a.sql": `{{ config(materialized='upsert', post_hook="select {{ var('hook', 1) }}") }}
        select k, {{ var('n') }} as n from (values (0), ({{ var('n') }})) as t (k)`,
      "models/b.sql": "select count(*) as rows from {{ ref('a') }}",
    });
    for (const n of [1, 2]) await passing(run({ projectDir, vars: { n } }));
    expect(messageOf(await run({ projectDir, vars: { n: 3, hook: "absent" } }), "a")).toMatch(/absent/);
    expect((await query("select k, n from dw.a order by k")).map(Object.values)).toEqual([
      [0, 2],
      [1, 1],
      [2, 2],
    ]);
    expect(await query("select table_type from information_schema.tables where table_name = 'b'")).toEqual([
      { table_type: "BASE TABLE" },
    ]);
  });

  test("overrides of create_table_as and create_view_as and a project's own strategy are called", async () => {
    const { projectDir, query } = await project(engine, {
      "macros/m.sql": `{% macro ${engine}__create_table_as(temporary, relation, sql) %}
          {{ dbt.default__create_table_as(temporary, relation, "select *, 't' as mark from (" ~ sql ~ ") q") }}{% endmacro %}
        {% macro create_view_as(relation, sql) %}create view {{ relation }} as select *, 'v' as seen from ({{ sql }}) q{% endmacro %}
        {% macro get_incremental_twice_sql(args) %}
          insert into {{ args.target_relation }} (k) select k * 2 from {{ args.temp_relation }}{% endmacro %}
        {% macro load_csv_rows(model, table) %}{% endmacro %}`,
      "models/a.sql":
        "{{ config(materialized='incremental', incremental_strategy='twice') }} select {{ var('k') }} as k",
      "models/b.sql": "select * from {{ ref('a') }}",
    });
    const warnings: string[] = [];
    await passing(run({ projectDir, vars: { k: 1 } }));
    await passing(run({ projectDir, vars: { k: 2 }, fullRefresh: true }));
    await passing(
      run({
        projectDir,
        vars: { k: 3 },
        onEvent: (event) => event.kind === "warning" && warnings.push(event.message),
      }),
    );
    expect(await query("select * from dw.b order by k")).toEqual([
      { k: 2, mark: "t", seen: "v" },
      { k: 6, mark: null, seen: "v" },
    ]);
    expect(warnings).toEqual([expect.stringMatching(/^macros\/m.sql:6: .* do not call load_csv_rows/)]);
  });

  test("a microbatch model reads its parents a batch at a time, and later only the last batches", async () => {
    const year = new Date().getUTCFullYear();
    const { projectDir, query } = await project(engine, {
      "models/events.sql": `{{ config(event_time='happened') }}
        select k, make_date(${year} - k, 1, 1) as happened, {{ var('n') }} as n from (values (0), (1), (2), (3), (4)) as t (k)`,
      "models/m.sql": `{{ config(materialized='incremental', incremental_strategy='microbatch', event_time='happened',
          begin='${year - 3}-06-01', batch_size='year', unique_key=${engine === "postgres" ? "'k'" : "none"}) }}
        select *, '{{ model.batch.id if model.batch }}' as batch from {{ ref('events') }}`,
    });
    const rows = async () =>
      (await query("select n, batch from dw.m order by k")).map(({ n, batch }) => [n, year - Number(batch)]);
    await passing(run({ projectDir, vars: { n: 1 } }));
    await passing(run({ projectDir, vars: { n: 2 } }));
    expect(await rows()).toEqual([
      [2, 0],
      [2, 1],
      [1, 2],
      [1, 3],
    ]);
    await passing(
      run({
        projectDir,
        vars: { n: 3 },
        eventTimeStart: `${year - 3}-01-01`,
        eventTimeEnd: `${year - 2}-01-01`,
      }),
    );
    expect(await rows()).toEqual([
      [2, 0],
      [2, 1],
      [1, 2],
      [3, 3],
    ]);
    const refused = await run({
      projectDir,
      vars: { n: 3 },
      eventTimeStart: "2026-02-30",
      eventTimeEnd: "2026-04-01",
    });
    expect(messageOf(refused, "m")).toMatch(/^--event-time-start is a time in UTC/);
  });
});

test.skipIf(!hasPostgres)(
  "a materialized view is refreshed, and made anew when its SQL changes",
  async () => {
    const { projectDir, query } = await project("postgres", {
      "models/a.sql": "{{ config(materialized='table') }} select {{ var('n') }} as n",
      "models/m.sql": `{{ config(materialized='materialized_view', indexes=[{'columns': ['n']}]) }}
      select n * {{ var('times', 1) }} as n from {{ ref('a') }}`,
      "models/v.sql": "select * from {{ ref('m') }}",
    });
    for (const [vars, message, n] of [
      [{ n: 1 }, "CREATE", 1],
      [{ n: 2 }, "REFRESH", 2],
      [{ n: 2, times: 5 }, "CREATE", 10],
    ] as const) {
      expect(messageOf(await run({ projectDir, vars }), "m")).toBe(`${message} MATERIALIZED VIEW`);
      expect(
        await query("select n, (select count(*) from pg_indexes where tablename = 'm') as indexes from dw.v"),
      ).toEqual([{ n, indexes: 1 }]);
    }
  },
);
