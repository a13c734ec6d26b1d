import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { dateFormat, wholeValuePattern } from "../../src/contract/odcs/patterns.js";
import { failureLabel } from "../../src/gate/result.js";
import { check, load, readContract, sql } from "../../src/index.js";
import { crivo } from "../support/cli.js";
import { freshDestination } from "../support/destinations.js";
import { file, folder } from "../support/files.js";

const odcs = (schema: object[], more = {}) =>
  file(
    "c.odcs.yaml",
    stringify({ apiVersion: "v3.1.0", kind: "DataContract", version: "1.0.0", schema, ...more }),
  );

/** Checks a CSV against one object, and returns what failed, with its rows. */
async function verdicts(object: object, csv: string, more = {}) {
  const { tables, error } = await check(odcs([{ name: "t", ...object }], more), file("t.csv", csv), {});
  const table = Object.values(tables)[0];
  if (!table) throw new Error(error);
  return {
    rows: Object.fromEntries(table.failures.map((failure) => [failureLabel(failure), failure.rows])),
    batch: table.objections
      .filter(({ check }) => check !== "max_quarantined")
      .map(({ check, onFail }) => `${check} ${onFail}`),
    table,
  };
}

test("the page's example loads through the command, and lists what it cannot run", async () => {
  const page = readFileSync("docs/odcs.md", "utf8");
  const cwd = folder({
    "orders.odcs.yaml": /```yaml\n([\s\S]*?)```/.exec(page)?.[1] ?? "",
    "orders.csv": "id,amount,currency\n1,9.90,BRL\n2,5,\n3,0,EUR\n",
  });
  const { code, stdout } = await crivo(["load", "orders.odcs.yaml", "orders.csv", "--to", "out"], { cwd });
  expect([code, stdout]).toEqual([0, expect.stringContaining("3 read, 2 published, 1 quarantined")]);
  expect(stdout).toContain(/^Not run, .*/m.exec(page)?.[0]);
  expect(await sql("select amount from orders order by id", { on: `${cwd}/out` })).toEqual([
    { amount: "9.90" },
    { amount: "5.00" },
  ]);
});

test.each([
  [{ logicalType: "number" }, "float"],
  [{ logicalType: "number", physicalType: "NUMERIC(12, 3)" }, "decimal(12,3)"],
  [{ logicalType: "number", physicalType: "int4" }, "integer"],
  [{ physicalType: "bigint" }, "integer"],
  [{ physicalType: "interval" }, "text"],
  [{ logicalType: "date" }, "date"],
  [{ logicalType: "date", physicalType: "timestamp" }, "timestamp"],
  [{ logicalType: "date", logicalTypeOptions: { format: "dd/MM/yyyy HH:mm" } }, "timestamp"],
  [{ logicalType: "timestamp" }, "timestamptz"],
  [{ logicalType: "timestamp", physicalType: "timestamp_ntz" }, "timestamp"],
  [{ logicalType: "timestamp", logicalTypeOptions: { timezone: false } }, "timestamp"],
])("%j is %s", async (property, type) => {
  const { columns } = await readContract(odcs([{ name: "t", properties: [{ name: "x", ...property }] }]));
  expect(columns[0]).toMatchObject({ type, nullable: { value: true } });
});

test("a property's options are row rules", async () => {
  const typed = (name: string, logicalType: string, logicalTypeOptions: object) => ({
    name,
    logicalType,
    logicalTypeOptions,
  });
  const properties = [
    { name: "The id", physicalName: "id", logicalType: "integer", primaryKey: true },
    typed("code", "string", { pattern: "B\\d", maxLength: 4 }),
    typed("old", "integer", { minimum: 0, exclusiveMinimum: true, maximum: 9, exclusiveMaximum: false }),
    typed("step", "number", { multipleOf: 0.1 }),
    typed("byte", "integer", { format: "u8" }),
    typed("day", "date", { format: "dd/MM/yyyy", exclusiveMaximum: "2026-02-01" }),
    { ...typed("mail", "string", { format: "email" }), required: true, classification: "restricted" },
  ];
  const { rows, table } = await verdicts(
    { properties },
    "the id,code,old,step,byte,day,mail\n1,AB1C,9,0.3,255,31/01/2026,a@b.co\n2,,,,,,c@d.co\n3,AAAAA,0,0.35,256,01/02/2026,me\n,,,,,,\n4,,1,,,,\n",
  );
  expect(rows).toEqual({
    ...{ "code.pattern": 1, "code.max_length": 1, "old.gt": 1, "step.multipleOf": 1, "byte.format": 1 },
    ...{ "day.lt": 1, "mail.is": 1, "mail.not_null": 1 },
  });
  expect([table.published, table.notices, table.sensitive]).toEqual([2, [], ["mail"]]);
});

test("a metric that must be 0 finds rows; any other limit judges the batch", async () => {
  const csv = "a,b\nx,1\nx,1\nn/a,2\n,3\ny,4\n";
  const run = (quality: object[], ofObject: object[] = []) =>
    verdicts(
      {
        properties: [
          { name: "a", quality },
          { name: "b", logicalType: "integer" },
        ],
        quality: ofObject,
      },
      csv,
    );
  const metrics = [
    { metric: "nullValues" },
    { metric: "missingValues", arguments: { missingValues: [null, "n/a"] } },
    { metric: "invalidValues", arguments: { validValues: ["x", "n/a"], pattern: "^.$" } },
    { metric: "duplicateValues" },
  ];
  const strict = await run(metrics.map((rule) => ({ ...rule, mustBe: 0, severity: "warning" })));
  expect(strict.rows).toEqual({
    "a.nullValues": 1,
    "a.missingValues": 2,
    "a.invalidValues": 2,
    "a.duplicateValues": 2,
  });
  expect(strict.table.published).toBe(5);

  const exact = await run(
    metrics.map((rule, index) => ({ ...rule, mustBe: [20, 40, 40, 20][index], unit: "percent" })),
    [
      { metric: "rowCount", mustBeBetween: [5, 6] },
      { metric: "duplicateValues", arguments: { properties: ["a", "b"] }, mustBe: 1 },
    ],
  );
  expect([exact.rows, exact.batch]).toEqual([{}, []]);

  const broken = await run(
    [{ rule: "nullCheck", mustBeLessThan: 1 }],
    [{ name: "size", metric: "rowCount", mustBeGreaterThan: 1, mustBeLessThan: 5, severity: "info" }],
  );
  expect(broken.batch).toEqual(["a.nullValues stop", "size warn"]);
});

test("a SQL rule reads the batch by the object's name or its placeholders", async () => {
  const run = (query: string, mustBe: unknown) =>
    verdicts(
      {
        physicalName: "t_1",
        properties: [{ name: "v", logicalType: "integer", quality: [{ type: "sql", query, mustBe }] }],
      },
      "v\n1\n2\n600\n",
    );
  expect((await run("select count(*) from T where v >= 500;", 0)).batch).toEqual(["v.sql stop"]);
  expect((await run("select sum({property}) = 603 from {object} -- all", true)).batch).toEqual([]);
  await expect(run("select count(*) from elsewhere", 0)).rejects.toThrow(
    /c\.odcs\.yaml:\d+:\d+: .*elsewhere/,
  );
});

test("relationships go by names or ids to the tables' stored names", async () => {
  const path = odcs([
    {
      id: "s",
      name: "shops",
      physicalName: "shop",
      properties: [{ id: "k", name: "code", physicalName: "cd" }, { name: "uf" }],
    },
    {
      name: "sales",
      properties: [{ name: "shop", relationships: [{ to: "schema/s/properties/k" }] }, { name: "uf" }],
      relationships: [{ from: ["sales.shop", "sales.uf"], to: ["shops.code", "shops.uf"] }],
    },
  ]);
  await expect(readContract(path)).rejects.toThrow(
    /several objects. Choose one of "shops", "sales".*FILE#shops/,
  );
  const to = await freshDestination("folder");
  await load(`${path}#shops`, file("shops.csv", "cd,uf\na,SP\n"), { to });
  const { tables } = await load(`${path}#sales`, file("sales.csv", "shop,uf\na,SP\na,RJ\nb,\n"), {
    to,
    accept: true,
  });
  expect(tables.sales?.failures.map(({ message, example }) => [message, example.line])).toEqual([
    ["must be in shop (cd)", 4],
    ["must be in shop (cd, uf)", 3],
  ]);
});

test("a latency is freshness", async () => {
  const slaProperties = [{ property: "latency", value: 4, unit: "d", element: "t.day" }];
  const { batch } = await verdicts(
    { properties: [{ name: "day", logicalType: "date" }] },
    "day\n2020-01-01\n",
    { slaProperties },
  );
  expect(batch).toEqual(["day.freshness stop"]);
});

test("all that cannot run is listed with its line", async () => {
  const quality = [
    { type: "custom", engine: "soda" },
    { metric: "entropy", mustBe: 0 },
    { metric: "nullValues", mustBeAbout: 1, severity: "warning" },
    { type: "sql", query: "select 1; drop table t", mustBe: 0, severity: "info" },
  ];
  const properties = [
    { name: "a", owner: "x", logicalTypeOptions: { format: "ipv6" }, quality },
    {
      name: "b",
      logicalType: "array",
      items: {},
      logicalTypeOptions: { maxItems: 3 },
      relationships: [{ to: "other.yaml#x.y" }],
    },
  ];
  const { notRun } = await readContract(
    odcs([{ name: "t", properties }], { slaProperties: [{ property: "retention", value: 3 }] }),
  );
  expect(notRun?.map((line) => line.replace(/^Not run, .*\.yaml:\d+:\d+: /, ""))).toEqual([
    '"owner", "format" of a.',
    "the type array of b, which is kept as text.",
    '"items", "maxItems" of b.',
    "the rule custom on a: it is for another engine (soda).",
    "the rule entropy on a: crivo knows no such metric.",
    "the rule nullValues on a: the standard has no operator mustBeAbout.",
    "the rule sql on a: its query must be a single select.",
    "the relationship to other.yaml#x.y: it lies in another file, or in a nested property.",
    'the service levels "retention", which no batch can show.',
  ]);
});

test.each([
  [{ clasification: "restricted" }, 'a has the unknown key "clasification". Did you mean "classification"?'],
  [{ logicalTypeOptions: { maxLenght: 3 } }, 'Did you mean "maxLength"?'],
  [{ logicalTypeOptions: { pattern: "a(?!b)" } }, "a rule on a cannot run: its pattern has a lookaround"],
  [
    { quality: [{ metric: "nulValues", mustBe: 0 }] },
    "nulValues on a cannot run: crivo knows no such metric",
  ],
  [{ quality: [{ metric: "nullValues", mustBeAbout: 1 }] }, "cannot run: the standard has no operator"],
  [
    { quality: [{ query: "select 1; select 2", mustBe: 0 }] },
    "cannot run: its query must be a single select",
  ],
])("%j would stop no row, so the file is refused", (keys, message) =>
  expect(readContract(odcs([{ name: "t", properties: [{ name: "a", ...keys }] }]))).rejects.toThrow(message),
);

test("a classified nested property makes its column sensitive, and crivo's own pattern wins", async () => {
  const items = { properties: [{ name: "ssn", classification: "restricted" }] };
  const customProperties = [{ property: "crivo", value: { pattern: "a+" } }];
  const properties = [
    { name: "a", logicalType: "array", items },
    { name: "b", logicalTypeOptions: { pattern: "a(?!b)" }, customProperties },
  ];
  const [a, b] = (await readContract(odcs([{ name: "t", properties }]))).columns;
  expect([a.sensitive, b.sensitive, b.pattern.value]).toEqual([true, undefined, "a+"]);
});

test("codes keep their zeros, and a file that cannot be a contract is refused at its line", async () => {
  const read = (text: string) => readContract(file("c.yaml", `apiVersion: v3.2.0\n${text}`));
  const property = (keys: string) =>
    read(`schema:\n  - name: t\n    properties:\n      - { name: a, ${keys} }\n`);
  expect((await property("enum: [{ value: 01 }, { value: 1.10 }]")).columns[0]?.in?.value).toEqual([
    "01",
    "1.10",
  ]);
  await expect(property("required: maybe")).rejects.toThrow(/c\.yaml:5:20: required: expected true or false/);
  await expect(
    property("logicalType: integer, logicalTypeOptions: { minimum: 5, maximum: 1 }"),
  ).rejects.toThrow(/c\.yaml:5:9: no value can meet/);
  await expect(read("")).rejects.toThrow(/has no schema/);
  await expect(readContract(odcs([], { apiVersion: "v2.2.2" }))).rejects.toThrow(/versions 3\.x/);
});

test("a pattern made whole accepts what the standard's would find", () => {
  const pieces = fc.constantFrom("a", "b", "^", "$", "|", "(a|b)", "b+", "\\$", "\\\\", "[ab]?");
  const texts = fc.string({ unit: fc.constantFrom("a", "b", "$", "\\"), maxLength: 4 });
  fc.assert(
    fc.property(fc.array(pieces, { minLength: 1, maxLength: 5 }), texts, (parts, text) => {
      const whole = wholeValuePattern(parts.join(""))?.replaceAll("(?s:", "(?:");
      expect(new RegExp(`^(?:${whole})$`).test(text)).toBe(new RegExp(parts.join("")).test(text));
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test.each([
  ["YYYY-MM-DDTHH:mm:ss.SSSZ", "%Y-%m-%dT%H:%M:%S.%f%z"],
  ["d 'de' MMMM 'de' yyyy", "%d de %B de %Y"],
  ["EEE, dd/MM/yyyy", undefined],
  ["HH:mm", undefined],
])("the date pattern %s", (pattern, format) => expect(dateFormat(pattern)).toBe(format));

test("a limit of 0.0 quarantines each faulty row, as 0 does", async () => {
  const yaml = `apiVersion: v3.1.0
schema: [{ name: t, properties: [{ name: a, quality: [{ metric: nullValues, unit: percent, mustBe: 0.0 }] }] }]`;
  const { rules } = await readContract(file("c.odcs.yaml", yaml));
  expect(rules).toMatchObject([{ column: "a", sql: '("a" is not null)' }]);
});
