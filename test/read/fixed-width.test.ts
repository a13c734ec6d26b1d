import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { check, defineContract, exportQuarantine, infer, load, replay, sql } from "../../src/index.js";
import { file, folder } from "../support/files.js";
import { sift } from "../support/gate.js";

const columns = {
  k: { type: "integer", at: "1-2" },
  v: { type: "text", at: "3-8", nullable: true },
  n: { type: "integer", at: "9-12" },
};
const joined = ({ good }) => good.map((row) => Object.values(row).join("|"));

test("cells read back from any widths, order and characters", async () => {
  const characters = fc.array(fc.constantFrom("a", "é", "€", "😀", " ", ",", '"'), {
    minLength: 12,
    maxLength: 12,
  });
  const range = fc.tuple(fc.nat(11), fc.nat(11)).map((ends) => ends.toSorted((a, b) => a - b));
  await fc.assert(
    fc.asyncProperty(
      fc.array(characters, { minLength: 40, maxLength: 40 }),
      fc.array(range, { minLength: 4, maxLength: 4 }),
      fc.constantFrom("\n", "\r\n"),
      async (lines, ranges, newline) => {
        const texts = ranges.map(([first, last], index) => [
          `c${index}`,
          { type: "text", nullable: true, at: `${first + 3}-${last + 3}` },
        ]);
        const content = lines.map((line, k) => `${k + 10}${line.join("")}.`).join(newline);
        const { good } = await sift(content, { ...Object.fromEntries(texts), k: columns.k });
        expect(good.map(Object.values)).toEqual(
          lines.map((line, k) => [
            ...ranges.map(
              ([first, last]) =>
                line
                  .slice(first, last + 1)
                  .join("")
                  .trim() || null,
            ),
            k + 10,
          ]),
        );
      },
    ),
    { seed: 15, numRuns: 5 },
  );
});

test("lines keep their numbers in a file of many blocks", async () => {
  const lines = Array.from({ length: 100_000 }, (_, index) =>
    index === 99_990 ? "xxJoão  0001" : "01João  0001",
  );
  const { tables } = await check({ name: "t", columns }, file("in.txt", lines.join("\n")));
  expect(tables.t).toMatchObject({
    published: 99_999,
    failures: [{ example: { line: 99_991, value: "xx" } }],
  });
});

const [ana, rui] = ["1|Ana|12", "2|Rui|34"];
test.each([
  ["a number that is cut short", "01Ana   0012\n\n02Rui   003\n\x1a", {}, [ana], ["3 field_count"]],
  [
    "text past the last column",
    "01Ana   0012\n02Rui   0034\n03Eva   00056\n",
    {},
    [ana, rui],
    ["3 field_count"],
  ],
  [
    "a shift that only the filler shows",
    "01Ana   0012  \n02Rui   0034  \n03Eva    0056  \n",
    {},
    [ana, rui],
    ["3 field_count"],
  ],
  ["a left-aligned last number", "01Ana   12\n02Rui   34\n", { short_rows: "pad" }, [ana, rui], []],
  ["other kinds of line", "HEADER\n01Ana   0012\n02Rui   0034\nT2\n", { only_rows: "^0" }, [ana, rui], []],
  ["a title and a total", "Report\n01Ana   0012\nTotal     12\n", { skip: 1, skip_rows: "Total" }, [ana], []],
  ["another encoding", Buffer.from("01João  0012\n", "latin1"), { encoding: "latin1" }, ["1|João|12"], []],
])("%s", async (_, content, read, good, reasons) => {
  const result = await sift(content, columns, { read });
  expect(joined(result)).toEqual(good);
  expect(result.reasons).toEqual(reasons);
});

test("a last text may be short or empty", async () => {
  const { k, v } = columns;
  expect(joined(await sift("01Ana\n02\n03Renata\n", { k, v }))).toEqual(["1|Ana", "2|", "3|Renata"]);
});

test("implied decimals and derived columns apply", async () => {
  const more = {
    n: { type: "decimal(6,2)", at: "9-12", implied_decimals: 2 },
    line: { type: "integer", derive: "dq_line" },
  };
  expect(joined(await sift("01Ana   1250\n", { ...columns, ...more }))).toEqual(["1|Ana|12.50|1"]);
});

test("a contract gives every column its characters, in order", () => {
  expect(() =>
    defineContract({
      name: "t",
      columns: { ...columns, k: { type: "text", at: "9-2" }, z: { type: "text" } },
    }),
  ).toThrow(/9-2 ends before it starts.*Give "z" its characters/s);
});

test.each([
  ["fixed-width", "01Ana   00x2\n", columns],
  [
    "nested JSON",
    '{"k":1,"v":"Ana","a":{"n":"00x2"}}',
    { k: { type: "integer" }, v: { type: "text" }, n: { type: "integer", path: "a.n" } },
  ],
])("a row of %s is corrected and replayed", async (_, content, columns) => {
  const contract = { name: "t", mode: "replace", breaker: { max_quarantined: "100%" }, columns };
  const [to, out] = [join(folder(), "db"), join(folder(), "fix.csv")];
  await load(contract, file("in.txt", content), { to, accept: true });
  await exportQuarantine({ on: to, table: "t", out });
  writeFileSync(out, readFileSync(out, "utf8").replace("00x2", "12"));
  await replay(contract, { to, from: out });
  expect(await sql("from t", { on: to })).toEqual([{ k: 1, v: "Ana", n: 12 }]);
});

test.each([
  [
    "id  name        amount\n1   Ana Silva    12,50\n22  Rui        1034,00\n",
    ['id: { type: integer, at: "1-4"', 'name: { type: text, at: "5-13"', 'at: "14-22"', "skip: 1"],
  ],
  ["00120260105ANA0001250\n00220260106RUI0000990\n", ['at: "1-21"']],
])("infer drafts positions and no separator for %j", async (content, texts) => {
  const input = file("in.txt", content);
  const { yaml } = await infer(input, { name: "t" });
  for (const text of texts) expect(yaml).toContain(text);
  expect(yaml).not.toContain("delimiter");
  expect((await check(file("t.yml", yaml), input)).tables.t).toMatchObject({ published: 2, quarantined: 0 });
});
