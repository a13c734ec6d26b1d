import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { defineContract, load, report } from "../../src/index.js";
import { crivo } from "../support/cli.js";
import { freshDestination, onEachDestination } from "../support/destinations.js";
import { file, folder } from "../support/files.js";

const open = { max_quarantined: "100%" };

async function htmlOf(on) {
  return readFileSync((await report({ on, out: join(folder(), "r.html") })).file, "utf8");
}
const textOf = (html) =>
  html
    .replace(/.*<body>|<script>.*/gs, "")
    .replaceAll("<wbr/>", "")
    .replace(/<[^>]*>/g, " ")
    .replace(/\s+/g, " ");

onEachDestination((fresh) => {
  const columns = {
    k: { type: "integer", max: { value: 5, on_fail: "warn" } },
    v: { type: "text" },
  } as const;

  test("each failure shows rows of the last run only", async () => {
    const [to, contract] = [await fresh(), defineContract({ name: "t", columns, breaker: open })];
    await load(contract, file("old.csv", "k,v\n1,a\nearlier,b"), { to });
    await load(contract, file("new.csv", "k,v\n9,a\nnine,b\n1,2,3"), { to });
    const text = textOf(await htmlOf(to));
    expect(text).toContain("Read 3 Published 1 Quarantined 2 66.7% In the table now 2 + 3 in quarantine");
    expect(text).toMatch(/Where k v \S*new.csv:3 nine b/);
    expect(text).toMatch(/Where record \S*new.csv:4 1,2,3/);
    expect(text).toMatch(/k.max only warns .*?new.csv:2 9/);
    expect(text).toContain("The last 2 runs; none tripped");
    expect(text).not.toContain("earlier");
  });

  test("a table whose only run tripped shows why, and the rejected rows", async () => {
    const to = await fresh();
    await load(defineContract({ name: "t", columns }), file("in.csv", "k,v\n1,a\nnine,b"), { to });
    const text = textOf(await htmlOf(to));
    expect(text).toMatch(/t tripped .* max_quarantined: 1 of 2 rows \(50%\) failed/);
    expect(text).toContain("in.csv:3 nine b");
  });
});

test("a sensitive column shows no value in the report, the terminal or JUnit", async () => {
  const dir = folder({
    "t.yml": `
      name: t
      breaker: { max_quarantined: 100% }
      columns:
        k: { type: integer }
        pay: { type: integer, sensitive: true, max: 9000000, zscore: 2, drift: true }
      rules: [{ name: both, sql: "k < 50 or pay = 0" }]`,
    "a.csv": "k,pay\n1,7770001",
    "b.csv": [
      "k,pay",
      ...Array(9).fill("1,7770002"),
      "2,8777003",
      "3,9777004",
      "x,7770005",
      "50,7770006",
      "4,7770007,extra",
      "5,777oops",
    ].join("\n"),
  });
  const run = (...args) => crivo(args, { cwd: dir });
  await load(join(dir, "t.yml"), join(dir, "a.csv"), { to: join(dir, "out") });
  const runs = [
    await run("check", "t.yml", "b.csv", "--junit", "j.xml"),
    await run("load", "t.yml", "b.csv", "--to", "out", "--json"),
  ];
  const { t } = JSON.parse(runs[1].stdout).tables;
  expect(t.quarantined).toBe(6);
  const html = await htmlOf(join(dir, "out"));
  expect(textOf(html)).toContain("Where k pay b.csv:13 x hidden");
  const shown = [JSON.stringify(runs), textOf(html), readFileSync(join(dir, "j.xml"), "utf8")].join();
  expect(
    shown
      .replaceAll(dir, "")
      .replaceAll(t.batch, "")
      .replace(/seconds\W+[\d.]+|time="[\d.]+/g, ""),
  ).not.toMatch(/7[,.]?7[,.]?7/);
});

test("an empty cell reads as empty beside a sensitive column, and a refusal there quotes nothing", async () => {
  const to = await freshDestination("folder");
  const contract = defineContract({
    name: "t",
    breaker: open,
    columns: {
      k: { type: "integer", nullable: { value: false, on_fail: "warn" } },
      pay: { type: "integer", sensitive: true },
    },
  });
  await load(contract, file("in.csv", "k,pay\n,1\n2,"), { to });
  await load(contract, file("in.csv", "k,pay,7770001\n1,2,3"), { to });
  const text = textOf(await htmlOf(to));
  expect(text).toMatch(/Where k \S*in.csv:2 empty/);
  expect(text).toMatch(/Where pay k \S*in.csv:3 empty 2/);
  expect(text).toContain("t refused Nothing was published. The cause may quote a sensitive value");
  expect(text).not.toContain("7770001");
});

test("a file that fails under --each is a problem until it loads, though a good one follows it", async () => {
  const to = await freshDestination("folder");
  const contract = defineContract({ name: "t", mode: "append", columns: { k: { type: "integer" } } });
  const dir = folder({ "a.csv": "k\n1", "b.csv": "other\n2", "c.csv": "k\n3" });
  await load(contract, join(dir, "*.csv"), { to, each: true });
  expect(textOf(await htmlOf(to))).toMatch(/t files not loaded .*?b.csv&quot; was refused: b.csv:1/);
  writeFileSync(join(dir, "b.csv"), "k\n2");
  await load(contract, join(dir, "*.csv"), { to, each: true });
  expect(textOf(await htmlOf(to))).toContain("Nothing is wrong");
});

test.each([
  ["one value", [5]],
  ["zeros", [0, 0, 0]],
  ["negatives", [-5, -7, -900]],
  ["extremes", [1e-300, 1, 2, 1e300]],
  ["only NULL", [null]],
])("charts of %s have no holes", async (_, values) => {
  const to = await freshDestination("folder");
  const drift = [{ of: "median" }, { of: "null_share", name: "nulls" }] as const;
  const contract = defineContract({
    name: "t",
    drift: true,
    breaker: open,
    columns: { day: { type: "integer" }, x: { type: "float", nullable: true, mad: 3, drift } },
  });
  for (const day of [1, 2])
    await load(
      contract,
      values.map((x) => ({ day, x })),
      { to },
    );
  const html = await htmlOf(to);
  expect(textOf(html)).toContain("row count drift steady");
  expect(html).not.toMatch(/NaN|Infinity|undefined|∞|(width|height)="-/);
});

test("a million quarantined rows make a small file", async () => {
  const to = await freshDestination("folder");
  const contract = defineContract({ name: "t", columns: { k: { type: "integer" } }, breaker: open });
  await load(contract, file("in.csv", `k\n${"x".repeat(3e6)}\n${"x\n".repeat(999_999)}`), { to });
  const html = await htmlOf(to);
  expect(textOf(html)).toContain("5 of 1,000,000 rows");
  expect(html.length).toBeLessThan(50_000);
});

test("the command writes the file, and names what is missing", async () => {
  const cwd = folder({
    "t.yml": "{ name: t, columns: { k: { type: integer } } }",
    "in.csv": "k\n1",
    "empty/x": "",
  });
  const run = (...args) => crivo(["report", ...args], { cwd, env: { CRIVO_DEST: undefined } });
  await load(join(cwd, "t.yml"), join(cwd, "in.csv"), { to: join(cwd, "out") });
  expect(JSON.parse((await run("--on", "out", "--out", "site/r.html", "--json")).stdout)).toEqual({
    file: "site/r.html",
    sizeBytes: readFileSync(join(cwd, "site/r.html")).length,
    tables: ["t"],
  });
  expect(await run("--on", "empty")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("no run to report on"),
  });
  expect(await run("--on", "out", "--out", "in.csv")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(".html"),
  });
});
