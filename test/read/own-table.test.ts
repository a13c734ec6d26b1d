import { expect, test } from "vitest";
import { defineContract, load, sql } from "../../src/index.js";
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
