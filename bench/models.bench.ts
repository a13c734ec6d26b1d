import { cpSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseArgs } from "node:util";
import { CRIVO, DATA_DIR, type Runner, race } from "./race.js";

// npm run bench -- models --dbt PATH [--project DIR] [--models 2000] [--rounds 3] [-- FLAGS OF BUILD]
// Without --project, the project is generated. A PostgreSQL project's profile must point at a running server.
const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    dbt: { type: "string" },
    project: { type: "string" },
    models: { type: "string", default: "2000" },
    rounds: { type: "string", default: "3" },
  },
});

const LAYER_WIDTH = 100;

/** Layers of views and tables that each join two models of the layer below. Every fourth model has two tests. */
function generate(dir: string, count: number): void {
  const write = (path: string, text: string): void => {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text);
  };
  write("dbt_project.yml", "name: generated\nprofile: generated\n");
  write(
    "profiles.yml",
    "generated: { target: dev, outputs: { dev: { type: duckdb, path: bench.duckdb, threads: 2 } } }\n",
  );
  write("macros/cents.sql", "{% macro cents(column) %}round({{ column }} / 100, 2){% endmacro %}\n");
  write(
    "seeds/base.csv",
    `id,amount\n${Array.from({ length: 100 }, (_, id) => `${id},${id * 37}\n`).join("")}`,
  );
  for (let model = 0; model < count; model++) {
    const layer = Math.floor(model / LAYER_WIDTH);
    const below = (step: number): string =>
      layer === 0 ? "base" : `m${(layer - 1) * LAYER_WIDTH + ((model * step + 1) % LAYER_WIDTH)}`;
    write(
      `models/layer${layer}/m${model}.sql`,
      `{{ config(materialized='${layer % 2 === 0 ? "view" : "table"}') }}
select id, {{ cents('a.amount') }} + b.amount as amount
from {{ ref('${below(1)}') }} a join {{ ref('${below(7)}') }} b using (id)\n`,
    );
    if (model % 4 !== 0) continue;
    write(
      `models/layer${layer}/m${model}.yml`,
      `models:\n  - name: m${model}\n    columns:\n      - name: id\n        data_tests: [unique, not_null]\n`,
    );
  }
}

/** Each runner has its own copy, so that dbt keeps its cached parse. */
function runner(name: string, command: string[]): Runner {
  const cwd = join(DATA_DIR, `models-${name}`);
  rmSync(cwd, { recursive: true, force: true });
  if (flags.project) cpSync(flags.project, cwd, { recursive: true });
  else generate(cwd, Number(flags.models));
  return { name, command: [...command, "build", ...positionals], cwd, env: { DO_NOT_TRACK: "1" } };
}

const runners: Runner[] = [runner("crivo", CRIVO)];
if (flags.dbt) {
  const dbt = runner("dbt", [flags.dbt]);
  await race("Caching the parse", [{ ...dbt, command: [flags.dbt, "parse"] }], 1);
  runners.push(dbt);
}
const timings = await race(
  `build of ${flags.project ?? `${flags.models} generated models`}`,
  runners,
  Number(flags.rounds),
);
const totals = new Set(timings.map(({ stdout }) => /Done\. PASS=[^\n]*TOTAL=\d+/.exec(stdout)?.[0]));
if (totals.size !== 1) throw new Error(`The results differ: ${[...totals].join(" and ")}`);
console.log(`  ${[...totals][0]}`);
