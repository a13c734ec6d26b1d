import { renameSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { check, defineContract, load, sql } from "../../src/index.js";
import { onEachDestination } from "../support/destinations.js";
import { file, folder } from "../support/files.js";
import { workbook, zipped } from "../support/workbook.js";

const columns = { sku: { type: "text" }, qty: { type: "integer" } };
const stock = defineContract({ name: "t", columns });
const row = "sku,qty\nZ,1\n";
const checked = async (input, contract = stock) => (await check(contract, input)).tables.t;

const renamed = defineContract({
  name: "t",
  extra_columns: "drop",
  columns: { id: { type: "integer" }, discount: { type: "integer", optional: true } },
});
const RENAMED = [
  'Columns dropped, as the contract does not have them: "rebate".',
  'Optional columns that an input lacks, and that are NULL in its rows: "discount".',
];

onEachDestination((fresh) => {
  test("a half-written file is named, and loads once it is whole", async () => {
    const [to, dir] = [await fresh(), folder({ "0.csv": row })];
    await load(stock, dir, { to });
    writeFileSync(join(dir, "a.csv.part"), "sku,qty\nA,1\nB,12");
    expect(await load(stock, dir, { to })).toMatchObject({
      status: "unchanged",
      tables: { t: { notices: [`Left out, as hidden or still being written: ${dir}/a.csv.part.`] } },
    });
    writeFileSync(join(dir, "a.csv.part"), "34\n", { flag: "a" });
    renameSync(join(dir, "a.csv.part"), join(dir, "a.csv"));
    writeFileSync(join(dir, "_SUCCESS"), "");
    expect((await load(stock, dir, { to })).tables.t.notices.join()).toContain("_SUCCESS");
    expect(await sql("select sku, qty from t order by sku", { on: to })).toEqual([
      { sku: "A", qty: 1 },
      { sku: "B", qty: 1234 },
      { sku: "Z", qty: 1 },
    ]);
  });

  test("a renamed optional column is named as dropped and as absent", async () => {
    const to = await fresh();
    const result = await load(renamed, file("a.csv", "id,rebate\n1,5\n"), { to });
    expect(result.tables.t.notices).toEqual(RENAMED);
    expect(await sql("select id, discount from t", { on: to })).toEqual([{ id: 1, discount: null }]);
  });
});

test.each([".a.csv", "_a.csv", "~$a.xlsx", "a.csv.part", "a.TMP", "a.csv.crdownload"])(
  "%s is left out of a folder, a glob and a zip, and read when it is named",
  async (name) => {
    const files = { "0.csv": row, [name]: "sku,qty\nA,1\nB,2\n" };
    const dir = folder(files);
    for (const input of [dir, `${dir}/*`, file("in.zip", await zipped(files))]) {
      const { read, notices } = await checked(input);
      expect(read).toBe(1);
      expect(notices).toEqual([expect.stringContaining(`/${name}.`)]);
    }
    expect(await checked(join(dir, name))).toMatchObject({ read: 2, notices: [] });
    expect((await checked(file("in.zip", await zipped({ [name]: row })))).read).toBe(1);
  },
);

test("a subfolder is named unless a glob reads it, and a hidden one is read only when it is spelled out", async () => {
  const dir = folder({ "0.csv": row, "old/1.csv": "sku,qty\nA,1\n", "_temporary/2.csv": "sku,qty\nB,1\n" });
  expect(await checked(dir)).toMatchObject({
    read: 1,
    notices: [`Left out, as subfolders: ${dir}/_temporary/, ${dir}/old/.`],
  });
  expect(await checked(`${dir}/**/*`)).toMatchObject({
    read: 2,
    notices: [`Left out, as hidden or still being written: ${dir}/_temporary/2.csv.`],
  });
  expect(await checked(`${dir}/_temporary`)).toMatchObject({ read: 1, notices: [] });
});

test("a linked file is read, and a linked folder is named", async () => {
  const [dir, other] = [folder({ "0.csv": row }), folder({ "1.csv": "sku,qty\nA,1\n" })];
  symlinkSync(join(other, "1.csv"), join(dir, "1.csv"));
  symlinkSync(other, join(dir, "link"));
  expect(await checked(dir)).toMatchObject({ read: 2, notices: [`Left out, as subfolders: ${dir}/link/.`] });
});

test("a folder with nothing to read says what it holds", async () => {
  await expect(check(stock, folder({ "a.csv.part": row }))).rejects.toThrow(/No file matches .*a\.csv\.part/);
});

test("dropped and absent columns are named in every format", async () => {
  const parquet = join(folder(), "out");
  const source = defineContract({ name: "s", columns: { id: columns.qty, rebate: columns.qty } });
  await load(source, [{ id: 1, rebate: 5 }], { to: parquet });
  for (const input of [
    file("a.json", '[{"id": 1, "rebate": 5}]'),
    file("a.jsonl", '{"id": 1}\n{"id": 2, "rebate": 5}\n'),
    file(
      "a.xlsx",
      await workbook({
        S: [
          ["id", "rebate"],
          [1, 5],
        ],
      }),
    ),
    file("a.zip", await zipped({ "a.csv": "id,rebate\n1,5\n", "b.csv": "id,rebate\n2,5\n" })),
  ])
    expect((await checked(input, renamed)).notices).toEqual(RENAMED);
  const { notices } = await checked(`${parquet}/s/**/*.parquet`, renamed);
  expect(notices).toEqual([expect.stringContaining('"rebate"'), RENAMED[1]]);
});

test("a dropped field with no name is named by its position, if it has a value", async () => {
  const dropped = ["Columns dropped, as the contract does not have them: field 3."];
  expect((await checked(file("a.csv", "id,discount,,\n1,2,x,\n"), renamed)).notices).toEqual(dropped);
  const headless = { ...renamed, read: { header: false } };
  expect((await checked(file("a.csv", "1,2,x,\n"), headless)).notices).toEqual(dropped);
});

test("another sheet with rows is named, and refuses the file if its header nearly fits", async () => {
  const Jan = [
    ["sku", "qty"],
    ["A", 1],
  ];
  const notes = file(
    "a.xlsx",
    await workbook({
      Jan,
      Empty: [],
      Notes: [
        ["qty", "Units"],
        ["sku", "Code"],
      ],
    }),
  );
  expect((await checked(notes)).notices).toEqual([
    `Sheets with rows that were not read: "Notes" of ${notes}.`,
  ]);

  const typo = file(
    "a.xlsx",
    await workbook({
      Jan,
      Feb: [
        ["sku", "qtty"],
        ["B", 2],
      ],
    }),
  );
  expect((await check(stock, typo)).error).toContain(
    'a.xlsx:1: the sheet "Feb" has rows under nearly the contract\'s header, without "qty".',
  );
  expect(await checked(typo, { ...stock, read: { sheet: "Jan" } })).toMatchObject({
    read: 1,
    notices: [expect.stringContaining('"Feb"')],
  });
});

test("a line that header_rows takes is named if it would be a row", async () => {
  const names = defineContract({ name: "t", read: { header_rows: 2 }, columns: { sku: columns.sku } });
  for (const input of [
    file("a.csv", "sku\nA\nB\n"),
    file("a.xlsx", await workbook({ S: [["sku"], ["A"], ["B"]] })),
  ])
    expect(await checked(input, names)).toMatchObject({
      read: 1,
      notices: [expect.stringContaining(`${input}:2.`)],
    });
});
