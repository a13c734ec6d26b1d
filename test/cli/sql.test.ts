import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { load, sql } from "../../src/index.js";
import { asTable } from "../../src/report/rows.js";
import { crivo } from "../support/cli.js";
import { onEachDestination } from "../support/destinations.js";
import { file, folder } from "../support/files.js";

onEachDestination((fresh) => {
  async function destination() {
    const to = await fresh();
    await load(file("t.yml", "{ name: t, columns: { k: { type: integer } } }"), [{ k: 1 }], { to });
    return to;
  }
  const numbers = (count) => `from generate_series(1, ${count}) as numbers (n)`;

  test("a result larger than the heap is printed whole", async () => {
    const [on, tempDir] = [await destination(), folder()];
    const args = [
      "sql",
      `select n, repeat('x', 400) as text ${numbers(150_000)}`,
      "--on",
      on,
      "--temp-dir",
      tempDir,
    ];
    const env = { NODE_OPTIONS: "--max-old-space-size=48" };
    const lines = (await crivo(args, { env })).stdout.split("\n");
    expect([lines.length, lines[0], lines.at(-2)]).toEqual([
      150_002,
      "n\ttext",
      `150000\t${"x".repeat(400)}`,
    ]);
    expect(JSON.parse((await crivo([...args, "--json"], { env })).stdout)).toHaveLength(150_000);
    expect(readdirSync(tempDir)).toEqual([]);
  });

  test("a query that fails late prints no row", async () => {
    const query = `select cast(case when n < 300000 then '1' else 'x' || n end as integer) ${numbers(300_000)}`;
    const { code, stdout } = await crivo(["sql", query, "--on", await destination(), "--json"]);
    expect([code, JSON.parse(stdout)]).toEqual([
      2,
      { status: "error", error: expect.stringContaining("x300000") },
    ]);
  });

  test("no statement writes, to a table or to a file", async () => {
    const [on, dir] = [await destination(), folder()];
    const copy = `copy (select 1) to '${dir}/out.csv'`;
    const writes = [
      "commit; delete from t",
      "select 1; end; drop table t",
      "set transaction read write; delete from t",
      "select 1 /* ; */; -- \n delete from t",
      "explain analyze delete from t",
      "create table other as select 1",
      copy,
      `explain (analyze) ${copy}`,
      `with written as (${copy}) select 1`,
      `export database '${dir}'`,
      `attach '${dir}/new.duckdb'`,
      `set log_query_path = '${dir}/log'; select 1`,
    ];
    for (const text of writes) await expect(sql(text, { on }), text).rejects.toThrow("is read-only");
    await expect(sql("with gone as (delete from t returning k) select * from gone", { on })).rejects.toThrow(
      /read-only|base table/,
    );
    expect(await sql("set time zone 'UTC'; select k as copy, 'delete; ' as v from t;", { on })).toEqual([
      { copy: 1, v: "delete; " },
    ]);
    expect(await sql("explain select k from t", { on })).not.toEqual([]);
    expect(readdirSync(dir)).toEqual([]);
  });

  test("in a pipe, no two values print alike", async () => {
    const query = String.raw`select 'a' || chr(10) || 'b' as a, 'a\nb' as b, null as c, '' as d, '\N' as e, chr(9) as f`;
    const { stdout } = await crivo(["sql", query, "--on", await destination()]);
    expect(stdout.split("\n")[1].split("\t")).toEqual(["a\\nb", "a\\\\nb", "\\N", "", "\\\\N", "\\t"]);
  });

  test("several statements give the result of the last", async () => {
    const on = await destination();
    const first = `select n ${numbers(50_000)}`;
    expect((await crivo(["sql", `${first}; select k from t where k = 0`, "--on", on])).stdout).toBe("k\n");
    expect(await sql(`${first}; select k from t`, { on })).toEqual([{ k: 1 }]);
  });
});

test("an empty query is named as such", async () => {
  await expect(sql(" -- nothing\n;", { on: folder() })).rejects.toThrow("The query is empty.");
});

test("a terminal gets the first rows of a long result, and is told so", () => {
  const table = asTable((_, text) => text)([{ name: "n", kind: "integer" }]);
  for (let n = 1; n <= 10_001; n++) table.row([n]);
  expect(table.tail()).toMatch(/^ {4}n\n {4}1\n.*\n10000\n10,001 rows, of which 10,000 are shown\./s);
});
