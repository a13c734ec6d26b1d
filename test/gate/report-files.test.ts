import { renameSync } from "node:fs";
import { expect, test } from "vitest";
import { defineContract, load, replay, sql } from "../../src/index.js";
import { onEachDestination } from "../support/destinations.js";
import { file } from "../support/files.js";

const columns = { unit: { type: "text" }, item: { type: "text" }, amount: { type: "integer" } };

onEachDestination((fresh) => {
  test("declared subtotals are quarantined wherever they stand, outside the breaker's count", async () => {
    const to = await fresh();
    const contract = defineContract({ name: "t", read: { subtotals: "Total" }, columns });
    const input = file(
      "a.csv",
      `unit,item,amount\n${"a,pen,1\na,Total,1\n".repeat(20)}Total,,20\nb,TOTAL,5\n`,
    );
    const { status, tables } = await load(contract, input, { to });
    expect(status).toBe("published");
    expect(tables.t.failures).toMatchObject([{ check: "total_row", rows: 21, example: { line: 3 } }]);
    await replay(contract, { to });
    expect(await sql("select cast(sum(amount) as integer) as total from t", { on: to })).toEqual([
      { total: 25 },
    ]);
  });

  test("a column can hold the name of each row's file, and follows a renamed one", async () => {
    const to = await fresh();
    const origin = { type: "text", derive: "dq_source" };
    const contract = defineContract({ name: "t", mode: "replace", columns: { ...columns, origin } });
    const first = file("l'été.csv", "unit,item,amount\na,pen,1\n");
    const second = file("b.csv", "unit,item,amount\nb,pen,2\n");
    const origins = async () =>
      (await sql("select origin from t order by amount", { on: to })).map((row) => row.origin);
    await load(contract, [first, second], { to });
    expect(await origins()).toEqual([first, second]);
    expect((await load(contract, [first, second], { to })).status).toBe("unchanged");

    renameSync(second, `${second}.txt`);
    await load(contract, [first, `${second}.txt`], { to });
    expect(await origins()).toEqual([first, `${second}.txt`]);
  });
});
