import {
  cpSync,
  createWriteStream,
  existsSync,
  mkdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { parseArgs } from "node:util";
import { startPostgres } from "../scripts/postgres-server.js";
import { PostgresEngine } from "../src/backends/postgres/engine.js";
import { seededRandom } from "../src/demo/transactions.js";
import { init } from "../src/packs.js";
import { sql } from "../src/sql/sql.js";
import { grouped } from "../src/text.js";
import { CRIVO, DATA_DIR, race } from "./race.js";

// Times `crivo build` of the whole TED pack, from files to tested gold, on an empty database.
const { values: flags } = parseArgs({
  options: {
    rows: { type: "string", default: "100000,1000000" },
    targets: { type: "string", default: "duckdb,postgres" },
    rounds: { type: "string", default: "3" },
  },
});

const PLANS = 6000;
const MOVEMENTS_PER_COMMITMENT = 4;

/** A report of commitments that cite their plans in each of the ways that the linking rules know, or not at all. */
function* commitments(rows: number): Generator<string> {
  const random = seededRandom(1);
  const below = (limit: number): number => Math.floor(random() * limit);
  const money = (): string => `"${1 + below(999)}.${100 + below(900)},${10 + below(90)}"`;
  yield `${readFileSync("packs/ted/samples/ne_tesouro/sample.csv", "utf8").split("\n").slice(0, 8).join("\n")}\n`;
  for (let serial = 0; serial < rows / MOVEMENTS_PER_COMMITMENT; serial++) {
    const plan = below(PLANS);
    const [number, short, way] = [100_000 + plan, `${plan}/2024`, below(10)];
    const citation = [
      `TED Nº ${number}`,
      `TRANSFERÊNCIA ${number}`,
      `TED ${short}, SIAFI ${number}`,
      `TED ${short}`,
      `2024NC${800_000 + plan}`,
    ][way];
    const source = way === 5 ? `TED ${short} - ${number}` : "RECURSOS LIVRES DA UNIAO";
    const commitment = `${990_000 + (plan % 100)}000012024NE${String(serial).padStart(6, "0")}`;
    const description = `"DESPESAS COM O PROJETO ${serial}, CONFORME ${citation ?? "O PROCESSO"} E SEUS ANEXOS"`;
    let text = "";
    for (let day = 10; day < 10 + MOVEMENTS_PER_COMMITMENT; day++) {
      const remark = way === 7 && day === 10 ? `TED ${number}` : `PAGAMENTO DA NOTA FISCAL ${below(1e6)}`;
      const amounts = day === 10 ? `${money()},,` : `,${money()},${money()}`;
      text += `9901,PROGRAMA,99AA,APOIO,MAR/2024,${day}/03/2024,${commitment},99000.${serial}/2024-00,${way === 6 ? number : -8},${description},${remark},339039,SERVICOS,00000000000000,FORNECEDOR,2024,099001,1000000000,${source},${amounts},,\n`;
    }
    yield text;
  }
}

async function project(rows: number): Promise<string> {
  const [dir, report] = [
    join(DATA_DIR, `ted-${rows}`),
    join(DATA_DIR, `ted-${rows}/data/ne_tesouro/report.csv`),
  ];
  mkdirSync(dir, { recursive: true });
  await init("ted", dir, { force: true });
  for (const table of ["nc_tesouro_pre_2026", "nc_tesouro_pos__2026", "pf_tesouro"])
    cpSync(join(dir, "samples", table), join(dir, "data", table), { recursive: true });
  const save = (table: string, record: (plan: number) => object): void =>
    writeFileSync(
      join(dir, `data/transferegov/${table}.jsonl`),
      Array.from({ length: PLANS }, (_, plan) => `${JSON.stringify(record(plan))}\n`).join(""),
    );
  save("programas", (id) => ({ id_programa: id }));
  save("planos_acao", (id) => ({ id_plano_acao: id, id_programa: id, sq_instrumento: `${100_000 + id}` }));
  save("notas_de_credito", (id) => ({
    id_nota: id,
    id_plano_acao: id,
    tx_numero_nota: `2024NC${800_000 + id}`,
    cd_ug_emitente_nota: "980001",
    cd_ug_favorecida_nota: `${990_000 + (id % 100)}`,
  }));
  if (!existsSync(report)) await pipeline(commitments(rows), createWriteStream(report));
  return dir;
}

async function emptyDatabase(url: string): Promise<void> {
  const engine = await PostgresEngine.connect(`${url}/postgres`);
  await engine.query(sql`drop database if exists ted`);
  await engine.query(sql`create database ted`);
  await engine.close();
}

const dirs: string[] = [];
for (const rows of flags.rows.split(",")) dirs.push(await project(Number(rows)));

for (const target of flags.targets.split(",").filter(Boolean)) {
  const server = target === "postgres" ? await startPostgres() : undefined;
  if (target === "postgres" && !server) throw new Error("PostgreSQL's programs are not installed.");
  try {
    const runners = flags.rows.split(",").map((rows, index) => ({
      name: `${grouped(Number(rows))} rows`,
      command: [...CRIVO, "build", "--target", target],
      cwd: dirs[index],
      env: server && {
        PGHOST: "127.0.0.1",
        PGPORT: new URL(server.url).port,
        PGUSER: "postgres",
        PGDATABASE: "ted",
      },
      prepare: () =>
        server
          ? emptyDatabase(server.url)
          : rmSync(join(dirs[index] as string, "ted.duckdb"), { force: true }),
    }));
    const timings = await race(`TED pack on ${target}`, runners, Number(flags.rounds));
    const slowest = [...(timings.at(-1)?.stdout ?? "").matchAll(/(\S+) \.* ?\[.* in ([\d.]+)s\]/g)]
      .sort((a, b) => Number(b[2]) - Number(a[2]))
      .slice(0, 4);
    console.log(`  slowest nodes: ${slowest.map(([, node, seconds]) => `${node} ${seconds} s`).join(", ")}`);
  } finally {
    server?.stop();
  }
}
