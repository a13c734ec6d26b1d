import { expect, test } from "vitest";
import { run } from "../../src/index.js";
import { start } from "../support/cli.js";
import { onEachEngine, project } from "./support.js";

const SLOW = { duckdb: "select sum(range) from range(10000000000)", postgres: "select pg_sleep(5)" };
const INDEXES = {
  duckdb: "select index_name as name from duckdb_indexes() order by 1",
  postgres: "select indexname as name from pg_indexes where tablename = 't' order by 1",
};

onEachEngine((engine) => {
  async function hooked(hook) {
    const { projectDir, query } = await project(engine, {
      "models/t.sql": `{{ config(materialized='table', post_hook=after_commit("${hook}")) }} select {{ var('a', 1) }} as a`,
    });
    const indexes = async () => (await query(INDEXES[engine])).map(({ name }) => name);
    return { projectDir, query, indexes };
  }

  test("a kill in a hook after the commit costs the user no index", async () => {
    const { projectDir, query, indexes } = await hooked(
      `{% if execute and var('a', 1) == 2 %}{{ print('committed') }} ${SLOW[engine]} {% endif %}`,
    );
    await run({ projectDir });
    await query("create unique index mine on dw.t (a); create index other on dw.t (a)");
    const { child, done } = start(["run", "--project-dir", projectDir, "--vars", "{a: 2}"]);
    for (const output of [child.stdout, child.stderr])
      output.on("data", (text) => String(text).includes("committed") && child.kill("SIGKILL"));
    expect((await done).code).toBeNull();
    expect(await query("select a from dw.t")).toEqual([{ a: 2 }]);
    expect(await indexes()).toEqual(["mine", "other"]);
  });

  test("an ordinary post-hook may alter a table that has a user's index", async () => {
    const { projectDir, query } = await project(engine, {
      "models/t.sql": `{{ config(materialized='table', post_hook=["alter table {{ this }} rename column b to c",
        "alter table {{ this }} add primary key (c)"]) }} select 1 as a, 2 as b`,
    });
    await run({ projectDir });
    await query("create index mine on dw.t (a)");
    expect((await run({ projectDir })).status).toBe("success");
    expect(await query(INDEXES[engine])).toContainEqual({ name: "mine" });
  });

  test("a hook after the commit makes its index anew, even one that another tool's run of it left", async () => {
    const { projectDir, query, indexes } = await hooked("create index hooked on {{ this }} (a)");
    await query(`create schema dw; create table dw.t as select 0 as a;
      create index hooked on dw.t (a); create unique index hooked_too on dw.t (a)`);
    for (const a of [1, 2]) {
      expect((await run({ projectDir, vars: { a } })).status).toBe("success");
      expect(await indexes()).toEqual(["hooked", "hooked_too"]);
    }
  });

  test("a hook that only quotes the statement of a user's index leaves that index", async () => {
    const { projectDir, query, indexes } = await hooked("select 'create index mine on dw.t (a)'");
    await run({ projectDir });
    await query("create index mine on dw.t (a)");
    expect((await run({ projectDir })).status).toBe("success");
    expect(await indexes()).toEqual(["mine"]);
  });
});
