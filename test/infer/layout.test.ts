import { expect, test } from "vitest";
import { check, infer } from "../../src/index.js";
import { file } from "../support/files.js";
import { workbook } from "../support/workbook.js";

test.each([
  [
    "numbers of one length",
    "1.000000e+00,2.000000e+00\n3.000000e+00,4.000000e+00\n",
    ["header: false", "column_2"],
  ],
  ["cells padded with spaces", "name  ,n\nAna   , 1\nRui   , 2\n", ['delimiter: ","', '"n": {']],
  ["codes as labels", "id,101,102\na,yes,no\nb,no,no\n", ['"101": { type: boolean']],
  ["a first row that may be a header", "id,1,2\na,3,4\n", ["Line 1 has a number or a date"]],
  ["columns that no row reaches", "k,v,ok,why\n1,a\n2,b\n", ["short_rows: pad", "why: {"]],
  ["a header that is too narrow", "name,n\n1,Ana,3\n2,Rui,4\n", ["Line 1 is left out as a title"]],
  ["a separator after the header", "k;v;\n1;a\n2;b\n", ["k: {", "v: {"]],
  ["a line end after the last separator", 'k;v\n1;a;"\n"\n2;b;"\n"\n', ["k: {", "v: {"]],
  ["single quotes", "k,v\n1,'a,b'\n2,'c'\n", [`quote: "'"`]],
  ["an unnamed column after an empty one", "k,,,v,w\n1,,a,x,y\n2,,b,x,y\n", ["column_3"]],
])("infer describes %s", async (_, content, texts) => {
  const input = file("in.csv", content);
  const { yaml } = await infer(input, { name: "t" });
  for (const text of texts) expect(yaml).toContain(text);
  expect((await check(file("t.yml", yaml), input)).tables.t).toMatchObject({ published: 2, quarantined: 0 });
});

test.each([
  [
    "a third header row",
    "k,Staff,\n,Men,Women\n,Count,Count\na,1,2\nb,3,4\n",
    "other rows have numbers: line 3.",
  ],
  [
    "a second section",
    "who,cost\nAna,£1.50\nRui,£2.00\nGuests,Meal\nEva,£3.00\n",
    "other rows have numbers: line 4.",
  ],
  [
    "a note above the header",
    `Table one,${"a long note ".repeat(20)}\n,\nname,kind\na,b\n`,
    "Line 1 is taken as the header",
  ],
])("infer warns of %s", async (_, content, comment) => {
  expect((await infer(file("in.csv", content))).yaml).toContain(comment);
});

test("infer describes the sheet that it is given, and names the others", async () => {
  const input = file("in.xlsx", await workbook({ One: [["a"], [1]], Two: [["b"], [2]] }));
  expect((await infer(input, { sheet: "2" })).yaml).toMatch(/not read: "One".*sheet: Two.*b: \{/s);
  await expect(infer(file("in.csv", "a\n1\n"), { sheet: "2" })).rejects.toThrow("is not a workbook");
});
