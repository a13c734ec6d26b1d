import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { expect, test } from "vitest";
import { defineContract, infer, load, loadTables, sql } from "../../src/index.js";
import { freshDestination, onEachDestination } from "../support/destinations.js";
import { file, folder } from "../support/files.js";
import { sift } from "../support/gate.js";
import { hasPython, python } from "../support/python.js";

async function parquet(query: string) {
  const path = join(folder(), "in.parquet");
  const duckdb = await (await DuckDBInstance.create()).connect();
  await duckdb.run(`copy (${query}) to '${path}'`);
  return readFileSync(path);
}

async function siftBytes(values: string) {
  const bytes = await parquet(`from (values ${values}) t(x)`);
  return sift(bytes, { x: { type: "text", nullable: true } }, {}, "in.parquet");
}

test("text that Parquet stores as bytes keeps its characters", async () => {
  const { good } = await siftBytes(`(encode('São "Zé" \\ d''Ávila')), (null)`);
  expect(good).toEqual([{ x: `São "Zé" \\ d'Ávila` }, { x: null }]);
});

test("bytes that are no text refuse the file, with their row", async () => {
  const { error } = await siftBytes(`(encode('a')), (unhex('ff'))`);
  expect(error).toMatch(/in\.parquet:2: the column "x" holds bytes that are not UTF-8 text/);
});

test("a variant's objects and arrays become JSON, and its plain values their text", async () => {
  const { good } = await siftBytes(`({a: ['x, y']}::variant), ('text'::variant), (null)`);
  expect(good).toEqual([{ x: '{"a":["x, y"]}' }, { x: "text" }, { x: null }]);
});

test("a field named file_row_number is data, and numbers no row", async () => {
  const { good, reasons } = await sift(await parquet("select 0 as file_row_number, unnest([1, 2, 2]) as x"), {
    file_row_number: { type: "integer" },
    x: { type: "integer", unique: true },
  });
  expect(good).toEqual([{ file_row_number: 0, x: 1 }]);
  expect(reasons).toEqual(["2 x.unique", "3 x.unique"]);
});

test("Parquet and text in one run keep their own order, spellings, lines and cells", async () => {
  const inputs = [
    file("a.parquet", await parquet("from (values (1, 1.5), (2, 2.5), (5, -1)) t(k, v)")),
    file("b.csv", "k;v\n2;9,50\n3;1.234,50\n6;-2,00\n"),
    file("c.parquet", await parquet("from (values ('3.25', 3), ('4.25', 4)) t(v, k)")),
  ];
  const contract = defineContract({
    name: "t",
    key: "k",
    keep: "first",
    breaker: { max_quarantined: "100%" },
    columns: { k: { type: "integer" }, v: { type: "decimal(9,2)", min: 0 } },
  });
  const on = await freshDestination("folder");
  await load(contract, inputs, { to: on });
  const rows = async (query) => (await sql(query, { on })).map((row) => Object.values(row).join(" "));
  expect(await rows("select k, v from t order by k")).toEqual(["1 1.50", "2 2.50", "3 1234.50", "4 4.25"]);
  expect(await rows("select parse_filename(dq_source), dq_line, v from quarantine.t order by all")).toEqual([
    "a.parquet 3 -1.0",
    "b.csv 2 9,50",
    "b.csv 4 -2,00",
    "c.parquet 1 3.25",
  ]);
});

test.skipIf(!hasPython)(
  "what the engine would round or wrap is read whole, or refused by its column",
  async () => {
    const dir = folder();
    await python(
      `import sys, pyarrow as pa, pyarrow.parquet as pq
from datetime import datetime
from decimal import Decimal
def save(name, x, **options):
    pq.write_table(pa.table({"before": [{"a": 1, "b": [2]}] * len(x), "x": x}), f"{sys.argv[1]}/{name}", **options)
old = dict(use_deprecated_int96_timestamps=True)
save("late", pa.array([datetime(9999, 12, 31, 0, 0, 0, 1), None]), **old)
save("beyond", pa.array([0, 4 * 10**14], pa.timestamp("ms")), **old)
save("nanos", pa.array([1769855400123456789], pa.timestamp("ns", "UTC")))
save("wide", pa.array([[Decimal("1.5")]], pa.list_(pa.decimal256(50, 2))))
save("split", pa.array([Decimal("1.5")]), use_dictionary=False, column_encoding={"x": "BYTE_STREAM_SPLIT"})`,
      dir,
    );
    const read = (name, columns = { x: { type: "text", nullable: true } } as object) =>
      sift(readFileSync(join(dir, name)), columns, { extra_columns: "drop" }, "in.parquet");
    expect((await read("late")).good).toEqual([{ x: "9999-12-31 00:00:00.000001" }, { x: null }]);
    expect((await read("nanos")).good).toEqual([{ x: "2026-01-31 10:30:00.123456789+00" }]);
    expect((await read("beyond")).error).toContain(':2: the column "x" holds a timestamp outside the years');
    expect((await read("wide")).error).toContain('the column "x" is a decimal of 50 digits');
    expect((await read("split")).error).toContain('the column "x" has the BYTE_STREAM_SPLIT encoding');
    expect((await read("wide", { before: { type: "text" } })).good).toEqual([{ before: '{"a":1,"b":[2]}' }]);
  },
);

const whole = await parquet("select range as x from range(3000)");
const sound = file("sound.parquet", whole);
const cut = file("cut.parquet", whole.subarray(0, -30));
const damaged = file("damaged.parquet", Buffer.from(whole).fill(255, 5, 200));

test("infer refuses a damaged page in plain words", async () => {
  await expect(infer(damaged)).rejects.toThrow("cannot be read: it is cut short, damaged, or uses");
});

onEachDestination((fresh) => {
  test.each([
    ["cut", [cut]],
    ["damaged", [damaged]],
    ["damaged", [sound, damaged]],
  ])("a %s file is refused by name, also while another table is staged", async (name, inputs) => {
    const contract = (table) => defineContract({ name: table, columns: { x: { type: "integer" } } });
    const jobs = [
      { contract: contract("a"), inputs: file("a.csv", `x\n${"1\n".repeat(100_000)}`) },
      { contract: contract("b"), inputs },
    ];
    expect((await loadTables(jobs, { to: await fresh() })).error).toMatch(
      new RegExp(`${name}\\.parquet: the Parquet file cannot be read: .*\\. Export it again\\.$`),
    );
  });
});
