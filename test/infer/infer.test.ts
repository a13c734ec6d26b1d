import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { seededRandom } from "../../src/demo/transactions.js";
import { check, infer, load, readContract, sql } from "../../src/index.js";
import { crivo } from "../support/cli.js";
import { duckdb } from "../support/duckdb.js";
import { file, folder } from "../support/files.js";
import { workbook, zipped } from "../support/workbook.js";

function orders(seed) {
  const random = seededRandom(seed);
  const below = (limit) => Math.floor(random() * limit);
  return Array.from({ length: 200 }, (_, row) => ({
    "Order ID": seed * 1000 + row,
    CEP: String(below(1e8)).padStart(8, "0"),
    Preço: below(seed * 500_000) / 100,
    weight: random() * 3,
    status: ["open", "paid", "void"][below(3)],
    paid: random() < 0.5,
    day: new Date(Date.UTC(2026, seed, 1 + below(28))),
    seen: new Date(Date.UTC(2026, seed, 1 + below(28), below(24), below(60), 1 + below(59))),
    note: random() < 0.3 ? null : `said "${below(1e4)}", twice; no more`,
  }));
}

const iso = (value) =>
  value instanceof Date ? value.toISOString().replace(/(T00:00:00)?\.000Z/, "") : value;
const plain = (rows) =>
  rows.map((row) => Object.fromEntries(Object.entries(row).map(([key, value]) => [key, iso(value)])));
const grid = (rows) => [Object.keys(rows[0]), ...rows.map(Object.values)];
const delimited = (rows, mark, spell = iso) =>
  grid(rows)
    .map((row) =>
      row
        .map((cell) =>
          String(spell(cell) ?? "").replace(/^.*".*$/, (text) => `"${text.replaceAll('"', '""')}"`),
        )
        .join(mark),
    )
    .join("\r\n");
const brazilian = (cell) =>
  cell instanceof Date
    ? iso(cell)
        .replace(/(\d+)-(\d+)-(\d+)T?/, "$3/$2/$1 ")
        .trim()
    : typeof cell === "number"
      ? String(cell).replace(".", ",")
      : cell;
const jsonLines = (rows) =>
  plain(rows)
    .map((row) => JSON.stringify(row))
    .join("\n");

const FORMATS = {
  csv: (rows) => file("orders.csv", delimited(rows, ",")),
  "csv with a title, semicolons and decimal commas": (rows) =>
    file(
      "orders_2026-03.csv",
      `\ufeffPedidos;;;;;;;;\r\n\r\n${delimited(rows, ";", brazilian)}\r\nTotal;;1,5;;;;;;`,
    ),
  "gzipped tsv": (rows) => file("orders.tsv.gz", gzipSync(delimited(rows, "\t"))),
  zip: async (rows) => file("orders.zip", await zipped({ "inner.txt": delimited(rows, "|") })),
  json: (rows) => file("orders.json", JSON.stringify(plain(rows), null, 2)),
  jsonl: (rows) => file("orders.jsonl", jsonLines(rows)),
  xlsx: async (rows) =>
    file("orders.xlsx", await workbook({ About: [["Made daily"]], Data: [["Orders"], [], ...grid(rows)] })),
  async parquet(rows) {
    const [source, on] = [file("rows.jsonl", jsonLines(rows)), folder()];
    const typed = `select * replace ("Preço"::decimal(18,2) as "Preço", seen::timestamp as seen) from '${source}'`;
    await duckdb(`copy (${typed}) to '${on}/orders.parquet'`);
    return join(on, "orders.parquet");
  },
};

const contractOf = async (input, options?) =>
  readContract(file("contract.yml", (await infer(input, options)).yaml));

test.each(Object.entries(FORMATS))(
  "the contract for %s accepts the file and another like it",
  async (_, write) => {
    const [today, tomorrow] = [await write(orders(1)), await write(orders(2))];
    const contract = await contractOf(today);
    expect(contract).toMatchObject({ name: "orders", key: { value: ["order_id"] } });
    expect(
      contract.columns.map(({ name, type, nullable }) => `${name} ${type}${nullable.value ? "?" : ""}`),
    ).toEqual([
      ...[
        "order_id integer",
        "cep text",
        "preco decimal(18,2)",
        "weight float",
        "status text",
        "paid boolean",
      ],
      ...["day date", "seen timestamp", "note text?"],
    ]);
    expect(contract.columns[4].in?.value).toEqual(["open", "paid", "void"]);
    const to = folder();
    for (const input of [today, tomorrow])
      expect((await load(contract, input, { to })).tables.orders).toMatchObject({
        read: 200,
        published: 200,
      });
    const [{ CEP, Preço, day }] = orders(2);
    expect(await sql("select cep, preco, day from orders where order_id = 2000", { on: to })).toEqual([
      { cep: CEP, preco: Preço.toFixed(2), day: iso(day) },
    ]);
  },
);

const lineFor = async (name, values) =>
  (await infer(file("t.csv", [`${name};other`, ...values.map((value) => `${value};x`)].join("\n")))).yaml
    .split("\n")
    .at(-3)
    ?.trim();
const many = (value) => Array.from({ length: 3001 }, (_, row) => (row === 2500 ? value : row + 1));

test.each(
  [
    ["n", many("007"), "n: { type: text } # a code: a number would lose its leading zeros"],
    ["n", many("2.5"), 'n: { type: "decimal(18,2)" }'],
    ["n", many("N/A"), 'n: { type: integer, null_values: "N/A", nullable: true }'],
    ["n", many("ten"), 'n: { type: text } # integer but for values such as "ten"'],
    ["n", many("x").map((value) => (value === "x" ? 5 : "")), "n: { type: integer, nullable: true }"],
    ["cpf", ["12345678909", "52998224725"], "cpf: { type: text } # a code, not a quantity"],
    ["n", ["1,234", "2,500"], 'n: { type: text } # "1,234" is ambiguous'],
    ["n", ["1.234,50", "(2,50)"], 'n: { type: "decimal(18,2)" }'],
    ["d", ["01/02/2026", "03/04/2026"], 'd: { type: text } # "01/02/2026" is ambiguous'],
    ["d", ["01/02/2026", "03/14/2026"], 'd: { type: date, date_format: "%m/%d/%Y" }'],
    ["d", ["2026-02-28", "2026-02-30"], 'd: { type: text } # date but for values such as "2026-02-30"'],
    ["d", ["2026-02-28T10:00:00Z", "2026-02-28 10:00:00-03:00"], "d: { type: timestamptz }"],
    ["dt_ref", ["20260228", "20260301"], 'dt_ref: { type: date, date_format: "%Y%m%d" }'],
    ["dq_id", ["a", "b"], "src_dq_id: { type: text, header: dq_id }"],
  ].map(([name, values, line]) => [line, name, values]),
)("%s", async (line, name, values) => {
  expect((await lineFor(name, values))?.replace(/^"n"/, "n")).toContain(line);
});

test("a file with no header goes by position, and one column keeps its decimal comma", async () => {
  expect(await contractOf(file("t.csv", "1;2,5;a\n2;3,5;b"))).toMatchObject({
    read: { header: false, delimiter: ";", decimal: "," },
    columns: [{ name: "column_1", type: "integer" }, { type: "decimal(18,2)" }, { type: "text" }],
  });
  expect((await contractOf(file("t.csv", "price\n2,5\n3,5"))).columns).toMatchObject([
    { name: "price", type: "decimal(18,2)" },
  ]);
});

test("whatever the labels and cells, the contract accepts its own file", async () => {
  const label = fc.string({ unit: fc.constantFrom(..."aZ é#:{,'\"ç_中"), maxLength: 4 });
  const cell = fc.constantFrom(
    "",
    "1",
    "-2",
    "007",
    "1.5",
    "1,5",
    "1,234",
    "1e5",
    "NA",
    " ",
    "yes",
    "x",
    "2026-01-31",
    "31/01/2026",
    "01/02/2026 10:00",
    "9".repeat(20),
  );
  const column = fc.tuple(label, fc.array(cell, { minLength: 2, maxLength: 2 }));
  await fc.assert(
    fc.asyncProperty(fc.array(column, { minLength: 20, maxLength: 20 }), async (columns) => {
      const rows = [0, 1].map((row) =>
        Object.fromEntries(columns.map(([name, cells], index) => [`${name}c${index}`, cells[row]])),
      );
      const input = file("t.csv", delimited(rows, ";"));
      expect((await check(await contractOf(input), input)).tables.t).toMatchObject({
        read: 2,
        quarantined: 0,
      });
    }),
    { seed: 6, numRuns: 6, endOnFailure: true },
  );
});

test("the command prints the contract, and names the cause for a file in another encoding", async () => {
  const input = file("clientes.csv", Buffer.from("Código;Situação\n01;ativo\n", "latin1"));
  expect(await crivo(["infer", input])).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringMatching(/not UTF-8.*--encoding/),
  });
  expect((await crivo(["infer", input, "--encoding", "windows-1252"])).stdout).toMatch(
    /encoding: windows-1252\n.*situacao: \{ type: text \}/s,
  );
});

test("a bank statement's closing balance is no row, and its labels become plain names", async () => {
  const text = "Data;Nº Doc;Saldo\n30/03/2026;A1;1,50\n31/03/2026;A2;2,50\n;;\nSaldo final;;2,50\n";
  const { yaml, read } = await infer(file("extrato.csv", text));
  expect(read).toBe(2);
  expect(yaml).toMatch(
    /skip_rows: "Saldo final".*data: \{ type: date.*no_doc: \{ type: text, header: "Nº Doc" \}/s,
  );
});
