import { expect, test } from "vitest";
import { run } from "../../src/index.js";
import { messageOf, onEachEngine, project } from "./support.js";

onEachEngine((engine) => {
  async function twice(config: string, first: string, second: string) {
    const { projectDir, query } = await project(engine, {
      "models/a.sql": `{{ config(materialized='incremental', ${config}) }}
        {% if is_incremental() %}${second}{% else %}${first}{% endif %}`,
    });
    await run({ projectDir });
    const message = messageOf(await run({ projectDir }), "a");
    return { projectDir, message, rows: () => query("select * from dw.a order by 1, 2") };
  }

  test.each([
    ["", "1a1 2b1 2c2 3d2"],
    ["unique_key='k', incremental_strategy='append'", "1a1 2b1 2c2 3d2"],
    ["unique_key='k'", "1a1 2c2 3d2"],
    ["unique_key=['k', 'v']", "1a1 2b1 2c2 3d2"],
    ["unique_key='k', incremental_predicates=['DBT_INTERNAL_DEST.n > 1']", "1a1 2b1 2c2 3d2"],
    ["unique_key='k', incremental_strategy='merge'", "1a1 2c2 3d2"],
    ["unique_key='k', incremental_strategy='merge', merge_exclude_columns=['n']", "1a1 2c1 3d2"],
  ])("config(%s)", async (config, expected) => {
    const from = (values: string) => `select * from (values ${values}) t(k, v, n)`;
    const { rows } = await twice(config, from("(1, 'a', 1), (2, 'b', 1)"), from("(2, 'c', 2), (3, 'd', 2)"));
    expect((await rows()).map(({ k, v, n }) => `${k}${v}${n}`).join(" ")).toBe(expected);
  });

  test.each([
    [
      "append_new_columns",
      [
        { k: 1, gone: 1, fresh: null },
        { k: 2, gone: null, fresh: 2 },
      ],
    ],
    [
      "sync_all_columns",
      [
        { k: 1, fresh: null },
        { k: 2, fresh: 2 },
      ],
    ],
    ["fail", [{ k: 1, gone: 1 }]],
  ])("on_schema_change: %s", async (mode, expected) => {
    const { rows, message } = await twice(
      `on_schema_change='${mode}'`,
      "select 1 as k, 1 as gone",
      "select 2 as k, 2 as fresh",
    );
    expect(await rows()).toEqual(expected);
    expect(message).toContain(mode === "fail" ? '(new: "fresh"; missing: "gone")' : "INSERT 0 1");
  });

  test("by default a new column is left out and text grows; a full refresh starts again", async () => {
    const { rows, projectDir } = await twice(
      "",
      "select 1 as k, 'a'::varchar(1) as v",
      "select 'bb'::varchar(2) as v, 2 as k, 0 as x",
    );
    expect(await rows()).toEqual([
      { k: 1, v: "a" },
      { k: 2, v: "bb" },
    ]);
    await run({ projectDir, fullRefresh: true });
    expect(await rows()).toEqual([{ k: 1, v: "a" }]);
  });
});
