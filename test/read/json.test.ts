import fc from "fast-check";
import { expect, test } from "vitest";
import { withDecimalMark } from "../../src/read/value-text.js";
import { sift } from "../support/gate.js";

const text = { type: "text", nullable: true };
const columns = { k: { type: "integer" }, v: text };
const records = [
  { k: 1, v: "a" },
  { k: "x", v: "b" },
];
const lines = records.map((record) => JSON.stringify(record)).join("\n");

test.each([
  ["JSON Lines with old Mac line ends", lines.replaceAll("\n", "\r"), 2],
  ["an array with old Mac line ends", JSON.stringify(records, null, 1).replaceAll("\n", "\r"), 6],
  [
    "indented objects with old Mac line ends",
    records
      .map((each) => JSON.stringify(each, null, 1))
      .join("\n")
      .replaceAll("\n", "\r"),
    5,
  ],
  ["JSON Lines under comments", `# exported today\r\n// by hand\r\n\r\n${lines}`, 5],
  ["an array under a comment", `/* exported\n * today */ [\n${lines.replace("\n", ",\n")}]`, 4],
  ["JSON Lines among many empty lines", lines.replace("\n", "\n".repeat(500_000)), 500_001],
])("%s reads as the clean file does", async (_, content, line) => {
  expect(await sift(content, columns)).toMatchObject({ good: [records[0]], reasons: [`${line} k.type`] });
});

test("a line is a row exactly when it is a JSON object, however it differs from the lines before", async () => {
  const values = [
    "0",
    "-12.50",
    "1e5",
    "2E-3",
    '"a é"',
    '"\\u00e9\\n\\""',
    '""',
    "true",
    "false",
    "null",
    "[1]",
    '{"x":["}"]}',
  ];
  const marks = [...'"\\,:{}[] 0.-+eu\t\u0001', "", "\\ud800", "\\u0000"];
  const line = fc
    .tuple(
      fc.constantFrom(...values),
      fc.constantFrom(...values),
      fc.nat(40),
      fc.nat(1),
      fc.constantFrom(...marks),
    )
    .map(([a, b, at, cut, mark]) => {
      const whole = `{"a":${a},"b":${b}}`;
      return whole.slice(0, at) + mark + whole.slice(at + cut);
    });
  const sample = ['{"a":1,"b":1}', ...fc.sample(line, { seed: 8, numRuns: 5000 })];
  const { good, bad } = await sift(sample.join("\n"), { a: text, b: text }, { extra_columns: "drop" });

  const parse = (json) => {
    try {
      return Object.fromEntries(Object.entries(JSON.parse(json)).map(([key, value]) => [key.trim(), value]));
    } catch {}
  };
  const isCell = (value) => typeof value !== "string" || !(value.includes("\0") || /\p{Cs}/u.test(value));
  const isRow = (record) => record !== undefined && isCell(record.a) && isCell(record.b);
  expect(bad.map((row) => row.dq_line)).toEqual(
    sample.flatMap((json, index) => (isRow(parse(json)) ? [] : index + 1)),
  );
  const wanted = sample.map(parse).filter(isRow);
  const decoded = (cell, like) => (typeof like === "string" ? (cell ?? "") : JSON.parse(cell));
  expect(good.map(({ a, b }, index) => [decoded(a, wanted[index].a), decoded(b, wanted[index].b)])).toEqual(
    wanted.map(({ a = null, b = null }) => [a, b]),
  );
});

test("a nested value may span lines in an array, and not in JSON Lines", async () => {
  const nested = '{"k":1,"v":[1]}\n{"k":2,"v":[\n2]}\n{"k":"x","v":[3]}';
  expect((await sift(nested, columns)).reasons).toEqual(["2 json", "3 json", "4 k.type"]);
  expect(await sift(`[${nested.replaceAll("}\n", "},\n")}]`, columns)).toMatchObject({
    good: [{ v: "[1]" }, { v: "[\n2]" }],
    reasons: ["4 k.type"],
  });
});

test("records keep their cells and lines across blocks, long values and changing keys", async () => {
  const rows = Array.from({ length: 30_000 }, (_, k) => ({
    ...(k % 3 === 0 && { v: "é".repeat(k % 9000 === 0 ? 70_000 : 1 + (k % 50)) }),
    k: k === 29_999 ? "last" : k,
  }));
  const json = JSON.stringify(rows, null, 1);
  const { good, reasons } = await sift(json, columns);
  expect(good).toEqual(rows.slice(0, -1).map(({ k, v = null }) => ({ k, v })));
  expect(reasons).toEqual([`${json.split("\n").length - 3} k.type`]);
});

test("a respelled number has the same value, and no exponent", () => {
  const numbers = fc.double({ min: 1e-30, max: 1e30, noNaN: true });
  fc.assert(
    fc.property(numbers, fc.constantFrom(1, -1), (size, sign) => {
      const spelled = withDecimalMark((sign * size).toExponential(), ",");
      expect(spelled).toMatch(/^-?(0|[1-9]\d*)(,\d*[1-9])?$/);
      expect(Number(spelled.replace(",", "."))).toBe(sign * size);
    }),
    { seed: 8 },
  );
});
