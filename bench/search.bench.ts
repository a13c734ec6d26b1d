import { rmSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { writeMonth } from "../src/demo/cnpj-month.js";
import { CRIVO, DATA_DIR, type Runner, race, time } from "./race.js";

// npm run bench -- search [--companies 10000,1000000] [--rounds 3]
// Two invented months, of which the second has 1% more companies.
const { values } = parseArgs({
  options: {
    companies: { type: "string", default: "10000,1000000" },
    rounds: { type: "string", default: "3" },
  },
});
const cwd: string = join(DATA_DIR, "search");

function crivo(name: string, line: string): Runner {
  return { name, command: [...CRIVO, ...line.split(" ")], cwd };
}

for (const companies of values.companies.split(",").map(Number)) {
  rmSync(cwd, { recursive: true, force: true });
  for (const [month, growth] of Object.entries({ "2026-07": 1, "2026-08": 1.01 })) {
    await writeMonth(join(cwd, month), { month, companies: Math.round(companies * growth) });
    await time(crivo("load", `cnpj load --from ${month} --to parquet --keep-previous`));
  }
  const found = await time(crivo("sql", "cnpj search --on parquet --uf SP --situacao inapta"));
  const cnpj = /^\w{14}/m.exec(found.stdout)?.[0];
  const runners = [
    crivo("search --cnpj", `cnpj search --on parquet --cnpj ${cnpj}`),
    crivo("search --nome", "cnpj search --on parquet --nome mancha --out found.csv"),
    crivo("search --uf --situacao", "cnpj search --on parquet --uf RJ --situacao ativa --out found.csv"),
    crivo("recipe mudancas", "recipe mudancas --on parquet --force"),
  ];
  await race(`${companies} companies`, runners, Number(values.rounds));
}
rmSync(cwd, { recursive: true });
