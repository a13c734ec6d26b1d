import { deepStrictEqual } from "node:assert";
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { clusterIn } from "../scripts/trino-cluster.js";
import { parseTrinoAddress } from "../src/backends/trino/address.js";
import { TrinoEngine } from "../src/backends/trino/engine.js";
import { writeTransactions } from "../src/demo/transactions.js";
import type { TableResult } from "../src/gate/result.js";
import { select } from "../src/runtime/engine.js";
import { withWorkspace } from "../src/runtime/workspace.js";
import { id, sql } from "../src/sql/sql.js";
import { CRIVO, race } from "./race.js";

// Loads one all-text Parquet file with the transactions pack, on DuckDB and on the cluster of scripts/trino.ts.
const { values } = parseArgs({
  options: {
    rows: { type: "string", default: "10000000" },
    rounds: { type: "string", default: "1" },
    prepare: { type: "boolean" },
  },
});
if (!process.env.CRIVO_TEST_TRINO)
  throw new Error('Start the cluster first: eval "$(npx tsx scripts/trino.ts start)"');
const cluster = clusterIn(process.env.CRIVO_TEST_TRINO);
const lake = `${cluster.url}/iceberg/bench`;
const trino = new TrinoEngine(parseTrinoAddress(lake, "schema"));
const table = `transactions_${values.rows}`;
const [landed, out] = [join(cluster.dir, table), join(cluster.dir, "bench-out")];

async function land(): Promise<void> {
  const csv = `${landed}.csv`;
  mkdirSync(landed, { recursive: true });
  await writeTransactions(csv, { rows: Number(values.rows), dirty: 0.01 });
  await withWorkspace({}, ({ duckdb }) =>
    duckdb.query(sql`copy (from read_csv(${csv}, all_varchar = true)) to ${join(landed, "all.parquet")}`),
  );
  rmSync(csv);
  await trino.query(sql`create schema if not exists hive.landing;
    create table ${id("hive", "landing", table)}
      (transaction_id varchar, customer_id varchar, amount varchar, currency varchar, created_at varchar)
      with (format = 'PARQUET', external_location = ${`file://${landed}`})`);
}

function countsOf(stdout: string): object {
  const { read, published, quarantined, failures }: TableResult = JSON.parse(stdout).tables.transactions;
  return {
    read,
    published,
    quarantined,
    ...Object.fromEntries(failures.map(({ check, rows }) => [check, rows])),
  };
}

const found = await trino.query(
  sql`select 1 from hive.information_schema.tables where table_name = ${table}`,
);
if (found.rows.length === 0) await land();
if (!values.prepare) {
  const load = [...CRIVO, "load", "packs/transactions/transactions.yml", "--json", "--force", "--accept"];
  const started = new Date().toISOString();
  const timings = await race(
    `${values.rows} transactions`,
    [
      {
        name: "DuckDB",
        command: [...load, landed, "--to", out],
        prepare: () => rmSync(out, { recursive: true, force: true }),
      },
      { name: "Trino", command: [...load, `${cluster.url}/hive/landing/${table}`, "--to", lake] },
    ],
    Number(values.rounds),
  );
  const [onDuckDb, onTrino] = timings.map(({ stdout }) => countsOf(stdout));
  deepStrictEqual(onTrino, onDuckDb);
  console.log("The same counts on both:", onTrino);
  console.table(
    await select(
      trino,
      sql`select node_id, sum(raw_input_rows) as rows_handled, sum(split_cpu_time_ms) / 1000 as cpu_seconds
          from system.runtime.tasks where created >= from_iso8601_timestamp(${started}) group by 1 order by 1`,
    ),
  );
}
