import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { TextReader, Uint8ArrayReader, Uint8ArrayWriter, ZipWriter } from "@zip.js/zip.js";
import { expect, test } from "vitest";
import { check, defineContract, load, sql } from "../../src/index.js";
import { checkRowCount } from "../../src/read/spool/spool.js";
import { CLI } from "../support/cli.js";
import { file, folder } from "../support/files.js";
import { workbook, workbookOf } from "../support/workbook.js";

const CONTRACT = "{ name: t, columns: { k: { type: integer }, v: { type: text } } }";
const MB = 2 ** 20;

/** Checks under caps on time and memory. */
function capped(content, contract = CONTRACT) {
  const args = [
    "--max-old-space-size=200",
    CLI,
    "check",
    file("t.yml", contract),
    file("in", content),
    "--memory",
    "400MB",
  ];
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: "utf8", timeout: 60_000 });
  return { status, output: stdout + stderr };
}

/** Gzips may be joined, which makes a large one at no cost. */
const joinedGzip = (start, filler, megabytes) =>
  Buffer.concat([gzipSync(start), ...Array(megabytes).fill(gzipSync(Buffer.alloc(MB, filler)))]);

async function zip(members, declared = {}) {
  const writer = new ZipWriter(new Uint8ArrayWriter(), { useWebWorkers: false });
  for (const [name, content] of Object.entries(members))
    await writer.add(name, new Uint8ArrayReader(content), declared);
  return writer.close();
}

const declaring = (uncompressedSize) => ({
  passThrough: true,
  uncompressedSize,
  signature: 0,
  compressionMethod: 8,
});
const longRow = `1,${"a".repeat(MB - 3)}\n`;
const EXPANSION = "unpacks to more than 500 times its size";

test.each([
  ["a gzip that expands", () => joinedGzip("k,v\n", longRow, 10_000), EXPANSION],
  ["gzips that expand together", () => gzipSync(joinedGzip("k,v\n", longRow, 2000)), EXPANSION],
  [
    "a zip that expands",
    () => zip({ "a.csv": Buffer.alloc(100), "b.csv": Buffer.alloc(100) }, declaring(200e6)),
    EXPANSION,
  ],
  [
    "nested archives",
    () => [1, 2, 3, 4, 5].reduce((inner) => gzipSync(inner), Buffer.from("k,v\n1,a")),
    "nested more than 3 deep",
  ],
  [
    "a workbook with more text than memory",
    async () => {
      const writer = new ZipWriter(new Uint8ArrayWriter(), { useWebWorkers: false });
      await writer.add("[Content_Types].xml", new TextReader("<Types/>"));
      await writer.add("xl/workbook.xml", new TextReader('<workbook><sheet name="a"/></workbook>'));
      await writer.add("xl/sharedStrings.xml", new TextReader("unread"), declaring(200e6));
      return writer.close();
    },
    "texts take 200 MB",
  ],
  [
    "a workbook's long row",
    () =>
      workbook({
        S: [
          ["k", "v"],
          [1, "a".repeat(66 * MB)],
        ],
      }),
    "64 MiB",
  ],
  [
    "a cell past the last column",
    () => workbookOf('<row><c r="XFE1"><v>1</v></c></row>'),
    "outside columns A to XFD",
  ],
  ["a long record", () => joinedGzip("k,v\n1,a\n2,", "a", 200), "64 MiB"],
  ["a long JSON record", () => joinedGzip('[{"k":1,"v":"', "a", 200), "64 MiB"],
  ["a long line of JSON", () => joinedGzip('{"k":1,"v":"', "a", 200), "64 MiB"],
  ["a header of a million fields", () => `k,v${",x".repeat(1e6)}\n1,a`, '"x"'],
])("%s is refused", async (_, make, message) => {
  const { status, output } = capped(await make());
  expect(output).toContain(message);
  expect(output.length).toBeLessThan(1000);
  expect(status).toBe(1);
});

test("deep JSON is a cell like any other", () => {
  const { status, output } = capped(`{"k":1,"v":${"[".repeat(1e5)}${"]".repeat(1e5)}}`);
  expect(output).toContain("1 read, 1 good");
  expect(status).toBe(0);
});

const laughs = Array.from(
  { length: 12 },
  (_, level) => `a${level + 1}: &a${level + 1} [${Array(9).fill(`*a${level}`)}]`,
);
const wide = (count) =>
  `{ name: t, columns: { ${Array.from({ length: count }, (_, index) => `c${index}: { type: text }`)} } }`;

test.each([
  ["aliases that multiply", ["a0: &a0 [x]", ...laughs].join("\n"), "aliases"],
  ["an alias that holds itself", "name: t\ncolumns: &c { k: *c }", "t.yml"],
  ["deep nesting", `name: t\ncolumns: ${"[".repeat(20_000)}${"]".repeat(20_000)}`, "t.yml"],
  ["a column named __proto__", "{ name: t, columns: { __proto__: { type: text } } }", "Rename it"],
  ["too many columns", wide(1501), "1 to 1500 columns"],
  ["a long table name", CONTRACT.replace("name: t", `name: ${"é".repeat(28)}`), "1 to 54 bytes"],
  ["a long column name", CONTRACT.replace("k:", `${"k".repeat(64)}:`), "1 to 63 bytes"],
])("a contract with %s is refused", (_, contract, message) => {
  const { status, output } = capped("k,v", contract);
  expect(output).toContain(message);
  expect(output).not.toContain("fault in crivo");
  expect(status).toBe(2);
});

test.each([
  ["CSV", (rows) => rows.join("\n")],
  ["xlsx", (rows) => workbook({ Sheet: rows })],
])("in %s, 200 lines may stand above the header, and skip passes over more", async (_, save) => {
  const under = async (titles, read = "{}") => {
    const content = await save([...Array(titles).fill(["title"]), ["k", "v"], [1, "a"]]);
    return check(file("t.yml", CONTRACT.replace("{", `{ read: ${read},`)), file("in", content));
  };
  expect((await under(200)).tables.t.published).toBe(1);
  expect((await under(201)).error).toMatch(/no row names the contract's columns.*200 lines.*"skip"/);
  expect((await under(201, "{ skip: 1 }")).tables.t.published).toBe(1);
});

test("a run takes as many rows as their numbers can tell apart", () => {
  checkRowCount(2_147_483_646);
  expect(() => checkRowCount(2_147_483_647)).toThrow("Load fewer files at once");
});

test("CSV that crivo wrote is read back, with a long record or within the least memory", async () => {
  const [contract, to] = [file("t.yml", CONTRACT), join(folder(), "out")];
  const longest = () => sql("select max(strlen(v)) as n from t", { on: to, memory: "400MB" });
  await load(contract, file("in.gz", joinedGzip("k,v\n1,", "a", 20)), { to, format: "csv" });
  expect(await longest()).toEqual([{ n: 20 * MB }]);

  const large = file("in.gz", joinedGzip("k,v\n", `1,${"a".repeat(61)}\n`, 150));
  await load(contract, large, { to });
  await expect(sql("select count(v) from t", { on: to })).rejects.toThrow(
    /too long to read back\. Delete it there/,
  );
  await load(file("t.yml", CONTRACT.replace("{", "{ mode: replace,")), large, { to });
  expect(await longest()).toEqual([{ n: 61 }]);
});

test("a very repetitive file of ordinary size loads", async () => {
  const { tables } = await check(file("t.yml", CONTRACT), file("in.gz", joinedGzip("k,v\n", longRow, 20)));
  expect(tables.t.published).toBe(20);
});

test("very wide rows with a fault in every column load under the default memory", async () => {
  const names = Array.from({ length: 700 }, (_, index) => `c${index}`);
  const columns = Object.fromEntries(names.map((name) => [name, { type: "integer" }]));
  const lines = Array.from({ length: 11_000 }, (_, k) => names.map(() => (k % 10_500 === 7 ? "x" : 1)));
  const input = file("in.csv", `${names}\n${lines.join("\n")}`);
  const { tables } = await load(defineContract({ name: "t", columns }), input, { to: folder() });
  expect(tables.t).toMatchObject({ published: 10_998, quarantined: 2 });
});

test("CSV that crivo wrote is read back, though its cells hold lines that look like records", async () => {
  const cell = '1,""a""\n'.repeat(700_000);
  const input = file("in.csv", `k,v\n${[1, 2, 3, 4, 5].map((k) => `${k},"${cell}"\n`).join("")}`);
  const to = join(folder(), "out");
  await load(file("t.yml", CONTRACT.replace("{", "{ read: { multiline: true },")), input, {
    to,
    format: "csv",
  });
  expect(await sql("select count(*) as n, max(strlen(v)) as size from t", { on: to })).toEqual([
    { n: 5, size: 4_200_000 },
  ]);
});
