import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { check, defineContract, infer, load, replay, sql } from "../../src/index.js";
import { onEachDestination } from "../support/destinations.js";
import { file, folder } from "../support/files.js";
import { expectConversions, FAILS, sift } from "../support/gate.js";

const failing = (...texts) => Object.fromEntries(texts.map((text) => [text, FAILS]));
const money = { type: "decimal(12,2)" };
const comma = { read: { decimal: "," } };
const breaker = { max_quarantined: "100%", max_shrink: "100%" };
const DEBIT = "case right(v, 1) when 'D' then '-' when 'C' then '' end || left(v, -2)";

test.each<[string, object, Record<string, unknown>, object?]>([
  [
    "the usual currency",
    money,
    {
      ...{
        "R$ 1.000,50": "1000.50",
        "-R$ 2": "-2.00",
        "R$ -3": "-3.00",
        "(R$\u00a04,00)": "-4.00",
        "5 R$": "5.00",
      },
      ...{ "0": "0.00", "7": "7.00", ...failing("US$ 1,00", "R$ 1 R$", "R$") },
    },
  ],
  ["a stray currency", money, { 1: "1.00", 2: "2.00", ...failing("€3") }],
  ["two currencies", money, failing("1 EUR", "2 USD")],
  ["a unit", money, failing("1 TON", "2 TON")],
  ["a declared currency", { ...money, currency: "$" }, { $1: "1.00", ...failing("US$2", "€3", "€4") }],
  [
    "spaces and exponents",
    { type: "decimal(12,5)" },
    {
      "1 200": "1200.00000",
      "5e-05": "0.00005",
      "1,25E+02": "125.00000",
      ...failing("5e-06", "1e-400", "1,2E+05", "12 00"),
    },
  ],
  [
    "strip",
    { type: "text", strip: ["*", "**!"], nullable: true },
    { "**!a*b *": "a*b", "*": null, " a ": " a " },
  ],
  [
    "map and default, written plainly",
    { type: "decimal(9,3)", map: { free: 1.234, 1: 2, 2: 3 }, default: 0.5 },
    { free: "1.234", 1: "2.000", "": "0.500", "1.234": "1234.000", ...failing("x") },
    comma,
  ],
  ["a default of false", { type: "boolean", default: false }, { "": false, yes: true }],
  [
    "implied_decimals",
    { ...money, implied_decimals: 2, default: 1 },
    {
      "001250": "12.50",
      "-5": "-0.05",
      " 75-": "-0.75",
      "": "1.00",
      ...failing("12.50", "1 2", "9".repeat(19), "-1-"),
    },
    comma,
  ],
  [
    "parse",
    { ...money, parse: DEBIT, nullable: true },
    { "1.150,00 D": "-1150.00", "": null, ...failing("150,00") },
  ],
  ["parse that throws", { type: "text", parse: "cast(v as integer) + 1" }, { 1: "2", ...failing("x") }],
  [
    "round down",
    { type: "integer", round: "down" },
    { "1,99": 1, "-,5": 0, "1.234,5": 1234, "5e-05": 0, ...failing("x", "1e3", "9223372036854775808,1") },
  ],
  [
    "round half up",
    { type: "decimal(3,2)", round: "half_up" },
    { "-1.0050": "-1.01", "1.00499": "1.00", "9.9950": FAILS },
  ],
  [
    "rounded times",
    { type: "time", round: "half_up" },
    { "08:30:59.9999995": "08:31:00", "08:30:00.1234564": "08:30:00.123456", "23:59:59.9999999": FAILS },
  ],
  ["a rounded date", { type: "date", round: "down" }, { "31/01/2026 23:59": "2026-01-31" }],
  [
    "epoch_s",
    { type: "timestamp", date_format: "epoch_s" },
    {
      0: "1970-01-01 00:00:00",
      "-1.5": "1969-12-31 23:59:58.5",
      ...failing("1769855400000", "1.1234567", "1e9"),
    },
  ],
])("%s", (_, column, cases, more) => expectConversions(column, cases, more));

test("generated cells give the values that they were written from", async () => {
  const samples = fc.sample(fc.tuple(fc.integer(), fc.integer({ min: -9e12, max: 9e13 })), {
    seed: 1,
    numRuns: 400,
  });
  const decimal = (units, places) => (units / 10 ** places).toFixed(places).replace(/^-(?=[0.]*$)/, "");
  const brl = new Intl.NumberFormat("pt-BR", { style: "currency", currency: "BRL" });
  const eur = new Intl.NumberFormat("fr-FR", { style: "currency", currency: "EUR" });
  const lines = samples.map(([n, ms]) =>
    [
      brl.format(n / 100),
      eur.format(n / 100),
      n,
      (n / 1e12).toExponential(),
      decimal(n, 4),
      decimal(n, 4),
      ms,
    ].join(";"),
  );
  const { good } = await sift(["brl;eur;cents;tiny;down;up;at", ...lines].join("\n"), {
    ...{ brl: money, eur: money, cents: { ...money, implied_decimals: 2 }, tiny: { type: "decimal(14,12)" } },
    ...{ down: { ...money, round: "down" }, up: { ...money, round: "half_up" } },
    at: { type: "timestamptz", date_format: "epoch_ms" },
  });
  expect(good).toEqual(
    samples.map(([n, ms]) => ({
      ...{ brl: decimal(n, 2), eur: decimal(n, 2), cents: decimal(n, 2), tiny: decimal(n, 12) },
      down: decimal(Math.trunc(n / 100), 2),
      up: decimal(Math.sign(n) * Math.round(Math.abs(n) / 100), 2),
      at: new Date(ms)
        .toISOString()
        .replace("T", " ")
        .replace(/\.?0*Z/, "+00"),
    })),
  );
});

test("a derived column takes rules, and is not blamed for another cell", async () => {
  const { good, bad, reasons } = await sift(
    "1,2\n9,1\nx,1\n1,3\n1,7777\n",
    {
      a: { type: "integer" },
      share: { ...money, derive: "a / cast(b as tinyint)", max: 5 },
      b: { type: "integer" },
      line: { type: "text", derive: "dq_line || ':' || coalesce(share, 0)" },
    },
    { read: { header: false } },
  );
  expect(good).toEqual([{ a: 1, share: "0.50", b: 2, line: "1:0.50" }]);
  expect(reasons).toEqual(["2 share.max", "3 a.type", "4 share.type", "5 share.type"]);
  expect(bad[0].share).toBe("9.0");
  const given = await sift("a,b\n1,2\n", { a: { type: "integer" }, b: { type: "integer", derive: "a" } });
  expect(given.error).toContain('unexpected column "b"');
});

test.each([
  [{ type: "integer", implied_decimals: 2 }, "needs a decimal or float column"],
  [{ type: "text", round: "down" }, "round needs"],
  [{ type: "date", round: "half_up" }, 'only "round: down"'],
  [{ type: "integer", default: 0.5 }, "0.5 does not fit integer"],
  [{ type: "date", map: { never: "31/12/9999" } }, "expected a date"],
  [{ type: "text", case: "upper", map: { a: "b" } }, 'Write it as "A"'],
  [{ type: "date", date_format: ["epoch_s", "%Y%m%d"] }, "cannot be told"],
  [{ type: "text", derive: "'a'", header: "V" }, "header is for a cell of the file"],
  [{ type: "text", derive: "secret" }, '"secret" is sensitive'],
  [{ type: "integer", derive: "count(*) over ()" }, "sees one row"],
  [{ type: "text", parse: "secret" }, "use derive"],
  [{ type: "text", parse: "v || secret" }, "parse cannot run"],
  [{ type: "text", derive: "v" }, "derive cannot run"],
])("%j is refused", async (v, message) => {
  const columns = { secret: { type: "text", sensitive: true }, v };
  await expect(check({ name: "t", columns }, file("in.csv", "secret\na\n"))).rejects.toThrow(message);
});

onEachDestination((fresh) => {
  test("the page's example loads, with each fix counted", async () => {
    const page = readFileSync("docs/fixes.md", "utf8");
    const [input, contract, table] = [...page.matchAll(/```\w+\n(.*?)```/gs)].map((match) => match[1]);
    const to = await fresh();
    const { tables } = await load(file("c.yml", contract), file("in.csv", input), { to });
    const rows = await sql("select day, amount, fee, rate, active, net from statement order by day", {
      on: to,
    });
    expect(rows.map((row) => `${Object.values(row).join("  ")}\n`).join("")).toBe(table);
    expect(tables.statement.fixes).toEqual({
      ...{ "amount.parse": 2, "fee.implied_decimals": 2, "active.map": 2, "net.derive": 2 },
      ...{ "rate.strip": 1, "rate.default": 1, "rate.round": 1 },
    });
  });
});

test.each<[string, object, [original: string, edit: string, published: string | undefined][]]>([
  [
    "implied_decimals",
    { implied_decimals: 2 },
    [
      ["001250", "001250", "12.50"],
      ["0012X0", "001240", "12.40"],
      ["x", "12,30", "12.30"],
      ["x", "13", undefined],
    ],
  ],
  [
    "parse",
    { parse: DEBIT },
    [
      ["1,50 D", "1,50 D", "-1.50"],
      ["1,50 X", "1.500 D", "-1500.00"],
      ["x", "-150.25", "-150.25"],
    ],
  ],
  [
    "parse of digits",
    { parse: "v || '0'" },
    [
      ["x", "012", "120.00"],
      ["x", "12", undefined],
    ],
  ],
  [
    "currency and strip",
    { strip: "*" },
    [
      ["R$ 1,50", "R$ 1,50", "1.50"],
      ["R$ 1,5,", "R$ 1.500*", "1500.00"],
      ["R$ 2,25", "US$ 3", undefined],
    ],
  ],
])("under %s, an edit is converted once, also when the file is loaded again", async (_, more, cells) => {
  const contract = defineContract({
    name: "t",
    mode: "replace",
    breaker,
    ...comma,
    columns: {
      n: { type: "integer" },
      ok: { type: "text", in: ["yes"] },
      v: { ...money, ...more },
      twice: { ...money, derive: "2 * v" },
      origin: { type: "text", derive: "dq_source" },
    },
  });
  const input = file("in.csv", ["n;ok;v", ...cells.map(([cell], n) => `${n};no;${cell}`)].join("\n"));
  const to = join(folder(), "out");
  await load(contract, input, { to });
  const ids = await sql("select dq_id from quarantine.t order by dq_line", { on: to });
  const edits = cells.map(([, edit], n) => `${ids[n].dq_id};${n};yes;${edit};9;`);
  const from = file("fix.csv", ["dq_id;n;ok;v;twice;origin", ...edits].join("\n"));
  expect((await replay(contract, { to, from })).tables.t.notices.join()).toContain(
    "Derived cells are computed again",
  );
  const expected = cells.flatMap(([, , v]) => (v ? { v, twice: (2 * v).toFixed(2), origin: input } : []));
  const published = () => sql("select v, twice, origin from t order by n", { on: to });
  expect(await published()).toEqual(expected);
  expect((await load(contract, input, { to, force: true })).status).toBe("published");
  expect(await published()).toEqual(expected);
});

test("infer drafts currency and times, and says what a text column nearly was", async () => {
  const input = file(
    "in.csv",
    `price;opens;qty;born;none;rate;mixed;created
R$ 1.000,50;08:30;1 200;Jun 12 1998;-;5%;$1;1769855400
-R$ 1,00;17:00:05;3;Feb 3 2001;-;7%;€2;1769941800`,
  );
  const { yaml } = await infer(input, { name: "t" });
  expect(yaml.split("columns:\n")[1]).toBe(`  price: { type: "decimal(18,2)", currency: "R$" }
  opens: { type: time }
  qty: { type: integer }
  born: { type: text } # looks like a date: set the type, and date_format to "%b %d %Y"
  none: { type: text } # only "-" and the like here, so its type is unknown
  rate: { type: text } # numbers but for "%": set the type, and strip: "%"
  mixed: { type: text } # amounts, not all in one currency ($, €): for a number, set the type and "currency"
  created: { type: integer } # if these count from 1970, set the type to timestamptz, and date_format to epoch_s
`);
  expect((await check(file("t.yml", yaml), input)).tables.t.published).toBe(2);
});

onEachDestination((fresh) => {
  test("a corrected row that is quarantined again is not converted twice", async () => {
    const contract = (n = {}) =>
      defineContract({
        ...{ name: "t", mode: "replace", breaker, ...comma },
        columns: {
          n: { type: "integer", ...n },
          cents: { ...money, implied_decimals: 2 },
          owed: { ...money, parse: "'-' || replace(owed, ' D', '')" },
          day: { type: "date", date_format: "%d/%m/%Y" },
        },
      });
    const [to, input] = [await fresh(), file("in.csv", "n;cents;owed;day\n1;x;x;x\n")];
    const edit = async (cells, n) => {
      const [{ dq_id }] = await sql("select dq_id from quarantine.t", { on: to });
      return replay(contract(n), { to, from: file("fix.csv", `dq_id;n;cents;owed;day\n${dq_id};${cells}`) });
    };
    const published = () => sql("select n, cents, owed, day from t", { on: to });
    const row = { cents: "12.50", owed: "-3.00", day: "2026-01-31" };
    await load(contract(), input, { to });
    await edit("1;01250;3,00 D;31/01/2026", {});

    await load(contract({ min: 2 }), input, { to });
    await replay(contract(), { to });
    expect(await published()).toEqual([{ n: 1, ...row }]);

    await load(contract({ min: 3 }), input, { to });
    await edit("3;12.50;-3.00;2026-01-31", { min: 3 });
    expect(await published()).toEqual([{ n: 3, ...row }]);

    await load(contract({ min: 4 }), input, { to });
    await replay(contract(), { to });
    expect(await published()).toEqual([{ n: 3, ...row }]);
  });
});

test("a table keeps its currency through later loads and a rename, until the contract changes it", async () => {
  const to = join(folder(), "out");
  const send = (columns, ...cells) =>
    load(
      { name: "t", columns },
      cells.map((cell) => file("in.csv", `v\n${cell}\n`)),
      { to },
    );
  const refusal = {
    columns: ["v"],
    message: expect.stringContaining("in US$, and those before it are in R$"),
  };
  expect((await send({ v: money }, "R$ 1.50", "US$ 2.50")).refusal).toMatchObject(refusal);
  await send({ v: money }, "R$ 1.50");
  await send({ v: money }, "2.50");
  expect((await send({ v: money }, "US$ 3.50")).refusal).toMatchObject(refusal);
  const w = { ...money, renamed_from: "v" };
  expect((await send({ w }, "US$ 3.50")).status).toBe("refused");
  expect((await send({ w: { ...w, currency: "US$" } }, "US$ 3.50")).status).toBe("published");
});
