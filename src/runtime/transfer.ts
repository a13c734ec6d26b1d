import { writeFile } from "node:fs/promises";
import { UsageError } from "../errors.js";
import { columnNames, noRows, sqlType, type TypedColumn } from "../sql/column-type.js";
import { literalPath } from "../sql/duckdb-dialect.js";
import { id, type Sql, sql } from "../sql/sql.js";
import { grouped } from "../text.js";
import { type Engine, select, selectValue } from "./engine.js";
import type { Workspace } from "./workspace.js";

/** Rows between this machine and a cluster pass through memory, which suits corrections and code lists, not loads. */
const MAX_ROWS = 100_000;

async function checkSize(engine: Engine, query: Sql, nextStep: string): Promise<number> {
  const count = await selectValue<number>(engine, sql`select count(*) from (${query}) as dq_moved`);
  if (count <= MAX_ROWS) return count;
  throw new UsageError(
    `${grouped(count)} rows would pass between this machine and the cluster, and the limit is ${grouped(MAX_ROWS)}. ${nextStep}`,
  );
}

/** A DuckDB query's rows, as a query for the run's cluster, if it has one. */
export async function toCluster(
  { duckdb, cluster }: Workspace,
  query: Sql,
  columns: readonly TypedColumn[],
): Promise<Sql> {
  if (!cluster) return query;
  const count = await checkSize(
    duckdb,
    query,
    "Land the data there as a Parquet table, and give that table's address.",
  );
  if (count === 0) return noRows(columns);
  const { rows } = await duckdb.query(sql`select ${columnNames(columns)} from (${query})`);
  return sql`select * from ${await cluster.receive(columns, rows)}`;
}

/** The other way: the rows of a query in the run's cluster, if it has one, as a query for DuckDB. */
export async function fromCluster(
  { scratch, cluster }: Workspace,
  query: Sql,
  columns: readonly TypedColumn[],
): Promise<Sql> {
  if (!cluster) return query;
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
