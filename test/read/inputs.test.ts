import { createServer } from "node:http";
import { gzipSync } from "node:zlib";
import { Uint8ArrayReader, Uint8ArrayWriter, ZipWriter } from "@zip.js/zip.js";
import fc from "fast-check";
import { expect, test } from "vitest";
import { check, defineContract, load, sql } from "../../src/index.js";
import { freshDestination } from "../support/destinations.js";
import { sift } from "../support/gate.js";

const columns = { id: { type: "integer" }, ação: { type: "text" } };
const clean = "id,ação\n1,pão\n2,€\n";
const rows = [
  { id: 1, ação: "pão" },
  { id: 2, ação: "€" },
];

async function zip(files) {
  const writer = new ZipWriter(new Uint8ArrayWriter(), { useWebWorkers: false });
  for (const [name, content] of Object.entries(files))
    await writer.add(name, new Uint8ArrayReader(new Uint8Array(Buffer.from(content))));
  return writer.close();
}

test.each([
  ["a title, semicolons and another header spelling", "Report;2026\n;\n ACAO ;Id;\npão;1;\n;;\n€;2;\n"],
  ["old Mac line ends", clean.replaceAll("\n", "\r")],
  ["UTF-16 with its mark", Buffer.from(`\ufeff${clean.replaceAll(",", "\t")}`, "utf16le")],
  ["gzip", gzipSync(clean)],
  [
    "a zip of two files",
    await zip({ "a.csv": "id,ação\n1,pão", "__MACOSX/._a.csv": "x", "b.csv.gz": gzipSync("ação;id\n€;2") }),
  ],
  ["a JSON array", JSON.stringify(rows, null, 2)],
  ["JSON Lines", rows.map((row) => JSON.stringify(row)).join("\r\n\r\n")],
])("%s reads as the clean file does", async (_, content) => {
  expect(await sift(content, columns)).toMatchObject({ good: rows, bad: [] });
});

test.each([
  [
    "another encoding",
    Buffer.from("id,acao\n1,p\xE3o\n2,m\xE3e\n", "latin1"),
    /in.csv:2: the file is not UTF-8.*encoding: windows-1252/,
  ],
  ["a cut zip", (await zip({ "a.csv": clean })).subarray(0, 60), /zip is cut short/],
  ["a cut gzip", gzipSync(clean).subarray(0, 20), /gzip is cut short/],
  ["cut JSON", JSON.stringify(rows).slice(0, -5), /JSON is cut short/],
  ["a missing column", "id\n1\n", /in.csv:1: missing column "ação"/],
  ["an unknown column", "id,ação,x\n1,a,b\n", /in.csv:1: unexpected column "x".*extra_columns: drop/],
  [
    "LibreOffice's own format",
    await zip({ mimetype: "x", "content.xml": "<x/>" }),
    /OpenDocument.*Save it as/,
  ],
  ["no content", "", /empty/],
])("a file with %s is refused", async (_, content, message) => {
  expect(await sift(content, columns)).toMatchObject({
    status: "refused",
    error: expect.stringMatching(message),
  });
});

test.each(['"01";"a"\n"02";"b, c"\n', "01;a\n02;b, c\n", "01\ta\n02\tb, c\n"])(
  "with no header, the separator is the one that most rows fit: %j",
  async (content) => {
    const { good } = await sift(
      content,
      { code: { type: "text" }, name: { type: "text" } },
      { read: { header: false } },
    );
    expect(good).toEqual([
      { code: "01", name: "a" },
      { code: "02", name: "b, c" },
    ]);
  },
);

test("a zip's documents are left out and named, and any other file in it must be data", async () => {
  const inner = await zip({ "a.csv": clean, "docs/Layout.PDF": "%PDF" });
  const { good, table } = await sift(await zip({ "LEIA-ME.txt": "Olá", "inner.zip": inner }), columns);
  expect(good).toEqual(rows);
  expect(table.notices).toEqual([
    expect.stringMatching(/Left out.*in.csv\/LEIA-ME.txt, .*inner.zip\/docs\/Layout.PDF/),
  ]);
  expect((await sift(await zip({ "a.csv": clean, "notes.txt": "3,lost" }), columns)).error).toMatch(
    /notes.txt:1/,
  );
  expect((await sift(await zip({ README: clean }), columns)).error).toMatch(/holds no data, only "README"/);
});

test("title, blank and skipped lines are counted apart", async () => {
  const { table } = await sift("x\nTitle\nid,ação\n1,a\n\nTotal,1\n", columns, {
    read: { skip: 1, skip_rows: ["total"] },
  });
  expect(table).toMatchObject({ read: 1, lines: { title: 1, blank: 1, skipped: 2 } });
});

test("a URL is loaded, and its password is not recorded", async () => {
  const server = createServer((request, response) =>
    response.end(request.headers.authorization ? clean : ""),
  );
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const url = `http://user:hunter2@127.0.0.1:${server.address().port}/in.csv?token=hunter2`;
  const result = await check(defineContract({ name: "t", columns }), url).finally(() => server.close());
  expect(result.tables.t.published).toBe(2);
  expect(JSON.stringify(result)).not.toContain("hunter2");
});

test("objects keep their values", async () => {
  const contract = defineContract({
    name: "t",
    columns: { n: { type: "integer" }, day: { type: "date" }, note: { type: "text", nullable: true } },
  });
  const to = await freshDestination("folder");
  await load(contract, new Set([{ n: 2n ** 60n, day: new Date("2026-01-31") }]), { to });
  expect(await sql("select n, day, note from t", { on: to })).toEqual([
    { n: String(2n ** 60n), day: "2026-01-31", note: null },
  ]);
});

test("a date is read in UTC, to the millisecond, and what is no list of objects is an error", async () => {
  const contract = defineContract({
    name: "t",
    columns: { at: { type: "timestamp" }, instant: { type: "timestamptz" } },
  });
  const [to, at] = [await freshDestination("folder"), new Date("0987-02-03T04:05:06.070Z")];
  async function* records() {
    yield { at, instant: at };
  }
  await load(contract, records(), { to });
  expect(await sql('select "at", instant from t', { on: to })).toEqual([
    { at: "0987-02-03 04:05:06.07", instant: "0987-02-03 04:05:06.07+00" },
  ]);
  await expect(check(contract, { at })).rejects.toThrow("Give the inputs as a path");
  await expect(check(contract, [null])).rejects.toThrow("Records must be objects; got null");
});

test("any JSON value reaches a text column as it was written", async () => {
  const values = fc.sample(fc.jsonValue({ stringUnit: "grapheme", maxDepth: 3 }), { seed: 3, numRuns: 500 });
  const { good } = await sift(JSON.stringify(values.map((v, k) => ({ v, k }))), {
    k: { type: "integer" },
    v: { type: "text", nullable: true },
  });
  expect(good.map((row) => row.v)).toEqual(
    values.map((v) => (v === null || v === "" ? null : typeof v === "string" ? v : JSON.stringify(v))),
  );
});

test("noise never crashes the delimited reader, and every line with text is accounted for", async () => {
  const noise = fc.string({
    unit: fc.constantFrom('"', '"', ",", "\n", "\r", "a", "é", " ", "\0"),
    minLength: 2000,
    maxLength: 4000,
    size: "max",
  });
  for (const body of fc.sample(noise, { seed: 4, numRuns: 8 })) {
    const { good, bad } = await sift(`x,y\n${body}`, {
      x: { type: "text", nullable: true },
      y: { type: "text", nullable: true },
    });
    const kept = [...good, ...bad].map((row) => `${row.x ?? ""}${row.y ?? ""}${row.dq_raw ?? ""}`).join("");
    expect(kept.replace(/[^aé]/g, "").length).toBe(body.replace(/[^aé]/g, "").length);
  }
});
