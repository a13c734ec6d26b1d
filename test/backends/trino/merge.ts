import { expect, test } from "vitest";
import { defineContract, load, replay, sql } from "../../../src/index.js";
import { file } from "../../support/files.js";
import { describeTrino, fresh, lake as on } from "../../support/trino.js";

describeTrino("merging on Trino", () => {
  test("a replaced table is merged into, widened, renamed and replayed", async () => {
    const name = fresh("merged");
    const contractOf = (mode, amount) =>
      defineContract({
        name,
        mode,
        key: "id",
        keep: { order_by: "seen desc" },
        breaker: { max_quarantined: "100%" },
        ...(mode === "merge" && { delete_when: "seen = 99" }),
        columns: { id: { type: "integer" }, seen: { type: "integer" }, ...amount },
      });
    const csv = (...rows) => file("in.csv", ["id,seen,cost", ...rows].join("\n"));
    const narrow = { cost: { type: "decimal(2,1)" } };
    await load(contractOf("replace", narrow), csv("1,5,1.5", "2,5,1.5", "3,5,1.5", "4,5,1.5"), { to: on });

    const changes = csv("1,6,2.5", "2,99,", "3,4,2.5", "4,6,20.25", "5,6,2.5");
    const { tables } = await load(contractOf("merge", narrow), changes, { to: on });
    expect(tables[name]).toMatchObject({ inserted: 1, updated: 1, deleted: 1, unchanged: 1, quarantined: 1 });

    const wide = contractOf("merge", { price: { type: "decimal(6,2)", renamed_from: "cost" } });
    expect((await replay(wide, { to: on })).tables[name]).toMatchObject({ updated: 1, quarantined: 0 });
    expect(await sql(`select id, price from ${name} order by id`, { on })).toEqual([
      { id: 1, price: "2.50" },
      { id: 3, price: "1.50" },
      { id: 4, price: "20.25" },
      { id: 5, price: "2.50" },
    ]);
  });
});
