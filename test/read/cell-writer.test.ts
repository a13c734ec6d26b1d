import fc from "fast-check";
import { expect, test } from "vitest";
import { CellWriter } from "../../src/read/formats/xlsx/cell-writer.js";
import { cellText } from "../../src/read/formats/xlsx/cells.js";
import { RowBlock } from "../../src/read/spool/row-block.js";

const block = new RowBlock([0], { addBlock() {} });
const writer = new CellWriter(block);

function written(cell) {
  block.length = 0;
  writer.write(0, cell);
  return block.bytes.toString("utf8", 0, block.length);
}

test("a number is written as its shortest decimal", () => {
  const short = fc
    .tuple(fc.oneof(fc.integer(), fc.maxSafeInteger()), fc.nat(6))
    .map(([digits, places]) => Number(`${digits}e-${places}`));
  fc.assert(
    fc.property(fc.oneof(short, fc.double({ noNaN: true })), (value) => written(value) === cellText(value)),
    { seed: 1, numRuns: 5000 },
  );
  expect([-0, 0.0001, -10.05, 2 ** 31, 0.1 + 0.2].map(written).join(" ")).toBe(
    "0 0.0001 -10.05 2147483648 0.30000000000000004",
  );
});

test("a date is written as ISO text, without a time or a fraction that is zero", () => {
  const dates = fc.date({ min: new Date("0001-01-01"), max: new Date("9999-12-31"), noInvalidDate: true });
  fc.assert(
    fc.property(dates, fc.constantFrom(1, 1000, 86_400_000), (date, step) => {
      const milliseconds = Math.floor(date.getTime() / step) * step;
      const iso = new Date(milliseconds).toISOString().replace(/(T00:00:00)?\.000Z|Z/, "");
      return written({ kind: "date", milliseconds }) === iso.replace("T", " ");
    }),
    { seed: 1, numRuns: 2000 },
  );
});
