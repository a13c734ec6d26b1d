import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import {
  check,
  defineContract,
  discardQuarantine,
  exportQuarantine,
  load,
  replay,
  sql,
} from "../../src/index.js";
import { freshDestination, onEachDestination } from "../support/destinations.js";
import { file, folder } from "../support/files.js";

const contractOf = (v, more = {}) =>
  defineContract({
    name: "t",
    mode: "replace",
    key: "id",
    breaker: { max_quarantined: "100%" },
    columns: { id: { type: "integer" }, v: { type: "integer", ...v } },
    ...more,
  });

/** Exports the quarantine as CSV, edits its text, and replays it. */
async function correct(contract, to, edit: (csv: string) => string) {
  const out = join(folder(), "fix.csv");
  await exportQuarantine({ on: to, out });
  writeFileSync(out, edit(readFileSync(out, "utf8")));
  return replay(contract, { to, from: out });
}

const rowsOf = async (on, table = "t") =>
  (await sql(`select id, v from ${table} order by id, v`, { on })).map(({ id, v }) => `${id}:${v}`);

onEachDestination((fresh) => {
  test("corrections and discards apply again under a changed contract, and the new rules judge them", async () => {
    const [to, input] = [await fresh(), file("a.csv", "id,v\n1,1\n2,-2\n3,-3\n4,4,4\n5,-5\n6,6,6\n")];
    const first = contractOf({ gt: 0 });
    await load(first, input, { to });
    await correct(first, to, (csv) => csv.replace("\n2,-2,", "\n2,200,").replace("\n,,", "\n4,44,"));
    const gone = await sql("select dq_id from quarantine.t where dq_line in (4, 7)", { on: to });
    await discardQuarantine({ on: to, ids: gone.map((row) => row.dq_id) });

    const described = contractOf({ gt: 0, description: "the value" }, { breaker: { tolerate: 9 } });
    expect((await load(described, input, { to })).status).toBe("unchanged");
    const forced = await load(described, input, { to, force: true });
    expect(forced.tables.t).toMatchObject({ read: 4, published: 3, quarantined: 1 });
    expect(forced.tables.t.notices).toEqual([
      "Corrected again, as in an earlier replay: 2 rows.",
      "Left out, as discarded earlier: 2 rows.",
    ]);
    expect(await rowsOf(to)).toEqual(["1:1", "2:200", "4:44"]);

    const strict = contractOf({ lt: 100 });
    expect((await check(strict, input, { on: to })).tables.t).toMatchObject({ published: 3, quarantined: 1 });
    await load(strict, input, { to });
    expect(await rowsOf(to)).toEqual(["1:1", "4:44", "5:-5"]);
    expect(await rowsOf(to, "quarantine.t")).toEqual(["2:200"]);

    await correct(strict, to, (csv) => csv.replace("\n2,200,", "\n2,20,"));
    await load(contractOf({}), [file("new.csv", "id,v\n9,9\n"), input], { to });
    expect(await rowsOf(to)).toEqual(["1:1", "2:20", "4:44", "5:-5", "9:9"]);
  });

  test("a replay publishes what was typed, and holds back a change that a spreadsheet may have made", async () => {
    const columns = {
      id: { type: "integer" },
      v: { type: "decimal(18,3)" },
      ok: { type: "text", in: ["y"] },
    };
    const [contract, to] = [contractOf({}, { read: { decimal: "." }, columns }), await fresh()];
    await load(contract, file("a.csv", 'id,v,ok\n1,1.5,y\n2,"1,250",n\n3,1234567890.12,n\n'), { to });
    const { rows } = await correct(contract, to, (csv) =>
      csv.replace('"1,250",n', "1.250,y").replace("1234567890.12,n", "1234567891,y"),
    );
    expect(rows.map((row) => row.failures)).toEqual([[], ["v.unclear_edit"]]);
    expect(await rowsOf(to)).toEqual(["1:1.500", "3:1234567891.000"]);
  });

  test("a rule with a window sees the row's whole batch, and no other", async () => {
    const [contract, to] = [
      contractOf({ sql: "v <= 10 * median(v) over ()" }, { mode: "append" }),
      await fresh(),
    ];
    await load(contract, file("a.csv", "id,v\n1,5\n2,5\n3,5\n4,99999\n"), { to });
    await load(contract, file("b.csv", `id,v\n${[5, 6, 7, 8, 9].map((id) => `${id},99999`).join("\n")}`), {
      to,
    });
    expect((await replay(contract, { to })).rows).toMatchObject([{ released: false, failures: ["v.sql"] }]);
    expect((await correct(contract, to, (csv) => csv.replace("4,99999", "4,51"))).status).toBe("unchanged");
    await correct(contract, to, (csv) => csv.replace("4,99999", "4,50"));
    expect(await rowsOf(to)).toContain("4:50");
  });
});

test("a corrected number or date keeps its value, whatever the file's own formats", async () => {
  const columns = { id: { type: "integer" }, v: { type: "decimal(9,3)" }, day: { type: "date" } };
  const contract = contractOf({}, { mode: "append", columns });
  const [to, input] = [
    await freshDestination("folder"),
    file("a.csv", "id;v;day\n1;1,5;31/01/2026\n2;x;x\n3;x;x\n"),
  ];
  await load(contract, input, { to, batch: "b" });
  await correct(contract, to, (csv) =>
    csv.replace("2,x,x", "2,1.25,2026-02-03").replace("3,x,x", "3,1.2340,4/3/2026"),
  );
  await load(contract, input, { to, batch: "b", force: true });
  expect(await sql("select v, day from t order by id", { on: to })).toEqual([
    { v: "1.500", day: "2026-01-31" },
    { v: "1.250", day: "2026-02-03" },
    { v: "1.234", day: "2026-03-04" },
  ]);
});

test("rows on one line of JSON keep their own corrections, and a chosen copy of a key stays chosen", async () => {
  const [contract, to] = [contractOf({ gt: 0 }), await freshDestination("folder")];
  const rows = [
    [1, 1],
    [2, -1],
    [3, -1],
    [4, 1],
    [4, 2],
  ].map(([id, v]) => ({ id, v }));
  const input = file("a.json", JSON.stringify(rows));
  await load(contract, input, { to });
  await correct(contract, to, (csv) => csv.replace("\n3,-1,", "\n3,3,").replace(/\n4,1,.*/, ""));
  await load(contract, input, { to, force: true });
  expect(await rowsOf(to)).toEqual(["1:1", "3:3", "4:2"]);
});

test("a correction that cannot apply again trips the load", async () => {
  const [contract, to] = [contractOf({ gt: 0 }), await freshDestination("folder")];
  const input = file("a.csv", "id,v\n1,1\n2,-2\n");
  await load(contract, input, { to });
  await correct(contract, to, (csv) => csv.replace("\n2,-2,", "\n2,2,"));
  const columns = { id: { type: "integer" }, w: { type: "integer", header: "v" } };
  const { status, tables } = await load(contractOf({}, { columns }), input, { to });
  expect([status, tables.t.objections]).toMatchObject([
    "tripped",
    [{ check: "lost_corrections", message: expect.stringMatching(/a.csv:3 .* another name/) }],
  ]);
});

test("an export made before the rows were numbered anew changes no other row", async () => {
  const [to, out] = [await freshDestination("folder"), join(folder(), "fix.csv")];
  const input = file("a.csv", "id,v\n1,1\n9,9\n2,-2\n3,-3\n");
  await load(contractOf({ gt: 0 }), input, { to });
  await exportQuarantine({ on: to, out });
  writeFileSync(out, readFileSync(out, "utf8").replace("\n2,-2,", "\n2,2,"));
  const skipping = contractOf({ gt: 0 }, { read: { skip_rows: "9" } });
  await load(skipping, input, { to });
  expect((await replay(skipping, { to, from: out })).status).toBe("unchanged");
  expect(await rowsOf(to, "quarantine.t")).toEqual(["2:-2", "3:-3"]);
});

test("a rule that needs the file's order keeps the load's verdict", async () => {
  const [contract, to] = [contractOf({ sql: "v > lag(v) over ()" }), await freshDestination("folder")];
  await load(contract, file("a.csv", "id,v\n1,5\n2,1\n3,6\n"), { to });
  expect((await replay(contract, { to })).rows).toMatchObject([{ released: false, failures: ["v.sql"] }]);
});

test("a contract still knows the fingerprint that release 0.1.0 stored for it", () => {
  expect(contractOf({ gt: 0, description: "the value" }).formerFingerprints).toContain("041d5085976b2de9");
});
