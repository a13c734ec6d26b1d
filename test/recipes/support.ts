import { join } from "node:path";
import { defineContract, load, sql } from "../../src/index.js";
import { file, folder } from "../support/files.js";

const sales = defineContract({
  name: "sales",
  mode: "replace",
  columns: { shop: { type: "text" }, amount: { type: "integer" } },
});

export function loadSales(to: string, rows = "a,1\na,2\nb,5\n") {
  return load(sales, file("sales.csv", `shop,amount\n${rows}`), { to });
}

/** Writes recipes into one folder, and returns a function from a name to its path. */
export function recipeFiles(texts: Record<string, string>) {
  const dir = folder(Object.fromEntries(Object.entries(texts).map(([name, text]) => [`${name}.sql`, text])));
  return (name: string) => join(dir, `${name}.sql`);
}

export async function rows(on: string, query: string) {
  return (await sql(query, { on })).map(Object.values);
}

export const TOTALS = `-- Sales by shop. More words.
drop table if exists totals;
create table totals as select shop, sum(amount) as total from sales group by shop;`;

export const BEST = `-- needs: totals
BEGIN;
DROP TABLE IF EXISTS Best CASCADE;
CREATE TABLE Best AS SELECT shop FROM totals ORDER BY total DESC LIMIT 1; -- it's the top; one row
CREATE INDEX best_shop ON best (shop);
COMMIT;`;
