import { join } from "node:path";
import { expect, test } from "vitest";
import { defineContract, load, sql } from "../../src/index.js";
import { ThreadedSpool } from "../../src/read/spool/threaded-spool.js";
import { freshDestination } from "../support/destinations.js";
import { file, folder } from "../support/files.js";

test("an input large enough for a second thread keeps its values, lines and order, and so do those after it", async () => {
  const note = (k) => (k === 777 ? "é".repeat(3_000_000) : `${k} "é"`.padEnd(90, "."));
  const lines = Array.from(
    { length: 300_000 },
    (_, k) => `${k === 250_000 ? "x" : k},"${note(k).replaceAll('"', '""')}"`,
  );
  const inputs = [
    file("large.csv", `k,note\n${lines.join("\n")}`),
    file("small.jsonl", '{"k":300000,"note":"last"}'),
  ];
  const to = await freshDestination("folder");
  await load(
    defineContract({ name: "t", columns: { k: { type: "integer" }, note: { type: "text" } } }),
    inputs,
    { to },
  );
  const odd = `select k, length(note) as length from t where note <> rpad(k || ' "é"', 90, '.')`;
  expect(await sql(odd, { on: to })).toEqual([
    { k: 777, length: 3_000_000 },
    { k: 300_000, length: 4 },
  ]);
  expect(await sql("select count(*) as n from t", { on: to })).toEqual([{ n: 300_000 }]);
  expect(await sql("select k, dq_line from quarantine.t", { on: to })).toEqual([
    { k: "x", dq_line: 250_002 },
  ]);
});

test("a failure to write in the second thread reaches the reader with its cause", async () => {
  const spool = new ThreadedSpool(join(folder(), "missing/rows.parquet"), [{ name: "a" }]);
  spool.expectedBytes = 1e9;
  spool.addBlock(
    {
      bytes: Buffer.alloc(32, "a").subarray(0, 2),
      bounds: Int32Array.of(0, 1),
      width: 1,
      rows: 1,
      lines: Int32Array.of(1),
    },
    [0],
    0,
  );
  await expect(spool.finish().finally(() => spool.close())).rejects.toMatchObject({
    code: "ENOENT",
    syscall: "open",
  });
});
