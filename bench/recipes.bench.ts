import { existsSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { startPostgres } from "../scripts/postgres-server.js";
import { writeMonth } from "../src/demo/cnpj-month.js";
import type { RecipeResult } from "../src/recipes/run.js";
import { listRecipes } from "../src/recipes/status.js";
import { CRIVO, DATA_DIR, time } from "./race.js";

// npm run bench -- recipes [--companies N] [--on parquet,duckdb,postgres]
const { values: flags } = parseArgs({
  options: {
    companies: { type: "string", default: "1000000" },
    on: { type: "string", default: "parquet,duckdb,postgres" },
  },
});

const zips: string = join(DATA_DIR, `cnpj-${flags.companies}`);
const work: string = join(DATA_DIR, "recipes-work");
if (!existsSync(zips)) {
  await writeMonth(`${zips}.part`, { month: "2026-08", companies: Number(flags.companies) });
  renameSync(`${zips}.part`, zips);
}

// `mudancas` needs two months: see search.bench.ts.
const names: string[] = (await listRecipes()).map(({ name }) => name).filter((name) => name !== "mudancas");
const figures: Record<string, Record<string, number>> = {};

/**
 * Loads the month, then runs every recipe in one command: anew, unchanged, and over their old tables.
 * Each recipe's time is the command's own account.
 */
async function measure(kind: string, destination: string): Promise<void> {
  const run = (...args: string[]): ReturnType<typeof time> =>
    time({ name: kind, command: [...CRIVO, ...args] });
  const note = (row: string, figure: number): void => {
    figures[row] = { ...figures[row], [kind]: Number(figure.toFixed(2)) };
  };
  await run("cnpj", "load", "--from", zips, "--to", destination);
  const first = await run("recipe", ...names, "--on", destination, "--json");
  const { recipes }: RecipeResult = JSON.parse(first.stdout);
  for (const [name, { seconds }] of Object.entries(recipes)) note(name, seconds);
  note("all, whole process", first.seconds);
  note("all, peak MB", first.megabytes);
  note("all again, unchanged", (await run("recipe", ...names, "--on", destination)).seconds);
  note("all again, rebuilt", (await run("recipe", ...names, "--on", destination, "--force")).seconds);
}

for (const kind of flags.on.split(",")) {
  const postgres = kind === "postgres" ? await startPostgres() : undefined;
  try {
    if (kind === "postgres" && !postgres) throw new Error("PostgreSQL's programs were not found.");
    await measure(
      kind,
      postgres ? `${postgres.url}/postgres` : join(work, kind === "duckdb" ? "month.duckdb" : "month"),
    );
  } finally {
    postgres?.stop();
    rmSync(work, { recursive: true, force: true });
  }
}
console.log(`Seconds for each recipe, on a month of ${flags.companies} companies`);
console.table(figures);
