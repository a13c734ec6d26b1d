import fc from "fast-check";
import { expect, test } from "vitest";
import { expectConversions, FAILS, sift } from "../support/gate.js";

const failing = (...texts) => Object.fromEntries(texts.map((text) => [text, FAILS]));
const point = { read: { decimal: "." } };

test("integer", () =>
  expectConversions(
    { type: "integer" },
    {
      ...{
        "007": 7,
        "+5": 5,
        " 12 ": 12,
        "-3": -3,
        "(4)": -4,
        "2.0": 2,
        "1,234": 1234,
        "9007199254740993": "9007199254740993",
      },
      ...failing("1.5", "1e3", "1_000", "0x1F", "9223372036854775808", "12,34", "-", "١٢", "1 2"),
    },
    point,
  ));

test("decimal", () =>
  expectConversions(
    { type: "decimal(6,2)" },
    {
      ...{
        "1.5": "1.50",
        "1.500": "1.50",
        "-0.05": "-0.05",
        ".5": "0.50",
        "1,234.56": "1234.56",
        "9999.99": "9999.99",
        "-0.00": "0.00",
      },
      ...failing("1.005", "10000.00", "1e2", "NaN", "1_0.00", "1,23.45", "-", ".", "1.2.3", "9."),
    },
    point,
  ));

test("decimal comma", () =>
  expectConversions(
    { type: "decimal(9,2)" },
    {
      "(1.234,56)": "-1234.56",
      "1.234": "1234.00",
      "0,5": "0.50",
      "1 234,00": "1234.00",
      ...failing("19.90", "9,", "0.500", "1,234"),
    },
    { read: { decimal: "," } },
  ));

test("float", () =>
  expectConversions(
    { type: "float" },
    {
      "1.5": 1.5,
      "1e3": 1000,
      "-2E-2": -0.02,
      "0e5": 0,
      ...failing("NaN", "inf", "Infinity", "1e999", "1e-400", "1_0", "0x10"),
    },
    point,
  ));

test("boolean", () =>
  expectConversions(
    { type: "boolean" },
    { true: true, FALSE: false, Sim: true, NÃO: false, 0: false, ...failing("2", "maybe") },
  ));

test("date", () =>
  expectConversions(
    { type: "date" },
    {
      ...{
        "2024-02-29": "2024-02-29",
        "2024-1-2": "2024-01-02",
        "0232-01-01": "0232-01-01",
        "2024-03-01T00:00:00": "2024-03-01",
      },
      ...failing(
        "infinity",
        "epoch",
        "24-1-2",
        "2023-02-29",
        "0000-01-01",
        "2024-03-01 18:30:00",
        "  24-01-02",
        "-024-01-02",
      ),
    },
  ));

test("declared date formats", async () => {
  await expectConversions(
    { type: "date", date_format: "%Y%m%d" },
    { 20240101: "2024-01-01", 18991231: "1899-12-31", ...failing("2024011", "20241301", "00000000") },
  );
  await expectConversions(
    { type: "date", date_format: ["%d/%m/%Y", "%b/%Y"] },
    { "1/2/2024": "2024-02-01", "FEV/2024": "2024-02-01", ...failing("01/02/24", "013/2024") },
  );
});

test("timestamp", () =>
  expectConversions(
    { type: "timestamp" },
    {
      ...{
        "2024-01-02 03:04:05": "2024-01-02 03:04:05",
        "2024-01-02T03:04": "2024-01-02 03:04:00",
        "2024-01-02": "2024-01-02 00:00:00",
      },
      "2024-01-02 03:04:05.123456000": "2024-01-02 03:04:05.123456",
      ...failing(
        "2024-01-02T10:00:00-03:00",
        "2024-01-02 10:00:00Z",
        "2024-01-02 24:00:00",
        "2024-01-02 21:42:1 ",
        "2024-02-30 00:00:00",
        "2024-01-02 03:04:05.1234567",
      ),
    },
  ));

test("timestamptz", () =>
  expectConversions(
    { type: "timestamptz", timezone: "America/Sao_Paulo" },
    {
      ...{
        "2024-01-02T10:00Z": "2024-01-02 10:00:00+00",
        "2024-01-02 10:00:00 +0530": "2024-01-02 04:30:00+00",
      },
      ...{ "2024-01-02 10:00:00": "2024-01-02 13:00:00+00", "2018-11-04 00:30:00": FAILS },
      // The clocks showed the hour before this midnight twice.
      ...{ "2018-02-17 22:59:59": "2018-02-18 00:59:59+00", "2018-02-18 00:00:00": "2018-02-18 03:00:00+00" },
      ...{
        "2018-11-04 01:00:00": "2018-11-04 03:00:00+00",
        ...failing("2018-02-17 23:00:00", "2018-02-17 23:59:59"),
      },
    },
  ));

test("text is untouched unless a fix says otherwise", async () => {
  await expectConversions({ type: "text" }, { "007": "007", " a ": " a ", NULL: "NULL", "a\0b": FAILS });
  await expectConversions(
    {
      type: "text",
      nullable: true,
      trim: true,
      case: "upper",
      null_values: ["n/a"],
      pad: { width: 3, when: "\\d\\d" },
    },
    { " ab ": "AB", " n/a": null, "  ": null, 15: "015", 0: "0", "a\0b": "AB" },
    { read: { strip_nul: true } },
  );
});

test.each([
  ["cpf", ["111.444.777-35", "11144477735"], ["11144477736", "11111111111", "1114447773"]],
  [
    "cnpj",
    ["12ABC34501DE35", "00000000E08G12", "11.222.333/0001-81"],
    ["12abc34501de35", "11222333000180", "00000000000000"],
  ],
  ["email", ["a.b@example.com"], ["a@b", "a b@example.com"]],
  ["uuid", ["123e4567-e89b-12d3-a456-426614174000"], ["123e4567"]],
  ["url", ["https://example.com/a?b"], ["example.com"]],
  ["cep", ["01310-100", "01310100"], ["1310100"]],
  ["uf", ["SP", "TO"], ["XX", "sp"]],
])("is: %s", (is, good, bad) =>
  expectConversions(
    { type: "text", is },
    { ...Object.fromEntries(good.map((text) => [text, text])), ...failing(...bad) },
  ),
);

test("an undeclared spelling is decided by the values that can be read only one way", async () => {
  await expectConversions(
    { type: "date" },
    {
      "01/02/2026": "2026-02-01",
      "13/02/2026": "2026-02-13",
      "14/02/2026": "2026-02-14",
    },
  );
  await expectConversions(
    { type: "timestamp" },
    { "01/02/2026 1:05 PM": "2026-01-02 13:05:00", "02/13/2026": "2026-02-13 00:00:00" },
  );
  await expectConversions({ type: "decimal(9,3)" }, { "1.234": "1234.000", "2,5": "2.500" });
  const late = await sift(`d\n${"01/02/2026\n".repeat(3000)}${"13/02/2026\n".repeat(20)}`, {
    d: { type: "date" },
  });
  expect(late.good[0].d).toBe("2026-02-01");
  expect((await sift("d\n01/02/2026\n", { d: { type: "date" } })).error).toMatch(
    /"01\/02\/2026".* is ambiguous.*date_format: "%d\/%m\/%Y"/,
  );
  expect((await sift('n\n"1,000"\n', { n: { type: "integer" } })).error).toMatch(
    /"1,000".* is ambiguous.*decimal/,
  );
});

const near = (valid: fc.Arbitrary<string>) =>
  fc
    .tuple(valid, fc.nat(60), fc.constantFrom(..."0159-.: T+/;"))
    .map(([text, at, mark]) => (at < text.length ? text.slice(0, at) + mark + text.slice(at + 1) : text));
const times = fc.date({ min: new Date("1890-01-01"), max: new Date("2210-01-01"), noInvalidDate: true });

test.each([
  ["integer", fc.bigInt(-(10n ** 16n), 10n ** 16n).map(String)],
  ["decimal(9,2)", fc.integer().map((cents) => (cents / 100).toFixed(2))],
  ["timestamp", times.map((time) => time.toISOString().slice(0, 19).replace("T", " "))],
])("the reader's quick path agrees with the exact conversion: %s", async (type, valid) => {
  const content = `k,v\n${fc
    .sample(near(valid), { seed: 1, numRuns: 3000 })
    .map((text, k) => `${k},${text}`)
    .join("\n")}`;
  // A form fix, even one that changes nothing, turns the quick path off.
  const [quick, exact] = await Promise.all(
    [{ type }, { type, null_values: "none" }].map((v) => sift(content, { k: { type: "integer" }, v }, point)),
  );
  expect(quick.good.length).toBeGreaterThan(1000);
  expect(quick.good).toEqual(exact.good);
  const texts = content.split("\n");
  for (const row of quick.bad) expect(`${row.k},${row.v}`).toBe(texts[row.dq_line - 1]);
});

test("a cell's leading U+FEFF is kept", () =>
  expectConversions({ type: "text" }, { "\ufeffa": "\ufeffa", "\ufeff": "\ufeff" }));
