import { expect, test } from "vitest";
import { sift } from "../support/gate.js";
import { workbook } from "../support/workbook.js";

const columns = { k: { type: "integer" } };

test("rows on a second sheet are not passed over in silence", async () => {
  const content = await workbook({ Jan: [["k"], [1]], Notes: [["none"]], Feb: [["Sales"], ["K"], [2]] });
  expect((await sift(content, columns, {}, "in.xlsx")).error).toMatch(
    /sheets "Jan", "Feb" all have .* "sheet"/,
  );
  expect((await sift(content, columns, { read: { sheet: "Feb" } }, "in.xlsx")).good).toEqual([{ k: 2 }]);
});

test("a sheet with only the header does not hide the one with rows", async () => {
  const content = await workbook({ Template: [["k"]], Data: [["k"], [1]] });
  expect((await sift(content, columns, {}, "in.xlsx")).good).toEqual([{ k: 1 }]);
});

test("with no header, the sheet is the one that has rows, and several refuse the file", async () => {
  const headless = { read: { header: false } };
  expect((await sift(await workbook({ Empty: [], Data: [[1]] }), columns, headless)).good).toEqual([
    { k: 1 },
  ]);
  expect((await sift(await workbook({ Jan: [[1]], Feb: [[2]] }), columns, headless)).error).toMatch(
    /sheets "Jan", "Feb" all have rows/,
  );
});
