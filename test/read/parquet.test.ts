import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { expect, test } from "vitest";
import { folder } from "../support/files.js";
import { sift } from "../support/gate.js";

async function siftBytes(values: string) {
  const path = join(folder(), "in.parquet");
  const duckdb = await (await DuckDBInstance.create()).connect();
  await duckdb.run(`copy (from (values ${values}) t(x)) to '${path}'`);
  return sift(readFileSync(path), { x: { type: "text", nullable: true } }, {}, "in.parquet");
}

test("text that Parquet stores as bytes keeps its characters", async () => {
  const { good } = await siftBytes(`(encode('São "Zé" \\ d''Ávila')), (null)`);
  expect(good).toEqual([{ x: `São "Zé" \\ d'Ávila` }, { x: null }]);
});

test("bytes that are no text refuse the file, with their row", async () => {
  const { error } = await siftBytes(`(encode('a')), (unhex('ff'))`);
  expect(error).toMatch(/in\.parquet:2: the column "x" holds bytes that are not UTF-8 text/);
});
