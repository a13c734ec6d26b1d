import { writeFile } from "node:fs/promises";
import { UsageError } from "../../errors.js";
import { type Engine, select, selectValue } from "../../runtime/engine.js";
import type { Workspace } from "../../runtime/workspace.js";
import { columnNames, noRows, sqlType, type TypedColumn } from "../../sql/column-type.js";
import { literalPath } from "../../sql/duckdb-dialect.js";
import { id, type Sql, sql } from "../../sql/sql.js";
import { grouped } from "../../text.js";
import type { TrinoCluster } from "./cluster.js";
import { trinoDialect } from "./dialect.js";
import { insertRows } from "./insert.js";

/** Rows between this machine and a cluster pass through memory, which suits corrections and code lists, not loads. */
const MAX_ROWS = 100_000;

async function checkSize(engine: Engine, query: Sql, nextStep: string): Promise<number> {
  const count = await selectValue<number>(engine, sql`select count(*) from (${query}) as dq_moved`);
  if (count <= MAX_ROWS) return count;
  throw new UsageError(
    `${grouped(count)} rows would pass between this machine and the cluster, and the limit is ${grouped(MAX_ROWS)}. ${nextStep}`,
  );
}

/** A DuckDB query's rows, as a query for the cluster. */
export async function toCluster(
  cluster: TrinoCluster,
  { duckdb }: Workspace,
  query: Sql,
  columns: readonly TypedColumn[],
): Promise<Sql> {
  const count = await checkSize(
    duckdb,
    query,
    "Land the data there as a Parquet table, and give that table's address.",
  );
  if (count === 0) return noRows(columns);
  const { rows } = await duckdb.query(sql`select ${columnNames(columns)} from (${query})`);
  const table = await cluster.keep(noRows(columns));
  const types = columns.map(({ type }) => trinoDialect.type(type).text);
  await insertRows(cluster.engine, table, types, rows);
  return sql`select * from ${table}`;
}

/** The other way: the rows of a query in the cluster, as a query for DuckDB. */
export async function fromCluster(
  cluster: TrinoCluster,
  { scratch }: Workspace,
  query: Sql,
  columns: readonly TypedColumn[],
): Promise<Sql> {
  if ((await checkSize(cluster.engine, query, "Choose fewer, with --batch or --rule.")) === 0)
    return noRows(columns);
  const cells = columns.map(({ name }, index) => sql`${id(name)} as ${id(`cell_${index}`)}`);
  const records = await select(cluster.engine, sql`select ${cells} from (${query}) as dq_moved`);
  const path = scratch.path("moved.jsonl");
  await writeFile(
    path,
    records.map((record) => `${JSON.stringify(record)}\n`),
  );
  const types = columns.map(({ type }, index) => sql`${id(`cell_${index}`)}: ${sqlType(type).text}`);
  return sql`select * from read_ndjson(${literalPath(path)}, columns = {${types}}) as dq_moved (${columnNames(columns)})`;
}
