import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { load, sql } from "../../src/index.js";
import { freshDestination, onEachDestination } from "../support/destinations.js";
import { blocks, shell } from "../support/docs.js";
import { file, folder } from "../support/files.js";
import { hasPython, python } from "../support/python.js";

const types = {
  id: "integer",
  t: "text",
  d: "decimal(20,2)",
  f: "float",
  b: "boolean",
  day: "date",
  tm: "time",
  ts: "timestamp",
  tz: "timestamptz",
};
const contract = {
  name: "t",
  mode: "replace",
  columns: Object.fromEntries(Object.entries(types).map(([name, type]) => [name, { type, nullable: true }])),
};
const records = [
  {
    id: 1,
    t: '=1+1, "ã"\n<&>',
    d: "0.50",
    f: 0.1,
    b: true,
    day: "2026-01-31",
    tm: "08:30:00",
    ts: "2026-01-31 08:30:00.123",
    tz: "2026-01-31T08:30:00-03:00",
  },
  { id: 2 },
  {
    id: 9007199254740993n,
    t: "007",
    d: "123456789012345678.91",
    day: "1899-12-31",
    ts: "2026-01-31 08:30:00.123456",
  },
];

const READ = `
import sys, json, csv, openpyxl, pyarrow.parquet as pq
base = sys.argv[1]
table = pq.read_table(base + ".parquet")
sheet = openpyxl.load_workbook(base + ".xlsx").active
print(json.dumps({
  "types": [str(type) for type in table.schema.types],
  "parquet": [[str(value) for value in row.values()] for row in table.to_pylist()],
  "xlsx": [[f"{cell.data_type} {cell.value}" for cell in row if cell.value is not None] for row in sheet.iter_rows(min_row=2)],
  "csv": list(csv.reader(open(base + ".csv", encoding="utf-8-sig", newline=""))),
  "jsonl": [[repr(value) for value in json.loads(line).values()] for line in open(base + ".jsonl")],
}))`;

async function written(query, on) {
  const base = join(folder(), "result");
  const results = [];
  for (const format of ["csv", "parquet", "xlsx", "jsonl"])
    results.push(await sql(query, { on, out: `${base}.${format}` }));
  return { result: results[0], ...JSON.parse(await python(READ, base)) };
}

onEachDestination((fresh, kind) => {
  let on: string;
  beforeAll(async () => {
    on = await fresh();
    expect((await load(contract, records, { to: on })).tables.t.published).toBe(3);
  });

  test.skipIf(!hasPython)("pyarrow, openpyxl and Python read the exact values and types", async () => {
    const read = await written(
      "set timezone = 'Asia/Tokyo'; select *, sum(id) over () as \"ID\" from t order by 1 -- end",
      on,
    );
    const sum = "9007199254740996";
    expect(read.result).toMatchObject({
      rows: 3,
      notices: [expect.stringContaining('1 value of "t" got an apostrophe')],
    });
    expect(read.types.join()).toBe(
      "int64,string,decimal128(20, 2),double,bool,date32[day],time64[us],timestamp[us],timestamp[us, tz=UTC],decimal128(38, 0)",
    );
    const text = records[0].t;
    expect(read.parquet[0].join("|")).toBe(
      `1|${text}|0.50|0.1|True|2026-01-31|08:30:00|2026-01-31 08:30:00.123000|2026-01-31 11:30:00+00:00|${sum}`,
    );
    expect(read.parquet[2].slice(0, 3)).toEqual(["9007199254740993", "007", "123456789012345678.91"]);
    expect(read.xlsx.map((row) => row.join("|"))).toEqual([
      `n 1|s ${text}|n 0.5|n 0.1|b True|d 2026-01-31 00:00:00|d 08:30:00|d 2026-01-31 08:30:00.123000|d 2026-01-31 11:30:00|s ${sum}`,
      `n 2|s ${sum}`,
      `s 9007199254740993|s 007|s 123456789012345678.91|s 1899-12-31|s 2026-01-31 08:30:00.123456|s ${sum}`,
    ]);
    expect(read.csv.slice(0, 3).map((row) => row.join("|"))).toEqual([
      "id|t|d|f|b|day|tm|ts|tz|ID_10",
      `1|'${text}|0.50|0.1|true|2026-01-31|08:30:00|2026-01-31 08:30:00.123|2026-01-31 11:30:00+00|${sum}`,
      `2|||||||||${sum}`,
    ]);
    expect(read.jsonl[0].slice(2, 9).join("|")).toBe(
      "'0.50'|0.1|True|'2026-01-31'|'08:30:00'|'2026-01-31 08:30:00.123'|'2026-01-31 11:30:00+00'",
    );
    expect(read.jsonl[2].slice(0, 4)).toEqual([
      "9007199254740993",
      "'007'",
      "'123456789012345678.91'",
      "None",
    ]);
  });

  test("a result with no rows has its header, and a failure leaves the old file", async () => {
    const dir = folder({ "a.xlsx": "old" });
    await sql("select id, d from t where false", { on, out: join(dir, "b.csv") });
    expect(readFileSync(join(dir, "b.csv"), "utf8")).toBe("\ufeffid,d\n");
    const out = join(dir, "a.xlsx");
    await expect(sql("select cast(t as integer) from t", { on, out })).rejects.toThrow(
      /convert|invalid input/,
    );
    await expect(sql("select repeat('a', 32768) as x", { on, out })).rejects.toThrow('"x" has text longer');
    await expect(sql("select 1", { on, out: "a.xls" })).rejects.toThrow("--out takes a .csv");
    expect([readFileSync(out, "utf8"), readdirSync(dir)]).toEqual(["old", ["a.xlsx", "b.csv"]]);
    if (kind === "folder")
      await expect(sql("from t", { on, out: join(on, "t.parquet") })).rejects.toThrow("is where t is stored");
  });

  test("any text comes back from a parameter as it went in", async () => {
    const piece = fc.constantFrom(
      "'",
      "\\",
      '"',
      "$1",
      "$$",
      "--",
      "/*",
      "*/",
      ";",
      "\n",
      "\u00a0",
      "é",
      ")",
      " ",
    );
    const texts = fc.sample(
      fc.array(piece).map((pieces) => pieces.join("")),
      { numRuns: 200, seed: 1 },
    );
    const query = `select ${texts.map((_, index) => `$${index + 1} as c${index}`)}`;
    expect(Object.values((await sql(query, { on, params: texts }))[0])).toEqual(texts);
  });

  test("parameters have their types, and stand only outside strings and comments", async () => {
    const query = `select '$1' as "$2", $$ $1 $$ as b, 1-$n as c /* $9 */ from t -- $9
      where id in ($ids) and id = any($ids) and tz = $at and day = $day and b = $yes and $none is null limit $one`;
    const params = {
      n: -1,
      ids: [1, 2n],
      at: new Date("2026-01-31T11:30:00Z"),
      day: "2026-01-31",
      yes: true,
      none: null,
      one: 1,
    };
    expect(await sql(query, { on, params })).toEqual([{ $2: "$1", b: " $1 ", c: 2 }]);
    await expect(sql("select $1, $2", { on, params: [1] })).rejects.toThrow(
      'has $2, but "params" has no value',
    );
    await expect(sql("select '$1'", { on, params: [1] })).rejects.toThrow("which the query does not use");
    await expect(sql("select $1", { on, params: [{ text: "1" }] })).rejects.toThrow("$1 takes text");
  });
});

test.skipIf(!hasPython)("DuckDB's own types, and a statement that is no select", async () => {
  const on = await freshDestination("folder");
  await load(contract, records, { to: on });
  const read = await written(
    "select [1, 2] as l, interval 1 microsecond as i, 'nan'::double as f, '' as e",
    on,
  );
  expect(read.jsonl).toEqual([["[1, 2]", "'00:00:00.000001'", "'nan'", "''"]]);
  expect(read.parquet).toEqual([["[1, 2]", "00:00:00.000001", "nan", ""]]);
  expect(read.csv[1]).toEqual(["[1,2]", "00:00:00.000001", "nan", ""]);
  expect((await sql("describe t", { on, out: file("d.csv", "") })).rows).toBe(9);
});

test("an error quotes the query as it was written, or not at all", async () => {
  const on = join(folder({}), "warehouse");
  await load(contract, records, { to: on });
  const out = join(folder({}), "rows.csv");
  await expect(sql("select nope from t", { on, out })).rejects.toThrow("LINE 1: select nope from t");
  await expect(sql("select cast(t.t as int) from t", { on, out })).rejects.toThrow(
    /^Conversion Error(?!.*dq_result)/s,
  );
});

test("the examples of docs/queries.md", async () => {
  const cwd = folder({
    "orders.yml": blocks("docs/inbox.md", "yaml")[0],
    "example.mjs": blocks("docs/queries.md", "ts")[0].replace(
      '"crivo"',
      `"${pathToFileURL(resolve("dist/index.js"))}"`,
    ),
  });
  await load(join(cwd, "orders.yml"), file("a.csv", "id,amount\n1,10\n2,20\n"), {
    to: join(cwd, "warehouse"),
  });
  expect(shell(`${blocks("docs/queries.md", "sh")[0]}"${process.execPath}" example.mjs`, cwd)).toBe(
    "Wrote 2 rows to orders.xlsx.\n[ { id: 2 } ]\n2\n",
  );
});
