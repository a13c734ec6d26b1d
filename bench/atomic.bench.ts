import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { startPostgres } from "../scripts/postgres-server.js";
import { CRIVO, DATA_DIR, type Runner, race, time } from "./race.js";

// npm run bench -- atomic [--to duckdb|postgres] [--models 40] [--rows 100000] [--rounds 5]
// What --atomic adds to rebuilding a project of tested table models.
const { values: flags } = parseArgs({
  options: {
    to: { type: "string", default: "duckdb" },
    models: { type: "string", default: "40" },
    rows: { type: "string", default: "100000" },
    rounds: { type: "string", default: "5" },
  },
});

const LAYER_WIDTH = 4;

const postgres = flags.to === "postgres" ? await startPostgres(["shared_buffers=1GB"]) : undefined;

/** Layers of tables that each join two of the layer below. */
function generate(cwd: string, schema: string): void {
  rmSync(cwd, { recursive: true, force: true });
  mkdirSync(join(cwd, "models"), { recursive: true });
  const write = (path: string, content: unknown): void =>
    writeFileSync(join(cwd, path), typeof content === "string" ? content : JSON.stringify(content));
  const server = postgres && new URL(postgres.url);
  const output = server
    ? { type: "postgres", host: server.hostname, port: server.port, user: "postgres", dbname: "postgres" }
    : { type: "duckdb", path: "bench.duckdb" };
  write("dbt_project.yml", { name: "bench", profile: "bench", models: { "+materialized": "table" } });
  write("profiles.yml", { bench: { target: "dev", outputs: { dev: { ...output, schema, threads: 2 } } } });
  for (let model = 0; model < Number(flags.models); model++) {
    const below = (step: number): string =>
      `{{ ref('m${model - (model % LAYER_WIDTH) - 1 - ((model + step) % LAYER_WIDTH)}') }}`;
    write(
      `models/m${model}.sql`,
      model < LAYER_WIDTH
        ? `select id, id % 997 as amount, md5(cast(id as text)) as note from generate_series(1, ${flags.rows}) as ids (id)`
        : `select id, (a.amount + b.amount) % 997 as amount, a.note from ${below(0)} a join ${below(1)} b using (id)`,
    );
    write(`models/m${model}.yml`, {
      models: [{ name: `m${model}`, columns: [{ name: "id", data_tests: ["not_null"] }] }],
    });
  }
}

try {
  const runners: Runner[] = [];
  for (const [name, more] of Object.entries({ plain: [], atomic: ["--atomic"] })) {
    const runner = { name, command: [...CRIVO, "build", ...more], cwd: join(DATA_DIR, `atomic-${name}`) };
    generate(runner.cwd, name);
    // The timed builds have tables to replace.
    await time(runner);
    runners.push(runner);
  }
  await race(`${flags.models} tables of ${flags.rows} rows in ${flags.to}`, runners, Number(flags.rounds));
} finally {
  postgres?.stop();
}
