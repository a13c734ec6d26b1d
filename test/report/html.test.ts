import { readFileSync } from "node:fs";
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
    expect(text).toContain("k v Where nine b new.csv:3");
    expect(text).toContain("record Where 1,2,3 new.csv:4");
    expect(text).toMatch(/k max published .*? 9 new.csv:2/);
    expect(text).toContain("The last 2 runs; none tripped");
    expect(text).not.toContain("earlier");
  });

  test("a table whose only run tripped shows why, and the rejected rows", async () => {
    const to = await fresh();
    await load(defineContract({ name: "t", columns }), file("in.csv", "k,v\n1,a\nnine,b"), { to });
    const text = textOf(await htmlOf(to));
    expect(text).toMatch(/t tripped .* max_quarantined 1 of 2 rows \(50%\) failed/);
    expect(text).toContain("nine b in.csv:3");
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
  expect(textOf(html)).toContain("k pay Where x hidden b.csv:13");
  const shown = [JSON.stringify(runs), textOf(html), readFileSync(join(dir, "j.xml"), "utf8")].join();
  expect(
    shown
      .replaceAll(dir, "")
      .replaceAll(t.batch, "")
      .replace(/seconds\W+[\d.]+|time="[\d.]+/g, ""),
  ).not.toMatch(/7[,.]?7[,.]?7/);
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
