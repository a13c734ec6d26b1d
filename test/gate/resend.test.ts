import { expect, test } from "vitest";
import { defineContract, load, sql } from "../../src/index.js";
import { freshDestination, onEachDestination } from "../support/destinations.js";
import { file } from "../support/files.js";

const contract = defineContract({ name: "t", columns: { v: { type: "text" } } });
const csv = (value) => file("in.csv", `v\n${value}`);
const values = async (on) => (await sql("select v from t order by v", { on })).map((row) => row.v);

onEachDestination((fresh) => {
  test("a retry of a file does not undo its corrected re-send, unless it names a batch", async () => {
    const to = await fresh();
    const { batch } = (await load(contract, csv("first"), { to })).tables.t;
    await load(contract, csv("second"), { to, batch });
    await load(contract, csv("third"), { to, batch });
    expect((await load(contract, [csv("first"), csv("second")], { to })).status).toBe("unchanged");
    expect(await values(to)).toEqual(["third"]);
    await load(contract, csv("second"), { to, batch: "other" });
    await load(contract, csv("first"), { to, batch });
    expect(await values(to)).toEqual(["first", "second"]);
  });
});

test("names that differ only in letter case are one table's, even under force", async () => {
  const to = await freshDestination("duckdb");
  await load(contract, csv("first"), { to });
  const other = defineContract({ name: "T", columns: { v: { type: "text" } } });
  await expect(load(other, csv("second"), { to, force: true })).rejects.toThrow(
    /already has t, and a name is unique/,
  );
});
