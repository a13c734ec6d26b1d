import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { check, defineContract, load, report, sql } from "../../src/index.js";
import { freshDestination, onEachDestination } from "../support/destinations.js";
import { file, folder } from "../support/files.js";

const columns = { id: { type: "integer" } };
const contractOf = (more = {}) => defineContract({ name: "t", columns, ...more });
const plain = contractOf();
const csv = (...ids) => file("in.csv", ["id", ...ids, ""].join("\n"));
const stored = async (on) =>
  (await sql("select dq_batch, id from t order by 1, 2", { on })).map((row) => `${row.dq_batch} ${row.id}`);
const outcome = ({ status, tables }) => [
  status,
  ...tables.t.objections.map(({ check, message }) => `${check}: ${message}`),
];
async function reportOn(on) {
  return readFileSync((await report({ on, out: join(folder(), "r.html") })).file, "utf8");
}

afterEach(() => vi.useRealTimers());

onEachDestination((fresh) => {
  test("a named batch that is given another batch's content trips, and --accept replaces it", async () => {
    const [to, first] = [await fresh(), csv(1)];
    await load(plain, first, { to, batch: "day1" });
    await load(plain, csv(999), { to, batch: "day2" });
    const objection = `repeated_content: ${first} has the same content as an input of the batch "day1"`;
    expect(outcome(await check(plain, first, { on: to, batch: "day2" }))).toEqual(["checked", objection]);
    expect(outcome(await load(plain, first, { to, batch: "day2" }))).toEqual(["tripped", objection]);
    expect(outcome(await load(plain, [first, csv(5)], { to, batch: "day3" }))).toEqual([
      "tripped",
      objection,
    ]);
    expect(await stored(to)).toEqual(["day1 1", "day2 999"]);

    await load(plain, first, { to, batch: "day2", accept: true });
    expect(await stored(to)).toEqual(["day1 1", "day2 1"]);
    expect(outcome(await load(plain, first, { to, batch: "day2" }))).toEqual(["unchanged"]);
    expect(outcome(await load(contractOf({ version: 2 }), first, { to, batch: "day2" }))).toEqual([
      "published",
    ]);
  });

  test("a cut or empty re-send does not replace its batch", async () => {
    const to = await fresh();
    await load(plain, csv(1, 2, 3), { to, batch: "a" });
    await load(plain, csv(4, 5, 6, 7, 8), { to, batch: "b" });
    expect(outcome(await load(plain, csv(1), { to, batch: "a" }))).toEqual([
      "tripped",
      "max_shrink: the batch would shrink from 3 to 1 row (66.7%), and the limit is 50%",
    ]);
    expect(outcome(await load(plain, csv(), { to, batch: "a" }))).toEqual([
      "tripped",
      "max_shrink: the batch would be empty",
    ]);
    expect(await stored(to)).toHaveLength(8);
    expect(outcome(await load(plain, csv(1, 2), { to, batch: "a" }))).toEqual(["published"]);
    await load(contractOf({ breaker: { max_shrink: "100%" } }), csv(), { to, batch: "b" });
    expect(await stored(to)).toEqual(["a 1", "a 2"]);
  });

  test("an input with no rows is never already loaded", async () => {
    const [to, needsRows] = [await fresh(), contractOf({ row_count: { min: 1 } })];
    await load(needsRows, [csv(1), csv()], { to });
    expect(outcome(await load(needsRows, [csv(1), csv()], { to }))).toEqual(["unchanged"]);
    expect(outcome(await load(needsRows, [csv(), csv()], { to }))).toEqual([
      "tripped",
      "row_count: the batch has 0 good rows, and needs at least 1",
    ]);
    for (const batch of ["sunday", "holiday", "holiday"])
      expect(outcome(await load(plain, csv(), { to, batch }))).toEqual(["published"]);

    const { batch } = (await load(plain, csv(), { to })).tables.t;
    await load(plain, csv(2), { to, batch });
    await load(plain, csv(), { to });
    expect(await stored(to)).toContain(`${batch} 2`);
  });

  test.each([
    ["replace", undefined],
    ["append", undefined],
    ["append", "named"],
  ])("content that is already loaded goes stale: %s, batch %s", async (mode, batch) => {
    const to = await fresh();
    const contract = contractOf({ mode, columns: { id: { type: "timestamptz", freshness: "2h" } } });
    const hoursOn = (hours) => new Date(Date.now() + hours * 3_600_000);
    const input = csv(hoursOn(-1).toISOString());
    await load(contract, input, { to, batch });
    if (mode === "append") await load(contract, csv(hoursOn(5).toISOString()), { to });
    expect(outcome(await load(contract, input, { to, batch }))).toEqual(["unchanged"]);

    vi.useFakeTimers({ toFake: ["Date"], now: hoursOn(2), shouldAdvanceTime: true });
    const stale = "id.freshness: the newest id is more than 2h old";
    expect(outcome(await load(contract, input, { to, batch }))).toEqual(["tripped", stale]);
    expect(outcome(await check(contract, input, { on: to, batch }))).toEqual(["checked", stale]);
    expect(outcome(await load(contract, input, { to, batch, accept: true }))).toEqual(["unchanged", stale]);
    expect(await reportOn(to)).toContain("the newest id is more than 2h old");
  });

  test("a key or unique that the stored rows repeat is refused until the repeats are replaced", async () => {
    const to = await fresh();
    await load(plain, csv(1, 2), { to, batch: "a" });
    await load(plain, csv(1, 3), { to, batch: "b" });
    const keyed = contractOf({ key: ["id"] });
    const unique = (on_fail) =>
      contractOf({ columns: { id: { type: "integer", unique: { value: true, on_fail } } } });
    expect((await load(keyed, csv(4), { to })).error).toContain(
      't already repeats 1 value of "id", so the rule "key" would not hold. One is in the batches "a", "b".',
    );
    expect((await load(keyed, csv(1, 2), { to })).status).toBe("refused");
    expect((await check(unique("quarantine"), csv(4), { on: to })).error).toContain('the rule "unique"');
    expect((await load(unique("warn"), csv(4), { to, batch: "c" })).status).toBe("published");
    expect((await load(keyed, csv(3), { to, batch: "b" })).status).toBe("published");
    expect(await stored(to)).toEqual(["a 1", "a 2", "b 3", "c 4"]);
  });

  test("a key is refused while a stored row has NULL in it", async () => {
    const to = await fresh();
    const nullable = contractOf({ columns: { id: { type: "integer", nullable: true, null_values: ["-"] } } });
    await load(nullable, csv(1, "-"), { to, batch: "a" });
    const keyed = contractOf({ key: ["id"] });
    expect((await load(keyed, csv(2), { to })).error).toContain(
      't already has 1 row with no value in "id", so the rule "key" would not hold. One is in the batch "a".',
    );
    expect((await load(keyed, csv(1, 3), { to, batch: "a" })).status).toBe("published");
    expect(await stored(to)).toEqual(["a 1", "a 3"]);
  });

  test("a refused load records a new sensitive mark, and changes no rows", async () => {
    const to = await fresh();
    const marked = contractOf({ columns: { id: { type: "integer", sensitive: true } } });
    await load(contractOf({ breaker: { tolerate: 1 } }), csv(1, "SECRET"), { to, batch: "a" });
    expect(await reportOn(to)).toContain("SECRET");
    for (const _ of [1, 2])
      expect((await load(marked, file("in.csv", "other\n2\n"), { to })).status).toBe("refused");
    expect(await reportOn(to)).not.toContain("SECRET");
    expect(await stored(to)).toEqual(["a 1"]);
    expect(await sql("select status from _crivo.history order by run", { on: to })).toEqual([
      { status: "published" },
      { status: "refused" },
      { status: "refused" },
    ]);
  });

  test("a sensitive mark on content that is already loaded hides its values from the report", async () => {
    const to = await fresh();
    const people = (sensitive) =>
      contractOf({
        breaker: { tolerate: 5 },
        columns: {
          ...columns,
          cpf: { type: "text", pattern: { value: "\\w+", on_fail: "warn" }, sensitive },
        },
        rules: [{ name: "short", sql: "length(cpf) < 9 or id < 3", on_fail: "warn" }],
      });
    const input = file("in.csv", "id,cpf\n1,1\n2,SECRET1!\nx,SECRET2\n3,SECRET3456\n4,SECRET4,cut\n");
    await load(people(false), input, { to });
    expect(new Set((await reportOn(to)).match(/SECRET\d/g)).size).toBe(4);
    for (const _ of [1, 2]) expect((await load(people(true), input, { to })).status).toBe("unchanged");
    expect(await reportOn(to)).not.toContain("SECRET");
    expect(await sql("select status from _crivo.history order by run", { on: to })).toEqual([
      { status: "published" },
      { status: "unchanged" },
    ]);
  });
});

test("a late sensitive mark hides the figures in messages, and a tripped run does not lift it", async () => {
  const to = await freshDestination("folder");
  const watching = (sensitive, more = {}) =>
    contractOf({
      breaker: { tolerate: 5 },
      columns: { id: { type: "integer", mad: 3, drift: { on_fail: "warn" }, sensitive } },
      ...more,
    });
  const input = csv(77770, 77771, 77772, 999999);
  await load(watching(false), csv(1, 2, 3), { to });
  await load(watching(false), input, { to });
  expect(await reportOn(to)).toMatch(/77,?77\d/);
  await load(watching(true), input, { to });
  expect(await reportOn(to)).not.toMatch(/77,?77\d|999,?999/);
  await load(watching(false, { row_count: { min: 9 } }), csv(77773, 77774, 77775, 999999), { to });
  expect(await reportOn(to)).not.toMatch(/77,?77\d|999,?999/);
});
