import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { check, defineContract, load, sql } from "../../src/index.js";
import { crivo } from "../support/cli.js";
import { onEachDestination } from "../support/destinations.js";
import { file, folder } from "../support/files.js";
import { sift } from "../support/gate.js";
import { workbook } from "../support/workbook.js";

const columns = { id: { type: "integer" }, v: { type: "text" } };
const contract = defineContract({ name: "t", columns, breaker: { max_quarantined: "100%" } });
const joined = '100,"5 inch\n1,x\n2,x\n101,pipe 3"';

onEachDestination((fresh) => {
  test("rows above the header refuse the file", async () => {
    const to = await fresh();
    await load(contract, [{ id: 7, v: "y" }], { to });
    const { status, error } = await load(contract, file("s.csv", "Report\n1,x\n2,x\nid,v\n3,x\n"), { to });
    expect(status).toBe("refused");
    expect(error).toMatch(
      /s\.csv:2: this line reads as a row, but stands above the header on line 4.*"skip: 3"/,
    );
    expect(await sql("select id from t", { on: to })).toEqual([{ id: 7 }]);
  });

  test("rows between two stray quotes are quarantined whole, and a true multi-line cell loads", async () => {
    const to = await fresh();
    await load(contract, file("a.csv", `id,v\n${joined}\n5,"Rua A, 1\nfundos, casa 2"\n`), { to });
    expect(await sql("select id, v from t", { on: to })).toEqual([{ id: 5, v: "Rua A, 1\nfundos, casa 2" }]);
    expect(await sql("select dq_line, dq_raw from quarantine.t", { on: to })).toEqual([
      { dq_line: 2, dq_raw: joined },
    ]);
  });
});

test("a row above the header is told by its types, in a workbook too", async () => {
  const typed = {
    day: { type: "date" },
    sum: { type: "decimal(9,2)", nullable: true },
    ok: { type: "boolean" },
  };
  const under = "\nday;sum;ok\n2026-01-31;1;true\n";
  for (const line of ["31/01/2026;1.234,50;Sim", "2026-01-31;;0"])
    expect((await sift(line + under, typed)).error).toContain("in.csv:1: this line reads as a row");
  for (const line of ["31/01/2026;;", "Sales;2026;yes", "2026-01-31"])
    expect((await sift(line + under, typed)).table).toMatchObject({ published: 1, lines: { title: 1 } });

  const sheet = await workbook({ S: [["Sales"], [1, "x"], ["id", "v"], [2, "y"]] });
  expect((await sift(sheet, columns, {}, "in.xlsx")).error).toContain("in.xlsx:2: this line reads as a row");
  expect((await sift(sheet, columns, { read: { skip: 2 } }, "in.xlsx")).good).toEqual([{ id: 2, v: "y" }]);
});

test("faulty or short rows above the header refuse the file, and padded titles do not", async () => {
  const sparse = {
    name: columns.v,
    v: { type: "decimal(9,2)", nullable: true },
    note: { type: "text", optional: true },
  };
  const under = (lines) => sift(`${lines}name;v;note\nAna;1,50;x\n`, sparse);
  for (const lines of ["a;1,00\n", "a;n/a;x\n".repeat(3), "a;;\n".repeat(11)])
    expect((await under(lines)).error).toContain("in.csv:1: this line reads as a row");
  expect((await under("Sales;;\nBy seller\nPeriod;January;\n;;\n")).good).toHaveLength(1);
});

test("rows with a bad cell do not hide the stray quotes, and an address stays one cell", async () => {
  const three = { id: columns.id, v: columns.id, a: columns.v };
  for (const rest of ['2,n/a,y\n3,n/a,y\n4,n/a,z"', '?,n/a,y\n?,n/a,y\n4,4,z"'])
    expect((await sift(`id,v,a\n1,1,"x\n${rest}\n`, three)).reasons).toEqual(["2 quote"]);
  expect((await sift('id,v\n1,"Rua A\nfundos, casa 2"\n', columns)).good).toHaveLength(1);
});

test("multiline keeps a cell whose lines look like rows", async () => {
  const { good } = await sift(`id,v\n${joined}\n`, columns, { read: { multiline: true } });
  expect(good).toEqual([{ id: 100, v: "5 inch\n1,x\n2,x\n101,pipe 3" }]);
});

test("a faulty row or a skipped one does not hide the stray quotes", async () => {
  expect((await sift('id,v\n1,"a\noops\n\n2,b\n3,c"\n', columns)).reasons).toEqual(["2 quote"]);
  const texts = { k: columns.v, v: columns.v };
  const { reasons } = await sift('k,v\nTotal,"a\nb,c"\n', texts, { read: { skip_rows: "Total" } });
  expect(reasons).toEqual(["2 quote"]);
});

test("a file of one text column keeps a cell of a few lines, and quarantines a longer one", async () => {
  const { good, reasons } = await sift('v\n"a\nb"\n"5 inch\nc\nd\npipe 3"\n', { v: columns.v });
  expect(good).toEqual([{ v: "a\nb" }]);
  expect(reasons).toEqual(["4 quote"]);
});

test("wherever two stray quotes fall, no published cell holds another row", async () => {
  const three = { a: columns.v, id: columns.id, b: columns.v };
  const place = fc.tuple(fc.nat(5), fc.constantFrom(0, 2));
  const syntax = fc.tuple(fc.constantFrom(",", ";", "\t"), fc.constantFrom("\n", "\r\n", "\r"));
  await fc.assert(
    fc.asyncProperty(place, place, syntax, async (open, close, [delimiter, newline]) => {
      const rows = Array.from({ length: 12 }, (_, id) => ["x", String(id), "y"]);
      rows[open[0]][open[1]] = '"5 inch';
      rows[6 + close[0]][close[1]] = 'pipe 3"';
      const text = [["a", "id", "b"], ...rows].map((row) => row.join(delimiter) + newline).join("");
      const { good, bad } = await sift(text, three, { read: { delimiter } });
      expect(bad).toHaveLength(1);
      expect(good.length + bad[0].dq_raw.split(newline).length).toBe(12);
    }),
    { seed: 12, numRuns: 12 },
  );
});

test.each([
  ["a.csv", "id,v\n1,", "\n"],
  ["a.csv", 'id,v\n1,"a\n', '"\n'],
  ["a.jsonl", '\n{"id":1,"v":"', '"}\n'],
  ["a.json", '[\n{"id":1,"v":"', '"}]'],
])("a record past 64 MiB refuses %s", async (name, before, after) => {
  const { error } = await check(contract, file(name, before + "x".repeat(65 << 20) + after));
  expect(error).toContain(`${name}:2: the record is longer than 64 MiB`);
});

const SENSITIVE = `name: t
breaker: { max_quarantined: 100% }
columns:
  id: { type: integer }
  cpf: { type: text, sensitive: true }
  note: { type: text, max_length: 9 }
`;

test("sensitive values do not show through joined rows", async () => {
  const cwd = folder({
    "c.yml": SENSITIVE,
    "a.csv":
      'id,cpf,note\n1,SECRET1,"5 inch\n2,SECRET2,pipe 3"\n3,SECRET3,"7 inch\nx,SECRET4,pipe 4"\n5,SECRET5,ok\n',
  });
  const outputs = [
    await crivo(["check", "c.yml", "a.csv", "--junit", "j.xml"], { cwd }),
    await crivo(["load", "c.yml", "a.csv", "--to", "out", "--json"], { cwd }),
    await crivo(["report", "--on", "out", "--out", "r.html"], { cwd }),
  ].map(({ stdout, stderr }) => stdout + stderr);
  const files = ["j.xml", "r.html"].map((name) => readFileSync(join(cwd, name), "utf8"));
  for (const text of [outputs[0], outputs[1], ...files]) expect(text).toContain("max_length");
  expect([...outputs, ...files].join()).not.toContain("SECRET");
});

test("nor through an object that is given for another column", async () => {
  const people = defineContract({
    name: "t",
    columns: { id: columns.id, cpf: { type: "text", sensitive: true } },
  });
  const { tables } = await check(people, file("a.jsonl", '{"id":{"cpf":"SECRET"},"cpf":"x"}\n'));
  expect(tables.t.failures).toMatchObject([{ column: "id", example: { value: null } }]);
});

test("nor through the refusal of a header, while a clear header's columns keep their names", async () => {
  const people = defineContract({
    name: "t",
    columns: { id: columns.id, cpf: { type: "text", sensitive: true }, note: columns.v },
  });
  const refusal = async (name, content) => (await check(people, file(name, content))).error;
  for (const [name, content] of [
    ["a.csv", "1,SECRET,note\n"],
    ["a.csv", "cpf,SECRET1,SECRET2\nid,1,2\n"],
    ["a.xlsx", await workbook({ S: [[1, "SECRET", "note"]] })],
    ["a.json", '{"SECRET": {"id": 1}}'],
  ])
    expect(await refusal(name, content)).toMatch(/^(?!.*SECRET).*unexpected column field \d/);
  expect(await refusal("a.json", '{"SECRET": [{"id": 1}]}')).toMatch(/^(?!.*SECRET).*in one of its arrays/);
  expect(await refusal("a.csv", "id,cpf,note,city\n")).toContain('unexpected column "city"');
});
