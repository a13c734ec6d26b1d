import { expect, test } from "vitest";
import { sift } from "../support/gate.js";
import { workbook } from "../support/workbook.js";

test.each([
  ["xlsx", await workbook({ Sheet1: [["v"], ["a"]] })],
  ["json", '{"v":"a"}'],
])("only_rows refuses %s, which has no lines to pick", async (format, input) => {
  const { error } = await sift(input, { v: { type: "text" } }, { read: { only_rows: "^b" } });
  expect(error).toMatch(new RegExp(`this is ${format}.*"only_rows"`));
});

test("fixed-width records with no line ends are refused, and a lone record is read", async () => {
  const columns = { v: { type: "integer", at: "2-4" } };
  expect((await sift("100110021003", columns)).error).toContain("one long line");
  expect((await sift("1001        \n", columns)).good).toEqual([{ v: 1 }]);
});
