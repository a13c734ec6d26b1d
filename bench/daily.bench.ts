import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { writeTransactions } from "../src/demo/transactions.js";
import { CRIVO, DATA_DIR, type Runner, race, time } from "./race.js";

// npm run bench -- daily [--rows 1000000] [--rounds 3]
// Every row is quarantined under a contract that allows no currency, then replayed under the pack's own.
// The rows go through CSV, and a tenth of them and 1,000 through xlsx.
const { values } = parseArgs({
  options: { rows: { type: "string", default: "1000000" }, rounds: { type: "string", default: "3" } },
});
const [rows, rounds] = [Number(values.rows), Number(values.rounds)];
const cwd: string = join(DATA_DIR, "daily");

function crivo(name: string, line: string, prepare?: () => void): Runner {
  return { name, command: [...CRIVO, ...line.split(" ")], cwd, prepare };
}

async function quarantineAll(count: number, to: string): Promise<void> {
  await writeTransactions(join(cwd, `${to}.csv`), { rows: count, dirty: 0.01 });
  await time(crivo("load", `load closed.yml ${to}.csv --to ${to} --accept`));
}

function replaying(name: string, source: string, flags = ""): Runner {
  return crivo(name, `replay open.yml --to copy${flags}`, () => {
    rmSync(join(cwd, "copy"), { recursive: true, force: true });
    cpSync(join(cwd, source), join(cwd, "copy"), { recursive: true });
  });
}

rmSync(cwd, { recursive: true, force: true });
mkdirSync(cwd, { recursive: true });
const pack: string = readFileSync("packs/transactions/transactions.yml", "utf8");
writeFileSync(join(cwd, "open.yml"), pack);
writeFileSync(join(cwd, "closed.yml"), pack.replace("[BRL, USD, EUR]", "[none]"));

for (const [size, count, format] of [
  ["large", rows, "csv"],
  ["medium", Math.ceil(rows / 10), "xlsx"],
  ["small", 1000, "xlsx"],
] as const) {
  await quarantineAll(count, size);
  await race(
    `${count} rows`,
    [
      crivo("infer", `infer ${size}.csv`),
      crivo(`export to ${format}`, `quarantine export --on ${size} --out fix.${format} --force`),
      replaying("replay", size),
      replaying(`replay --from ${format}`, size, ` --from fix.${format}`),
      crivo("report", `report --on ${size}`),
    ],
    rounds,
  );
}
rmSync(cwd, { recursive: true });
