import { join } from "node:path";
import { expect, test } from "vitest";
import { check, defineContract, load, loadTables, sql } from "../../src/index.js";
import { freshDestination, onEachDestination } from "../support/destinations.js";
import { file, folder } from "../support/files.js";
import { sift } from "../support/gate.js";

const integer = { type: "integer" };
const text = { type: "text" };
const column = (values) => `x\n${values.join("\n")}\n`;
const repeat = (value, times) => Array(times).fill(value);

test("a row carries all its reasons, and a failed type mutes only the rules that read it", async () => {
  const { reasons } = await sift(
    "a,b\nx,ZZZ\n-1,ok\n5,ok\n0,ok\n",
    { a: { type: "integer", min: 0 }, b: { type: "text", max_length: 2, not_in: ["ZZZ"] } },
    {
      rules: [
        { name: "has_a", sql: "coalesce(a, 0) <> 0" },
        { name: "lower", sql: "b = lower(b)" },
        { name: "throws", sql: "10 // a < 99" },
      ],
    },
  );
  expect(reasons).toEqual([
    "2 a.type",
    "2 b.not_in",
    "2 b.max_length",
    "2 lower",
    "3 a.min",
    "5 has_a",
    "5 throws",
  ]);
});

test("warn publishes and counts; stop trips", async () => {
  const warned = await sift(column([1, -1]), { x: { type: "integer", min: { value: 0, on_fail: "warn" } } });
  expect(warned.table).toMatchObject({
    published: 2,
    failures: [{ check: "min", rows: 1, example: { line: 3, value: "-1" } }],
  });
  const stopped = await sift(column([1, -1]), { x: { type: "integer", min: { value: 0, on_fail: "stop" } } });
  expect(stopped.status).toBe("tripped");
});

test.each([
  ["none", ["d"]],
  ["first", ["b", "d"]],
  ["last", ["c", "d"]],
  [{ order_by: "v desc" }, ["c", "d"]],
])("keep %j chooses among the copies that pass", async (keep, kept) => {
  const columns = { k: integer, j: text, v: { type: "text", pattern: "[a-z]" } };
  const { good } = await sift("k,j,v\n1,x,A\n01,x,b\n1,x,c\n1,x,zz\n1,y,d\n", columns, {
    key: ["k", "j"],
    keep,
  });
  expect(good.map((row) => row.v)).toEqual(kept);
});

test("keep knows which copies pass a rule that has a window", async () => {
  const { reasons } = await sift(
    "k,x\n1,5\n1,6\n2,1\n",
    { k: integer, x: integer },
    { key: "k", keep: "first", rules: [{ name: "r", sql: "x <> min(x) over ()" }] },
  );
  expect(reasons).toEqual(["3 k.key", "4 r"]);
});

test.each([text, integer])("a nullified value is no duplicate, and makes none: %j", async (type) => {
  const { good, reasons } = await sift(
    "k,x\n1,0\n2,0\n3,7\n-4,7\n5,8\n6,8\n",
    { k: integer, x: { ...type, nullable: true, unique: true, not_in: { value: [0], on_fail: "nullify" } } },
    { rules: [{ name: "r", column: "x", sql: "k > 0", on_fail: "nullify" }] },
  );
  expect(good.map(({ k, x }) => `${k} ${x}`)).toEqual(["1 null", "2 null", "3 7", "-4 null"]);
  expect(reasons).toEqual(["6 x.unique", "7 x.unique"]);
});

test("long lists tell letter case and spaces, and take any text", async () => {
  const list = [..."abcdefgh", "it's", "", "a"];
  for (const allowed of [list, [...list, "z\0"]]) {
    const { reasons } = await sift(column(["a", "A", " a", "it's", "z", "1"]), {
      x: { type: "text", in: allowed },
    });
    expect(reasons).toEqual(["3 x.in", "4 x.in", "6 x.in", "7 x.in"]);
  }
});

test("duplicates are found anywhere in a large batch, and rows keep their order", async () => {
  const keys = Array.from({ length: 1_100_000 }, (_, index) => index);
  const copies = [
    [1_048_575, 1_048_576],
    [5, 1_099_999],
  ];
  for (const [from, to] of copies) keys[to] = from;
  const to = await freshDestination("folder");
  await load(defineContract({ name: "t", key: "x", columns: { x: integer } }), file("in.csv", column(keys)), {
    to,
  });
  expect((await sql("select dq_line - 2 as n from quarantine.t", { on: to })).map((row) => row.n)).toEqual([
    5, 1_048_575, 1_048_576, 1_099_999,
  ]);
  expect(await sql("from (select x, lag(x) over () as before from t) where x < before", { on: to })).toEqual(
    [],
  );
});

test("ascending keys have their copies found, across rows that have no key", async () => {
  const keys = Array.from({ length: 5000 }, (_, index) => String(index));
  keys.splice(3000, 4, "3000", "none", "3000", "3000");
  const { reasons } = await sift(column(keys), { x: integer }, { key: "x" });
  expect(reasons).toEqual(["3002 x.key", "3003 x.type", "3004 x.key", "3005 x.key"]);
});

test("the error log is JSON whatever a cell, a name or a message holds", async () => {
  const name = 'a"\\b';
  const { bad } = await sift('"a""\\b",k\n"""\\\t\0é",1\n,2\n', {
    [name]: { type: "text", in: ['"'] },
    k: integer,
  });
  expect(bad.map((row) => JSON.parse(row.dq_error_log)[0])).toEqual([
    { column: name, check: "type", value: '"\\\t␀é', message: expect.stringContaining('"strip_nul"') },
    { column: name, check: "not_null", value: null, message: "must have a value" },
  ]);
});

test("zscore fails at exactly the limit, and leaves out values that fail their own rules", async () => {
  // Nineteen values with mean 0 and sample deviation 1.
  const { reasons } = await sift(column([3, -3, ...repeat(0, 17), 1000]), {
    x: { type: "integer", max: 100, zscore: 3 },
  });
  expect(reasons).toEqual(["2 x.zscore", "3 x.zscore", "21 x.max", "21 x.zscore"]);
});

test("zscore passes a constant column, and says when it cannot fire", async () => {
  const x = { type: "float", zscore: 3 };
  expect((await sift(column(repeat(0.1, 50)), { x })).table).toMatchObject({
    quarantined: 0,
    notices: [expect.stringMatching(/deviation is zero/)],
  });
  expect((await sift(column([1, 2, 9999]), { x })).table).toMatchObject({
    quarantined: 0,
    notices: [expect.stringMatching(/too small/)],
  });
});

test("mad sees outliers that hide each other from zscore", async () => {
  const values = [...Array.from({ length: 80 }, (_, index) => 10 + (index % 5)), ...repeat(1000, 20)];
  const { table } = await sift(column(values), { x: { type: "integer", zscore: 3, mad: 3.5 } });
  expect(table.failures).toMatchObject([{ check: "mad", rows: 20 }]);
});

test("batch rules stop by default", async () => {
  const { status, table } = await sift(
    "x,at\n1,2020-01-01\n2,2020-01-02\n",
    { x: integer, at: { type: "date", freshness: "2d" } },
    {
      row_count: { min: 3 },
      rules: [
        { name: "sum", aggregate: "sum(x) = 4", on_fail: "warn" },
        { name: "fine", aggregate: "max(x) = 2" },
      ],
    },
  );
  expect(status).toBe("tripped");
  expect(table.objections.map(({ check, onFail }) => `${check} ${onFail}`)).toEqual([
    "row_count stop",
    "at.freshness stop",
    "sum warn",
  ]);
});

test("the breaker trips above a tenth quarantined, on an empty table, and on one that shrinks by over half", async () => {
  const to = await freshDestination("folder");
  const contract = defineContract({ name: "t", mode: "replace", columns: { x: integer } });
  const status = async (values) => (await load(contract, file("in.csv", column(values)), { to })).status;
  expect(await status([])).toBe("tripped");
  expect(await status([...repeat(1, 8), "x"])).toBe("tripped");
  expect(await status([...repeat(1, 18), "x", "x"])).toBe("published");
  expect(await status(repeat(1, 8))).toBe("tripped");
  expect(await status(repeat(1, 9))).toBe("published");
});

test("what the last run's files agree on settles a file that leaves its format in doubt", async () => {
  const to = await freshDestination("folder");
  const contract = defineContract({ name: "t", columns: { x: { type: "date" } } });
  const dir = folder({ "a.csv": "x\n02/13/2026", "b.csv": "x\n13/02/2026", "c.txt": "x\n01/03/2026" });
  await load(contract, join(dir, "*.csv"), { to });
  expect((await load(contract, join(dir, "c.txt"), { to })).error).toMatch(/is ambiguous/);
  await load(contract, file("d.csv", "x\n14/02/2026"), { to });
  await load(contract, join(dir, "c.txt"), { to });
  expect((await sql("select x from t order by x", { on: to })).map((row) => row.x)).toEqual([
    "2026-02-13",
    "2026-02-13",
    "2026-02-14",
    "2026-03-01",
  ]);
});

test("references to a file", async () => {
  const references = { file: file("codes.csv", "name;code\na;01\n"), column: "code" };
  expect((await sift(column(["01", "1"]), { x: { type: "text", references } })).reasons).toEqual([
    "3 x.references",
  ]);
});

onEachDestination((fresh) => {
  const parents = defineContract({ name: "parents", mode: "replace", columns: { id: integer } });
  const children = (max_quarantined) =>
    defineContract({
      name: "children",
      breaker: { max_quarantined },
      columns: { x: { type: "integer", references: "parents.id" } },
    });
  const jobs = (limit) => [
    { contract: parents, inputs: [{ id: 1 }] },
    { contract: children(limit), inputs: [{ x: 1 }, { x: 2 }] },
  ];

  test("a nullified value is no duplicate of one in the table", async () => {
    const to = await fresh();
    const contract = defineContract({
      name: "t",
      columns: { k: integer, x: { type: "text", nullable: true, unique: true } },
      rules: [{ name: "r", column: "x", sql: "k = 1", on_fail: "nullify" }],
    });
    for (const k of [1, 2]) await load(contract, [{ k, x: "a" }], { to });
    expect(await sql("select x from t order by k", { on: to })).toEqual([{ x: "a" }, { x: null }]);
  });

  test("tables load together: a reference sees the run's own rows, and one trip stops all", async () => {
    const to = await fresh();
    expect((await loadTables(jobs(0), { to })).status).toBe("tripped");
    await expect(sql("select * from parents", { on: to })).rejects.toThrow(/does not exist/);
    expect((await loadTables(jobs(1), { to })).tables.children.failures).toMatchObject([
      { check: "references", example: { value: "2" } },
    ]);
    expect((await check(children(1), [{ x: 3 }], { on: to })).tables.children.quarantined).toBe(1);
  });
});

test("a row that makes a rule throw fails it, whatever words the rule's strings hold", async () => {
  const rules = [{ name: "r", sql: "x = 'game over' or x::int > 0 -- select" }];
  expect((await sift(column(["1", "zz"]), { x: text }, { rules })).reasons).toEqual(["3 r"]);
});

test.each([
  { rules: [{ name: "r", aggregate: "sum(x::int) > 0" }] },
  { rules: [{ name: "r", sql: "x::int in (select 1)" }] },
  { key: ["k"], keep: { order_by: "x::int" } },
])("SQL whose throw no row can take is named, and shows no sensitive value: %j", async (more) => {
  const run = (x) => sift("k,x\n1,1\n1,secret", { k: integer, x }, more);
  await expect(run(text)).rejects.toThrow(
    /the SQL fails on a value of this batch \(.*'secret'.*\)\. Guard it/,
  );
  await expect(run({ ...text, sensitive: true })).rejects.toThrow(
    /of this batch\. Guard it with try_cast or try\.$/,
  );
});

test("wide rows with a few failures and long lists stream through little memory, in order", async () => {
  const names = Array.from({ length: 30 }, (_, index) => `c${index}`);
  const codes = Array.from({ length: 20 }, (_, index) => index);
  const lines = Array.from(
    { length: 400_000 },
    (_, k) => `${k}${`,${k % 40_000 === 1 ? 20 : k % 20}`.repeat(30)}`,
  );
  const input = file("in.csv", `k,${names}\n${lines.join("\n")}`);
  const columns = {
    k: integer,
    ...Object.fromEntries(names.map((name) => [name, text])),
    c0: { type: "text", in: [...codes, 0].map(String) },
    c1: { type: "integer", in: codes },
    c2: { type: "integer", sql: `c2 in (${codes})` },
  };
  const to = await freshDestination("folder");
  const { tables } = await load(defineContract({ name: "t", key: "k", columns }), input, {
    to,
    memory: "400MB",
  });
  expect(tables.t.failures.map(({ column, rows }) => [column, rows])).toEqual([
    ["c0", 10],
    ["c1", 10],
    ["c2", 10],
  ]);
  const order =
    "select count(*) as n, bool_and(k > before) as rises from (select k, lag(k) over () as before from t)";
  expect(await sql(order, { on: to })).toEqual([{ n: 399_990, rises: true }]);
});
