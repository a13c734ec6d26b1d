import { expect, test } from "vitest";
import { load, sql } from "../../src/index.js";
import { onEachDestination } from "../support/destinations.js";
import { file } from "../support/files.js";

onEachDestination((fresh) => {
  test("a failing cell of 60 MB is quarantined whole in 1.5 GB, and shortened in the log", async () => {
    const contract = { name: "t", columns: { v: { type: "text", max_length: 10, pattern: "a" } } };
    const input = file("a.csv", `v\n${"x".repeat(60e6)}\n${"a\n".repeat(20)}`);
    const to = await fresh();
    const { tables } = await load(contract, input, { to, memory: "1500MB" });
    expect(tables.t).toMatchObject({ published: 20, quarantined: 1 });
    const [row] = await sql("select length(v) as length, dq_error_log from quarantine.t", { on: to });
    expect(row.length).toBe(60e6);
    expect(JSON.parse(row.dq_error_log).map(({ value }) => value)).toEqual(
      Array(2).fill(`${"x".repeat(1000)}...`),
    );
  }, 120_000);
});
