import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { load, sql } from "../../../src/index.js";
import { folder } from "../../support/files.js";
import { describeTrino, fresh, lake } from "../../support/trino.js";

describeTrino("an inbox and a query's file on Trino", () => {
  test("files load one by one, and a result with parameters is written exactly", async () => {
    const name = fresh("inbox");
    const columns = { id: { type: "integer" }, amount: { type: "decimal(20,2)" } };
    const inbox = folder({ "1.csv": "id,total\n1,1\n", "2.csv": "id,amount\n2,123456789012345678.90\n" });
    const { files } = await load({ name, mode: "append", columns }, inbox, { to: lake, each: true });
    expect(files.map(({ status }) => status)).toEqual(["refused", "published"]);

    const out = join(folder(), "result.csv");
    const params = ["it's \\ $2", new Date("2026-01-31T11:30:00Z"), [2, 3], 1];
    await sql(`select amount, $1 as t, $2 as tz from ${name} where id in ($3) limit $4`, {
      on: lake,
      params,
      out,
    });
    expect(readFileSync(out, "utf8")).toBe(
      "\ufeffamount,t,tz\n123456789012345678.90,it's \\ $2,2026-01-31 11:30:00+00\n",
    );
  });
});
