import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { defineContract, exportQuarantine, load, replay, sql } from "../../src/index.js";
import { freshDestination, hasPostgres } from "../support/destinations.js";
import { file } from "../support/files.js";

const contract = defineContract({
  name: "t",
  columns: {
    fee: { type: "decimal(8,2)", implied_decimals: 2 },
    grams: { type: "integer", parse: "cast(grams as integer) * 1000" },
    day: { type: "date", parse: "cast(strptime(day, '%Y.%j') as date)" },
    twice: { type: "decimal(9,2)", derive: "fee * 2" },
  },
});

async function copied(table: string) {
  const to = await freshDestination("duckdb");
  await load(contract, table, { to });
  return sql("select concat_ws(' ', fee, grams, day, twice) as row from t", { on: to });
}

const EXPECTED = [{ row: "12.50 2000 2026-02-01 25.00" }];

test.each(hasPostgres ? ["duckdb", "postgres"] : ["duckdb"])(
  "a contract reads its own table in %s unchanged",
  async (kind) => {
    const to = await freshDestination(kind);
    await load(contract, file("t.csv", "fee,grams,day\n001250,2,2026.032\n"), { to });
    expect(await copied(`${to}#t`)).toEqual(EXPECTED);
  },
);

test("a table's column of another type still gets its fix", async () => {
  const to = await freshDestination("duckdb");
  const columns = { fee: { type: "integer" }, grams: { type: "text" }, day: { type: "text" } };
  await load(defineContract({ name: "t", columns }), file("t.csv", "fee,grams,day\n1250,2,2026.032\n"), {
    to,
  });
  expect(await copied(`${to}#t`)).toEqual(EXPECTED);
});

test("a replay does not convert a table's values again, after a rename or an edit either", async () => {
  const [source, to] = [await freshDestination("duckdb"), await freshDestination("duckdb")];
  const rows = "fee,grams,day\n001250,2,2026.032\n001350,3,2026.033\n001450,4,2026.034\n";
  await load(contract, file("t.csv", rows), { to: source });
  const limited = (name, max) => ({
    name: "t",
    breaker: { max_quarantined: "100%" },
    columns: {
      fee: { type: "decimal(8,2)", implied_decimals: 2 },
      [name]: {
        type: "integer",
        parse: `cast(${name} as integer) * 1000`,
        max,
        ...(name !== "grams" && { renamed_from: "grams" }),
      },
    },
    extra_columns: "drop",
  });
  await load(limited("grams", 2000), `${source}#t`, { to });
  await replay(limited("weight", 3000), { to });
  const out = file("fix.csv", "");
  await exportQuarantine({ on: to, out, force: true });
  writeFileSync(out, readFileSync(out, "utf8").replace("14.50,4000", "1450,2500"));
  await replay(limited("weight", 3000), { to, from: out });
  expect(await sql("select fee, weight from t order by weight", { on: to })).toEqual([
    { fee: "12.50", weight: 2000 },
    { fee: "1450.00", weight: 2500 },
    { fee: "13.50", weight: 3000 },
  ]);
});
