import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { writeTransactions } from "../src/demo/transactions.js";
import { CRIVO, DATA_DIR, type Runner, race, time } from "./race.js";

// npm run bench -- lifecycle [--rows 1000000] [--rounds 3]
// Each command runs on a copy of a destination that has had two loads under `replace`, at that size and at 1,000 rows.
const { values } = parseArgs({
  options: { rows: { type: "string", default: "1000000" }, rounds: { type: "string", default: "3" } },
});
const cwd: string = join(DATA_DIR, "lifecycle");

function crivo(name: string, line: string, prepare?: () => void): Runner {
  return { name, command: [...CRIVO, ...line.split(" ")], cwd, prepare };
}

rmSync(cwd, { recursive: true, force: true });
mkdirSync(cwd, { recursive: true });
const pack: string = readFileSync("packs/transactions/transactions.yml", "utf8").replace(/^mode: .*\n/m, "");
for (const undo of [0, 1])
  writeFileSync(join(cwd, `keep${undo}.yml`), `${pack}\nmode: replace\nretain: { undo: ${undo} }\n`);

for (const rows of [Number(values.rows), 1000]) {
  await writeTransactions(join(cwd, "in.csv"), { rows, dirty: 0.01 });
  const [customer] = /[A-Z]{3}-\d{5}/.exec(readFileSync(join(cwd, "in.csv"), "latin1")) ?? [];
  for (const suffix of ["", ".duckdb"]) {
    const [source, copy] = [`loaded${rows}${suffix}`, `copy${suffix}`];
    for (let load = 0; load < 2; load++)
      await time(crivo("load", `load keep1.yml in.csv --force --to ${source}`));
    const onCopy = (name: string, line: string): Runner =>
      crivo(name, `${line} ${copy}`, () => {
        rmSync(join(cwd, copy), { recursive: true, force: true });
        cpSync(join(cwd, source), join(cwd, copy), { recursive: true });
      });
    await race(
      `${rows} rows, ${suffix ? "DuckDB" : "Parquet"}`,
      [
        onCopy("replace, keeping nothing", "load keep0.yml in.csv --force --to"),
        onCopy("replace, keeping the old rows", "load keep1.yml in.csv --force --to"),
        onCopy("history", "history --on"),
        onCopy("undo", "undo transactions --on"),
        onCopy("erase", `erase transactions --match customer_id=${customer} --on`),
        onCopy("prune", "prune --older-than 0s --on"),
      ],
      Number(values.rounds),
    );
  }
}
rmSync(cwd, { recursive: true });
