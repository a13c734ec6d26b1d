import type { Database } from "../../database/database.js";
import { type ExportRequest, isExported, noSuchTable, type TypedField } from "../../database/table-export.js";
import { RefusedError } from "../../errors.js";
import { failedWith, select } from "../../runtime/engine.js";
import { SCRATCH_FORMAT } from "../../sql/duckdb-dialect.js";
import { id, sql } from "../../sql/sql.js";

/** Parquet would hold these as doubles, or as bytes. */
const WIDE_INTEGER = /^(U?HUGEINT|BIGNUM)$/;
/** Parquet would cut these short, or nest a type that it does. */
const NESTED = /^(STRUCT|MAP|UNION|VARIANT)|\]$/;
const INEXACT = /^(INTERVAL|BIT|TIME WITH TIME ZONE)$/;
const TYPED = /INT(EGER)?$|^(BIGNUM|DECIMAL|DOUBLE|FLOAT|DATE|TIME|BOOLEAN)/;

/** As `ExportTable`, from a database that the embedded DuckDB reads. Closes it. */
export async function exportTable(database: Database, request: ExportRequest): Promise<TypedField[]> {
  const { table, label, path } = request;
  try {
    await database.begin("read");
    const engine = await database.userEngine(await database.state.load());
    const columns = await select<{ name: string; type: string }>(
      engine,
      sql`select column_name as name, column_type as type from (describe from ${database.nameOf(table)})`,
    ).catch((error) => {
      throw failedWith(error, "missing table") ? noSuchTable(request) : error;
    });
    const values = columns.filter(isExported).map(({ name, type }) => {
      if (NESTED.test(type)) return sql`cast(to_json(${id(name)}) as varchar) as ${id(name)}`;
      return WIDE_INTEGER.test(type) || INEXACT.test(type)
        ? sql`cast(${id(name)} as varchar) as ${id(name)}`
        : id(name);
    });
    const copy = engine.query(
      sql`copy (select ${values} from ${database.nameOf(table)}) to ${path} (format parquet, ${SCRATCH_FORMAT})`,
    );
    await copy.catch(() => {});
    if (await database.state.isOvertaken?.())
      throw new RefusedError(`${label}: the table changed while it was read. Run this again between loads.`, {
        code: "unavailable",
      });
    await copy;
    return columns.filter(({ type }) => TYPED.test(type) && !NESTED.test(type) && !INEXACT.test(type));
  } finally {
    await database.close();
  }
}
