import { expect, test } from "vitest";
import { build } from "../../src/index.js";
import { project, verdicts } from "./support.js";

test("a DuckDB view reads a schema that is named like its database", async () => {
  const { projectDir, query } = await project("duckdb", {
    "macros/schema.sql": "{% macro generate_schema_name(name, node) %}shop{% endmacro %}",
    "models/a.sql": "{{ config(materialized='table') }} select 1 as n",
    "models/b.sql": "with x as (select n, 'it''s' as t from {{ ref('a') }}) select * from x -- end",
    "models/c.sql": "select * from {{ ref('b') }}",
  });
  for (const atomic of [false, false, true])
    expect(verdicts(await build({ projectDir, atomic }))).toEqual({
      a: "success",
      b: "success",
      c: "success",
    });
  expect(await query("from shop.shop.c")).toEqual([{ n: 1, t: "it's" }]);
});
