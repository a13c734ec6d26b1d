import fc from "fast-check";
import { expect, test } from "vitest";
import { syntaxOf } from "../../src/read/formats/csv/header.js";
import { csvRecords } from "../../src/read/formats/csv/records.js";
import { sift } from "../support/gate.js";

const text = { type: "text", nullable: true };
const columns = { k: { type: "integer" }, v: text, w: text };
const cellOf = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 6 });
const tableOf = (cell) =>
  fc.array(fc.array(cell, { minLength: 2, maxLength: 4 }), { minLength: 1, maxLength: 5 });
const scanned = (content, read) => [...csvRecords(Buffer.from(content), syntaxOf(",", 0x0a, read))];

test("cells that are written with backslashes read back, on their own lines", () => {
  const cell = fc.tuple(cellOf("a", "é", '"', "\\", ",", "\n"), fc.boolean());
  const written = ([value, isQuoted]) =>
    isQuoted ? `"${value.replace(/["\\]/g, "\\$&")}"` : value.replace(/["\\,\n]/g, "\\$&");
  fc.assert(
    fc.property(tableOf(cell), (rows) => {
      const lines = rows.map((row) => `${row.map(written).join(",")}\n`);
      expect(scanned(lines.join(""), { escape: "\\" })).toMatchObject(
        rows.map((row, index) => ({
          cells: row.map(([value]) => value),
          line: lines.slice(0, index).join("").split("\n").length,
        })),
      );
    }),
    { seed: 15, numRuns: 300 },
  );
});

test("with no quote, a line is split at every separator and nowhere else", () => {
  fc.assert(
    fc.property(tableOf(cellOf("a", '"', "'", "\\", " ")), (rows) => {
      const content = rows.map((row) => row.join(",")).join("\n");
      expect(scanned(content, { quote: "none" }).map(({ cells }) => cells)).toEqual(rows);
    }),
    { seed: 15, numRuns: 200 },
  );
});

const rows = ["1|a|b", "2|c|d"];
test.each([
  ["a separator after each row", "k,v,w\n1,a,b,\n2,c,d,\n", {}, rows, []],
  ["a separator after the header alone", "k;v;w;\n1;a;b\n2;c;d\n", {}, rows, []],
  ["a separator after each row, with no header", "1,a,b,\n2,c,d,\n", { header: false }, rows, []],
  ["one row that has shifted", "k,v,w\n1,a,b\n2,c,d\n3,Silva, Ana,\n", {}, rows, ["4 field_count"]],
  ["a lone row that may have shifted", "k,v,w\n3,Silva, Ana,\n", {}, [], ["2 field_count"]],
  ["a value after the last separator", "k,v,w\n1,a,b,\n2,c,d,\n3,e,f,g\n", {}, rows, ["4 field_count"]],
  ["single quotes", "k,v,w\n1,'a,''b',\"\n", { quote: "'" }, ["1|a,'b|\""], []],
  [
    "backslashes",
    'k,v,w\n1,a\\,b,"C:\\temp\\\\"\n2,"\\"\n",\\N\nx,,\n4,a,b\\',
    { escape: "\\" },
    ["1|a,b|C:\\temp\\", '2|"\n|\\N'],
    ["5 k.type", "6 quote"],
  ],
  [
    "only some rows",
    'k,v,w\n# "note\n1,a,b\nT,2\n2,c,d\nH,"x\n3,e,f"\n',
    { only_rows: "^\\d" },
    rows,
    ["6 quote"],
  ],
  [
    "only some rows, with no header",
    "H,1\n1,a,b\nH,2\n2,c,d\nT,2\n",
    { only_rows: "^\\d", header: false },
    rows,
    [],
  ],
])("%s", async (_, content, read, good, reasons) => {
  const result = await sift(content, columns, { read });
  expect(result.good.map((row) => Object.values(row).join("|"))).toEqual(good);
  expect(result.reasons).toEqual(reasons);
});

test("short rows are filled and counted, and long ones still fail", async () => {
  const { good, reasons, table } = await sift('k,v,w\n1,"a"\n2\n3,a,b,c\n', columns, {
    read: { short_rows: "pad" },
  });
  expect(good).toEqual([
    { k: 1, v: "a", w: null },
    { k: 2, v: null, w: null },
  ]);
  expect(reasons).toEqual(["4 field_count"]);
  expect(table.notices).toEqual([
    expect.stringMatching(/^Short rows that were filled.*: 2 rows of .*in\.csv/),
  ]);
});

test("a broken quote names the setting that would read it", async () => {
  expect((await sift('k,v,w\n1,"a \\"b\\" c",d\n', columns)).bad[0].dq_error_log).toContain("set escape:");
  expect((await sift('k\tv\tw\n1\t"a\tb\n', columns)).bad[0].dq_error_log).toContain("quote: none");
});
