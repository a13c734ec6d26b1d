import { type Engine, select, selectValue } from "../engine/engine.js";
import { messageOf, RefusedError } from "../errors.js";
import { isNumeric, isTemporal } from "../sql/column-type.js";
import { literalPath, readParquet } from "../sql/duckdb-dialect.js";
import { id, type Sql, sql } from "../sql/sql.js";
import { HeaderMatcher } from "./header.js";
import type { Sink } from "./sink.js";

/**
 * The file's rows as a query on the file itself, numbered from `first`; a row's number is its line.
 * Every value goes through its text, so it meets the same conversion as in any other format.
 */
export async function parquetRows(path: string, sink: Sink, engine: Engine): Promise<(first: number) => Sql> {
  const { name, layout, tally } = sink;
  const file = readParquet([path]);
  const fields = await parquetFields(path, name, engine);
  const binding = new HeaderMatcher(layout).bind(
    fields.map((field) => field.column_name),
    name,
  );
  const bound = binding.fields.flatMap((field) => fields[field] ?? []);
  // Hive, Impala and early Spark store text as plain bytes.
  for (const { column_name } of bound.filter((field) => field.column_type === "BLOB")) {
    const row = await selectValue<number | null>(
      engine,
      sql`select min(file_row_number) + 1 from ${file} where ${id(column_name)} is not null and try(decode(${id(column_name)})) is null`,
    );
    if (row !== null)
      throw new RefusedError(
        `${name}:${row}: the column "${column_name}" holds bytes that are not UTF-8 text. Export it as text, such as hex, or leave it out of the contract.`,
      );
  }
  const cells = layout.columns.map(({ type }, column) => {
    const field = fields[binding.fields[column] ?? -1];
    if (!field) return sql`cast(null as varchar)`;
    const value = id(field.column_name);
    if (field.column_type === "VARCHAR" || field.column_type === "BLOB") {
      sink.withNul.add(column);
      return sql`nullif(${field.column_type === "BLOB" ? sql`decode(${value})` : value}, '')`;
    }
    if (/^(STRUCT|MAP)|\]$/.test(field.column_type)) return sql`cast(to_json(${value}) as varchar)`;
    if (isNumeric(type) || isTemporal(type)) sink.native.add(column);
    return sql`cast(${value} as varchar)`;
  });
  tally.records = await selectValue(
    engine,
    sql`select num_rows from parquet_file_metadata(${literalPath(path)})`,
  );
  return (first) => sql`select cast(file_row_number + ${first} as integer) as dq_n, ${sink.file} as dq_file,
      cast(file_row_number + 1 as integer) as dq_line, ${cells.map((cell, column) => sql`${cell} as ${id(`dq_raw_${column}`)}`)}
    from ${file}`;
}

interface Field {
  column_name: string;
  column_type: string;
}

export function parquetFields(path: string, name: string, engine: Engine): Promise<Field[]> {
  return select<Field>(engine, sql`describe from ${readParquet([path])}`).catch((error) => {
    throw new RefusedError(
      `${name}: the Parquet file cannot be read: ${messageOf(error).split("\n")[0]}. Export it again.`,
    );
  });
}
