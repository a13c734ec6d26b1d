import { existsSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { defineContract, load, sql } from "../../src/index.js";
import { file, folder } from "../support/files.js";
import { inPiecesOf, useThreads } from "../support/threads.js";

const machine = vi.hoisted(() => ({ cores: 2 }));
vi.mock("node:os", async (original) => ({
  ...(await original()),
  availableParallelism: () => machine.cores,
}));

const text = { type: "text", nullable: true } as const;
const contractOf = (read = {}) =>
  defineContract({ name: "t", read, columns: { k: { type: "integer" }, a: text, b: text } });

async function outcome(inputs, read = {}) {
  const to = join(folder(), "out");
  const { status, error, tables } = await load(contractOf(read), inputs, { to, accept: true, memory: "2GB" });
  if (status !== "published") return { status, error };
  const [rows, quarantine] = [await sql("from t", { on: to }), await sql("from quarantine.t", { on: to })];
  return { status, result: { ...tables.t, locations: undefined }, rows, quarantine };
}

const quoted = (cell: string) => `"${cell.replaceAll('"', '""')}"`;
const cellOf = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), maxLength: 6 });
const flatCell = fc.oneof(cellOf("x", "é", "ÿ", " "), cellOf("x", "é", '"', ",").map(quoted));
const recordOf = (cell) => fc.tuple(fc.oneof(fc.nat(), fc.constant("é")), cell, cell).map(String);
const flatLine = fc.oneof(
  { weight: 8, arbitrary: recordOf(flatCell) },
  fc.constantFrom("", ",,", "1,2", "1,2,3,4", '1,"a"b,c', "k,a,b", "5,\0,"),
);
const anyLine = fc.oneof(
  { weight: 12, arbitrary: flatLine },
  recordOf(cellOf("é", '"', "\n", "\r\n", "\n7,x,y\n").map(quoted)),
  fc.constantFrom('3,"open,x', '4,x,shut"'),
);
const linesOf = (line) => fc.array(line, { minLength: 15, maxLength: 60 });

test("any number of threads and size of pieces give the same rows, order, lines and quarantine", async () => {
  const ways = { pieces: 0, whole: 0 };
  const property = fc.asyncProperty(
    fc.array(fc.oneof(linesOf(flatLine), linesOf(anyLine)), { minLength: 1, maxLength: 2 }),
    fc.constantFrom("\n", "\r\n"),
    fc.constantFrom({}, { encoding: "latin1" }, { short_rows: "pad" }),
    fc.constantFrom(1, 2, 2, 3),
    fc.integer({ min: 30, max: 200 }),
    async (files, newline, read, cores, pieceBytes) => {
      const inputs = files.map((lines, index) =>
        file(`${index}.csv`, Buffer.from(["Report", "k,a,b", ...lines].join(newline), read.encoding)),
      );
      const unthreaded = useThreads();
      const expected = await outcome(inputs, read);
      expect(unthreaded).toEqual([]);
      machine.cores = cores;
      const tasks = inPiecesOf(pieceBytes);
      expect(await outcome(inputs, read)).toEqual(expected);
      expect(tasks).not.toContain("readWhole!");
      if (tasks.includes("readCsvPiece!")) ways.whole++;
      else if (tasks.includes("readCsvPiece")) ways.pieces++;
    },
  );
  await fc.assert(property, { seed: 2027, numRuns: 16 });
  expect(Math.min(ways.pieces, ways.whole)).toBeGreaterThan(1);
});

test("a row in a later piece has its true line, below a cell of several lines", async () => {
  machine.cores = 2;
  const tasks = inPiecesOf(400);
  const lines = Array.from(
    { length: 300 },
    (_, k) => `${k === 250 ? "x" : k},é,${k === 0 ? '"a\nb\nc"' : ""}`,
  );
  const { rows, quarantine } = await outcome([file("a.csv", `\uFEFFk,a,b\n${lines.join("\n")}\n1,2\n`)]);
  expect(rows.map(({ k }) => k)).toEqual([...lines.keys()].filter((k) => k !== 250));
  expect(quarantine.map(({ dq_line }) => dq_line)).toEqual([254, 304]);
  expect(new Set(tasks)).toEqual(new Set(["readCsvPiece"]));
});

test("a cancelled load stops its threads and publishes nothing", async () => {
  inPiecesOf(200);
  const controller = new AbortController();
  const options = {
    to: join(folder(), "out"),
    signal: controller.signal,
    onProgress: () => controller.abort(),
  };
  const loading = load(contractOf(), file("a.csv", `k,a,b\n${"1,a,b\n".repeat(500)}`), options);
  await expect(loading).rejects.toMatchObject({ name: "AbortError" });
  expect(existsSync(join(options.to, "t"))).toBe(false);
});

test("inputs of any kind keep their order, and a content is loaded once", async () => {
  const csv = (k) => `k,a,b\n${k},${"x".repeat(50)},\nbad,,\n`;
  const inputs = [
    file("1.csv.gz", gzipSync(csv(1))),
    file("2.csv", "k,a,b\n2,,\n"),
    file("3.jsonl", `{"k":3,"b":"","a":"${"x".repeat(50)}"}`),
    file("4.csv", csv(1)),
    file("5.csv", Buffer.from(`\uFEFF${csv(5)}`, "utf16le")),
  ];
  const expected = await outcome(inputs);
  const tasks = useThreads({ batchBytes: 0, inputBytes: 40, minPieceBytes: 30 });
  expect(await outcome(inputs)).toEqual(expected);
  expect(expected.rows.map(({ k }) => k)).toEqual([1, 2, 3, 5]);
  expect(expected.result.alreadyLoaded).toEqual([expect.stringContaining("4.csv")]);
  expect(tasks).toContain("readWhole");
});

test("of several faulty inputs the first is reported, with its true line", async () => {
  const rows = "1,a,b\n".repeat(100);
  const inputs = [
    file("1.csv", Buffer.from(`k,a,b\n${rows}${"1,é,b\n".repeat(100)}`, "latin1")),
    file("2.csv.gz", gzipSync(rows).subarray(0, 12)),
  ];
  inPiecesOf(200);
  expect(await outcome(inputs)).toEqual({
    status: "refused",
    error: expect.stringContaining("1.csv:102: the file is not UTF-8"),
  });
});
