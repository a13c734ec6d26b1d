import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { check, defineContract, load, replay, sql } from "../../src/index.js";
import { cellText, isoCell, numberCell, numberStyle } from "../../src/read/formats/xlsx/cells.js";
import { SharedTexts } from "../../src/read/formats/xlsx/texts.js";
import { file, folder } from "../support/files.js";
import { sift } from "../support/gate.js";
import { useThreads } from "../support/threads.js";
import { workbook, workbookFrom, workbookOf, zipped } from "../support/workbook.js";

const text = { type: "text", nullable: true } as const;
const inline = (...texts: string[]) =>
  `<row>${texts.map((each) => (each ? `<c t="inlineStr"><is><t>${each}</t></is></c>` : "<c/>")).join("")}</row>`;

test.each([
  [0.1 + 0.2, "General", "0.30000000000000004"],
  [1e21, "0.00E+00", "1000000000000000000000"],
  [0.25, "0%", "0.25"],
  [1500, "0.0,", "1500"],
  [12, "0 days", "12"],
  [1234567890, '000"."000"."000\\-00', "012.345.678-90"],
  [12.5, "00000", "12.5"],
  [45366, '[$-411]ggge"年"m"月"d"日"', "2024-03-15"],
  [45366, 57, "2024-03-15"],
  [45366.5, "h:mm", "2024-03-15 12:00:00"],
  [45366.9999999999, 22, "2024-03-16"],
  [59, 14, "1900-02-28"],
  [60, 14, "#DATE!"],
  [-1, 14, "1899-12-29"],
  [3e6, 14, "#DATE!"],
  [0.5, 22, "12:00:00"],
  [37.25 / 24, "[h]:mm", "37:15:00"],
  [-1 / 24, "[h]:mm", "-01:00:00"],
  [61.25 / 86_400, "mm:ss.00", "00:01:01.250"],
])("%d under the format %s is %s", (value, format, shown) => {
  expect(cellText(numberCell(value, numberStyle(format), false))).toBe(shown);
});

test.each([
  ["2021-01-01T10:10:09.99999998766", "2021-01-01 10:10:10"],
  ["2021-01-01T00:00:00.000Z", "2021-01-01"],
  ["08:30:00", "08:30:00"],
  ["PT37H15M0S", "37:15:00"],
  ["2021-02-30", "2021-02-30"],
])("the ISO cell %s is %s", (stored, shown) => {
  expect(cellText(isoCell(stored, undefined))).toBe(shown);
});

test("a text has all its runs, and no pronunciation", async () => {
  const runs = "<r><t>a_x000D_</t></r><r><rPr><b/></rPr><t>&amp;b</t></r><rPh><t>ei</t></rPh>";
  const content = await workbookOf(`${inline("v")}<row><c t="inlineStr"><is>${runs}</is></c></row>`);
  expect((await sift(content, { v: text })).good).toEqual([{ v: "a\r&b" }]);
});

test("half of a surrogate pair keeps its escape, and a whole pair is a character", async () => {
  const texts = ["a_xD83D_", "&#xDE00;b", "_xD83D__xDE00_", "&#xD83D;&#xDE00;"];
  const cells = texts.flatMap((each) => [
    `<c t="inlineStr"><is><t>${each}</t></is></c>`,
    `<c t="str"><v>${each}</v></c>`,
  ]);
  const content = await workbookOf(inline("v") + cells.map((cell) => `<row>${cell}</row>`).join(""));
  expect((await sift(content, { v: text })).good).toEqual(
    ["a_xD83D_", "_xDE00_b", "😀", "😀"].flatMap((v) => [{ v }, { v }]),
  );
});

test("an error fails a text column too, also in a replay, unless it is listed as no value", async () => {
  const input = file("in.xlsx", await workbook({ S: [["v"], ["a"], ["#N/A"], ["#REF!"]] }));
  const contract = defineContract({
    name: "t",
    breaker: { max_quarantined: "100%" },
    columns: { v: { ...text, null_values: "#N/A" } },
  });
  const on = join(folder(), "out");
  const { tables } = await load(contract, input, { to: on });
  expect(tables.t.failures).toMatchObject([{ column: "v", check: "cell_error", rows: 1 }]);
  await replay(contract, { to: on });
  expect(await sql("select v from t", { on })).toEqual([{ v: "a" }, { v: null }]);
  expect(await sql("select v from quarantine.t", { on })).toEqual([{ v: "#REF!" }]);
});

test("the manual's example reads a failed lookup as no value", async () => {
  const [, contract] = /```yaml\n(.*?)```/s.exec(readFileSync("docs/workbooks.md", "utf8")) ?? [];
  const input = file(
    "in.xlsx",
    await workbook({
      Prices: [
        ["item", "price"],
        ["a", "#N/A"],
      ],
    }),
  );
  expect((await check(file("c.yml", contract), input)).tables.prices.published).toBe(1);
});

test("only noise is rounded", async () => {
  const rows = [
    ["a", "b"],
    [0.1 + 0.2, 3 - 4e-16],
    [0.300001, 3],
    [0.3, 2.99999],
  ];
  const { good, reasons, table } = await sift(await workbook({ S: rows }), {
    a: { type: "decimal(9,2)" },
    b: { type: "integer" },
  });
  expect(good).toEqual([{ a: "0.30", b: 3 }]);
  expect(reasons).toEqual(["3 a.type", "4 b.type"]);
  expect(table.fixes).toEqual({ "a.float_noise": 1, "b.float_noise": 1 });
});

test("a merged title is no row, and a row merged with the one below is read once", async () => {
  const rows = [inline("Title"), inline("a", "b"), inline("1", "2"), inline(), inline("3"), inline("4")];
  const merges = ["A1:B1", "A3:A4", "B3:B4", "A5:B5"].map((ref) => `<mergeCell ref="${ref}"/>`);
  const content = await workbookOf(rows.join(""), `<mergeCells>${merges.join("")}</mergeCells>`);
  const { good } = await sift(content, { a: text, b: text });
  expect(good.map(Object.values)).toEqual([
    ["1", "2"],
    ["3", "3"],
    ["4", null],
  ]);
});

test("rows in a comment are no rows, wherever the sheet is cut", async () => {
  const comment = `<!--${inline("hidden").repeat(40_000)}-->`;
  const content = await workbookOf(inline("v") + inline("a") + comment + inline("b"));
  expect((await sift(content, { v: text })).good).toEqual([{ v: "a" }, { v: "b" }]);
});

test("a style that is written twice, for two kinds of program, counts once", async () => {
  const date = '<xf numFmtId="14"/>';
  const twice = `<mc:AlternateContent><mc:Choice Requires="hs">${date}</mc:Choice><mc:Fallback>${date}</mc:Fallback></mc:AlternateContent>`;
  const rows = [1, 2].map((style) => `<row><c s="${style}"><v>46023</v></c></row>`).join("");
  const content = await workbookFrom(
    { Sheet1: `<worksheet><sheetData>${inline("v")}${rows}</sheetData></worksheet>` },
    `<xf numFmtId="0"/>${twice}<xf numFmtId="0"/>`,
  );
  expect((await sift(content, { v: text })).good).toEqual([{ v: "2026-01-01" }, { v: "46023" }]);
});

test("shared texts are found by their number, and by no other", () => {
  const texts = Array.from({ length: 2500 }, (_, k) => (k % 7 ? `é${k}😀` : ""));
  const shared = new SharedTexts();
  for (const each of texts) shared.add(each);
  expect(texts.map((_, k) => shared.get(k))).toEqual(texts);
  expect([-1, 0.5, 2500, Number.NaN].filter((k) => shared.get(k) !== undefined)).toEqual([]);
});

const ROWS = 40_000;
const columns = { k: { type: "integer" }, v: text } as const;

/** Large enough for threads, with a prefix on each element, and text that looks like the start of a row. */
function largeSheet(end: string) {
  const cell = (xml: string) => `<x:c t="inlineStr"><x:is><x:t>${xml}</x:t></x:is></x:c>`;
  const row = (k: number) =>
    `<x:row><x:c><x:v>${k}</x:v></x:c>${cell(`<![CDATA[<x:row >${"é".repeat(60)}]]>`)}</x:row>`;
  const rows = Array.from({ length: ROWS }, (_, k) => row(k)).join("");
  return workbookFrom({
    S: `<x:worksheet xmlns:x="x"><x:sheetData><x:row>${cell("k")}${cell("v")}</x:row>${rows}${end}`,
  });
}

test("a large sheet keeps its order and its text, and a signal stops it", async () => {
  const input = file("in.xlsx", await largeSheet("</x:sheetData></x:worksheet>"));
  const contract = defineContract({ name: "t", columns });
  const on = join(folder(), "out");
  await load(contract, input, { to: on });
  // An aggregate such as `list` may take the rows in any order.
  const rows = await sql("select k, v from t", { on });
  expect(rows).toHaveLength(ROWS);
  expect(rows.find(({ k, v }, at) => k !== at || v !== `<x:row >${"é".repeat(60)}`)).toBeUndefined();

  const stop = new AbortController();
  let furthest = 0;
  const onProgress = ({ done, total }) => {
    if (!(total > 8e6)) return;
    furthest = done / total;
    stop.abort();
  };
  await expect(check(contract, input, { signal: stop.signal, onProgress })).rejects.toThrow(/abort/i);
  expect(furthest).toBeLessThan(0.5);
});

test.each([
  ["a sheet that is cut short", () => largeSheet(""), "sheet0.xml: unexpected end of file). Save it again"],
  ["a missing text", () => workbookOf('<row><c t="s"><v>7</v></c></row>'), "names a text that is missing"],
  ["a document", () => zipped({ "[Content_Types].xml": "<Types/>" }), "this Office file has no sheets"],
])("%s is refused", async (_, make, message) => {
  expect((await sift(await make(), columns)).error).toContain(message);
});

test.each([
  ["2GB", availableParallelism() > 1 ? ["parseSheetPiece"] : []],
  ["400MB", []],
])("with %s, a workbook gives the run's threads only the tasks %j", async (memory, expected) => {
  const tasks = useThreads({ batchBytes: 0, inputBytes: 0, sheetBytes: 0 });
  const input = file("in.xlsx", await workbookOf(inline("k", "v") + inline("1", "a")));
  await check(defineContract({ name: "t", columns }), input, { memory });
  expect([...new Set(tasks)]).toEqual(expected);
});
