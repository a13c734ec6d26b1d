import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { RepeatFinder } from "../../src/database/repeat-finder.js";
import { seededRandom } from "../../src/demo/transactions.js";
import { folder } from "../support/files.js";

const random = seededRandom(1);
const below = (limit) => BigInt(Math.floor(random() * limit));

test.each([
  ["no rows", 0, () => 0n],
  ["a few rows", 40, () => below(30) - 15n],
  ["one digest throughout", 150_000, () => 0n],
  ["digests that differ only in their high half", 150_000, () => below(1e6) << 32n],
  ["digests that differ only in their low half", 150_000, () => -below(1e6)],
  ["digests that seldom repeat", 300_000, () => below(2 ** 31) * 0x1_0000_0001n],
])("finds the same repeats as a Map: %s", async (_, rowCount, next) => {
  const digests = BigInt64Array.from({ length: rowCount }, next);
  const rows = Int32Array.from(digests.keys());
  const counts = new Map();
  for (const digest of digests) counts.set(digest, (counts.get(digest) ?? 0) + 1);

  const path = join(folder(), "digests");
  const finder = new RepeatFinder(path, rowCount);
  const words = new Int32Array(digests.buffer);
  for (let start = 0; start < rowCount; start += 1000)
    finder.add(rows.subarray(start, start + 1000), words.subarray(2 * start, 2 * start + 2000));
  const bits = await finder.repeats();
  finder.close();

  const isMarked = (row) => ((bits[row >> 5] >> (row & 31)) & 1) === 1;
  expect([...rows.filter((row) => isMarked(row) !== counts.get(digests[row]) > 1)]).toEqual([]);
  expect(existsSync(path)).toBe(false);
});
