import assert from "node:assert";
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { startPostgres } from "../scripts/postgres-server.js";
import { startShare } from "../scripts/share-server.js";
import { PostgresEngine } from "../src/backends/postgres/engine.js";
import { writeMonth } from "../src/demo/cnpj-month.js";
import { query } from "../src/destination/query.js";
import { raw } from "../src/sql/sql.js";
import { CRIVO, DATA_DIR, type Runner, race } from "./race.js";

// npm run bench -- cnpj [--peer "python /path/to/main.py"] [--to parquet|postgres] [--companies N] [--rounds N] [--memory SIZE] [--first-shard SHARE]
const { values: flags } = parseArgs({
  options: {
    peer: { type: "string" },
    to: { type: "string", default: "parquet" },
    companies: { type: "string", default: "3000000" },
    rounds: { type: "string", default: "3" },
    memory: { type: "string" },
    /** The share of a table in its shard 0. At 30 million companies, 0.65 makes a member past 4 GiB. */
    "first-shard": { type: "string", default: "0.41" },
  },
});

const MONTH = "2026-08";
const zips: string = join(DATA_DIR, `cnpj-${flags.companies}-${flags["first-shard"]}`);
const work: string = join(DATA_DIR, "cnpj-work");
const scratch: string = join(work, "scratch");
mkdirSync(scratch, { recursive: true });
if (!existsSync(zips)) {
  await writeMonth(`${zips}.part`, {
    month: MONTH,
    companies: Number(flags.companies),
    firstShard: Number(flags["first-shard"]),
  });
  renameSync(`${zips}.part`, zips);
}

/** What both loaders must agree on. The peer keeps the stub company in Parquet, so companies are counted by key. */
function digestQuery(table: (name: string) => string): string {
  return `select (select count(distinct cnpj_basico) from ${table("empresas")}) as companies,
    (select count(*) || ' ' || count(data_situacao_cadastral) || ' ' || sum(length(logradouro)) || ' ' || sum(length(cep))
      from ${table("estabelecimentos")}) as establishments,
    (select count(*) || ' ' || max(data_entrada_sociedade) from ${table("socios")}) as partners,
    (select count(*) || ' ' || count(data_opcao_pelo_mei) from ${table("dados_simples")}) as simples`;
}

const share = await startShare({ [MONTH]: zips });
const postgres =
  flags.to === "postgres" ? await startPostgres(["shared_buffers=1GB", "max_wal_size=8GB"]) : undefined;
const addressOf = (name: string): string => (postgres ? `${postgres.url}/${name}` : join(work, name));

async function clear(name: string): Promise<void> {
  if (!postgres) return rmSync(addressOf(name), { recursive: true, force: true });
  const server = await PostgresEngine.connect(addressOf("postgres"));
  for (const statement of [`drop database if exists ${name}`, `create database ${name}`, "checkpoint"])
    await server.query(raw(statement));
  await server.close();
}

function runner(name: string, command: string[]): Runner {
  const env = {
    BASE_URL: share.url,
    OUTPUT_FORMAT: flags.to,
    DATABASE_URL: addressOf(name),
    PARQUET_OUTPUT_DIR: addressOf(name),
    PARQUET_TYPED_OUTPUT: "true",
    PROCESS_WORKERS: "2",
    LOADING_STRATEGY: "replace",
    TEMP_DIR: join(work, "temp"),
    TQDM_DISABLE: "1",
  };
  return { name, command, env, prepare: () => clear(name) };
}

let peakBytes = 0;
const watch = setInterval(() => {
  // A file that goes while it is counted makes `du` fail, but the sum still stands.
  execFile(
    "du",
    ["-sk", scratch],
    (_, text) => (peakBytes = Math.max(peakBytes, 1024 * Number.parseInt(text, 10))),
  );
}, 500);

try {
  assert(
    postgres || flags.to === "parquet",
    "--to is parquet, or postgres where its programs are installed.",
  );
  const runners = [
    runner("crivo", [
      ...CRIVO,
      "cnpj",
      "load",
      "--temp-dir",
      scratch,
      ...(flags.memory ? ["--memory", flags.memory] : []),
    ]),
  ];
  if (flags.peer) runners.push(runner("peer", flags.peer.split(" ")));
  await race(`A CNPJ month of ${flags.companies} companies to ${flags.to}`, runners, Number(flags.rounds));
  console.log(`  crivo's peak scratch space, downloads included: ${(peakBytes / 1e9).toFixed(2)} GB`);
  const digests = [];
  for (const { name } of runners) {
    const text = digestQuery((table) => (postgres ? table : `'${join(addressOf(name), table)}.parquet'`));
    digests.push(await query(text, { on: addressOf(name) }));
  }
  console.log(digests[0]);
  assert.deepEqual(digests.at(-1), digests[0]);
} finally {
  clearInterval(watch);
  await share.stop();
  postgres?.stop();
  rmSync(work, { recursive: true, force: true });
}
