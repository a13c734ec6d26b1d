import { expect, test } from "vitest";
import { erase, history, load, sql, undo } from "../../../src/index.js";
import { describeTrino, fresh, lake, land } from "../../support/trino.js";

describeTrino("living with a table", () => {
  test("undo and previous.TABLE read the earlier snapshot, and erase is refused", async () => {
    const name = fresh("kept");
    const contract = { name, mode: "replace", columns: { id: { type: "integer" } } };
    for (const id of ["1", "2"]) await load(contract, await land([{ id }]), { to: lake });
    expect(await sql(`select id from previous.${name}`, { on: lake })).toEqual([{ id: 1 }]);
    await undo(name, { on: lake });
    expect(await sql(`select id from ${name}`, { on: lake })).toEqual([{ id: 1 }]);
    const runs = await history({ on: lake, table: name });
    expect(runs.map(({ status }) => status)).toEqual(["undone", "withdrawn", "published"]);
    await expect(erase(name, { on: lake, match: { id: 1 } })).rejects.toThrow("cannot promise an erasure");
  });

  test.each(["append", "merge"])(
    "undo takes back a batch that was sent again under %s, and then the first",
    async (mode) => {
      const name = fresh("kept");
      const contract = { name, mode, key: ["id"], columns: { id: { type: "integer" }, v: { type: "text" } } };
      for (const v of ["old", "new"])
        await load(contract, await land([{ id: "1", v }]), { to: lake, batch: "a" });
      for (const rows of [[{ v: "old" }], []]) {
        await undo(name, { on: lake });
        expect(await sql(`select v from ${name}`, { on: lake })).toEqual(rows);
      }
    },
  );
});
