import { expect } from "vitest";
import { defineContract, load, sql } from "../../src/index.js";
import { freshDestination } from "./destinations.js";
import { file } from "./files.js";

/** Loads one file with the breaker open, and returns both sides. Each reason reads `line column.check`. */
export async function sift(content: string | Uint8Array, columns, more = {}, name = "in.csv") {
  const breaker = { max_quarantined: "100%", max_shrink: "100%" };
  const contract = defineContract({ name: "t", mode: "replace", breaker, columns, ...more });
  const on = await freshDestination("folder");
  const result = await load(contract, file(name, content), { to: on });
  if (result.status !== "published")
    return { ...result, table: result.tables.t, good: [], bad: [], reasons: [] };
  const rows = await sql(
    "select (select list(t) from t) as good, (select list(q order by dq_line) from quarantine.t q) as bad",
    { on },
  );
  const [good, bad] = [rows[0].good ?? [], rows[0].bad ?? []];
  const reasons = bad.flatMap((row) =>
    JSON.parse(row.dq_error_log).map(
      ({ column, check }) => `${row.dq_line} ${column ? `${column}.` : ""}${check}`,
    ),
  );
  return { ...result, table: result.tables.t, good, bad, reasons };
}

/** What each text becomes in a column: its published value, or FAILS. */
async function convert(texts: string[], column, more = {}) {
  const lines = texts.map((text, k) => `${k},"${text.replaceAll('"', '""')}"`);
  const { good, error } = await sift(
    ["k,v", ...lines].join("\n"),
    { k: { type: "integer" }, v: column },
    more,
  );
  if (error) throw new Error(error);
  return Object.fromEntries(
    texts.map((text, k) => [text, (good.find((row) => row.k === k) ?? { v: FAILS }).v]),
  );
}

export const FAILS = "<fails>";

export async function expectConversions(column, cases: Record<string, unknown>, more = {}) {
  expect(await convert(Object.keys(cases), column, more)).toEqual(cases);
}
