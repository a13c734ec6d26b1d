import { expect, test } from "vitest";
import { sift } from "../support/gate.js";
import { workbook } from "../support/workbook.js";

const columns = { item: { type: "text" }, amount: { type: "decimal(9,2)" } };
const report = (last) => `item;amount\na;1.000,50\nb;2,25\n${last}\n\n`;

test("a last row that sums the others stops the load, until the contract says what it is", async () => {
  const sheet = [
    ["item", "amount"],
    ["a", 1000.5],
    ["b", 2.25],
    ["Grand Total", 1002.75],
  ];
  for (const content of [report("TOTAL:;1.002,75"), report("Totais;1.002,75"), await workbook({ sheet })]) {
    const { status, table } = await sift(content, columns);
    expect(status).toBe("tripped");
    expect(table.objections).toMatchObject([
      { check: "total_row", message: expect.stringMatching(/in.csv:4 is the total.*skip_rows/) },
    ]);
  }
  const published = async (skip_rows) =>
    (await sift(report("Total;1.002,75"), columns, { read: { skip_rows } })).good;
  expect(await published("Total")).toHaveLength(2);
  expect(await published([])).toHaveLength(3);
});

test("a last row that only has the label is published, and the user is told", async () => {
  const { good, table } = await sift(report("Total;7,00"), columns);
  expect(good).toHaveLength(3);
  expect(table.notices).toEqual([expect.stringMatching(/in.csv:4 looks like a row of totals.*skip_rows/)]);
});

test.each(["Total Energia;1.002,75", "Total;"])("%j raises no objection", async (last) => {
  expect((await sift(report(last), columns)).table).toMatchObject({ objections: [], notices: [] });
});
