import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { check, defineContract, exportQuarantine, load, recipe, replay, sql } from "../../../src/index.js";
import { crivo } from "../../support/cli.js";
import { file, folder } from "../../support/files.js";
import { cluster, describeTrino, fresh, lake, land, landQuery, scratchLeft } from "../../support/trino.js";

const on = lake;

describeTrino("the commands on Trino", () => {
  test("append, replace a batch, replay, run a recipe and report", async () => {
    const [name, totals] = [fresh("Orders"), fresh("totals")];
    const columns = { id: { type: "integer" }, amount: { type: "decimal(9,2)", max: 100 } } as const;
    const strict = { name, key: "id", columns, breaker: { max_quarantined: "100%" } };
    const contract = defineContract(strict);
    const orders = (...rows: string[][]) => land(rows.map(([id, amount]) => ({ id, amount })));
    const first = await orders(["1", "1.5"], ["2", "200"]);
    await load(contract, first, { to: on, batch: "monday" });
    expect((await load(contract, first, { to: on })).status).toBe("unchanged");

    const widened = { ...strict, columns: { ...columns, note: { type: "text", optional: true } } } as const;
    const resent = await orders(["1", "2.5"], ["3", "300"], ["4", "x"]);
    await load(defineContract(widened), resent, { to: on, batch: "monday" });
    const relaxed = {
      ...widened,
      columns: { ...widened.columns, amount: { type: "decimal(9,2)" } },
    } as const;
    const out = join(folder(), "held.csv");
    await exportQuarantine({ on, table: name, out });
    const from = file("mended.csv", readFileSync(out, "utf8").replace(/^("?4"?,)"?x"?/m, "$1y"));
    const replayed = await replay(defineContract(relaxed), { to: on, from });
    expect(replayed.rows?.map(({ released, changes }) => [released, changes])).toEqual([
      [false, [{ column: "amount", from: "x", to: "y" }]],
      [true, []],
    ]);
    expect(await sql(`select * from ${name} order by id`, { on })).toEqual([
      { id: 1, amount: "2.50", dq_batch: "monday", note: null },
      { id: 3, amount: "300.00", dq_batch: "monday", note: null },
    ]);
    expect(await sql(`select id, dq_source, dq_line from quarantine.${name}`, { on })).toEqual([
      { id: "4", dq_source: resent, dq_line: null },
    ]);

    const script = file(
      `${totals}.sql`,
      `create temp table large as select * from ${name} where amount > 2;
       create table ${totals} as select sum(amount) as total from large;
       create view gold.${totals} as select total * 2 as twice from ${totals};`,
    );
    expect((await recipe([script], { on })).status).toBe("published");
    expect(await sql(`select twice from gold.${totals}`, { on })).toEqual([{ twice: "605.00" }]);

    const page = join(folder(), "report.html");
    expect(await crivo(["report", "--on", on, "--out", page])).toMatchObject({ code: 0 });
    const html = readFileSync(page, "utf8");
    expect(html).toContain(`<b>${name}</b> <span class="badge warn">rows in quarantine</span>`);
    expect(html).toMatch(/<code>amount\.type<\/code>.*>replayed</s);
    expect(await scratchLeft()).toEqual([]);
  });

  test("check reads typed columns exactly, with no destination", async () => {
    const input = await landQuery(`select * from (values
      (bigint '9007199254740993', 0.1e0, 1e20, timestamp '2026-01-02 03:04:05.120'),
      (2, 1.005e0, 1.5e0, timestamp '2026-01-02 00:00:00.000')) as t (id, price, size, seen)`);
    const contract = defineContract({
      name: "typed",
      columns: {
        id: { type: "text", in: ["9007199254740993", "2"] },
        price: { type: "decimal(9,2)" },
        size: { type: "decimal(38,0)" },
        seen: { type: "date" },
      },
    });
    const { failures } = (await check(contract, input)).tables.typed;
    expect(failures.map(({ column, rows, example }) => [column, rows, example.value])).toEqual([
      ["price", 1, "1.005"],
      ["size", 1, "1.5"],
      ["seen", 1, "2026-01-02 03:04:05.12"],
    ]);
  });

  test("what cannot work there is refused by name", async () => {
    const base = { name: fresh("refused"), columns: { id: { type: "integer" } } } as const;
    const [contract, input] = [defineContract(base), await land([{ id: "1" }])];
    const csv = await landQuery("select cast('1' as varchar) as id", "CSV");
    expect((await check(contract, csv)).error).toMatch(/stored as CSV.*Land the data as Parquet/);
    const duckdbOnly = defineContract({ ...base, rules: [{ name: "short", sql: "id::text = '1'" }] });
    await expect(check(duckdbOnly, input)).rejects.toThrow(/rules.0.sql: sql cannot run/);
    await expect(check(defineContract({ ...base, key: "id", keep: "first" }), input)).rejects.toThrow(
      /"keep: first" cannot run on a table/,
    );
    await expect(check(contract, `${input}_gone`)).rejects.toThrow(/Cannot read .* does not exist/);
    await expect(load(contract, input, { to: folder() })).rejects.toThrow(
      /destination must be in that cluster/,
    );
    await expect(load(contract, input, { to: `${cluster.url}/hive/landing` })).rejects.toThrow(
      /not an Iceberg catalog/,
    );
    await expect(sql("select 1; drop table x", { on })).rejects.toThrow(/read-only/);
  });
});
