import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { snapshot } from "../../src/index.js";
import { messageOf, onEachEngine, project } from "./support.js";

// ENGINE.txt there is what dbt-core 1.11.7 logged for that project on each day: every column, type and row.
const RECORDED = "test/models/snapshots";

const block = (name: string, config: string, query = "select 1 as id, {{ var('price', 1) }} as price") =>
  `{% snapshot ${name} %}{{ config(${config}) }} ${query} {% endsnapshot %}`;

onEachEngine((engine) => {
  test("each kind of snapshot has dbt's columns, rows and ids, day after day", async () => {
    const paths = readdirSync(RECORDED, { recursive: true, encoding: "utf8" });
    const files = paths
      .filter((path) => /^(macros|models|snapshots)\/.*\./.test(path))
      .map((path) => [path, readFileSync(join(RECORDED, path))]);
    const { projectDir } = await project(engine, {
      ...Object.fromEntries(files),
      "dbt_project.yml": 'on-run-end: ["{{ show() }}"]',
    });
    const lines: string[] = [];
    for (const day of [1, 2, 3, 4]) {
      lines.push(`day ${day}`);
      const { counts } = await snapshot({
        projectDir,
        vars: { day },
        onEvent: (event) => event.kind === "log" && lines.push(event.message.replace("RESULT ", "")),
      });
      expect(counts).toMatchObject({ pass: 6, total: 6 });
    }
    expect(lines).toEqual(
      readFileSync(join(RECORDED, `${engine}.txt`), "utf8")
        .trimEnd()
        .split("\n"),
    );
  });

  test("a value that the table's column would round is refused", async () => {
    const { projectDir, query } = await project(engine, {
      "snapshots/s.sql": block("s", "strategy='check', unique_key='id', check_cols='all'"),
    });
    const take = (price: string) => snapshot({ projectDir, vars: { price } });
    await take("10");
    expect((await take("11.0")).status).toBe("success");
    expect(messageOf(await take("11.4"), "s")).toMatch(/"price" of s is integer, which would round/i);
    await query("alter table dw.s alter price type float8");
    await take("11.4");
    expect((await query("select price from dw.s order by 1")).map(({ price }) => price)).toEqual([
      10, 11, 11.4,
    ]);
  });

  test("a version ends when the next begins, under the clock or a project's own strategy", async () => {
    const { projectDir, query } = await project(engine, {
      "snapshots/s.sql":
        block("clock", "strategy='check', unique_key='id', check_cols=['price']") +
        block("rises", "strategy='rise'"),
      "macros/rise.sql": `{% macro snapshot_rise_strategy(node, old, new, config, exists) %}
        {{ return({'unique_key': 'id', 'updated_at': snapshot_get_time(), 'scd_id': snapshot_hash_arguments(['id', 'price']),
                   'row_changed': new ~ '.price > ' ~ old ~ '.price'}) }}{% endmacro %}`,
    });
    for (const price of [2, 3, 3, 1]) await snapshot({ projectDir, vars: { price }, fullRefresh: true });
    const versions = (name: string) =>
      query(`select price, dbt_valid_to is not distinct from lead(dbt_valid_from) over (order by dbt_valid_from) as joins
             from dw.${name} order by dbt_valid_from`);
    expect(await versions("clock")).toEqual([2, 3, 1].map((price) => ({ price, joins: true })));
    expect(await versions("rises")).toEqual([2, 3].map((price) => ({ price, joins: true })));
  });

  test("a faulty config or a table that is no snapshot is named, and nothing changes", async () => {
    const good = "strategy='check', unique_key='id', check_cols='all'";
    const { projectDir, query } = await project(engine, {
      "snapshots/s.sql": [
        block("keyless", "strategy='check', check_cols='all'"),
        block("odd", "strategy='time', unique_key='id'"),
        block("deletes", `${good}, hard_deletes='drop'`),
        block("taken", good),
      ].join("\n"),
    });
    await query("create schema dw; create table dw.taken as select 7 as id, 'x' as dbt_scd_id");
    const result = await snapshot({ projectDir });
    expect(messageOf(result, "keyless")).toBe('This snapshot needs "unique_key" in its config.');
    expect(messageOf(result, "odd")).toMatch(/^strategy is "timestamp" or "check", not "time"/);
    expect(messageOf(result, "deletes")).toMatch(/^hard_deletes is one of .*not "drop"/);
    expect(messageOf(result, "taken")).toMatch(/^The table taken lacks the snapshot's "dbt_updated_at"/);
    expect(await query("select * from dw.taken")).toEqual([{ id: 7, dbt_scd_id: "x" }]);
  });
});
