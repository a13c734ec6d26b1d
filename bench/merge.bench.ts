import assert from "node:assert";
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { startPostgres } from "../scripts/postgres-server.js";
import { writeTransactions } from "../src/demo/transactions.js";
import { load, sql } from "../src/index.js";
import { CRIVO, DATA_DIR, type Runner, race, time } from "./race.js";

// npm run bench -- merge [--rows 10000000] [--to folder,duckdb,postgres] [--merges 500] [--rounds 3]
// Merges 1% into a table: half new keys, and half updates of either its newest keys or keys from all over it.
// Then compares the first of many merges of 100 rows with the last.
const { values: flags } = parseArgs({
  options: {
    rows: { type: "string", default: "10000000" },
    to: { type: "string", default: "folder,duckdb,postgres" },
    merges: { type: "string", default: "500" },
    rounds: { type: "string", default: "3" },
  },
});
const [rows, merges, rounds] = [Number(flags.rows), Number(flags.merges), Number(flags.rounds)];
const kinds: string[] = flags.to.split(",");
const cwd: string = join(DATA_DIR, "merge");
const postgres = kinds.includes("postgres")
  ? await startPostgres(["shared_buffers=1GB", "max_wal_size=8GB"])
  : undefined;

const PSQL_MERGE = `begin;
  create temporary table changes as select transaction_id, customer_id, amount, currency, created_at from silver.transactions limit 0;
  \\copy changes from FILE (format csv, header)
  analyze changes;
  merge into silver.transactions t using changes c on t.transaction_id = c.transaction_id
    when matched then update set (customer_id, amount, currency, created_at) = (c.customer_id, c.amount, c.currency, c.created_at)
    when not matched then insert values (c.transaction_id, c.customer_id, c.amount, c.currency, c.created_at);
  commit;`;

function addressOf(kind: string, name: string): string {
  if (kind === "postgres") return `${postgres?.url}/${name}`;
  return join(cwd, kind === "duckdb" ? `${name}.duckdb` : name);
}

/** Makes a destination empty, or a copy of another. */
async function reset(kind: string, name: string, from?: string): Promise<void> {
  if (kind === "postgres") {
    const template = from ? `template ${from} strategy file_copy` : "";
    const statements = [`drop database if exists ${name}`, `create database ${name} ${template}`];
    await time({
      name,
      command: ["psql", addressOf(kind, "postgres"), ...statements.map((each) => `-c${each}`)],
    });
    return;
  }
  rmSync(addressOf(kind, name), { recursive: true, force: true });
  if (from) cpSync(addressOf(kind, from), addressOf(kind, name), { recursive: true });
}

function loading(name: string, kind: string, line: string, to: string, from?: string): Runner {
  const command = [...CRIVO, "load", ...line.split(" "), "--to", addressOf(kind, to)];
  return { name, command, cwd, prepare: () => reset(kind, to, from) };
}

async function totals(kind: string, name: string): Promise<string> {
  const query = "select count(*) as n, sum(amount) as amount from silver.transactions";
  return JSON.stringify(await sql(query, { on: addressOf(kind, name) }));
}

async function mergeOnePercent(kind: string): Promise<void> {
  await time(loading("load", kind, "merge.yml all.csv", "base"));
  if (postgres && kind === "postgres")
    await time({ name: "vacuum", command: ["psql", addressOf(kind, "base"), "-cvacuum analyze"] });
  const patterns = ["newest", "scattered"];
  const merging = (keys: string): Runner =>
    loading(`merge, ${keys} keys`, kind, `merge.yml ${keys}.csv`, "ours", "base");
  if (kind !== "postgres") {
    const full = loading("full load", kind, "replace.yml all.csv", "whole");
    await race(`1% into ${rows} rows, ${kind}`, [full, ...patterns.map(merging)], rounds);
    return;
  }
  for (const keys of patterns) {
    writeFileSync(join(cwd, "merge.sql"), PSQL_MERGE.replace("FILE", `${keys}.csv`));
    const command = ["psql", addressOf(kind, "theirs"), "-vON_ERROR_STOP=1", "-fmerge.sql"];
    const psql = { name: "psql", command, cwd, prepare: () => reset(kind, "theirs", "base") };
    await race(`1% into ${rows} rows, ${kind}`, [psql, merging(keys)], rounds, async () =>
      assert.equal(await totals(kind, "ours"), await totals(kind, "theirs")),
    );
  }
}

async function mergeMany(kind: string): Promise<void> {
  const write = (seed: number): Promise<void> =>
    writeTransactions(join(cwd, "small.csv"), {
      rows: 100,
      dirty: 0.01,
      seed,
      idOf: (row) => 50 * seed + row,
    });
  const merge = async (seed: number, name: string): Promise<void> => {
    await write(seed);
    await load(join(cwd, "merge.yml"), join(cwd, "small.csv"), { to: addressOf(kind, name) });
  };
  await reset(kind, "young");
  await merge(0, "young");
  await reset(kind, "aged", "young");
  for (let seed = 1; seed < merges; seed++) await merge(seed, "aged");
  const timed = (name: string, seed: number, from: string): Runner => ({
    ...loading(name, kind, "merge.yml small.csv", "ours"),
    prepare: () => Promise.all([write(seed), reset(kind, "ours", from)]),
  });
  await race(
    `100 rows, ${kind}`,
    [timed("merge 1", 1, "young"), timed(`merge ${merges}`, merges, "aged")],
    rounds,
  );
}

try {
  rmSync(cwd, { recursive: true, force: true });
  mkdirSync(cwd, { recursive: true });
  const pack = readFileSync("packs/transactions/transactions.yml", "utf8");
  writeFileSync(join(cwd, "replace.yml"), pack);
  writeFileSync(join(cwd, "merge.yml"), pack.replace("mode: replace", "mode: merge"));
  await writeTransactions(join(cwd, "all.csv"), { rows, dirty: 0 });
  const half = Math.ceil(rows / 200);
  const changes = { rows: 2 * half, dirty: 0, seed: 2 };
  await writeTransactions(join(cwd, "newest.csv"), { ...changes, idOf: (row) => rows - half + row });
  await writeTransactions(join(cwd, "scattered.csv"), {
    ...changes,
    idOf: (row) => (row <= half ? 200 * row : rows - half + row),
  });
  for (const kind of kinds) {
    if (rows > 0) await mergeOnePercent(kind);
    if (merges > 0) await mergeMany(kind);
  }
} finally {
  postgres?.stop();
  rmSync(cwd, { recursive: true, force: true });
}
