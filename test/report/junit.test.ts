import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { check, defineContract, toJUnit } from "../../src/index.js";
import { crivo } from "../support/cli.js";
import { file, folder } from "../support/files.js";
import { readJUnit } from "../support/junit.js";

test("check --junit has a case for the table and for each rule that found something", async () => {
  const cwd = folder({
    "t.yml": `{ name: t, columns: { k: { type: integer, min: { value: 0, name: "<a> & \\"b\\"\\a" }, max: { value: 5, on_fail: warn } } } }`,
    "in.csv": "k\n1\n-1\n9",
  });
  expect((await crivo(["check", "t.yml", "in.csv", "--junit", "ci/j.xml"], { cwd })).code).toBe(1);
  const { totals, cases } = readJUnit(readFileSync(join(cwd, "ci/j.xml"), "utf8"));
  expect(totals).toMatchObject({ tests: "4", failures: "3", errors: "0" });
  expect(cases).toEqual([
    ["t", "contract", "failure", "1 of 3 rows failed"],
    ["t", 'k.<a> & "b"\\u0007', "failure", "1 row: must be at least 0. First at in.csv:3"],
    ["t", "k.max"],
    ["t", "max_quarantined", "failure", "1 of 3 rows (33.3%) failed, and the limit is 10%"],
  ]);
});

test("a clean file passes, and a refused one is an error", async () => {
  const contract = defineContract({ name: "t", columns: { k: { type: "integer" } } });
  const casesOf = async (text) => readJUnit(toJUnit(await check(contract, file("in.csv", text)))).cases;
  expect(await casesOf("k\n1")).toEqual([["t", "contract"]]);
  expect(await casesOf("other\n1")).toEqual([
    ["crivo", "input", "error", expect.stringContaining("refused")],
  ]);
});
