import { expect, test } from "vitest";
import { erase, load, replay, sql, undo } from "../../src/index.js";
import { onEachEngine, project } from "../models/support.js";
import { file } from "../support/files.js";

const contractOf = (more = {}) => ({
  name: "t",
  mode: "merge",
  key: ["id"],
  delete_when: "op = 'D'",
  breaker: { max_quarantined: "100%", max_shrink: "100%" },
  columns: { id: { type: "integer" }, op: { type: "text", ...more } },
});
const csv = (...rows) => file("in.csv", ["id,op", ...rows].join("\n"));

onEachEngine((engine) => {
  test("undo gives a deleted row back its values in the user's own columns", async () => {
    const { address: on, query } = await project(engine, {});
    await query(`create table t (id bigint, op text, "my/note" text, tags text[], seen timestamptz, score float8 default 7,
        next bigint generated always as (score + 1) ${engine === "postgres" ? "stored" : ""});
      insert into t (id, op, "my/note", tags, seen, score) values
        (1, 'I', 'it''s "mine"', array['a, b', 'NULL', null], '2026-01-02 03:04:05.678+00', 0.1),
        (2, 'I', '', null, null, null), (3, 'I', 'stays', null, null, 1), (4, 'I', 'replayed', null, null, 2)`);
    const rows = () => query(`select id, op, "my/note", tags, seen, score, next from t order by id`);
    const before = await rows();
    await load(contractOf({ max_length: 1 }), csv("1,D", "2,D", "3,U"), { to: on, adopt: true });
    await undo("t", { on });
    expect(await rows()).toEqual(before);

    const strict = { ...contractOf(), rules: [{ name: "low", sql: "id < 4" }] };
    await load(strict, csv("1,D", "4,D"), { to: on });
    await replay(contractOf(), { to: on });
    expect(await rows()).toHaveLength(2);
    await query("alter table t add column later integer default 5");
    await undo("t", { on });
    expect(await rows()).toEqual(before);
    expect(await query("select distinct later from t")).toEqual([{ later: 5 }]);
  });

  test("erase reaches those values, and undo does not pass over a renamed column", async () => {
    const { address: on, query } = await project(engine, {});
    await load(contractOf(), csv("1,I", "2,I", "3,I"), { to: on });
    await query("alter table t add column note text; update t set note = 'note ' || id");
    await load(contractOf(), csv("1,D", "2,D"), { to: on });
    await erase("t", { on, match: { id: 1 } });
    const [{ name }] = await query(
      "select table_name as name from information_schema.tables where table_name like '%undo_merge%'",
    );
    expect(JSON.stringify(await query(`select * from _crivo.${name}`))).not.toContain("note 1");

    await query("alter table t rename note to remark");
    await expect(undo("t", { on })).rejects.toThrow('the column "note" has another name now');
    await query("alter table t rename remark to note");
    await undo("t", { on });
    expect(await sql("select note from t order by id", { on })).toEqual([
      { note: "note 2" },
      { note: "note 3" },
    ]);
  });
});
