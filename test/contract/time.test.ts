import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { defineContract, exportQuarantine, load, replay, sql } from "../../src/index.js";
import { onEachDestination } from "../support/destinations.js";
import { file, folder } from "../support/files.js";
import { expectConversions, FAILS } from "../support/gate.js";
import { hasPython, python } from "../support/python.js";

const columns = { id: { type: "integer" }, opens: { type: "time", min: "06:00", unique: true } } as const;
const contract = defineContract({ name: "t", breaker: { max_quarantined: "100%" }, columns });
const INPUT = "id,opens\n1,08:30:00\n2,23:59:59.25\n3,5:00\n";

test("a time of day takes no duration, day or offset", () =>
  expectConversions(
    { type: "time", date_format: "%H%M%S" },
    {
      ...{ "08:30:00": "08:30:00", " 8:30 ": "08:30:00", "12:05 am": "00:05:00", "183015": "18:30:15" },
      ...Object.fromEntries(
        ["24:00:00", "37:15:00", "23:59:60", "08:61:00", "21:42:1 ", "8", " ", "08:30Z", "2026-01-02 08:30"]
          .concat("08:30:00.1234567")
          .map((text) => [text, FAILS]),
      ),
    },
  ));

test("a time's bounds and format are checked", () => {
  const define = (more) => () => defineContract({ name: "t", columns: { v: { type: "time", ...more } } });
  expect(define({ min: "25:00" })).toThrow("expected a time such as 08:30");
  expect(define({ min: "10:00", max: "09:00:30" })).toThrow("no value can meet both");
  expect(define({ date_format: "%Y %H" })).toThrow("is no time of day");
});

onEachDestination((fresh) => {
  test("times are published, corrected and compared with stored ones", async () => {
    const to = await fresh();
    await load(contract, file("a.csv", INPUT), { to });
    const out = join(folder(), "fix.csv");
    await exportQuarantine({ on: to, table: "t", out });
    writeFileSync(out, readFileSync(out, "utf8").replace("3,5:00", "3,5:00 PM"));
    await replay(contract, { to, from: out });
    const { tables } = await load(contract, file("b.csv", "id,opens\n4,17:00\n"), { to });
    expect(tables.t.failures).toMatchObject([{ check: "unique" }]);
    expect(await sql("select opens from t where opens > time '08:00:00' order by id", { on: to })).toEqual(
      ["08:30:00", "23:59:59.25", "17:00:00"].map((opens) => ({ opens })),
    );
  });
});

test("a CSV folder keeps the type", async () => {
  const to = join(folder(), "out");
  await load(contract, file("a.csv", INPUT), { to, format: "csv" });
  expect(await sql("select typeof(opens) as type, opens from t where id = 2", { on: to })).toEqual([
    { type: "TIME", opens: "23:59:59.25" },
  ]);
});

test.skipIf(!hasPython)("pyarrow and fastparquet read a time", async () => {
  const to = join(folder(), "out");
  await load({ name: "t", mode: "replace", columns }, file("a.csv", INPUT.replace("3,5:00\n", "")), { to });
  const script = `import sys, fastparquet, pyarrow.parquet as pq
print(pq.read_table(sys.argv[1])["opens"][1], fastparquet.ParquetFile(sys.argv[1]).to_pandas()["opens"][1])`;
  expect(await python(script, join(to, "t.parquet"))).toBe("23:59:59.250000 0 days 23:59:59.250000\n");
});
