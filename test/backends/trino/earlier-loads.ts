import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import {
  defineContract,
  discardQuarantine,
  exportQuarantine,
  load,
  replay,
  sql,
} from "../../../src/index.js";
import { file, folder } from "../../support/files.js";
import { describeTrino, fresh, land, lake as on, trino } from "../../support/trino.js";

const breaker = { max_quarantined: "100%" };

describeTrino("what earlier loads mean on Trino", () => {
  test("a table's format is proved, and its corrections pass a window and apply again", async () => {
    const name = fresh("again");
    const contract = defineContract({
      name,
      breaker,
      mode: "replace",
      read: { subtotals: "Sum" },
      columns: {
        code: { type: "text" },
        amount: { type: "decimal(9,3)", sql: "amount <= 10 * min(amount) over ()" },
        day: { type: "date" },
        origin: { type: "text", derive: "dq_source" },
      },
    });
    const input = await land([
      { code: "a", amount: "1,5", day: "13/02/2026" },
      { code: "b", amount: "2,750", day: "14/02/2026" },
      { code: "c", amount: "999,5", day: "01/02/2026" },
      { code: "Sum", amount: "1003,75", day: "15/02/2026" },
    ]);
    await load(contract, input, { to: on });
    expect(await discardQuarantine({ on, table: name, rule: "total_row" })).toMatchObject({ discarded: 1 });
    const out = join(folder(), "fix.csv");
    await exportQuarantine({ on, table: name, out });
    writeFileSync(out, readFileSync(out, "utf8").replace("999,5", "9,5"));
    expect((await replay(contract, { to: on, from: out })).rows).toMatchObject([{ released: true }]);

    const again = await load(contract, input, { to: on, force: true });
    expect(again.tables[name]).toMatchObject({ published: 3, quarantined: 0 });
    expect(await sql(`select * from ${name} order by code`, { on })).toEqual([
      { code: "a", amount: "1.500", day: "2026-02-13", origin: input },
      { code: "b", amount: "2.750", day: "2026-02-14", origin: input },
      { code: "c", amount: "9.500", day: "2026-02-01", origin: input },
    ]);
  });

  test("a file's total is quarantined, and the stored rows are checked", async () => {
    const name = fresh("stored");
    const contractOf = (day = {}, more = {}) =>
      defineContract({
        name,
        breaker,
        columns: { code: { type: "text" }, day: { type: "date", ...day } },
        ...more,
      });
    const input = file("a.csv", "code,day\na,2020-01-01\na,2020-01-02\nTotal,\n");
    const { failures } = (await load(contractOf(), input, { to: on })).tables[name];
    expect(failures.map(({ check }) => check)).toEqual(["total_row"]);

    const stale = await load(contractOf({ freshness: "2d" }), input, { to: on });
    expect(stale.tables[name].objections.map(({ check }) => check)).toEqual(["day.freshness"]);
    expect((await load(contractOf({}, { key: "code" }), input, { to: on })).error).toContain(
      'already repeats 1 value of "code"',
    );
    await trino(`delete from ${name}`);
    expect((await load(contractOf(), input, { to: on })).status).toBe("published");
    await trino(`alter table ${name} add column note varchar`);
    await expect(load(contractOf({}, { mode: "replace" }), input, { to: on })).rejects.toThrow(/"note"/);
  });
});
