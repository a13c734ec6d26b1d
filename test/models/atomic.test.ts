import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { PostgresEngine } from "../../src/backends/postgres/engine.js";
import { build } from "../../src/index.js";
import { raw } from "../../src/sql/sql.js";
import { start } from "../support/cli.js";
import { hasPostgres } from "../support/destinations.js";
import { messageOf, onEachEngine, project, verdicts } from "./support.js";

/** One node of each kind, all of which carry the seed's `day`. Odd days fail a test on the last one. */
const SHOP = {
  "models/fact.sql": `{{ config(materialized='table', indexes=[{'columns': ['day']}],
      post_hook="update {{ this }} set hooked = true") }}
    select today.day, false as hooked, '{{ ref("today").schema }}' as origin from {{ ref('today') }}`,
  "models/seen.sql": "select fact.day from {{ ref('fact') }}",
  "models/log.sql": `{{ config(materialized='incremental', indexes=[{'columns': ['day']}]) }} select day from {{ ref('seen') }}
    {% if is_incremental() %} where day > (select max(day) from {{ this }}) {% endif %}`,
  "snapshots/history.sql": `{% snapshot history %}{{ config(strategy='check', unique_key='id', check_cols='all') }}
    select 1 as id, day from {{ ref('seen') }}{% endsnapshot %}`,
  "models/summary.sql": `select day, (select max(day) from {{ ref('log') }}) as logged {{ var('more', '') }}
    from {{ ref('history') }} where dbt_valid_to is null`,
  "tests/even.sql":
    "{{ config(store_failures=true) }} select day from {{ ref('summary') }} where day % 2 = 1",
};

const STATE = `select (select day from dw.today) as seed, (select day from dw.fact where hooked) as fact,
  (select day from dw.seen) as seen, day as history, logged from dw.summary`;

const whole = (day: number) => [{ seed: day, fact: day, seen: day, history: day, logged: day }];

async function shop(engine: "duckdb" | "postgres", files: Record<string, string> = {}) {
  const made = await project(engine, { ...SHOP, "seeds/today.csv": "", ...files });
  const setDay = (day: number) => writeFileSync(join(made.projectDir, "seeds/today.csv"), `day\n${day}\n`);
  const buildDay = (day: number, options: Parameters<typeof build>[0] = {}) => {
    setDay(day);
    return build({ projectDir: made.projectDir, atomic: true, ...options });
  };
  return { ...made, setDay, buildDay };
}

onEachEngine((engine) => {
  test("all is published when the tests pass, and only the stored failures when they do not", async () => {
    const { query, buildDay } = await shop(engine);
    expect((await buildDay(1)).status).toBe("error");
    await expect(query("select * from dw.today")).rejects.toThrow(/does not exist/);
    expect((await buildDay(2)).counts).toMatchObject({ pass: 7, total: 7 });

    const failed = await buildDay(3);
    expect(verdicts(failed)).toMatchObject({ even: "fail 1", fact: "skipped", today: "skipped" });
    expect(messageOf(failed, "fact")).toBe("Built, and not published.");
    expect(await query("select * from dw_dbt_test__audit.even")).toEqual([{ day: 3 }]);
    expect(await query(STATE)).toEqual(whole(2));
    const broken = await buildDay(4, { vars: { more: ", absent" } });
    expect(messageOf(broken, "summary")).toMatch(/absent/);
    expect(await query(STATE)).toEqual(whole(2));

    expect((await buildDay(6, { vars: { more: ", 1 as more" } })).status).toBe("success");
    expect((await buildDay(8, { atomic: false })).status).toBe("success");
    expect((await buildDay(10)).status).toBe("success");
    expect(await query(STATE)).toEqual(whole(10));
    for (const table of ["log", "history"])
      expect((await query(`select day from dw.${table} order by day`)).map(({ day }) => day)).toEqual([
        2, 6, 8, 10,
      ]);
    expect(await query("select origin from dw.fact")).toEqual([{ origin: "dw" }]);
    expect(await query("select * from dw_dbt_test__audit.even")).toEqual([]);
    expect(await query("select indexname from pg_indexes where schemaname = 'dw'")).toHaveLength(2);
    expect(
      await query("select schema_name from information_schema.schemata where schema_name like 'crivo%'"),
    ).toEqual([]);
  });

  test("a gated source loads by itself, and if it trips nothing is built", async () => {
    const { projectDir, query } = await project(engine, {
      "raw.yml": "name: raw\ncolumns:\n  k: { type: integer }\n",
      "raw.csv": "k\n1\n",
      "models/s.yml": `sources: [{ name: dw, tables: [{ name: raw, meta: { crivo: { contract: raw.yml, inputs: raw.csv } } }] }]`,
      "models/m.sql": "{{ config(materialized='table') }} select k from {{ source('dw', 'raw') }}",
      "models/other.sql": "select 1 as k",
      "tests/small.sql": "select * from {{ ref('m') }} where k > 1",
    });
    const buildWith = async (cell: string) => {
      writeFileSync(join(projectDir, "raw.csv"), `k\n${cell}\n`);
      return verdicts(await build({ projectDir, atomic: true }));
    };
    expect(await buildWith("1")).toMatchObject({ "dw.raw": "success", m: "success" });
    expect(await buildWith("2")).toMatchObject({ "dw.raw": "success", small: "fail 1" });
    expect(await query("select max(raw.k) as raw, max(m.k) as m from dw.raw, dw.m")).toEqual([
      { raw: 2, m: 1 },
    ]);
    expect(await buildWith("x")).toMatchObject({ "dw.raw": "error", other: "skipped" });
  });

  test("a hook's commit publishes nothing, and a table that reads itself keeps its rows", async () => {
    const { projectDir, query } = await project(engine, {
      "models/m.sql": `{{ config(materialized='table', post_hook='commit') }} select {{ var('k') }} as k
        {% set old = load_relation(this) %}{% if old %} union all select k from {{ old }}{% endif %}`,
      "tests/small.sql": "select * from {{ ref('m') }} where k > 5",
    });
    for (const k of [1, 9, 2]) await build({ projectDir, atomic: true, vars: { k } });
    expect(await query("select k from dw.m order by k")).toEqual([{ k: 1 }, { k: 2 }]);
  });
});

describe.skipIf(!hasPostgres)("postgres", () => {
  test("a reader sees one whole tested state through passing, failing and killed builds", async () => {
    const { projectDir, address, query, buildDay, setDay } = await shop("postgres", {
      // Holds a publish open after its renames, for as long as the test holds this lock.
      "models/last.sql": `{{ config(materialized='table', post_hook="comment on table {{ this }} is 'x'") }} select 1 as k`,
    });
    await query(`create function hold() returns event_trigger language plpgsql as $$ begin
        if current_query() like 'comment on table%last%' then perform pg_advisory_xact_lock(7); end if; end $$;
      create event trigger hold on ddl_command_end execute function hold()`);
    await buildDay(2);
    const [reader, holder] = [await PostgresEngine.connect(address), await PostgresEngine.connect(address)];
    const seen = new Set<string>();
    let isReading = true;
    const reading = (async () => {
      for (; isReading; await sleep(5)) seen.add(String((await reader.query(raw(STATE))).rows));
    })();
    const startDay = (day: number) => {
      setDay(day);
      return start(["build", "--atomic"], { cwd: projectDir });
    };

    await buildDay(3);
    await buildDay(4);
    const midway = startDay(6);
    midway.child.stdout.on(
      "data",
      (text) => /OK created sql view/.test(text) && midway.child.kill("SIGKILL"),
    );
    expect((await midway.done).code).toBeNull();

    await holder.query(raw("select pg_advisory_lock(7)"));
    const publishing = startDay(8);
    const waiting = () =>
      query("select from pg_locks where locktype = 'advisory' and objid = 7 and not granted");
    await expect.poll(waiting, { timeout: 60_000, interval: 100 }).toHaveLength(1);
    publishing.child.kill("SIGKILL");
    await publishing.done;
    await holder.close();

    await buildDay(9);
    const both = await Promise.all([buildDay(10), buildDay(10)]);
    expect(both.map(({ status }) => status)).toEqual(["success", "success"]);
    await expect.poll(() => [...seen].at(-1)).toMatch(/^10/);
    isReading = false;
    await reading.finally(() => reader.close());
    expect([...seen]).toEqual(["2,2,2,2,2", "4,4,4,4,4", "10,10,10,10,10"]);
    expect(await query("select day from dw.log order by day")).toEqual([{ day: 2 }, { day: 4 }, { day: 10 }]);
  });

  test("grants, policies, constraints and users' views are as a plain build leaves them", async () => {
    const role = `reader_${randomBytes(4).toString("hex")}`;
    const { projectDir, query } = await project("postgres", {
      "models/t.sql": `{{ config(materialized='incremental', grants={'insert': [var('role')]}, contract={'enforced': true},
        persist_docs={'relation': true}) }} select {{ var('k') }} as k`,
      "models/t.yml": `models: [{ name: t, description: "Day {{ var('k') }}",
        columns: [{ name: k, data_type: integer, constraints: [{ type: primary_key }] }] }]`,
      "models/v.sql": `{{ config(post_hook="grant usage on schema {{ this.schema }} to {{ var('role') }}; grant update on {{ this }} to {{ var('role') }}") }}
        select * from {{ ref('t') }}`,
    });
    await query(
      `create role ${role}; create schema dw; alter default privileges in schema dw grant select on tables to ${role}`,
    );
    const buildWith = async (k: number) =>
      (await build({ projectDir, atomic: true, vars: { role, k } })).status;
    expect(await buildWith(1)).toBe("success");
    await query(`create view mine as table dw.t; create index by_k on dw.t (k desc);
      alter table dw.t enable row level security; create policy large on dw.t using (k > 1)`);
    expect([await buildWith(2), await buildWith(3), await buildWith(3)]).toEqual([
      "success",
      "success",
      "error",
    ]);
    expect(await query("select count(*) from mine")).toEqual([{ count: 3 }]);
    expect(
      await query(`set role ${role}; select min(k), obj_description('dw.t'::regclass) as text from dw.t`),
    ).toEqual([{ min: 2, text: "Day 3" }]);
    expect(await query("select from pg_indexes where tablename = 't'")).toHaveLength(2);
    const grants =
      await query(`select table_name || ' ' || privilege_type as given from information_schema.table_privileges
      where grantee = '${role}' order by 1`);
    expect(grants.map(({ given }) => given)).toEqual(["t INSERT", "t SELECT", "v SELECT", "v UPDATE"]);
  });

  test("rows that others write to a copied table stop the publish, and stay", async () => {
    const { query, buildDay } = await shop("postgres", {
      "models/other.sql": `{{ config(post_hook="{{ var('write', '') }}") }} select day from {{ ref('log') }}`,
    });
    await buildDay(2);
    for (const write of ["insert into dw.log values (0)", "update dw.log set day = 1 where day = 0"])
      await expect(buildDay(4, { vars: { write } })).rejects.toThrow(
        "dw.log was written to during the build",
      );
    expect(await query(STATE)).toEqual(whole(2));
    await buildDay(4);
    expect(await query("select day from dw.log order by day")).toEqual([{ day: 1 }, { day: 2 }, { day: 4 }]);
  });

  test("what cannot be published as one is refused", async () => {
    const { query, buildDay } = await shop("postgres", {
      "models/kept.sql":
        "{{ config(materialized='materialized_view', enabled=var('kept', false)) }} select 1 as k",
      "models/stray.sql": `{{ config(enabled=var('stray', false), post_hook="create table {{ this.schema }}.audit ()") }} select 1 as k`,
    });
    await buildDay(2);
    await expect(buildDay(4, { exclude: ["seen"] })).rejects.toThrow(
      /would read old rows through the view seen/,
    );
    await expect(buildDay(4, { vars: { kept: true } })).rejects.toThrow(/cannot hold back kept/);
    await expect(buildDay(4, { vars: { stray: true } })).rejects.toThrow(
      /audit.*\nName its schema with target.schema/,
    );
    expect(await query(STATE)).toEqual(whole(2));
  });
});
