import { expect, test } from "vitest";
import { erase, load, sql, undo } from "../../src/index.js";
import { freshDestination, onEachDestination } from "../support/destinations.js";
import { file } from "../support/files.js";

const text = { type: "text", nullable: true };
const phone = { type: { value: "integer", on_fail: "nullify" }, nullable: true };
const csv = (...rows) => file("in.csv", ["email,phone,friend", ...rows].join("\n"));
const values = async (on) =>
  (await sql("select value from _crivo.findings order by 1", { on })).map(({ value }) => value);

test.each([
  [{ type: "text", map: { "Eva S": "eva" } }, "Eva S", "rui", "eva"],
  [{ type: "text", parse: "substr(md5(who), 1, 6)" }, "a", "b", "0cc175"],
  [
    { type: "timestamp", date_format: "%d/%m/%Y %H:%M" },
    "31/01/2026 10:00",
    "31/01/2026 11:00",
    "2026-01-31 10:00:00",
  ],
  [{ type: "text" }, "aB3", "Ab3", "aB3"],
])("a finding goes with its published row, whatever the file had: %j", async (who, theirs, other, value) => {
  const on = await freshDestination("duckdb");
  await load({ name: "t", columns: { who, phone } }, file("in.csv", `who,phone\n${theirs},x\n${other},y`), {
    to: on,
  });
  const { erased } = await erase("t", { on, match: { who: value } });
  expect(erased).toMatchObject({ table: 1, findings: 1 });
  expect(await values(on)).toEqual(["y"]);
});

onEachDestination((fresh) => {
  test("erase removes the findings of the person's rows, and no others", async () => {
    const on = await fresh();
    const contract = { name: "t", mode: "replace", columns: { email: text, phone, friend: text } };
    await load(contract, csv("eva@example.com,old x,", "rui@example.com,old y,"), { to: on });
    const rows = ["Eva@example.com,x,", "rui@example.com,y,eva@example.com", "leo@example.com,x,"];
    await load(contract, csv(...rows), { to: on });
    const { erased } = await erase("t", { on, match: { email: "eva@example.com" } });
    expect(erased).toMatchObject({ table: 1, findings: 2 });
    expect(await values(on)).toEqual(["x", "y"]);
    expect(JSON.stringify(await sql("select * from _crivo.findings", { on }))).not.toMatch(/eva@/i);
    const { notices } = await erase("t", { on, match: { email: "rui@example.com" }, dryRun: true });
    expect(notices).toEqual([expect.stringContaining('had no "phone", and _crivo.findings may')]);
    await undo("t", { on });
    expect(await values(on)).toEqual(["old y"]);
  });

  test("it finds those of a merged row's earlier versions, under a renamed column", async () => {
    const on = await fresh();
    const contract = (name, more = {}) => ({
      name: "t",
      mode: "merge",
      key: [name],
      columns: { [name]: { type: "text", ...more }, phone, friend: text },
    });
    await load(contract("email"), csv("eva,x,", "rui,y,eva"), { to: on });
    await load(contract("who", { renamed_from: "email" }), csv("eva,1,"), { to: on });
    await erase("t", { on, match: { who: "eva" } });
    expect(await values(on)).toEqual(["y"]);
  });
});
