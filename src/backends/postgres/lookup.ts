import { definitions, type KeyFilter } from "../../database/write.js";
import { type Engine, selectValue } from "../../runtime/engine.js";
import { columnNames } from "../../sql/column-type.js";
import { duckdbDialect } from "../../sql/duckdb-dialect.js";
import { id, type Sql, sql } from "../../sql/sql.js";

/** Sending a key and finding it in an index costs about as much as copying out this many. */
const COST_IN_ROWS = 8;
/** The keys travel in the statement, since a reader may not make a table. */
const MAX_BYTES = 50e6;

/** A condition by which the server finds just these rows of a table; nothing where it is cheaper to take them all. */
export async function lookUp(
  { columns, rows }: KeyFilter,
  tableRows: number,
  duckdb: Engine,
): Promise<Sql | undefined> {
  const key = duckdbDialect.jsonObject(columns.map(({ name }) => [name, sql`cast(${id(name)} as varchar)`]));
  const most = Math.floor(tableRows / COST_IN_ROWS);
  const keys = sql`(select ${key} as key from (${rows}) limit ${most + 1})`;
  const isCheaper = await selectValue(
    duckdb,
    sql`select count(*) <= ${most} and sum(strlen(key)) <= ${MAX_BYTES} from ${keys}`,
  );
  if (!isCheaper) return undefined;
  const json = await selectValue<string>(duckdb, sql`select '[' || string_agg(key, ',') || ']' from ${keys}`);
  return sql`(${columnNames(columns)}) in (select * from json_to_recordset(${json}) as dq_keys (${definitions(columns)}))`;
}
