import { join } from "node:path";
import { expect, test } from "vitest";
import { defineContract, load } from "../../../src/index.js";
import { file, folder } from "../../support/files.js";
import { assembling } from "../../support/threads.js";
import { describeTrino, fresh, trino } from "../../support/trino.js";

/** Each column's type in the contract and in Trino, and its cell in row `n` as Trino prints it. */
const COLUMNS = {
  n: ["integer", "bigint", (n) => `${n}`],
  name: ["text", "varchar", (n) => `é😀${n * 7919}`],
  code: ["text", "varchar", (n) => `c${n % 3}`],
  town: ["text", "varchar", (n) => `t${n % 1000}`],
  flag: ["boolean", "boolean", (n) => `${n % 3 === 0}`],
  ratio: ["float", "double", (n) => `${1 + (n % 9)}.5E0`],
  day: ["date", "date", (n) => new Date(864e5 * (n - 20_000)).toISOString().slice(0, 10)],
  moment: ["timestamp", "timestamp", (n) => new Date(1e8 * n).toISOString().replace(/T(.*)Z/, " $1")],
  small: ["decimal(9,2)", "decimal(9,2)", (n) => `${n - 9}.25`],
  medium: ["decimal(18,2)", "decimal(18,2)", (n) => `${1e9 * n}.50`],
  large: ["decimal(38,1)", "decimal(38,1)", (n) => `-1${n}${"0".repeat(25)}.5`],
};

describeTrino("a Parquet file that threads assembled", () => {
  test("has equal values in Trino, and statistics that lose no row", async () => {
    const specs = Object.entries(COLUMNS);
    const rows = Array.from({ length: 30_000 }, (_, n) =>
      specs.map(([, [, , cell]], index) => (index > 0 && n % (5 + index) === 0 ? null : cell(n))),
    );
    const lines = [
      Object.keys(COLUMNS),
      ...rows.flatMap((row, n) => (n % 100 ? [row] : [row, row.with(0, "bad")])),
    ];
    const columns = Object.fromEntries(specs.map(([name, [type]]) => [name, { type, nullable: true }]));
    const [to, table] = [join(folder(), "out"), `hive.landing.${fresh("assembled")}`];
    const tasks = assembling({ batchBytes: 0, minPieceBytes: 1 << 20, maxPieceBytes: 1 << 20 });
    await load(defineContract({ name: "t", columns }), file("a.csv", lines.join("\n")), { to });
    expect(tasks.filter((task) => task === "assembleGroup").length).toBeGreaterThan(1);

    await trino(`create schema if not exists hive.landing;
      create table ${table} (${specs.map(([name, [, type]]) => `${name} ${type}`)})
        with (format = 'PARQUET', external_location = 'file://${join(to, "t")}')`);
    const texts = specs.map(([name]) => `cast(${name} as varchar) as text_${name}`);
    const read = await trino(`select ${texts} from ${table} order by n`);
    expect(JSON.stringify(read.map(Object.values))).toBe(JSON.stringify(rows));
    for (const [index, [name, [, type]]] of specs.entries()) {
      const cell = rows[29_999][index];
      expect(
        await trino(`select count(*) as found from ${table} where ${name} = cast('${cell}' as ${type})`),
      ).toEqual([{ found: rows.filter((row) => row[index] === cell).length }]);
    }
  });
});
