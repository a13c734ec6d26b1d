import { join } from "node:path";
import { expect, test } from "vitest";
import { defineContract, erase, load, recipe } from "../../src/index.js";
import { freshDestination } from "../support/destinations.js";
import { file } from "../support/files.js";
import { hasPython, python } from "../support/python.js";
import { assembling, useThreads } from "../support/threads.js";

const TYPES = {
  id: "integer",
  big: "integer",
  few: "integer",
  x: "float",
  name: "text",
  kind: "text",
  flag: "boolean",
  day: "date",
  clock: "timestamp",
  instant: "timestamptz",
  small: "decimal(9,2)",
  medium: "decimal(18,4)",
  large: "decimal(38,10)",
};

/** Python makes the values, so that what the readers find is compared with nothing of crivo's. */
const ROWS = `
import csv, json, math, random, sys
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

r = random.Random(7)
moment = lambda: datetime(1900, 1, 1) + timedelta(microseconds=r.randrange(6 * 10**15))
decimal = lambda digits, scale: Decimal(f"{r.randrange(1 - 10**digits, 10**digits)}e-{scale}")
makers = dict(
    big=lambda: r.randrange(-2**63, 2**63) >> r.randrange(60),
    few=lambda: r.randrange(5),
    x=lambda: r.uniform(-1, 1) * 10 ** r.randrange(-30, 30),
    name=lambda: "n" + "".join(r.choices('abç€😀 ,"', k=r.randrange(20))) + ".",
    kind=lambda: r.choice(["a", "é", "long one"]),
    flag=lambda: r.random() < 0.5,
    day=lambda: moment().date(),
    clock=moment,
    instant=lambda: moment().replace(tzinfo=timezone.utc),
    small=lambda: decimal(9, 2),
    medium=lambda: decimal(18, 4),
    large=lambda: decimal(38, 10),
)
rows = [dict(id=n, **{k: make() if r.random() < 0.95 else None for k, make in makers.items()}) for n in range(100_000)]
bad = [dict(id=f"bad {r.random()}") for _ in range(5_000)]
mixed = [each for n, row in enumerate(rows) for each in ([row] if n % 20 else [row, bad[n // 20]])]
`;

const WRITE = `${ROWS}
with open(sys.argv[1], "w", newline="") as out:
    writer = csv.DictWriter(out, rows[0])
    writer.writeheader()
    writer.writerows({k: format(v, "f") if isinstance(v, Decimal) else v for k, v in row.items()} for row in mixed)
`;

const READ = `${ROWS}
import fastparquet, pandas, pyarrow.parquet

def same(found, true):
    if true is None: return pandas.isna(found)
    # fastparquet gives decimals as floats, dates as timestamps, and instants in UTC with no zone.
    if isinstance(true, Decimal) and isinstance(found, float): return math.isclose(found, true, rel_tol=1e-14)
    if type(true) is date and isinstance(found, datetime): return found == pandas.Timestamp(true)
    if isinstance(found, pandas.Timestamp) and true.tzinfo: return found.tz_localize("UTC") == true
    return found == true

def report(path, true):
    meta = pyarrow.parquet.read_metadata(path)
    chunks = [meta.row_group(g).column(c) for g in range(meta.num_row_groups) for c in range(meta.num_columns)]
    def equal(column):
        return [k for k in true[0] if all(same(v, row[k]) for v, row in zip(column(k), true, strict=True))]
    table, frame = pyarrow.parquet.read_table(path), fastparquet.ParquetFile(path).to_pandas()
    def has_statistics(k):
        start = 0
        for chunk in (chunk for chunk in chunks if chunk.path_in_schema == k):
            cells, start, found = true[start:start + chunk.num_values], start + chunk.num_values, chunk.statistics
            values = [row[k] for row in cells if row[k] is not None]
            if (found.min, found.max, found.null_count) != (min(values), max(values), len(cells) - len(values)): return False
        return True
    return dict(
        writer=meta.created_by.split()[0],
        statistics=[k for k in true[0] if has_statistics(k)],
        encodings=sorted({name for chunk in chunks for name in chunk.encodings}),
        pyarrow=equal(lambda k: table[k].to_pylist()),
        fastparquet=equal(lambda k: frame[k].tolist()),
    )

print(json.dumps([report(path, true) for path, true in zip(sys.argv[1:], [rows, rows, bad])]))
`;

test.skipIf(!hasPython).each([
  ["DuckDB", useThreads],
  ["crivo", assembling],
])(
  "pyarrow and fastparquet read equal values from a table that %s wrote, a recipe's table and a quarantine",
  async (writer, setLimits) => {
    setLimits({ batchBytes: 0, minPieceBytes: 8 << 20 });
    const [to, input] = [await freshDestination("folder"), file("in.csv", "")];
    const columns = Object.fromEntries(
      Object.entries(TYPES).map(([name, type]) => [name, { type, nullable: true }]),
    );
    await python(WRITE, input);
    const { tables } = await load(defineContract({ name: "t", mode: "replace", columns }), input, { to });
    expect(tables.t).toMatchObject({ published: 100_000, quarantined: 5_000 });
    await recipe(file("copied.sql", "create table copied as select * from t order by id;"), { on: to });

    const paths = ["t.parquet", "copied.parquet", "quarantine/t.parquet"].map((path) => join(to, path));
    const readWhole = (names, index) => ({
      writer: index === 0 ? writer : "DuckDB",
      // RLE is that of the NULLs.
      encodings: expect.toSatisfy((used) => used.every((name) => /^(PLAIN(_DICTIONARY)?|RLE)$/.test(name))),
      statistics: names,
      pyarrow: names,
      fastparquet: names,
    });
    expect(JSON.parse(await python(READ, ...paths))).toEqual(
      [Object.keys(TYPES), Object.keys(TYPES), ["id"]].map(readWhole),
    );
  },
  180_000,
);

test.skipIf(!hasPython)("all files of a table have one schema, whichever of them have NULLs", async () => {
  const to = await freshDestination("folder");
  const columns = { k: { type: "integer", min: 1 }, a: { type: "text", nullable: true } } as const;
  const contract = defineContract({ name: "t", columns });
  await load(contract, file("a.csv", "k,a\n1,x\n2,y\n-1,bad\n"), { to, batch: "a", accept: true });
  await load(contract, file("b.csv", "k,a\n3,\n4,z\n-2,\n1,2,3\n"), { to, batch: "b", accept: true });
  await erase("t", { on: to, match: { a: "y" } });
  const script = `import sys, glob, fastparquet, pyarrow.parquet as pq
for path in sys.argv[1:]:
    assert len({str(pq.read_schema(each)) for each in glob.glob(path + "/*.parquet")}) == 1
    print(*sorted(fastparquet.ParquetFile(path).to_pandas()["a"].fillna("-")))`;
  expect(await python(script, join(to, "t"), join(to, "quarantine/t"))).toBe("- x z\n- - bad\n");
});
