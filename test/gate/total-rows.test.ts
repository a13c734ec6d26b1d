import { expect, test } from "vitest";
import { defineContract, load, replay, sql } from "../../src/index.js";
import { onEachDestination } from "../support/destinations.js";
import { file } from "../support/files.js";
import { sift } from "../support/gate.js";
import { workbook } from "../support/workbook.js";

const columns = { item: { type: "text" }, amount: { type: "decimal(9,2)" } };
const report = (last) => `item;amount\na;1.000,50\nb;2,25\n${last}\n\n`;

onEachDestination((fresh) => {
  test("a total is quarantined outside the breaker's count, and only skip_rows: [] releases it", async () => {
    const to = await fresh();
    const rows = (count) => Array.from({ length: count }, (_, n) => `p${n},10.00\n`).join("");
    const contract = (more = {}) => defineContract({ name: "t", columns, ...more });
    const inputs = [
      file("a.csv", `item,amount\n${rows(10)}p,ten\nTotal,110.00\n`),
      file("b.csv", `item,amount\n${rows(10)}Total,100.00\nSource: ERP,\n`),
    ];
    const sum = async () => (await sql("select sum(amount) as total from t", { on: to }))[0].total;

    const { status, tables } = await load(contract(), inputs, { to });
    expect(status).toBe("published");
    expect(tables.t).toMatchObject({ read: 24, published: 20, quarantined: 4 });
    expect(tables.t.failures[0]).toMatchObject({ check: "total_row", rows: 2, example: { line: 13 } });
    expect(await sum()).toBe("200.00");

    expect((await replay(contract(), { to })).status).toBe("unchanged");
    await replay(contract({ read: { skip_rows: [] } }), { to });
    expect(await sum()).toBe("410.00");
  });
});

test("a total is known by its label, whether or not it adds up", async () => {
  const sheet = [
    ["item", "amount"],
    ["a", 1000.5],
    ["b", 2.25],
    ["Grand Total", 1002.75],
  ];
  for (const content of [report("TOTAL:;1.002,75"), report("Totais;7,00"), await workbook({ sheet })]) {
    const { good, reasons } = await sift(content, columns, { breaker: { max_quarantined: 0 } });
    expect(good.map(({ item }) => item)).toEqual(["a", "b"]);
    expect(reasons).toEqual(["4 total_row"]);
  }
});

test("a total with too few fields is a total, and other short records are not", async () => {
  const wide = { ...columns, note: { type: "text" } };
  const rows = (count) => "a;1;x\n".repeat(count);
  const reasonsOf = async (body, more) => (await sift(`item;amount;note\n${body}`, wide, more)).reasons;
  const strict = { breaker: { max_quarantined: 0 } };
  expect(await reasonsOf(`${rows(2)}Subtotal;2;x\n"Total:";2\n`, strict)).toEqual([
    "4 total_row",
    "5 total_row",
  ]);
  expect(await reasonsOf(`${rows(2)}Total;2\n`, { read: { skip_rows: "Total" } })).toEqual([]);
  expect(await reasonsOf(`${rows(12)}Total;2\n`, { read: { skip_rows: [] } })).toEqual(["14 field_count"]);
  const early = `${rows(1)}Total;1\n${rows(20)}b;2\n`;
  expect(await reasonsOf(early)).toEqual(["3 field_count", "24 field_count"]);
  expect(await reasonsOf(early, { read: { subtotals: "Total" } })).toEqual(["3 total_row", "24 field_count"]);
});

test("no other rule judges a total, and it is left out of the statistics", async () => {
  const strict = { id: { type: { value: "integer", on_fail: "stop" } }, v: { type: "integer", zscore: 3 } };
  const { reasons, table } = await sift("id,v\n1,1\n2,3\nTotal,4\n", strict);
  expect(reasons).toEqual(["4 total_row"]);
  expect(table.statistics).toMatchObject([{ count: 2, centre: 2 }]);
});

test("the contract can drop a total, or say that it is data", async () => {
  const content = report("Total;1.002,75");
  const counts = async (...contract) => {
    const { good, bad } = await sift(content, ...contract);
    return [good.length, bad.length];
  };
  expect(await counts(columns, { read: { skip_rows: "Total" } })).toEqual([2, 0]);
  expect(await counts(columns, { read: { skip_rows: [] } })).toEqual([3, 0]);
  expect(await counts({ ...columns, item: { type: "text", in: ["a", "b", "Total"] } })).toEqual([3, 0]);
});

test.each(["Total de vendas", "TOTAL (2 itens)", "Total 2026", "Total R$", "Valor total", "Soma"])(
  "%s labels a total as a row's first text, and is data further on",
  async (label) => {
    const content = `item;amount;note\na;1;x\nb;2;${label}\n${label};3;x\n`;
    expect((await sift(content, { ...columns, note: { type: "text" } })).reasons).toEqual(["4 total_row"]);
  },
);

test("a label all down a column is data, except in a row that lacks what the others have", async () => {
  const content = `id;item;amount\n${"1;Parcial;1\n2;Total;2\n".repeat(20)};Total;60\n`;
  const { reasons, table } = await sift(content, { id: { type: "integer" }, ...columns });
  expect(reasons).toEqual(["42 total_row"]);
  expect(table.notices.join()).toContain('set "subtotals: LABEL"');
});

test("a name that starts with Total is data", async () => {
  expect((await sift(report("Total Energia;1.002,75"), columns)).good).toHaveLength(3);
});
