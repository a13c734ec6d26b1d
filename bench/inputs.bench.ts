import { createReadStream, mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { startPostgres } from "../scripts/postgres-server.js";
import { startS3 } from "../scripts/s3-server.js";
import { PostgresEngine } from "../src/backends/postgres/engine.js";
import { writeTransactions } from "../src/demo/transactions.js";
import { raw } from "../src/sql/sql.js";
import { CRIVO, DATA_DIR, type Runner, race } from "./race.js";

// npm run bench -- inputs [--rows 10000,1000000] [--rounds 3]
// Loads the same transactions from a file, from SeaweedFS and from a PostgreSQL table, all on this machine.
const { values } = parseArgs({
  options: { rows: { type: "string", default: "10000,1000000" }, rounds: { type: "string", default: "3" } },
});
const dir: string = join(DATA_DIR, "inputs");
const [file, out] = [join(dir, "transactions.csv"), join(dir, "out")];

function loading(name: string, input: string, env?: Record<string, string>): Runner {
  return {
    name,
    command: [...CRIVO, "load", "packs/transactions/transactions.yml", input, "--to", out, "--json"],
    env,
    prepare: () => rmSync(out, { recursive: true, force: true }),
  };
}

/** A landing table, all of text, so that it takes the bad rows too. */
async function fillTable(url: string, header: string): Promise<void> {
  const engine = await PostgresEngine.connect(url);
  const columns = header.split(",").map((name) => `${name} text`);
  await engine.query(raw(`drop table if exists landing; create table landing (${columns})`));
  await engine.copyIn(raw("copy landing from stdin (format csv, header)"), createReadStream(file));
  await engine.query(raw("vacuum landing"));
  await engine.close();
}

mkdirSync(dir, { recursive: true });
const postgres = await startPostgres();
if (!postgres) throw new Error("PostgreSQL's programs (initdb, pg_ctl) were not found.");
try {
  const s3 = await startS3();
  try {
    await s3.put("bench");
    for (const rows of values.rows.split(",").map(Number)) {
      await writeTransactions(file, { rows, dirty: 0.01 });
      const bytes = readFileSync(file);
      await s3.put("bench/transactions.csv", bytes);
      await fillTable(`${postgres.url}/postgres`, bytes.toString("utf8", 0, bytes.indexOf("\n")));
      const runners = [
        loading("file", file),
        loading("S3", "s3://bench/transactions.csv", s3.env),
        loading("PostgreSQL table", `${postgres.url}/postgres#landing`),
      ];
      const timings = await race(`${rows} rows`, runners, Number(values.rounds));
      const published = timings.map(({ stdout }) => JSON.parse(stdout).tables.transactions.published);
      if (new Set(published).size > 1) throw new Error(`The published rows differ: ${published.join(", ")}.`);
    }
  } finally {
    await s3.stop();
  }
} finally {
  postgres.stop();
  rmSync(dir, { recursive: true });
}
