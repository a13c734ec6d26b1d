import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { type SampleOptions, writeTransactions } from "../src/demo/transactions.js";
import { sql } from "../src/index.js";
import { sql as query } from "../src/sql/sql.js";
import { CRIVO, DATA_DIR, type Runner, race } from "./race.js";
import { writeWorkbook } from "./shape-inputs.js";

const { values: flags } = parseArgs({
  options: {
    /** A Python with Pandera, pandas, Polars, fastexcel and PyArrow. Default: one made from conda-forge. */
    python: { type: "string" },
    /** Each is ROWS:FORMAT; ROWS:xlsx, from a workbook to Parquet; or ROWS:unordered for a load alone, with shuffled keys, under --memory 1GB. */
    cases: {
      type: "string",
      default: "1000:parquet,1000000:parquet,10000000:parquet,10000000:csv,500000:xlsx",
    },
    peers: { type: "string", default: "polars,pandas" },
    rounds: { type: "string", default: "3" },
  },
});

const OUT: string = join(DATA_DIR, "gate-out");

function python(): string {
  const environment = join(DATA_DIR, "pandera");
  if (!flags.python && !existsSync(environment)) {
    const packages = ["python=3.12", "pandera", "pandas", "polars", "fastexcel", "pyarrow"];
    execFileSync("micromamba", ["create", "-y", "-p", environment, "-c", "conda-forge", ...packages], {
      stdio: "inherit",
    });
  }
  return flags.python ?? join(environment, "bin/python");
}

async function input(name: string, options: SampleOptions): Promise<string> {
  const path = join(DATA_DIR, `transactions-${name}.csv`);
  mkdirSync(DATA_DIR, { recursive: true });
  if (!existsSync(path))
    await writeTransactions(`${path}.part`, options).then(() => renameSync(`${path}.part`, path));
  return path;
}

async function asWorkbook(csv: string): Promise<string> {
  const path = csv.replace(/csv$/, "xlsx");
  if (existsSync(path)) return path;
  const [header = "", ...lines] = readFileSync(csv, "utf8").trimEnd().split("\n");
  await writeWorkbook(`${path}.part`, header, lines);
  renameSync(`${path}.part`, path);
  return path;
}

function runner(name: string, command: (out: string) => string[]): Runner {
  const out = join(OUT, name);
  const prepare = (): void => {
    rmSync(out, { recursive: true, force: true });
    mkdirSync(out, { recursive: true });
  };
  return { name, command: command(out), prepare };
}

function crivo(path: string, ...more: string[]): Runner {
  return runner("crivo", (out) => [
    ...CRIVO,
    "load",
    "packs/transactions/transactions.yml",
    path,
    "--to",
    out,
    ...more,
  ]);
}

/** The good rows' number and sums, and the bad rows' lines with their numbers of reasons. */
async function verdicts(good: string, bad: string, line: string): Promise<string> {
  const text =
    query`select (select [count(*), sum(transaction_id), sum(round(100 * amount)::bigint)] from ${good}) as good,
    (select md5(string_agg(concat(line, ':', json_array_length(dq_error_log)), ',' order by line))
      from (select columns(${line}) - ${line === "dq_line" ? 2 : 0} as line, dq_error_log from ${bad})) as bad`
      .text;
  return JSON.stringify(await sql(text, { on: OUT }));
}

for (const [count = "", kind = "parquet"] of flags.cases.split(",").map((each) => each.split(":"))) {
  const [rows, rounds] = [Number(count), Number(flags.rounds)];
  if (kind === "unordered") {
    // Multiplying by a prime shuffles the ids and keeps them distinct.
    const path = await input(`${rows}-unordered`, {
      rows,
      dirty: 0.01,
      idOf: (row) => (row * 48_271_003) % 2_147_483_647,
    });
    await race(`${rows} rows with unordered keys, --memory 1GB`, [crivo(path, "--memory", "1GB")], rounds);
    continue;
  }
  const csv = await input(count, { rows, dirty: 0.01 });
  const [path, format, backends] =
    kind === "xlsx" ? [await asWorkbook(csv), "parquet", ["polars"]] : [csv, kind, flags.peers.split(",")];
  const peers = backends.map((backend) =>
    runner(backend, (out) => [python(), "bench/pandera_gate.py", backend, format, path, out]),
  );
  await race(
    `${rows} rows ${kind === "xlsx" ? "from xlsx " : ""}to ${format}`,
    [crivo(path, "--format", format), ...peers],
    rounds,
    async () => {
      const at = (file: string): string => join(OUT, `${file}.${format}`);
      const ours = await verdicts(
        at("crivo/silver/transactions"),
        at("crivo/quarantine/transactions"),
        "dq_line",
      );
      for (const backend of backends) {
        const theirs = await verdicts(at(`${backend}/good`), at(`${backend}/bad`), "index");
        if (theirs !== ours)
          throw new Error(`The verdicts differ: crivo ${ours}, Pandera on ${backend} ${theirs}.`);
      }
    },
  );
}
rmSync(OUT, { recursive: true, force: true });
