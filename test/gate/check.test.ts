import { expect, test } from "vitest";
import { check, defineContract, load } from "../../src/index.js";
import { onEachDestination } from "../support/destinations.js";
import { file } from "../support/files.js";

const columns = { k: { type: "integer" }, v: { type: "text" } } as const;
const contract = defineContract({ name: "t", key: ["k"], columns, breaker: { max_quarantined: "100%" } });
const csv = (...rows) => file("in.csv", ["k,v", ...rows].join("\n"));
const verdicts = ({ tables: { t } }) => [t.published, t.quarantined, t.failures, t.alreadyLoaded];

onEachDestination((fresh) => {
  test("under append, check gives the verdicts that load then gives", async () => {
    const [to, monday] = [await fresh(), csv("1,a", "2,a")];
    await load(contract, monday, { to, batch: "monday" });
    const [tuesday, corrected] = [[monday, csv("2,b", "3,b")], csv("1,A", "3,A")];

    for (const [inputs, batch] of [[tuesday], [corrected, "monday"]]) {
      const checked = await check(contract, inputs, { on: to, batch });
      expect(checked.tables.t).toMatchObject({
        published: 1,
        failures: [{ message: "is already in the table" }],
      });
      expect(verdicts(await load(contract, inputs, { to, batch }))).toEqual(verdicts(checked));
    }
    expect(await check(contract, corrected, { on: to })).toMatchObject({
      status: "unchanged",
      tables: { t: { alreadyLoaded: [corrected], rows: 2 } },
    });
    const retyped = defineContract({ name: "t", columns: { ...columns, k: columns.v } });
    expect((await check(retyped, csv("9,z"), { on: to })).error).toMatch(/"k" is integer, not text/);
  });
});
