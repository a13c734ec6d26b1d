import { statSync } from "node:fs";
import type { Engine } from "../runtime/engine.js";
import { groupRows } from "../runtime/row-groups.js";
import { columnNames, sqlType, type TypedColumn } from "../sql/column-type.js";
import type { Dialect } from "../sql/dialect.js";
import { duckdbDialect, literalPath, readParquet } from "../sql/duckdb-dialect.js";
import { firstOf, id, type Sql, sql } from "../sql/sql.js";
import type { FileFormat, Role } from "./catalog.js";
import type { Rows } from "./executor.js";
import { copyRows } from "./write.js";

/** How a table's rows are laid out in a file. */
export interface FileLayout {
  format?: FileFormat;
  role: Role;
  columns: TypedColumn[];
}

/**
 * Version 1 has only the plain and dictionary encodings. Spark refuses those of version 2, and fastparquet misreads them.
 * Compression level 1 and dictionaries that give up early are for speed.
 */
const PARQUET_OPTIONS: Sql = sql`format parquet, compression zstd, compression_level 1, parquet_version v1,
  dictionary_size_limit 2000, write_bloom_filter false`;

/**
 * DuckDB reads CSV in buffers of 16 times the longest record that it allows, or else the whole file.
 * Up to this size a whole file fits the least memory, so any record can be allowed.
 */
const WHOLE_CSV_BYTES = 100e6;

/** Returns the number of rows written. */
export function writeTableFile(
  engine: Engine,
  path: string,
  layout: FileLayout,
  rows: Rows,
): Promise<number> {
  if (rows.writeParquet && layout.format !== "csv") return rows.writeParquet(path, layout.columns);
  const select = sql`select ${storedColumns(layout)} from (${rows.select})`;
  const options =
    layout.format === "csv"
      ? sql`format csv, header, compression none`
      : sql`${PARQUET_OPTIONS}, row_group_size ${groupRows(layout.columns.length)}`;
  return copyRows(engine, { ...rows, select }, path, options);
}

function storedColumns(layout: FileLayout): Sql[] {
  if (isForSpreadsheet(layout)) return mapText(layout.columns, asSpreadsheetText);
  // DuckDB marks a column as required where it can tell that there is no NULL, which `try` hides from it.
  // A table's files must agree, since fastparquet reads them all by the first one's schema.
  return [layout.role === "derived" || layout.format === "csv" ? sql`*` : sql`try(columns(*))`];
}

export function readFilesQuery(paths: readonly string[], layout: FileLayout): Sql {
  if (layout.role === "derived") return sql`select * from ${readParquet(paths)}`;
  if (layout.format !== "csv") return sql`select ${columnNames(layout.columns)} from ${readParquet(paths)}`;
  const columns = isForSpreadsheet(layout)
    ? mapText(layout.columns, fromSpreadsheetText)
    : columnNames(layout.columns);
  return sql`select ${columns} from ${readOwnCsv(paths, layout.columns)}`;
}

/** Reads CSV that an engine wrote, with a header and nothing to guess. Threads would guess where records start. */
export function readOwnCsv(paths: readonly string[], columns: readonly TypedColumn[]): Sql {
  const types = columns.map(({ name, type }) => sql`${name}: ${sqlType(type).text}`);
  const isSmall = paths.every(
    (path) => (statSync(path, { throwIfNoEntry: false })?.size ?? 0) <= WHOLE_CSV_BYTES,
  );
  const sizes = isSmall
    ? sql`max_line_size = ${WHOLE_CSV_BYTES}`
    : sql`max_line_size = 16000000, buffer_size = 20000000`;
  return sql`read_csv([${paths.map(literalPath)}], columns = {${types}}, header = true, auto_detect = false, delim = ',',
    quote = '"', escape = '"', allow_quoted_nulls = false, hive_partitioning = false, parallel = false, ${sizes})`;
}

function isForSpreadsheet({ format, role }: FileLayout): boolean {
  return format === "csv" && role === "rejects";
}

function mapText(columns: readonly TypedColumn[], map: (text: Sql) => Sql): Sql[] {
  return columns.map(({ name, type }) => (type === "text" ? sql`${map(id(name))} as ${id(name)}` : id(name)));
}

/** An apostrophe keeps a spreadsheet from running `=1+1`. Text that starts with one gets another, so this can be undone. */
export function asSpreadsheetText(text: Sql, { matches }: Dialect = duckdbDialect): Sql {
  const isRisky = sql`${matches(text, String.raw`(?:['\t\r\n]|\s*[=+@-])[\s\S]*`)} and not ${matches(text, "-[0-9][0-9.,]*")}`;
  return firstOf([[isRisky, sql`'''' || ${text}`]], text);
}

export function fromSpreadsheetText(text: Sql): Sql {
  return firstOf([[sql`starts_with(${text}, '''')`, sql`substr(${text}, 2)`]], text);
}
