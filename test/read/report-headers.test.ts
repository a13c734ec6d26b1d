import { join } from "node:path";
import { expect, test } from "vitest";
import { defineContract, load, sql } from "../../src/index.js";
import { file, folder } from "../support/files.js";

const columns = {
  code: { type: "text", header: "Ação" },
  label: { type: "text", follows: "code" },
  committed: { type: "integer", header: "29" },
  paid: { type: "integer", header: "34" },
} as const;

async function run(text: string, settings = {}) {
  const to = join(folder(), "out");
  const contract = defineContract({
    name: "report",
    mode: "replace",
    read: { header_rows: 3 },
    columns,
    ...settings,
  });
  const result = await load(contract, file("report.csv", text), { to });
  const rows = result.status === "published" ? await sql("from report", { on: to }) : [];
  return { ...result, table: result.tables.report, rows: rows.map((row) => Object.values(row).join()) };
}

test.each(["Ação,,29,34", "Ação,Ação,29,34", "code,label,committed,paid"])(
  "a label spans two fields: %s",
  async (header) => {
    expect((await run(`Title\n${header}\n20AB,Grants,5,6\n`)).rows).toEqual(["20AB,Grants,5,6"]);
  },
);

test("a spanned field moves with its label, and its absence refuses the file", async () => {
  expect((await run("34,Ação,,29\n6,20AB,Grants,5\n")).rows).toEqual(["20AB,Grants,5,6"]);
  expect((await run("Ação,29,34\n20AB,5,6\n")).error).toContain('missing column "label"');
});

test("follows must name the column above", () => {
  const misplaced = { ...columns, paid: { type: "integer", follows: "code" } } as const;
  expect(() => defineContract({ name: "report", columns: misplaced })).toThrow("the column right above");
});

test("header_rows passes over the rest of a header, at the top and in a later block, but never over data", async () => {
  const header = "Ação,,29,34\n,,COMMITTED,PAID\nAção,,R$,R$\n";
  const { rows, table } = await run(`${header}A,a,1,2\n${header}B,b,3,4\n"Ação","","29","34"\nC,c,5,6\n`);
  expect(rows).toEqual(["A,a,1,2", "B,b,3,4", "C,c,5,6"]);
  expect(table).toMatchObject({ read: 3, lines: { title: 4, skipped: 2 } });
});

test.each(["Ação,,34,29", "29,34,Ação,", "Ação,,29,50"])(
  "a later block headed %s refuses the file",
  async (header) => {
    const { error } = await run(`Ação,,29,34\nA,a,1,2\n${header}\nB,b,3,4\n`);
    expect(error).toMatch(/report\.csv:3: a second header starts here/);
  },
);

test("a UTF-8 header under another encoding is named as such", async () => {
  const { error } = await run("Ação,,29,34\nA,a,1,2\n", { read: { encoding: "windows-1252" } });
  expect(error).toContain('Set "encoding: utf-8"');
});

test("tolerate keeps a few bad rows from tripping a small batch", async () => {
  const text = "Ação,,29,34\nA,a,1,2\nB,b,x,4\nC,c,y,6\n";
  expect((await run(text, { breaker: { tolerate: 2 } })).status).toBe("published");
  expect((await run(text, { breaker: { tolerate: 1 } })).status).toBe("tripped");
});
