import fc from "fast-check";
import { expect, test } from "vitest";
import { pathKeys, pathText } from "../../src/contract/positions.js";
import { check, infer } from "../../src/index.js";
import { file } from "../support/files.js";
import { sift } from "../support/gate.js";

const text = { type: "text", nullable: true };
const columns = { k: { type: "integer" }, v: text };
const records = [
  { k: 1, v: "a" },
  { k: 2, v: "b" },
];
const json = (value) => JSON.stringify(value, null, 1);

test("any keys make a path that reads back", () => {
  const key = fc.string({ unit: fc.constantFrom("a", ".", "\\", "[", "0", "]", "$"), maxLength: 4 });
  fc.assert(
    fc.property(fc.array(key, { minLength: 1, maxLength: 4 }), (keys) => {
      expect(pathKeys(pathText(keys))).toEqual(keys);
    }),
    { seed: 15, numRuns: 500 },
  );
});

test("paths give what JSON.parse gives, in any envelope", async () => {
  const value = fc.oneof(
    fc.constant(null),
    fc.string({ unit: fc.constantFrom("a", "é", '"', "]", "{"), minLength: 1 }),
  );
  const some = (shape) => fc.option(fc.record(shape, { requiredKeys: [], noNullPrototype: true }));
  const record = fc.record({
    a: some({ x: value, y: fc.jsonValue({ maxDepth: 1 }), b: some({ z: value }) }),
    list: fc.option(fc.array(value, { maxLength: 3 })),
  });
  const paths = {
    x: { ...text, path: "a.x" },
    z: { ...text, path: "a.b.z" },
    second: { ...text, path: "list[1]" },
  };
  await fc.assert(
    fc.asyncProperty(
      fc.array(record, { minLength: 150, maxLength: 150 }),
      fc.jsonValue(),
      fc.nat(1),
      async (items, noise, indent) => {
        const content = JSON.stringify({ before: noise, result: { items, after: [noise] } }, null, indent);
        const { good } = await sift(content, paths);
        expect(good).toEqual(
          items.map(({ a, list }) => ({ x: a?.x ?? null, z: a?.b?.z ?? null, second: list?.[1] ?? null })),
        );
      },
    ),
    { seed: 15, numRuns: 6 },
  );
});

test("records keep their lines after megabytes of other arrays", async () => {
  const other = Array.from({ length: 60_000 }, (_, index) => ({ note: "]}".repeat(10), index }));
  const content = json({ other, data: [...records, { k: "x" }], last: true });
  const { good, reasons, table } = await sift(content, columns);
  expect(good).toEqual(records);
  expect(reasons).toEqual([`${content.split("\n").indexOf('   "k": "x"')} k.type`]);
  expect(table.notices).toEqual([
    expect.stringMatching(/^JSON arrays with records that were not read: "other"/),
  ]);
});

const table = [["k", "v"], ...records.map(Object.values)];
const lines = (values) => values.map((each) => JSON.stringify(each)).join("\n");
test.each([
  ["an envelope with a key like a column's", json({ k: "request", data: records }), {}],
  ["pages, one a line", lines(records.map((record) => ({ data: [record] }))), {}],
  [
    "the named one of two arrays",
    json({ old: [{ k: 9 }], new: { items: records } }),
    { records: "new.items" },
  ],
  ["bare records, though an array is named", lines(records), { records: "data" }],
  ["arrays, one a line", lines([["Report"], [], ...table, table[0]]), {}],
  ["arrays in an envelope", json({ range: "A1:B3", values: table }), {}],
  ["arrays with no header", json({ data: table.slice(1) }), { records: "data", header: false }],
])("%s", async (_, content, read) => {
  expect(await sift(content, columns, { read })).toMatchObject({ good: records, reasons: [] });
});

test.each([
  [json({ old: records, new: records }), {}, 'Choose one of "old", "new" with "records"'],
  [json({ errors: [] }), {}, 'If the records are in "errors", name the array with "records"'],
  [
    lines([{ data: records }, { error: "slow down" }]),
    {},
    'in.csv:2: the JSON object that ends here has no records at "data"',
  ],
  [json({ data: records }), { records: "items" }, 'has no records at "items"'],
  [json({ data: records }).slice(0, -1), {}, "the JSON is cut short"],
  [json(table.slice(1)), {}, '"header: false"'],
])("%j is refused", async (content, read, message) => {
  expect((await sift(content, columns, { read })).error).toContain(message);
});

test("an array of the wrong length, or no array, is quarantined whole", async () => {
  const { good, bad, reasons } = await sift(lines([...table, [3], { k: 4 }]), columns);
  expect([good, reasons, bad[0].dq_raw]).toEqual([records, ["4 field_count", "5 json"], "[3]"]);
});

test("a path is exact, and what it passes by is named", async () => {
  const nested = {
    k: { type: "integer", path: "a.k" },
    a: { ...text, path: "a" },
    v: { ...text, path: "b.v" },
  };
  const record = (k, b) => ({ k: 9, a: { k }, b });
  const content = lines([record(1, { v: "a", V: "x" }), record(2, { v: "b", V: "x" }), record(3, "none")]);
  const { good, reasons, table } = await sift(content, nested, { extra_columns: "drop" });
  expect(good).toEqual(records.map((each) => ({ ...each, a: `{"k":${each.k}}` })));
  expect(reasons).toEqual(["3 json"]);
  expect(table.notices.join()).toContain('"k", "b.V"');
  expect((await sift(content, nested)).error).toContain('unexpected column "k"');
  expect((await sift('{"a":{"K":1},"b":null}', nested)).error).toContain('no record has the path "a.k"');
});

test("a program's objects are read by path", async () => {
  const contract = { name: "t", columns: { k: { type: "integer", path: "a.k" } } };
  expect((await check(contract, [{ a: { k: 1 } }])).tables.t).toMatchObject({ published: 1 });
});

test("infer drafts the envelope and each path", async () => {
  const features = [
    { p: 1, P: 2, properties: null },
    { p: 3, P: 4, properties: { mag: 2.5, "a.b": { c: [1] } } },
  ];
  const input = file("in.json", json({ links: [{ rel: "self" }], features }));
  const { yaml } = await infer(input, { name: "t" });
  for (const part of [
    "records: features",
    "p_2: { type: integer, path: P }",
    'path: "properties.mag"',
    'path: "properties.a\\\\.b.c"',
    'not read: "links"',
  ])
    expect(yaml).toContain(part);
  expect((await check(file("t.yml", yaml), input)).tables.t).toMatchObject({ published: 2, quarantined: 0 });
});
