import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { startPostgres } from "../scripts/postgres-server.js";
import { writeTransactions } from "../src/demo/transactions.js";
import { withWorkspace } from "../src/engine/workspace.js";
import { raw, type Sql, sql } from "../src/sql/sql.js";
import { CRIVO, DATA_DIR, race } from "./race.js";

// The gate alone, on each input format, destination and shape of data.
const { values: flags } = parseArgs({
  options: { rows: { type: "string", default: "1000000" }, rounds: { type: "string", default: "3" } },
});
const rows = Number(flags.rows);
const at = (name: string): string => join(DATA_DIR, "shapes", name);
const CONTRACT = "packs/transactions/transactions.yml";

/** Writes a table of numbers, codes and dates with as many cells as the transactions have, and its contract. */
function wideTable(width: number): Sql {
  const kinds = [
    ["integer", "i * 7 % 1000"],
    ["decimal(9,2)", "(i % 9973 / 7)::decimal(9,2)"],
    ["text", "'code' || i % 5003"],
    ["date", "date '2020-01-01' + (i % 999)::integer"],
  ];
  const columns = Array.from({ length: width }, (_, index) => [
    `c${index}`,
    ...(kinds[index % kinds.length] ?? []),
  ]);
  const contract = {
    name: "wide",
    columns: Object.fromEntries(columns.map(([name, type]) => [name, { type }])),
  };
  writeFileSync(at(`${width}.yml`), JSON.stringify(contract));
  const cells = columns.map(([name, , value]) => raw(`${value} as ${name}`));
  return sql`copy (select ${cells} from range(${Math.round((5 * rows) / width)}) t(i)) to ${at(`${width}.csv`)}`;
}

rmSync(at(""), { recursive: true, force: true });
mkdirSync(at("small"), { recursive: true });
for (const dirty of [0, 0.01, 0.5]) await writeTransactions(at(`${dirty}.csv`), { rows, dirty });
await withWorkspace({}, async ({ duckdb }) => {
  for (const format of ["csv.gz", "jsonl", "parquet"])
    await duckdb.query(sql`copy (from ${at("0.01.csv")}) to ${at(`in.${format}`)}`);
  for (const width of [12, 300]) await duckdb.query(wideTable(width));
});
const [header, ...lines] = readFileSync(at("0.01.csv"), "utf8").split("\n", 100_001);
for (let part = 0; part < 1000; part++) {
  writeFileSync(at(`small/${part}.csv`), [header, ...lines.slice(100 * part, 100 * (part + 1))].join("\n"));
}

const postgres = await startPostgres();
const load = (contract: string, input: string, to = at("out/folder")): string[] => [
  "load",
  contract,
  at(input),
  "--to",
  to,
  "--accept",
  "--force",
];
const cases: Record<string, string[]> = {
  "CSV, 1% bad": load(CONTRACT, "0.01.csv"),
  "CSV, 0% bad": load(CONTRACT, "0.csv"),
  "CSV, 50% bad": load(CONTRACT, "0.5.csv"),
  gzip: load(CONTRACT, "in.csv.gz"),
  "JSON Lines": load(CONTRACT, "in.jsonl"),
  Parquet: load(CONTRACT, "in.parquet"),
  "to DuckDB": load(CONTRACT, "0.01.csv", at("out/w.duckdb")),
  ...(postgres && { "to PostgreSQL": load(CONTRACT, "0.01.csv", `${postgres.url}/postgres`) }),
  "12 columns": load(at("12.yml"), "12.csv"),
  "300 columns": load(at("300.yml"), "300.csv"),
  "1,000 files of 100 rows": load(CONTRACT, "small"),
  check: ["check", CONTRACT, at("0.csv")],
  "--help": ["--help"],
};
const prepare = (): void => rmSync(at("out"), { recursive: true, force: true });
try {
  const runners = Object.entries(cases).map(([name, args]) => ({
    name,
    command: [...CRIVO, ...args],
    prepare,
  }));
  await race(`${rows} transactions`, runners, Number(flags.rounds));
} finally {
  postgres?.stop();
  rmSync(at(""), { recursive: true, force: true });
}
