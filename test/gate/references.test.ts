import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { defineContract, load, loadTables, replay, sql } from "../../src/index.js";
import { onEachEngine, project } from "../models/support.js";
import { freshDestination, onEachDestination } from "../support/destinations.js";
import { file } from "../support/files.js";
import { sift } from "../support/gate.js";

const staff = (age, references: unknown = "t.id") => ({
  id: { type: "integer" },
  boss: { type: "integer", nullable: true, references },
  age: { type: "integer", ...age },
});
const contractOf = (age) =>
  defineContract({ name: "t", key: ["id"], breaker: { max_quarantined: "100%" }, columns: staff(age) });
const csv = (...rows) => ["id,boss,age", ...rows].join("\n");
const ids = async (on) => (await sql("select id from t order by id", { on })).map((row) => row.id);

onEachDestination((fresh) => {
  test("the same rows are checked again when a referenced table has other keys", async () => {
    const to = await fresh();
    const breaker = { max_quarantined: "90%" };
    const id = { type: "integer" };
    const known = { name: "known", mode: "merge", key: ["id"], columns: { id, v: id } };
    const contract = { name: "t", mode: "replace", breaker, columns: { id: { ...id, references: "known" } } };
    const input = file("in.csv", "id\n1\n2\n3\n");
    const keys = (row) => file("known.csv", `id,v\n${row}\n`);
    const both = (row) =>
      loadTables(
        [
          { contract: known, inputs: keys(row) },
          { contract, inputs: input },
        ],
        { to },
      );
    await both("1,0");
    expect((await both("1,0")).status).toBe("unchanged");
    await load(known, keys("1,1"), { to });
    expect((await load(contract, input, { to })).status).toBe("unchanged");
    await load(known, keys("2,0"), { to });
    expect((await load(contract, input, { to })).status).toBe("published");
    expect(await ids(to)).toEqual([1, 2]);
    await both("3,0");
    expect(await ids(to)).toEqual([1, 2, 3]);
    expect((await load(contract, input, { to })).status).toBe("unchanged");
  });

  test("the same rows are checked again when a referenced file has changed", async () => {
    const [to, known, input] = [await fresh(), file("known.csv", "id\n1\n"), file("in.csv", "id\n1\n2\n")];
    const columns = { id: { type: "integer", references: { file: known } } };
    const contract = defineContract({
      name: "t",
      mode: "replace",
      breaker: { max_quarantined: "90%" },
      columns,
    });
    await load(contract, input, { to });
    expect((await load(contract, input, { to })).status).toBe("unchanged");
    writeFileSync(known, "id\n2\n");
    await load(contract, input, { to });
    expect(await ids(to)).toEqual([2]);
  });

  test("rows that hang from a quarantined row of their own table go with it, and come back with it", async () => {
    const to = await fresh();
    const input = file("in.csv", csv("1,,5", "2,1,-1", "3,2,4", "4,3,4", "5,1,4", "6,6,4", "7,99,4"));
    const { tables } = await load(contractOf({ min: 0 }), input, { to });
    expect(tables.t.failures).toMatchObject([
      { check: "min", rows: 1 },
      { check: "references", rows: 1, message: "must be in t (id)" },
      { check: "references", rows: 2, message: "refers to a row of t that is not published" },
    ]);
    expect(await ids(to)).toEqual([1, 5, 6]);
    await replay(contractOf({}), { to });
    expect(await ids(to)).toEqual([1, 2, 3, 4, 5, 6]);
  });
});

test("a batch that is sent again cannot refer to the rows that it replaces", async () => {
  const to = await freshDestination("folder");
  await load(contractOf({}), file("a.csv", csv("1,,5")), { to, batch: "a" });
  await load(contractOf({}), file("b.csv", csv("2,1,5")), { to, batch: "b" });
  await load(contractOf({}), file("b.csv", csv("3,2,5", "4,1,5")), { to, batch: "b" });
  expect(await ids(to)).toEqual([1, 4]);
});

test("nullify clears only the reference to the quarantined row", async () => {
  const columns = staff({ min: 0 }, { value: "t.id", on_fail: "nullify" });
  const { good } = await sift(csv("2,,-1", "3,2,4", "4,3,4"), columns);
  expect(good.map((row) => row.boss)).toEqual([null, 3]);
});

test("the declared spelling settles a referenced file's doubt", async () => {
  const references = { file: file("days.csv", "d\n01/02/2026\n") };
  const read = { date_format: "%d/%m/%Y" };
  const { reasons } = await sift("d\n01/02/2026\n02/01/2026", { d: { type: "date", references } }, { read });
  expect(reasons).toEqual(["3 d.references"]);
});

test.each([
  [Buffer.from("city,uf\nSão Paulo,SP\n", "latin1"), /not UTF-8 \(.*\)\. t refers to this file/],
  [
    "name,uf\nRio,RJ\n",
    /missing\)\. t refers to this file, which must be UTF-8 with a header that has "city"\.$/,
  ],
])("a referenced file that cannot be read gets advice that applies to it", async (content, message) => {
  const references = { file: file("cities.csv", content) };
  expect((await sift("city\nRio", { city: { type: "text", references } })).error).toMatch(message);
});

onEachDestination((fresh) => {
  test("a number refers to a text column by exact value, whatever else that column holds", async () => {
    const to = await fresh();
    const codes = defineContract({ name: "codes", columns: { id: { type: "text" } } });
    await load(codes, file("codes.csv", "id\n001\nA7\n1.5\n3\n"), { to });
    const columns = { id: { type: "integer", references: "codes" } } as const;
    const contract = defineContract({ name: "t", breaker: { max_quarantined: "100%" }, columns });
    await load(contract, file("in.csv", "id\n1\n2\n3\n"), { to });
    expect(await ids(to)).toEqual([1, 3]);
  });
});

onEachEngine((engine) => {
  test("the same rows are checked again when the user has edited a referenced table of their own", async () => {
    const { address: to, query } = await project(engine, {});
    await query("create table known as select 1 as id");
    const columns = { id: { type: "integer", references: "known" } };
    const contract = { name: "t", mode: "replace", breaker: { max_quarantined: "90%" }, columns };
    const input = file("in.csv", "id\n1\n2\n");
    await load(contract, input, { to });
    expect((await load(contract, input, { to })).status).toBe("unchanged");
    await query("update known set id = 2");
    await load(contract, input, { to });
    expect(await ids(to)).toEqual([2]);
  });
});
