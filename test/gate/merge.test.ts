import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { check, defineContract, erase, load, replay, sql, undo } from "../../src/index.js";
import { summary } from "../../src/report/summary.js";
import { freshDestination, hasPostgres, onEachDestination, psql } from "../support/destinations.js";
import { blocks, shell } from "../support/docs.js";
import { file, folder } from "../support/files.js";

const columns = {
  id: { type: "integer" },
  v: { type: "text", max_length: 3 },
  at: { type: "integer" },
  op: { type: "text", nullable: true },
};
const merging = (more = {}, own = {}) =>
  defineContract({
    name: "t",
    mode: "merge",
    key: ["id"],
    delete_when: "op = 'D'",
    breaker: { max_quarantined: "100%" },
    columns: { ...columns, ...own },
    ...more,
  });
const ordered = { keep: { order_by: '"at" desc' } };
const lenient = { v: { type: "text" } };
const csv = (...rows) => file("in.csv", ["id,v,at,op", ...rows].join("\n"));
const rows = async (on) =>
  (await sql("select id, v from t order by id", { on })).map(({ id, v }) => `${id}${v}`);
const counts = ({ tables: { t } }) => [t.inserted, t.updated, t.deleted, t.unchanged];

onEachDestination((fresh) => {
  test("a merge inserts, updates and deletes, and neither a failing row nor a retry changes a stored one", async () => {
    const [to, contract] = [await fresh(), merging()];
    const first = csv("1,a,1,", "2,b,1,", "3,c,1,", "4,d,1,");
    expect(counts(await load(contract, first, { to, batch: "one" }))).toEqual([4, 0, 0, 0]);
    const second = csv("1,A,2,", "2,,,D", "3,long,2,", "4,d,1,", "5,e,2,", "6,,,D");
    expect(counts(await check(contract, second, { on: to }))).toEqual([1, 1, 1, 2]);
    const result = await load(contract, second, { to });
    expect(result.tables.t).toMatchObject({ read: 6, published: 5, quarantined: 1, rows: 4 });
    expect(summary(result, (_, text) => text)).toContain("1 inserted, 1 updated, 1 deleted, 2 unchanged");

    expect((await load(contract, first, { to, force: true })).status).toBe("unchanged");
    expect((await load(contract, first, { to, batch: "one" })).status).toBe("unchanged");
    expect((await load(contract, first, { to, batch: "two" })).status).toBe("tripped");
    const purge = await load(contract, csv("1,,,D", "3,,,D", "4,,,D"), { to });
    expect(purge.tables.t.objections.map(({ message }) => message)).toEqual([
      "the table would shrink from 4 to 1 row (75%), and the limit is 50%",
    ]);
    expect(await rows(to)).toEqual(["1A", "3c", "4d", "5e"]);
  });

  test("keep orders the versions of a key in the batch, in the table and in a replay", async () => {
    const [to, contract] = [await fresh(), merging(ordered)];
    await load(contract, csv("1,a,5,", "2,b,5,", "3,c,5,", "4,d,5,"), { to });
    const late = csv("1,old,4,", "1,,3,D", "2,new,7,", "2,mid,6,", "3,tie,5,", "4,later,9,", "1,earlier,2,");
    expect(counts(await load(contract, late, { to }))).toEqual([0, 2, 0, 3]);
    expect(counts(await replay(merging(ordered, lenient), { to }))).toEqual([0, 1, 0, 1]);
    expect(await rows(to)).toEqual(["1a", "2new", "3tie", "4later"]);
    expect(await sql("select * from quarantine.t", { on: to })).toEqual([]);
  });

  test("a replay does not undo a later batch's change", async () => {
    const [to, contract] = [await fresh(), merging()];
    await load(contract, csv("1,a,1,", "2,b,1,"), { to });
    await load(contract, csv("1,long,2,", "2,long,2,", "3,long,2,"), { to });
    await load(contract, csv("1,z,3,"), { to });
    const result = await replay(merging({}, lenient), { to });
    expect(counts(result)).toEqual([1, 1, 0, 0]);
    expect(result.tables.t.failures).toMatchObject([{ check: "key", rows: 1 }]);
    expect(await rows(to)).toEqual(["1z", "2long", "3long"]);
  });

  test("a deleted key stays deleted when an older version comes later, until its deletion is undone", async () => {
    const [to, contract] = [await fresh(), merging({ ...ordered, retain: { undo: 3 } })];
    await load(contract, csv("1,a,1,", "2,b,1,", "3,c,1,", "4,d,1,", "9,,5,D"), { to });
    await load(contract, csv("2,long,3,", "1,,5,D", "2,,5,D"), { to });
    expect(counts(await replay(merging(ordered, lenient), { to }))).toEqual([0, 0, 0, 1]);
    expect(counts(await check(contract, csv("1,old,4,"), { on: to }))).toEqual([0, 0, 0, 1]);
    await undo("t", { on: to });
    expect(counts(await load(contract, csv("1,,5,D", "2,new,4,", "9,old,4,"), { to }))).toEqual([0, 1, 1, 1]);

    const { at, ...others } = columns;
    const renamed = (from = {}) =>
      merging({
        keep: { order_by: "seq desc" },
        columns: { ...others, seq: { type: "decimal(9,1)", ...from } },
      });
    const input = (...lines) => file("in.csv", ["id,v,seq,op", ...lines].join("\n"));
    await load(renamed({ renamed_from: "at" }), input("5,e,1,"), { to });
    await load(renamed(), input("1,old,4.5,", "9,new,6,"), { to });
    expect(await rows(to)).toEqual(["2new", "3c", "4d", "5e", "9new"]);
    expect((await erase("t", { on: to, match: { id: 1 } })).erased.keyLog).toBe(1);
    expect(await sql("select id, v from _crivo.keys_t", { on: to })).toEqual([{ id: 9, v: null }]);
  });

  test("a replay does not undo a later deletion, or a later row that equals the stored one", async () => {
    const [to, contract] = [await fresh(), merging({ keep: "last" })];
    await load(contract, csv("1,a,1,", "2,b,1,", "3,c,1,", "4,d,1,", "5,e,1,"), { to });
    await load(contract, csv("01,long,2,", "2,long,2,", "3,long,2,", "3,c,1,", "4,long,2,", "6,long,2,"), {
      to,
    });
    await load(contract, csv("1,a,1,", "2,,,D", "5,e,1,", "6,,,D"), { to });
    const result = await replay(merging({ keep: "last" }, lenient), { to });
    expect(result.tables.t.failures).toMatchObject([{ check: "key", rows: 4 }]);
    expect(await rows(to)).toEqual(["1a", "3c", "4long", "5e"]);
    expect(await sql("select id from _crivo.keys_t where id = 5", { on: to })).toEqual([]);
  });

  test("a table that was replaced forgets its deleted keys", async () => {
    const [to, contract] = [await fresh(), merging(ordered)];
    await load(contract, csv("1,a,1,", "2,,5,D"), { to });
    await load(merging({ mode: "replace", delete_when: undefined }), csv("3,c,1,"), { to });
    await load(contract, csv("2,b,1,"), { to });
    expect(await rows(to)).toEqual(["2b", "3c"]);
  });

  test("append points to merge, and its table can become a merged one", async () => {
    const to = await fresh();
    const appending = merging({ mode: "append", delete_when: undefined });
    await load(appending, csv("1,a,1,"), { to });
    const { tables } = await load(appending, csv("1,b,2,", "2,c,2,"), { to });
    expect(tables.t.notices.join()).toContain('set "mode: merge"');
    expect(counts(await replay(merging(), { to }))).toEqual([0, 1, 0, 0]);
    expect(await rows(to)).toEqual(["1b", "2c"]);
    expect((await load(merging(), csv("1,a,1,"), { to })).status).toBe("unchanged");
    expect((await load(appending, csv("3,d,1,"), { to, force: true })).error).toContain("mode");
  });
});

test("a unique value may stay with its key, but not go to another", async () => {
  const to = await freshDestination("folder");
  const contract = merging({ keep: "last" }, { v: { type: "text", unique: true } });
  await load(contract, csv("1,a,1,", "2,b,1,"), { to });
  const result = await load(contract, csv("1,a,2,", "1,a,3,", "3,b,2,", "4,c,2,", "5,c,2,"), { to });
  expect(result.tables.t).toMatchObject({ quarantined: 2, inserted: 1, updated: 1, unchanged: 1 });
  expect(await rows(to)).toEqual(["1a", "2b", "5c"]);
});

test("a folder rewrites only the file that holds a changed key, and gains none for small runs", async () => {
  const [to, contract] = [await freshDestination("folder"), merging()];
  const many = Array.from({ length: 100_000 }, (_, id) => `${id},a,1,`).join("\n");
  await load(contract, csv(many), { to });
  const inode = () => statSync(join(to, "t/000001.parquet")).ino;
  const before = inode();
  for (const id of [1, 2, 3]) await load(contract, csv(`-${id},b,1,`, `-${id + 1},c,1,`), { to });
  expect([inode(), readdirSync(join(to, "t"))]).toEqual([before, ["000001.parquet", "000002.parquet"]]);
  await load(contract, csv("7,b,1,", ...[1, 2, 3, 4].map((id) => `-${id},,,D`)), { to });
  expect(readdirSync(join(to, "t"))).toEqual(["000001.parquet"]);
  expect(await sql("select count(*) as n, max(v) as v from t", { on: to })).toEqual([{ n: 100_000, v: "b" }]);
});

test("content that a batch once had is not merged again under another name, or beside a new file", async () => {
  const [to, contract, old] = [await freshDestination("folder"), merging(), csv("1,a,1,")];
  await load(contract, old, { to, batch: "x" });
  await load(contract, csv("1,b,1,"), { to, batch: "x" });
  expect((await load(contract, old, { to, batch: "y" })).status).toBe("tripped");
  expect((await load(contract, [old, csv("2,c,1,")], { to, batch: "x" })).status).toBe("tripped");
  expect(await rows(to)).toEqual(["1b"]);
});

test("a merge needs a key, and delete_when a merge", () => {
  expect(() => merging({ key: undefined })).toThrow('it needs a "key"');
  expect(() => merging({ keep: "first" })).toThrow("nothing would be deleted");
  expect(() => merging({ mode: "append" })).toThrow('delete_when needs "mode: merge"');
});

test("the examples of the docs print what their comments say", () => {
  const cwd = folder({ "customers.yml": blocks("docs/merge.md", "yaml")[0] });
  for (const script of blocks("docs/merge.md", "sh"))
    expect(shell(script, cwd)).toContain(/# (.*)/.exec(script)[1]);
});

describe.skipIf(!hasPostgres)("postgres", () => {
  test("a merge prices pages as cached, and then puts back the user's own cost", async () => {
    const [to, contract] = [await freshDestination("postgres"), merging()];
    await load(contract, csv("1,a,1,"), { to });
    await psql(
      to,
      `alter database ${new URL(to).pathname.slice(1)} set random_page_cost = 2.5;
      create table costs (moment text, cost text);
      create function note() returns trigger language plpgsql as
        $$ begin insert into public.costs values (tg_name, current_setting('random_page_cost')); return null; end $$;
      create trigger during after update on t for each row execute function note();
      create constraint trigger later after update on t initially deferred for each row execute function note()`,
    );
    await load(contract, csv("1,b,2,"), { to });
    expect(await sql("select moment, cost from costs order by moment", { on: to })).toEqual([
      { moment: "during", cost: "1" },
      { moment: "later", cost: "2.5" },
    ]);
  });

  test("a merge updates a row that another table refers to, and refuses to delete it", async () => {
    const [to, contract] = [await freshDestination("postgres"), merging()];
    await load(contract, csv("1,a,1,", "2,b,1,", "3,c,1,"), { to });
    await psql(
      to,
      "create table child (id bigint references t on delete cascade); insert into child values (1)",
    );
    await load(contract, csv("1,A,2,", "2,,,D"), { to });
    await expect(load(contract, csv("1,,,D"), { to })).rejects.toThrow("that rows of child refer to");
    expect([await rows(to), await psql(to, "select * from child")]).toEqual([["1A", "3c"], [{ id: 1 }]]);
  });
});
