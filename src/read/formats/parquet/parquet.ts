import { RefusedError } from "../../../errors.js";
import { type Engine, QueryError, select, selectValue } from "../../../runtime/engine.js";
import { isNumeric, isTemporal } from "../../../sql/column-type.js";
import { readParquet } from "../../../sql/duckdb-dialect.js";
import { firstOf, id, type Sql, sql } from "../../../sql/sql.js";
import { rawName } from "../../batch.js";
import { HeaderMatcher, withoutDerived } from "../../header.js";
import type { Sink } from "../../spool/sink.js";
import type { FormatInput, RowsQuery, SniffedLayout } from "../format.js";
import { parquetLeaves, refuseInexact, unreadableColumn } from "./exactness.js";

export async function read({ path, duckdb }: FormatInput, sink: Sink): Promise<RowsQuery> {
  const file = await path();
  return duckdb.apart((engine) => parquetRows(file, sink, engine));
}

export async function sniff({ name, path, duckdb }: FormatInput): Promise<SniffedLayout> {
  const fields = await parquetFields(await path(), name, duckdb);
  return {
    read: {},
    fields: fields.map(({ column_name, column_type }) => ({ label: column_name, type: column_type })),
  };
}

/**
 * The file's rows as a query on the file itself, numbered from `first`; a row's number is its line.
 * Every value goes through its text, so it meets the same conversion as in any other format.
 */
async function parquetRows(path: string, sink: Sink, engine: Engine): Promise<RowsQuery> {
  const { name, layout, tally } = sink;
  const fields = await parquetFields(path, name, engine);
  // The fields go by position, since one named `file_row_number` would hide the engine's own.
  const fileWith = (...options: Sql[]): Sql =>
    sql`${readParquet([path], ...options)} as dq_parquet (${fields.map((_, field) => fieldAt(field))})`;
  const labels = fields.map((field) => field.column_name);
  const binding = new HeaderMatcher(layout).bind(
    layout.isTable ? withoutDerived(labels, layout) : labels,
    name,
  );
  sink.leftOut.push(...binding.leftOut);
  const wanted = new Map(
    binding.fields.filter((field) => field >= 0).map((field) => [field, binding.labels[field] ?? ""]),
  );
  const leaves = await parquetLeaves(path, engine).catch(unreadable(name));
  await refuseInexact({ path, name }, leaves, wanted, engine).catch(unreadable(name));
  const int96 = new Set(
    leaves.flatMap(({ field, type }) => (type === "INT96" && wanted.has(field) ? field : [])),
  );
  for (const [field, label] of wanted) {
    const fault = faultIn(fieldAt(field), fields[field]?.column_type, int96.has(field));
    const row =
      fault &&
      (await selectValue<number | null>(
        engine,
        sql`select min(file_row_number) + 1 from ${fileWith()} where ${fault.where}`,
      ).catch(unreadable(name)));
    if (fault && row) throw unreadableColumn(`${name}:${row}`, label, fault.cause);
    if (!fields[field]?.column_type.includes("VARIANT")) continue;
    // The engine reads only some layouts of a variant, and finds out late.
    await engine.query(sql`select max(hash(${jsonOf(fieldAt(field))})) from ${fileWith()}`).catch((error) => {
      if (!(error instanceof QueryError)) throw error;
      throw unreadableColumn(
        name,
        label,
        "is a variant that is damaged, or stored in a way that crivo cannot read. Export it as JSON text",
      );
    });
  }
  // As a timestamp, Spark's old INT96 would lose either its nanoseconds or the years past 2262.
  const file = int96.size > 0 ? fileWith(sql`int96_as = 'struct'`) : fileWith();
  const cells = layout.columns.map(({ type }, column) => {
    const field = binding.fields[column] ?? -1;
    const stored = fields[field]?.column_type;
    if (!stored) return sql`cast(null as varchar)`;
    const value = fieldAt(field);
    if (stored === "VARCHAR" || stored === "BLOB") {
      sink.withNul.add(column);
      return sql`nullif(${stored === "BLOB" ? sql`decode(${value})` : value}, '')`;
    }
    if (/^(STRUCT|MAP)|\]$/.test(stored)) return jsonOf(value);
    if (stored === "VARIANT") {
      const isNested = sql`regexp_matches(variant_typeof(${value}), '^(OBJECT|ARRAY)')`;
      return firstOf([[isNested, jsonOf(value)]], sql`cast(${value} as varchar)`);
    }
    if (isNumeric(type) || isTemporal(type)) sink.native.add(column);
    if (int96.has(field))
      return sql`cast(${value}."date" as varchar) || ' ' || cast(${value}."time" as varchar)`;
    return sql`cast(${value} as varchar)`;
  });
  // Some writers leave the total in the footer at 0.
  tally.records = await selectValue<number>(engine, sql`select count(*) from ${file}`).catch(
    unreadable(name),
  );
  return (first) => sql`select cast(file_row_number + ${first} as integer) as dq_n, ${sink.file} as dq_file,
      cast(file_row_number + 1 as integer) as dq_line, ${cells.map((cell, column) => sql`${cell} as ${id(rawName(column))}`)}
    from ${file}`;
}

/** The values that a field of this type may hold, and that have no right text. */
function faultIn(
  value: Sql,
  type: string | undefined,
  isInt96: boolean,
): { where: Sql; cause: string } | undefined {
  // Hive, Impala and early Spark store text as plain bytes.
  if (type === "BLOB") {
    const where = sql`${value} is not null and try(decode(${value})) is null`;
    return { where, cause: "holds bytes that are not UTF-8 text. Export it as text, such as hex" };
  }
  if (!isInt96 || type !== "TIMESTAMP") return undefined;
  const where = sql`${value} not between timestamp '0001-01-01' and timestamp '9999-12-31 23:59:59.999999'`;
  return { where, cause: "holds a timestamp outside the years 1 to 9999. Mend it" };
}

function jsonOf(value: Sql): Sql {
  return sql`cast(cast(${value} as json) as varchar)`;
}

function fieldAt(position: number): Sql {
  return id(`dq_field_${position}`);
}

/** Reads every cell of a file's rows, since a damaged page shows only then. */
export async function checkPages(rows: Sql, name: string, engine: Engine): Promise<void> {
  await engine.query(sql`select max(hash(dq_row)) from (${rows}) as dq_row`).catch(unreadable(name));
}

interface Field {
  column_name: string;
  column_type: string;
}

function parquetFields(path: string, name: string, engine: Engine): Promise<Field[]> {
  return select<Field>(engine, sql`describe from ${readParquet([path])}`).catch(unreadable(name));
}

function unreadable(name: string): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof QueryError)) throw error;
    // The engine's own message names its internals, and may quote a sensitive value.
    const cause = /UTF-?8/i.test(error.message)
      ? "it has text that is not UTF-8"
      : "it is cut short, damaged, or uses a feature that crivo does not have";
    throw new RefusedError(`${name}: the Parquet file cannot be read: ${cause}. Export it again.`, {
      code: "damaged",
    });
  };
}
