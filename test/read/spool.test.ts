import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import fc from "fast-check";
import { expect, test } from "vitest";
import { RowBlock } from "../../src/read/spool/row-block.js";
import { Spool } from "../../src/read/spool/spool.js";
import { folder } from "../support/files.js";

const cell = fc.oneof(
  fc.constant(""),
  fc.string({ unit: "grapheme" }),
  fc.nat(700).map((size) => "x".repeat(size)),
);
/** Rows that repeat, so that runs of one length and of empty cells cross blocks and groups. */
const run = fc.tuple(
  fc.tuple(cell, cell),
  fc.constantFrom(1, 2, 511, 513, 11_000),
  fc.constantFrom(1, 2, 300),
);

test("the engine reads back any cells and lines that were spooled", async () => {
  const duckdb = await (await DuckDBInstance.create()).connect();
  // So many columns make the groups small.
  const columns = Array.from({ length: 101 }, (_, index) => ({ name: `c${index}` }));
  const property = fc.asyncProperty(fc.array(run, { minLength: 1, maxLength: 6 }), async (runs) => {
    const spool = new Spool(join(folder(), "rows.parquet"), columns);
    const block = new RowBlock([0, 1], { addBlock: (cells, fields) => spool.addBlock(cells, fields, 0) });
    const expected = [];
    let line = 0;
    for (const [cells, times, step] of runs) {
      for (let time = 0; time < times; time++) {
        line += step;
        block.addRow(cells, line);
        expected.push([expected.length, line, ...cells.map((text) => text || null)]);
      }
    }
    block.flush();
    spool.finish();
    const read = await duckdb.runAndReadAll(`select dq_n, dq_line, c0, c1 from '${spool.path}'`);
    expect(JSON.stringify(read.getRows())).toBe(JSON.stringify(expected));
  });
  await fc.assert(property, { seed: 2027, numRuns: 20 });
});
