import { join } from "node:path";
import { expect, test } from "vitest";
import { check, defineContract, load, sql } from "../../src/index.js";
import { crivo } from "../support/cli.js";
import { onEachDestination } from "../support/destinations.js";
import { file, folder } from "../support/files.js";

const PACK = "packs/transactions/transactions.yml";

const day = (number, factor = 1) =>
  file(
    `day-${number}.csv`,
    [
      "transaction_id,customer_id,amount,currency,created_at",
      ...Array.from(
        { length: 41 },
        (_, n) =>
          `${100 * number + n},ABC-00001,${(80 + n + number) * factor}.00,BRL,2026-03-0${number} 10:00:00`,
      ),
    ].join("\n"),
  );

onEachDestination((fresh) => {
  test("after five ordinary days, amounts times 100 trip, ordinary ones pass, and --accept is recorded", async () => {
    const to = await fresh();
    const first = await load(PACK, day(1), { to });
    expect(first.tables.transactions.notices).toContain(
      "amount.drift has no history to compare with yet, so it passes.",
    );
    for (const number of [2, 3, 4, 5]) await load(PACK, day(number), { to });

    expect(await load(PACK, day(6, 100), { to })).toMatchObject({
      status: "tripped",
      tables: {
        transactions: {
          quarantined: 0,
          objections: [
            {
              check: "amount.drift",
              message: "the median is 10600, against 103 in the last 5 runs; the limit is a ratio of 3",
            },
          ],
        },
      },
    });
    expect(await sql("select max(amount) as most from silver.transactions", { on: to })).toEqual([
      { most: "125.00" },
    ]);
    expect((await load(PACK, day(7), { to })).status).toBe("published");

    const accepted = await crivo(["load", PACK, day(6, 100), "--to", to, "--accept"]);
    expect(accepted).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("Published over the objections"),
    });
    const [last] = await sql("select status, detail from _crivo.history order by run desc", { on: to });
    expect([last.status, JSON.parse(last.detail as string)]).toMatchObject([
      "published",
      { accepted: true, objections: [{ check: "amount.drift" }] },
    ]);
    // One accepted run does not become the norm.
    expect((await load(PACK, day(8), { to })).status).toBe("published");
  });
});

const numbers = (...values) =>
  file("in.csv", ["k,v", ...values.map((value, k) => `${k},${value}`)].join("\n"));

test.each([
  [{ v: { of: "mean" } }, [10, 10, 10], [10, 10, 100], "the mean is 40, against 10"],
  [{ v: true }, [10, 10, 10], [10, 10, 100], undefined],
  [{ v: true }, [10], [3], "the median is 3, against 10"],
  [{ v: true }, [10], [30], undefined],
  [{ v: true }, [10], [-10], "the median is -10, against 10"],
  [{ v: true }, [0], [0, 0], undefined],
  [{ v: { max_ratio: 1.5, on_fail: "warn" } }, [10], [16], "the limit is a ratio of 1.5"],
  [{ v: { of: "null_share" } }, [1, 2], [1, ""], "the null share is 0.5, against 0.01 or less in"],
  [{ v: { of: "null_share" } }, [1, ""], [1, 2], "the null share is 0, against 0.5 in"],
  [{ v: { runs: undefined, max_ratio: undefined } }, [10], [99], "the limit is a ratio of 3"],
  [{ table: true }, [1, 2, 3, 4], [1], "the row count is 1, against 4"],
  [{ v: true, sensitive: true }, [10], [99], "the median has moved"],
])(
  "drift %j from %j to %j",
  async ({ v, table, sensitive }: Record<string, never>, before, after, message) => {
    const contract = defineContract({
      name: "t",
      drift: table,
      columns: { k: { type: "integer" }, v: { type: "integer", nullable: true, drift: v, sensitive } },
    });
    const to = join(folder(), "out");
    await load(contract, numbers(...before), { to });
    const { objections } = (await check(contract, numbers(...after), { on: to })).tables.t;
    expect(objections).toMatchObject(message ? [{ message: expect.stringContaining(message) }] : []);
  },
);

test("only the last runs count", async () => {
  const contract = defineContract({
    name: "t",
    columns: { k: { type: "integer" }, v: { type: "integer", drift: { runs: 1 } } },
  });
  const to = join(folder(), "out");
  for (const value of [10, 25, 60, 150])
    expect((await load(contract, numbers(value), { to })).status).toBe("published");
});
