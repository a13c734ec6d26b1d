import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { build, recipe, sql } from "../../src/index.js";
import { offline, project, verdicts } from "../models/support.js";
import { recipeFiles } from "../recipes/support.js";
import { folder } from "../support/files.js";

const ATTACHED = `select index_name as found from duckdb_indexes() where table_name = 't'
  union all select comment from duckdb_tables() where table_name = 't'
  union all select comment from duckdb_columns() where table_name = 't' and comment is not null order by all`;

const attach = (table) =>
  `create index mine on ${table} (a); comment on table ${table} is 'my table'; comment on column ${table}.a is 'my column'`;

test("a rebuilt recipe keeps the user's comments and indexes, and follows its own", async () => {
  const { address: on, query } = await project("duckdb", {});
  const path = recipeFiles({ t: "create table t as select 1 as a; create index first on t (a)" })("t");
  await recipe(path, { on });
  await query(attach("t"));
  writeFileSync(path, "create table t as select 2 as a; create index second on t (a)");
  await recipe(path, { on });
  expect((await query(ATTACHED)).map(({ found }) => found)).toEqual([
    "mine",
    "my column",
    "my table",
    "second",
  ]);
});

test("a recipe's view is made again", async () => {
  const { address: on, query } = await project("duckdb", {});
  for (const a of [1, 2]) await recipe(recipeFiles({ v: `create view v as select ${a} as a` })("v"), { on });
  expect(await query("select a from v")).toEqual([{ a: 2 }]);
});

test("a rebuilt model keeps the user's comments and indexes, beside its hook's", async () => {
  const { projectDir, query } = await project("duckdb", {
    "models/t.sql":
      "{{ config(materialized='table', post_hook='create index hooked on {{ this }} (a)') }} select 1 as a",
  });
  await build({ projectDir });
  await query(attach("dw.t"));
  expect(verdicts(await build({ projectDir }))).toEqual({ t: "success" });
  expect((await query(ATTACHED)).map(({ found }) => found)).toEqual([
    "hooked",
    "mine",
    "my column",
    "my table",
  ]);
});

test("a hook after the commit lets no repeated key in, and costs no index when it fails", async () => {
  const { projectDir, query } = await project("duckdb", {
    "models/t.sql": `{{ config(materialized='table', post_hook=after_commit("select {{ var('hook', 1) }}")) }}
      select unnest({{ var('ids', [1]) }}) as a`,
  });
  await build({ projectDir });
  await query("create unique index mine on dw.t (a)");
  const outcome = async (vars) => [
    (await build({ projectDir, vars })).results[0].message,
    await query("select a, index_name from dw.t, duckdb_indexes()"),
  ];
  const kept = (a) => [{ a, index_name: "mine" }];
  expect(await outcome({ ids: [2, 2] })).toEqual([expect.stringContaining("duplicate key"), kept(1)]);
  expect(await outcome({ ids: [3], hook: "absent" })).toEqual([expect.stringContaining("absent"), kept(3)]);
});

test("a profile's collation and arithmetic hold for its models, and not for a source's contract", async () => {
  const dir = folder();
  const settings = { default_collation: "nocase", integer_division: true };
  const projectDir = offline(
    {
      "models/sources.yml":
        "sources: [{ name: raw, tables: [{ name: t, meta: { crivo: { contract: t.yml, inputs: t.csv } } }] }]",
      "models/m.sql":
        "{{ config(materialized='table') }} select n, e = 'A' as same from {{ source('raw', 't') }}",
      "t.yml": `{ name: t, mode: replace, breaker: { max_quarantined: 100% }, rules: [{ name: half, sql: "n / 2 > 1" }],
        columns: { e: { type: text, in: [a] }, n: { type: integer } } }`,
      "t.csv": "e,n\na,3\nA,4\n",
    },
    { type: "duckdb", path: join(dir, "d.duckdb"), schema: "main", settings },
  );
  await build({ projectDir });
  expect(await sql("select * from m", { on: join(dir, "d.duckdb") })).toEqual([{ n: 3, same: true }]);
});

test("a source that is refused for its encoding is told whose flag that is", async () => {
  const { projectDir } = await project("duckdb", {
    "models/sources.yml":
      "sources: [{ name: raw, tables: [{ name: t, meta: { crivo: { contract: t.yml, inputs: t.csv } } }] }]",
    "t.yml": "name: t\nmode: replace\ncolumns: { a: { type: text } }",
  });
  writeFileSync(join(projectDir, "t.csv"), Buffer.from("a\nS\xe3o\nJo\xe3o\n", "latin1"));
  const { results } = await build({ projectDir });
  expect(results[0].message).toMatch(/pass --encoding\.\nThat flag belongs to: crivo load \S*t\.yml FILE/);
});
