import { describe, expect, test } from "vitest";
import { run } from "../../src/index.js";
import { hasPostgres } from "../support/destinations.js";
import { messageOf, project, verdicts } from "./support.js";

describe.skipIf(!hasPostgres)("PostgreSQL", () => {
  test("a view that no longer fits is named, unless this run rebuilds it", async () => {
    const { projectDir, query } = await project("postgres", {
      "models/a.sql": "{{ config(materialized='table') }} select 1 as k, 2 as {{ var('name') }}",
      "models/v.sql": "select * from {{ ref('a') }}",
    });
    await run({ projectDir, vars: { name: "old" } });
    await query("create view dw.mine as select k from dw.a; grant select on dw.mine to public");
    const vars = { name: "renamed" };
    expect(messageOf(await run({ projectDir, vars, select: ["a"] }), "a")).toContain(
      "The view dw.v does not fit the new dw.a",
    );
    expect(await query("select * from dw.v")).toEqual([{ k: 1, old: 2 }]);
    expect((await run({ projectDir, vars })).status).toBe("success");
    expect(await query("select * from dw.v")).toEqual([{ k: 1, renamed: 2 }]);
    expect(
      await query("select k, has_table_privilege('public', 'dw.mine', 'select') as granted from dw.mine"),
    ).toEqual([{ k: 1, granted: true }]);
  });

  test("tables under one view are rebuilt side by side without a deadlock", async () => {
    const names = ["a", "b", "c", "d"];
    const { projectDir } = await project("postgres", {
      ...Object.fromEntries(
        names.map((name) => [
          `models/${name}.sql`,
          "{{ config(materialized='table', post_hook='select pg_sleep(0.02)') }} select 1 as k",
        ]),
      ),
      "models/v.sql": names.map((name) => `select * from {{ ref('${name}') }}`).join(" union all "),
    });
    for (const _ of names) expect((await run({ projectDir, threads: 4 })).counts.pass).toBe(5);
  });

  test("independent models run at once", async () => {
    // Each waits until it sees the other at work.
    const meet = `{{ config(pre_hook="select pg_advisory_lock_shared(1); do $$ begin for i in 1..500 loop
      if (select count(*) from pg_locks where locktype = 'advisory' and objid = 1) = 2 then perform pg_sleep(0.1); return; end if;
      perform pg_sleep(0.01); end loop; raise 'alone'; end $$") }} select 1 as k`;
    const { projectDir } = await project("postgres", { "models/a.sql": meet, "models/b.sql": meet });
    expect(verdicts(await run({ projectDir }))).toEqual({ a: "success", b: "success" });
  });

  test("grants, indexes and comments; a hook's setting stays with its model", async () => {
    const { projectDir, query } = await project("postgres", {
      "models/a.sql": `{{ config(materialized='table', grants={'select': var('readers')}, indexes=[{'columns': ['k'], 'unique': true}],
        persist_docs={'relation': true}, pre_hook="set application_name = 'hooked'") }} select 1 as k`,
      "models/b.sql":
        "{{ config(materialized='table') }} select current_setting('application_name') as name from {{ ref('a') }}",
      "models/s.yml": "models: [{ name: a, description: Ana's }]",
    });
    const state = `select has_table_privilege('public', 'dw.a', 'select') as granted, obj_description('dw.a'::regclass) as comment,
      (select count(*) from pg_indexes where tablename = 'a') as indexes, name from dw.b`;
    await run({ projectDir, vars: { readers: ["public"] } });
    expect(await query(state)).toEqual([{ granted: true, comment: "Ana's", indexes: 1, name: "crivo" }]);
    await run({ projectDir, vars: { readers: [] } });
    expect(await query(state)).toMatchObject([{ granted: false, indexes: 1 }]);
  });

  test("another database stops the run; a long name fails its model", async () => {
    const { projectDir } = await project("postgres", {
      "models/away.sql": "{{ config(database='other') }} select 1",
      "models/long.sql": "{{ config(alias='x' * 64) }} select 1",
    });
    await expect(run({ projectDir })).rejects.toThrow("PostgreSQL cannot write across databases");
    expect(messageOf(await run({ projectDir, select: ["long"] }), "long")).toContain("Set a shorter alias");
  });
});
