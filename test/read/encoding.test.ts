import { Readable } from "node:stream";
import fc from "fast-check";
import { expect, test } from "vitest";
import { defineContract, load, sql } from "../../src/index.js";
import { asUtf8 } from "../../src/read/encoding.js";
import { freshDestination } from "../support/destinations.js";
import { sift } from "../support/gate.js";

const columns = { x: { type: "text" } };
const siftAs = (encoding, content) => sift(content, columns, { read: { encoding } });
const filler = (bytes) => `${"A".repeat(999)}\n`.repeat(bytes / 1000);

test.each(["latin1", "windows-1252"])("UTF-8 text is refused under %s", async (encoding) => {
  for (const text of ["x\nJoão\nação\n", "x\nSÃO JOÃO\nJOSÉ\n", "x\nJosé\n", `x\n${filler(2e6)}é\n`]) {
    expect((await siftAs(encoding, text)).error).toContain(
      `in.csv: the text is UTF-8, and ${encoding} would garble its accents. Set "encoding: utf-8"`,
    );
  }
});

test("UTF-8 is told late in a file, and across the edge of a chunk", async () => {
  const head = `x\n${filler(1e6)}`.padEnd(2 ** 20 - 1, "B");
  expect((await siftAs("latin1", `${head}ããã\n`)).error).toContain("the text is UTF-8");
});

test.each([
  ["one true accent among garbled ones", `${"JO\xc3\x83O\n".repeat(50)}${filler(2e6)}N\xba`, "Nº"],
  ["a true accent as its last byte", `${"JO\xc3\x83O\n".repeat(50)}IRM\xc3`, "IRMÃ"],
])("Latin-1 text with %s loads", async (_, text, last) => {
  const { good } = await siftAs("latin1", Buffer.from(`x\n${text}`, "latin1"));
  expect(good.at(-1)).toEqual({ x: last });
});

test.each(["latin1", "utf-16le"])("objects keep their text where the files are %s", async (encoding) => {
  const to = await freshDestination("folder");
  const contract = defineContract({ name: "t", read: { encoding }, columns });
  await load(contract, [{ x: "João" }], { to });
  expect(await load(contract, [], { to })).toMatchObject({ tables: { t: { read: 0 } } });
  expect(await sql("select x from t", { on: to })).toEqual([{ x: "João" }]);
});

test("Latin-1 decodes as Node decodes it, whatever the chunks and wherever the accents", async () => {
  const run = fc.oneof(
    fc.uint8Array({ maxLength: 100, max: 0x7f, size: "max" }),
    fc.uint8Array({ maxLength: 40, min: 0x80, size: "max" }),
    fc.uint8Array({ maxLength: 2 }),
  );
  const property = fc.asyncProperty(
    fc.array(fc.array(run).map((runs) => Buffer.concat(runs))),
    async (rest) => {
      // The start is neither a byte order mark nor UTF-8.
      const chunks = [Buffer.from("é, ", "latin1"), ...rest];
      const decoded = asUtf8(Readable.from(chunks), "latin1", "a.csv");
      for (const chunk of chunks)
        expect(Buffer.from((await decoded.next()).value).toString()).toBe(chunk.toString("latin1"));
    },
  );
  await fc.assert(property, { seed: 18, numRuns: 200 });
});
