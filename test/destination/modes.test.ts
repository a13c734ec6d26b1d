import { expect, test } from "vitest";
import { defineContract, load, sql } from "../../src/index.js";
import { onEachDestination } from "../support/destinations.js";
import { file } from "../support/files.js";

const columns = { k: { type: "integer" }, v: { type: "text" } } as const;
const open = { max_quarantined: "100%" };
const appending = defineContract({ name: "t", schema: "silver", key: ["k"], columns, breaker: open });
const replacing = defineContract({
  name: "t",
  mode: "replace",
  key: ["k"],
  indexes: ["v"],
  columns,
  breaker: open,
});
const csv = (...rows) => file("in.csv", ["k,v", ...rows].join("\n"));
const column = async (on, query) => (await sql(query, { on })).map((row) => Object.values(row)[0]);

onEachDestination((fresh) => {
  test("replace swaps the table, and moves the old quarantine to the history", async () => {
    const to = await fresh();
    await load(replacing, csv("1,a", "x,b"), { to });
    expect((await load(replacing, csv("2,c", "y,d"), { to })).status).toBe("published");
    expect(await sql("select * from t", { on: to })).toEqual([{ k: 2, v: "c" }]);
    expect(await column(to, "select k from quarantine.t")).toEqual(["y"]);
    expect(await column(to, "select cells from _crivo.quarantine_history")).toEqual(['{"k":"x","v":"b"}']);
    expect((await load(replacing, csv("2,c", "y,d"), { to })).status).toBe("unchanged");
    expect((await load(replacing, csv("1,a", "x,b"), { to })).status).toBe("published");
    expect(await column(to, "select status from _crivo.history")).toEqual([
      "published",
      "published",
      "published",
    ]);
  });

  test("append skips known content, and takes a published key for a duplicate", async () => {
    const to = await fresh();
    await load(appending, csv("1,a"), { to });
    expect((await load(appending, file("again.csv", "k,v\n1,a"), { to })).status).toBe("unchanged");
    const { tables } = await load(appending, [csv("1,a"), csv("1,b", "2,c")], { to });
    expect(tables.t).toMatchObject({ read: 2, published: 1, quarantined: 1, rows: 2 });
    expect(tables.t.failures).toMatchObject([{ check: "key", message: "is already in the table" }]);
    expect(await column(to, "select v from silver.t order by k")).toEqual(["a", "c"]);
  });

  test("the same batch name replaces that batch and its quarantine", async () => {
    const to = await fresh();
    await load(appending, csv("1,a"), { to, batch: "Monday/1" });
    await load(appending, csv("2,b", "x,c"), { to, batch: "tuesday" });
    await load(appending, csv("2,B", "3,c"), { to, batch: "tuesday" });
    expect(await column(to, "select v || dq_batch from silver.t order by k")).toEqual([
      "aMonday/1",
      "Btuesday",
      "ctuesday",
    ]);
    expect(await sql("select * from quarantine.t", { on: to })).toEqual([]);
    expect((await load(appending, csv("2,B", "3,c"), { to, batch: "tuesday" })).status).toBe("unchanged");
  });

  test("append adds a nullable column in place, and refuses any other change", async () => {
    const to = await fresh();
    await load(appending, csv("1,a", "x,a"), { to });
    const changed = (more) => defineContract({ name: "t", schema: "silver", columns: more, breaker: open });
    const input = file("wider.csv", "n,k,v\n7,2,b\ny,3,c");
    const wider = changed({ n: { type: "integer", nullable: true }, ...columns });
    expect((await load(changed({ ...columns, n: { type: "integer" } }), input, { to })).error).toMatch(
      /new column "n". Make it nullable/,
    );
    expect((await load(changed({ k: columns.v, v: columns.v }), input, { to })).error).toMatch(
      /"k" is integer, not text/,
    );
    expect((await load(changed({ k: columns.k }), input, { to })).error).toMatch(/"v" is gone/);
    await load(wider, input, { to });
    expect(await column(to, "select n from silver.t order by k")).toEqual([null, 7]);
    expect(await column(to, "select n from quarantine.t order by k")).toEqual(["y", null]);
  });

  test("a trip leaves the table and its quarantine, and saves its own rejected rows", async () => {
    const to = await fresh();
    const strict = defineContract({ name: "t", mode: "replace", columns });
    await load(replacing, csv("1,a", "x,b"), { to });
    const input = csv("2,c", "y,d");
    expect((await load(strict, input, { to })).status).toBe("tripped");
    expect(await column(to, "select k from t")).toEqual([1]);
    expect(await column(to, "select k from quarantine.t")).toEqual(["x"]);
    expect(await column(to, "select k from _crivo.rejected_t")).toEqual(["y"]);
    expect(await load(strict, input, { to, accept: true })).toMatchObject({
      status: "published",
      accepted: true,
    });
    expect(await column(to, "select k from t")).toEqual([2]);
  });

  test("nullify publishes NULL and records the text with its line", async () => {
    const to = await fresh();
    const v = { type: { value: "integer", on_fail: "nullify" }, nullable: true } as const;
    const contract = defineContract({ name: "t", mode: "replace", columns: { ...columns, v } });
    await load(contract, csv("1,5", "2,five"), { to });
    expect(await column(to, "select v from t order by k")).toEqual([5, null]);
    expect(await sql("select * from _crivo.findings", { on: to })).toMatchObject([
      { column_name: "v", value: "five", dq_line: 3 },
    ]);
    await load(contract, csv("1,5", "2,6"), { to });
    expect(await sql("select * from _crivo.findings", { on: to })).toEqual([]);
  });
});
