import { randomBytes } from "node:crypto";
import { describe } from "vitest";
import { clusterIn } from "../../scripts/trino-cluster.js";
import { parseTrinoAddress } from "../../src/backends/trino/address.js";
import { TrinoEngine } from "../../src/backends/trino/engine.js";
import { select } from "../../src/runtime/engine.js";
import { id, raw, sql } from "../../src/sql/sql.js";

const dir = process.env.CRIVO_TEST_TRINO;

export const cluster = dir ? clusterIn(dir) : { dir: "", home: "", url: "" };

export function describeTrino(name: string, tests: () => void) {
  describe(name, { skip: !dir, timeout: 600_000 }, tests);
}

/** A name that no earlier test on the same cluster has used. */
export function fresh(name: string) {
  return `${name}_${randomBytes(4).toString("hex")}`;
}

export const lake = `${cluster.url}/iceberg/tests`;

/** Runs SQL as the cluster's user would, outside crivo's commands. */
export function trino(statement: string) {
  return select(new TrinoEngine(parseTrinoAddress(lake, "schema")), raw(statement));
}

/** Lands a query's rows as a Parquet table, and returns its address. */
export async function landQuery(query: string, format = "PARQUET") {
  const name = fresh("input");
  await trino(`create schema if not exists hive.landing;
    create table hive.landing.${name} with (format = '${format}') as ${query}`);
  return `${cluster.url}/hive/landing/${name}`;
}

/** The same for records of text. A key that a record lacks is NULL. */
export function land(records: Record<string, string | null>[]) {
  const names = [...new Set(records.flatMap(Object.keys))];
  const cells = names.map((name) => sql`json_extract_scalar(record, ${`$.${name}`}) as ${id(name)}`);
  const list = sql`cast(json_parse(${JSON.stringify(records)}) as array(json))`;
  return landQuery(sql`select ${cells} from unnest(${list}) as t (record)`.text);
}

/** The scratch tables, scratch schemas and journal views that runs have left behind. */
export async function scratchLeft() {
  const names = await trino(`select table_name as name from information_schema.tables
    union all select schema_name from information_schema.schemata`);
  return names.filter(({ name }) => /^crivo_tmp_|__dbt_tmp|^(writer|pending|dead_.*)$/.test(String(name)));
}
