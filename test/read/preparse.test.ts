import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import fc from "fast-check";
import { expect, test } from "vitest";
import { file, folder } from "../support/files.js";
import { sift } from "../support/gate.js";

const two = (most) => fc.nat(most).map((value) => String(value).padStart(2, "0"));
const year = fc.constantFrom("1899", "1900", "2000", "2023", "2024", "2100", "2199", "2200", "0000", "9999");
const day = (write) => fc.tuple(year, fc.oneof(two(13), fc.constant("02")), two(32)).map(write);
const clock = fc.tuple(two(24), two(60), two(60)).map((parts) => parts.join(":"));
const number = (mark) => fc.stringMatching(new RegExp(`^-?[0-9]{1,17}([${mark}][0-9]{1,3})?$`));
const money = (mark) => fc.stringMatching(new RegExp(`^-?[0-9]{1,5}[${mark}][0-9]{2}$`));
const iso = day((parts) => parts.join("-"));

/** The text as it is, or with one character changed. */
const spoilt = (texts) =>
  fc.oneof(
    { weight: 3, arbitrary: texts },
    fc
      .tuple(texts, fc.nat(), fc.constantFrom(..."/:-., 0aé", ""))
      .map(
        ([text, at, other]) => text.slice(0, at % text.length) + other + text.slice((at % text.length) + 1),
      ),
  );

/** Parquet's text reaches the engine as text, so it shows what a cell means without the reader's help. */
async function asParquet(csv: string) {
  const path = join(folder(), "in.parquet");
  const duckdb = await (await DuckDBInstance.create()).connect();
  await duckdb.run(
    `copy (from read_csv('${file("in.csv", csv)}', all_varchar = true, delim = ';')) to '${path}'`,
  );
  return readFileSync(path);
}

test.each([
  [{ type: "integer", null_values: ["-"] }, ".", number(".")],
  [{ type: "integer", null_values: ["0", "-1"] }, ".", fc.integer({ min: -2, max: 2 }).map(String)],
  [{ type: "decimal(6,2)", trim: true }, ".", money(".")],
  [{ type: "decimal(18,2)" }, ",", fc.oneof(number(","), money(","))],
  [{ type: "date", date_format: "%Y-%m-%d" }, ".", iso],
  [{ type: "date", date_format: "%Y%m%d", null_values: ["00000000"] }, ".", day((parts) => parts.join(""))],
  [
    { type: "date", date_format: "%Y%m%d", null_values: ["19000201"] },
    ".",
    fc.oneof(
      fc.constant("19000201"),
      day((parts) => parts.join("")),
    ),
  ],
  [
    { type: "date", date_format: ["%d/%m/%Y", "%m/%d/%Y"] },
    ".",
    day((parts) => parts.toReversed().join("/")),
  ],
  [{ type: "timestamp", date_format: "%Y-%m-%d" }, ".", fc.tuple(iso, clock).map((parts) => parts.join(" "))],
])(
  "a cell that travels as a value means what its text does, and keeps it: %j",
  async (column, decimal, texts) => {
    const cells = fc.sample(spoilt(texts), { seed: 2027, numRuns: 600 });
    const csv = ["k;v", ...cells.map((cell, k) => `${k % 3 === 0 ? "x" : k};${cell}`)].join("\n");
    const columns = { k: { type: "integer" }, v: { ...column, nullable: true } };
    const outcome = async (content, name) => {
      const { good, bad, table } = await sift(content, columns, { read: { decimal } }, name);
      return { good, bad: bad.map((row) => [row.v, row.dq_error_log]), fixes: table.fixes };
    };
    const fromText = await outcome(await asParquet(csv), "in.parquet");
    expect(fromText.good.length).toBeGreaterThan(50);
    expect(await outcome(csv, "in.csv")).toEqual(fromText);
  },
);
