import { cpSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { writeTransactions } from "../src/demo/transactions.js";
import { CRIVO, DATA_DIR, type Runner, race, time } from "./race.js";

// npm run bench -- inbox [--files 10,1000] [--rows 1000,1000000] [--rounds 3]
// One new file in an inbox of loaded ones, and then a table written out in each format.
const { values } = parseArgs({
  options: {
    files: { type: "string", default: "10,1000" },
    rows: { type: "string", default: "1000,1000000" },
    rounds: { type: "string", default: "3" },
  },
});
const rounds: number = Number(values.rounds);
const cwd: string = join(DATA_DIR, "inbox");

function crivo(name: string, args: string[], prepare?: () => void): Runner {
  return { name, command: [...CRIVO, ...args], cwd, prepare };
}

function startAfresh(): void {
  rmSync(cwd, { recursive: true, force: true });
  mkdirSync(join(cwd, "in"), { recursive: true });
}

function arrive(day: number): void {
  const lines = Array.from({ length: 1000 }, (_, row) => `${day * 1000 + row},${row}.50\n`);
  writeFileSync(join(cwd, "in", `${String(day).padStart(5, "0")}.csv`), `id,amount\n${lines.join("")}`);
}

for (const files of values.files.split(",").map(Number)) {
  startAfresh();
  const columns = { id: { type: "integer" }, amount: { type: "decimal(12,2)" } };
  writeFileSync(join(cwd, "c.yml"), JSON.stringify({ name: "orders", mode: "append", key: ["id"], columns }));
  const load = ["load", "c.yml", "in", "--each", "--to", "out"];
  let day = 0;
  while (day < files) arrive(day++);
  console.log(`First load of ${files} files: ${(await time(crivo("first", load))).seconds.toFixed(2)} s`);
  const runners = [crivo("--each, one new file", load, () => arrive(day++)), crivo("--each, none new", load)];
  await race(`${files} loaded files`, runners, rounds);
}

for (const rows of values.rows.split(",").map(Number)) {
  startAfresh();
  cpSync("packs/transactions/transactions.yml", join(cwd, "c.yml"));
  await writeTransactions(join(cwd, "sales.csv"), { rows, dirty: 0 });
  await time(crivo("load", ["load", "c.yml", "sales.csv", "--to", "out"]));
  const runners = ["parquet", "csv", "jsonl", "xlsx"].map((format) =>
    crivo(`sql --out ${format}`, [
      "sql",
      "from silver.transactions",
      "--on",
      "out",
      "--out",
      `all.${format}`,
    ]),
  );
  await race(`${rows} rows`, runners, rounds);
}
rmSync(cwd, { recursive: true });
