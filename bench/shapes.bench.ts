import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { startPostgres } from "../scripts/postgres-server.js";
import { PostgresEngine } from "../src/backends/postgres/engine.js";
import { writeTransactions } from "../src/demo/transactions.js";
import { load } from "../src/gate/load.js";
import { id, sql } from "../src/sql/sql.js";
import { CRIVO, DATA_DIR, type Runner, race } from "./race.js";
import { writeShapes } from "./shape-inputs.js";

// npm run bench -- shapes [--scale 10] [--rounds 3] [--only PATTERN]
// The gate alone, on each input format, destination and shape of data. PATTERN picks cases by their names.
const { values: flags } = parseArgs({
  options: {
    scale: { type: "string", default: "1" },
    rounds: { type: "string", default: "3" },
    only: { type: "string", default: "" },
  },
});
const rows = 1_000_000 * Number(flags.scale);
const rounds = Number(flags.rounds);
const isChosen = ({ name }: { name: string }): boolean => new RegExp(flags.only, "i").test(name);

const CONTRACT = "packs/transactions/transactions.yml";
const APPENDS = 500;
const input = (name: string): string => join(DATA_DIR, `shapes-${rows}`, name);
const output = (name: string): string => join(DATA_DIR, "shapes-output", name);
const clear = (): void => rmSync(output(""), { recursive: true, force: true });

function crivo(name: string, ...args: string[]): Runner {
  return { name, command: [...CRIVO, ...args], prepare: clear };
}

function loading(
  name: string,
  file: string,
  { contract = CONTRACT, to = output("folder"), format = "" } = {},
): Runner {
  const formatFlag = format ? ["--format", format] : [];
  return crivo(name, "load", contract, input(file), "--to", to, "--accept", "--force", ...formatFlag);
}

/** A program that imports the library. */
function program(name: string, code: string): Runner {
  const script = `import { load, sql } from "./dist/index.js";\n${code}`;
  return { name, command: [process.execPath, "--input-type=module", "--eval", script], prepare: clear };
}

function libraryLoad(inputs: string): string {
  return `await load("${CONTRACT}", ${inputs}, { to: ${JSON.stringify(output("folder"))}, accept: true });`;
}

async function raceShapes(postgres: string | undefined): Promise<void> {
  const loaded = input("loaded");
  const table = "silver.transactions";
  const objects = `(function* () {
    for (let id = 1; id <= ${rows}; id++)
      yield { transaction_id: id, customer_id: "ABC-" + (10000 + id % 90000), amount: (1000 + id % 49000) / 100,
        currency: "BRL", created_at: new Date(1767225600000 + 1000 * id) };
  })()`;
  const runners = [
    loading("CSV, 1% bad", "0.01.csv"),
    loading("CSV, 0% bad", "0.csv"),
    loading("CSV, 50% bad", "0.5.csv"),
    loading("gzip", "in.csv.gz"),
    loading("zip", "in.zip"),
    loading("JSON Lines", "in.jsonl"),
    loading("JSON array", "in.json"),
    loading("nested JSON", "nested.json", { contract: input("nested.yml") }),
    loading("fixed-width", "fixed.txt", { contract: input("fixed.yml") }),
    loading("Parquet", "in.parquet"),
    loading("to CSV", "0.01.csv", { format: "csv" }),
    loading("to DuckDB", "0.01.csv", { to: output("w.duckdb") }),
    ...(postgres ? [loading("to PostgreSQL", "0.01.csv", { to: `${postgres}/postgres` })] : []),
    loading("12 columns", "12.csv", { contract: input("12.yml") }),
    loading("300 columns", "300.csv", { contract: input("300.yml") }),
    loading("tickets, 24 columns of mostly text", "tickets.csv", { contract: input("tickets.yml") }),
    loading("a tenth, CSV", "tenth.csv"),
    loading("a tenth, xlsx", "in.xlsx"),
    loading("a tenth, 100 rows a file", "small"),
    crivo("check", "check", CONTRACT, input("0.csv")),
    crivo("sql, a total", "sql", `select currency, sum(amount) from ${table} group by 1`, "--on", loaded),
    crivo("sql, a tenth", "sql", `select * from ${table} limit ${rows / 10}`, "--on", loaded),
    program("library, CSV", libraryLoad(JSON.stringify(input("0.01.csv")))),
    program("library, objects", libraryLoad(objects)),
    program(
      "library, sql, a tenth",
      `await sql("select * from ${table} limit ${rows / 10}", { on: ${JSON.stringify(loaded)} });`,
    ),
    crivo("--help", "--help"),
  ].filter(isChosen);
  if (runners.length === 0) return;
  if (!existsSync(loaded)) {
    await writeShapes(input(""), rows);
    execFileSync(process.execPath, [...CRIVO.slice(1), "load", CONTRACT, input("0.csv"), "--to", loaded]);
  }
  await race(`${rows} transactions`, runners, rounds);
}

/** Times an append to an empty destination, and one to a destination that has had all the others. Keys come in no order. */
async function raceAppends(kind: string, fresh: (name: string) => Promise<string>): Promise<void> {
  const size = rows / APPENDS;
  const [contract, batch] = [output("append.yml"), output("batch.csv")];
  clear();
  mkdirSync(output(""), { recursive: true });
  writeFileSync(contract, readFileSync(CONTRACT, "utf8").replace("mode: replace", "mode: append"));
  let count = 0;
  const writeBatch = (): Promise<void> => {
    const seed = ++count;
    const idOf = (row: number): number => Math.imul(seed * size + row, 0x9e3779b1) >>> 0;
    return writeTransactions(batch, { rows: size, dirty: 0.01, seed, idOf });
  };
  const grown = await fresh("grown");
  while (count < APPENDS - 1) {
    await writeBatch();
    await load(contract, batch, { to: grown, accept: true });
  }
  const append = (to: string): string[] => [...CRIVO, "load", contract, batch, "--to", to, "--accept"];
  const runners = [
    {
      name: "the 1st",
      command: append(await fresh("empty")),
      prepare: () => fresh("empty").then(writeBatch),
    },
    { name: `the ${APPENDS}th`, command: append(grown), prepare: writeBatch },
  ];
  await race(`appends of ${size} transactions to ${kind}`, runners, rounds);
}

async function freshPath(name: string): Promise<string> {
  rmSync(output(name), { recursive: true, force: true });
  return output(name);
}

async function freshDatabase(server: string, name: string): Promise<string> {
  const engine = await PostgresEngine.connect(`${server}/postgres`);
  await engine.query(sql`drop database if exists ${id(name)}`);
  await engine.query(sql`create database ${id(name)}`).finally(() => engine.close());
  return `${server}/${name}`;
}

const postgres = await startPostgres();
try {
  await raceShapes(postgres?.url);
  if (isChosen({ name: "appends to a folder" })) await raceAppends("a folder", freshPath);
  if (isChosen({ name: "appends to DuckDB" }))
    await raceAppends("DuckDB", (name) => freshPath(`${name}.duckdb`));
  if (postgres && isChosen({ name: "appends to PostgreSQL" }))
    await raceAppends("PostgreSQL", (name) => freshDatabase(postgres.url, name));
} finally {
  postgres?.stop();
  clear();
}
