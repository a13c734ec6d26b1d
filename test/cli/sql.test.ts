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
