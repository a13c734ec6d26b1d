import { createReadStream } from "node:fs";
import { expect, test } from "vitest";
import * as crivo from "../src/index.js";
import { onEachDestination } from "./support/destinations.js";
import { file } from "./support/files.js";

const { check, load, loadTables, sql, UsageError } = crivo;
const text = { type: "text", nullable: true };
const contract = { name: "t", extra_columns: "drop", columns: { a: text, b: text } };

onEachDestination((fresh) => {
  test("misuse and aborts publish nothing", async () => {
    const [to, path] = [await fresh(), file("a.csv", "a,b\n1,2\n")];
    await load(contract, [{ a: "first" }], { to });

    await expect(load(contract, createReadStream(path), { to })).rejects.toThrow(
      "Records must be objects; got Uint8Array. For a file's bytes, give its path or { name, data }.",
    );
    await expect(load(contract, path, { to, dryrun: true })).rejects.toThrow('load() has no option "dryrun"');

    const stop = new AbortController();
    let pulled = 0;
    async function* endless() {
      for (;;) {
        if (++pulled === 1000) stop.abort();
        yield { a: "x" };
      }
    }
    await expect(load(contract, endless(), { to, signal: stop.signal })).rejects.toThrow(/aborted/);
    expect(pulled).toBe(1000);

    expect(await sql("select a, b from t", { on: to })).toEqual([{ a: "first", b: null }]);
  });

  test("a class's getters are read, and a plain object is a contract", async () => {
    class Entity {
      a = "own";
      get b() {
        return "computed";
      }
    }
    const to = await fresh();
    await load(contract, [new Entity()], { to });
    expect(await sql("select a, b from t", { on: to })).toEqual([{ a: "own", b: "computed" }]);
  });
});

test("an abort is heard while the records keep crivo waiting", async () => {
  const stop = new AbortController();
  async function* stalled() {
    yield { a: "x" };
    await new Promise(() => stop.abort(new Error("enough")));
  }
  await expect(check(contract, stalled(), { signal: stop.signal })).rejects.toThrow("enough");
});

test.each([
  [Buffer.from("a,b\n1,2\n"), "got number. For a file's bytes"],
  [[["1", "2"]], "got Array. Give each row as { column: value }"],
  [[new Map([["a", "1"]])], "got Map"],
  [[Promise.resolve({ a: "1" })], "got Promise"],
  [[{ a: new Set([1]) }], 'A record has "a": Set, which is no value'],
])("what is no record, or no value, is refused (%#)", (records, message) =>
  expect(check(contract, records)).rejects.toThrow(message),
);

test("records that name no column are refused", async () => {
  expect(await check(contract, [{ data: { a: "1" } }])).toMatchObject({
    status: "refused",
    error: 'objects: no record has any of the contract\'s columns. Their keys are "data".',
  });
});

test.each([{ name: "t", columns: { a: { type: "txt" } } }, undefined, Promise.resolve(contract)])(
  "a wrong contract is a usage error (%#)",
  (wrong) => expect(check(wrong, [{ a: "1" }])).rejects.toThrow(UsageError),
);

test("every function that has options refuses an unknown one, and does not start once aborted", async () => {
  const before = {
    load: 2,
    check: 2,
    init: 2,
    sendAlert: 2,
    loadTables: 1,
    infer: 1,
    replay: 1,
    sql: 1,
    recipe: 1,
    undo: 1,
    erase: 1,
    demo: 1,
    runOperation: 1,
  };
  const functions = Object.entries(crivo).filter(([name]) => !/Error$|Contract$|^toJUnit$/.test(name));
  for (const [name, run] of functions) {
    const call = (options) => run(...Array(before[name] ?? 0).fill("x"), options);
    await expect(call({ dry_run: true })).rejects.toThrow(`${name}() has no option "dry_run". It takes `);
    await expect(call({ signal: AbortSignal.abort(new Error("enough")) })).rejects.toThrow("enough");
  }
});

test("an option of the wrong kind, or in the wrong place, is refused", async () => {
  await expect(load(contract, [], { to: "x", force: "no" })).rejects.toThrow(
    'load(): "force" takes true or false; got string.',
  );
  await expect(load(contract, [], "x")).rejects.toThrow("load() takes an object with any of to, ");
  await expect(loadTables([{ contract, inputs: [], batch: "b" }], { to: "x" })).rejects.toThrow(
    'A table of loadTables() has no option "batch"',
  );
});

test("a number that has lost digits fails an exact column", async () => {
  const columns = { n: { type: "integer" } };
  const { tables } = await check({ name: "t", columns }, [
    { n: 2 ** 60 },
    { n: 2n ** 60n },
    { n: 2 ** 53 - 1 },
  ]);
  expect(tables.t).toMatchObject({
    published: 2,
    failures: [{ example: { value: "about 1152921504606847000" } }],
  });
});
