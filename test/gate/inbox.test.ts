import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { load, sql } from "../../src/index.js";
import { alertOf } from "../../src/report/alert-message.js";
import { crivo } from "../support/cli.js";
import { freshDestination, hasPostgres, onEachDestination, psql } from "../support/destinations.js";
import { blocks, shell } from "../support/docs.js";
import { folder } from "../support/files.js";

const columns = { id: { type: "integer" }, amount: { type: "integer", min: 0 } };
const orders = { name: "orders", mode: "append", key: ["id"], columns };
const csv = (...rows) => `id,amount\n${rows.map((row) => `${row}\n`).join("")}`;
const outcomes = ({ files }) => files.map(({ input, status }) => `${basename(input)} ${status}`);
const stored = (on) => sql("select id, amount from orders order by id", { on });

onEachDestination((fresh) => {
  test("a file that fails does not stop the rest, and only it is tried again", async () => {
    const inbox = folder({
      "1.csv": csv("1,10"),
      "2.csv": "id,total\n2,20\n",
      "3.csv": csv("3,-1"),
      "4.csv.gz": gzipSync(csv("4,40")),
      "5-copy.csv": csv("1,10"),
    });
    const to = await fresh();
    const first = await load(orders, inbox, { to, each: true });
    expect(outcomes(first)).toEqual([
      "1.csv published",
      "2.csv refused",
      "3.csv tripped",
      "4.csv.gz published",
    ]);
    expect(first).toMatchObject({
      status: "refused",
      tables: { orders: { read: 2, published: 2, rows: 2 } },
    });
    expect(alertOf(first).lines.join("\n")).toMatch(
      /2 of 4 new files for orders failed.*2.csv: refused\n.*3.csv: tripped/s,
    );

    writeFileSync(join(inbox, "2.csv"), csv("2,20"));
    writeFileSync(join(inbox, "3.csv"), csv("3,30"));
    const second = await load(orders, inbox, { to, each: true });
    expect(outcomes(second)).toEqual(["2.csv published", "3.csv published"]);
    expect(second.tables.orders.alreadyLoaded).toHaveLength(3);
    expect(alertOf(second)).toBeUndefined();
    expect(await sql("select count(distinct dq_batch) as n from orders", { on: to })).toEqual([{ n: 4 }]);
    expect(await load(orders, inbox, { to, each: true })).toMatchObject({ status: "unchanged", files: [] });
  });
});

test("files merge in name order, however they are given", async () => {
  const inbox = folder({ "a.csv": csv("1,10"), "b.csv": csv("1,11") });
  const to = await freshDestination("folder");
  const inputs = [join(inbox, "b.csv"), join(inbox, "a.csv")];
  const result = await load({ ...orders, mode: "merge" }, inputs, { to, each: true });
  expect(result.tables.orders).toMatchObject({ inserted: 1, updated: 1 });
  expect(await stored(to)).toEqual([{ id: 1, amount: 11 }]);
});

test.skipIf(!hasPostgres)("a file whose rows were deleted by hand is loaded again", async () => {
  const inbox = folder({ "a.csv": csv("1,10") });
  const to = await freshDestination("postgres");
  await load(orders, inbox, { to, each: true });
  await psql(to, "delete from orders");
  writeFileSync(join(inbox, "b.csv"), csv("2,20"));
  expect(outcomes(await load(orders, inbox, { to, each: true }))).toEqual([
    "a.csv published",
    "b.csv published",
  ]);
});

test("--each is refused where it would lose rows", async () => {
  const [inbox, to] = [folder({ "a.csv": csv("1,10") }), await freshDestination("folder")];
  await expect(load({ ...orders, mode: "replace" }, inbox, { to, each: true })).rejects.toThrow(
    "would leave only the last file",
  );
  await expect(load(orders, inbox, { to, each: true, batch: "x" })).rejects.toThrow("takes no --batch");
  await expect(load(orders, `${inbox}/*.tsv`, { to, each: true })).rejects.toThrow("No file matches");
  expect(existsSync(to)).toBe(false);
});

test("with allowEmpty, no file leaves a replaced table as it was", async () => {
  const [inbox, to] = [folder({ "a.csv": csv("1,10") }), await freshDestination("folder")];
  const contract = { ...orders, mode: "replace" };
  await load(contract, [`${inbox}/*.csv`, `${inbox}/*.tsv`], { to, allowEmpty: true });
  expect(await load(contract, `${inbox}/*.tsv`, { to, allowEmpty: true })).toMatchObject({
    status: "unchanged",
    tables: { orders: { notices: [`No file matches ${inbox}/*.tsv.`] } },
  });
  expect((await load(contract, [], { to, allowEmpty: true })).status).toBe("unchanged");
  expect(await stored(to)).toEqual([{ id: 1, amount: 10 }]);
});

test("the examples of docs/inbox.md", async () => {
  const [[yaml], [command], [script]] = ["yaml", "sh", "ts"].map((kind) => blocks("docs/inbox.md", kind));
  const cwd = folder({
    "orders.yml": yaml,
    "example.mjs": script.replace('"crivo"', `"${pathToFileURL(resolve("dist/index.js"))}"`),
  });
  mkdirSync(join(cwd, "inbox"));
  expect(shell(command, cwd)).toBe("No file matches inbox.\nUnchanged: there was no file to load.\n");
  expect(existsSync(join(cwd, "warehouse"))).toBe(false);

  const arrive = (day, text = csv(`${day},1`)) => writeFileSync(join(cwd, `inbox/${day}.csv`), text);
  for (const day of [1, 2]) arrive(day);
  expect(shell(`"${process.execPath}" example.mjs`, cwd)).toBe(
    "inbox/1.csv published\ninbox/2.csv published\n",
  );
  arrive(3, "id,total\n3,1\n");
  arrive(4);
  const { code, stdout } = await crivo(command.trim().split(" ").slice(1), { cwd });
  expect(code).toBe(1);
  expect(stdout).toMatch(
    /3.csv \(refused\)\n.*amount.*Published 1 file in .* s; 1 refused; 2 already loaded\./s,
  );
  expect(stdout).not.toContain("1.csv");
});
