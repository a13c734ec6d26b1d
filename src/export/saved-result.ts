import { appendFileSync, closeSync, openSync } from "node:fs";
import { readOwnCsv, writeTableFile } from "../database/table-files.js";
import type { DuckDbEngine } from "../runtime/duckdb.js";
import { type Engine, failedWith, QueryError, type Result, select, type Value } from "../runtime/engine.js";
import type { Workspace } from "../runtime/workspace.js";
import { type ColumnType, decimalDigits, type TypedColumn } from "../sql/column-type.js";
import { id, type Sql, sql } from "../sql/sql.js";

/** A query's result in a scratch Parquet file, from which every format is written. */
export interface SavedResult {
  path: string;
  /** A nested column, such as a list, has the type `text`, and is JSON where a format has no nesting. */
  columns: (TypedColumn & { isNested?: boolean })[];
  rows: number;
}

const MAX_PRECISION = 38;
const CHARACTERS_PER_WRITE = 65_536;

const DUCKDB_TYPES: [RegExp, ColumnType][] = [
  [/^U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)$/, "integer"],
  [/^(FLOAT|DOUBLE)$/, "float"],
  [/^BOOLEAN$/, "boolean"],
  [/^DATE$/, "date"],
  [/^TIME$/, "time"],
  [/^TIMESTAMP WITH TIME ZONE$/, "timestamptz"],
  [/^TIMESTAMP(_\w+)?$/, "timestamp"],
];

/** Saves a query of a DuckDB in this process. Its rows never pass through JavaScript. */
export async function saveEmbedded(
  engine: DuckDbEngine,
  query: Sql,
  { scratch }: Workspace,
): Promise<SavedResult> {
  const described = await select<{ column_name: string; column_type: string }>(
    engine,
    sql`describe ${query}`,
  ).catch(async (error) => {
    // Run alone, the query fails as soon, and DuckDB quotes it as the user wrote it.
    if (failedWith(error, "statement")) await engine.query(query, () => () => {});
    return withoutStatement(error);
  });
  const names = uniqueNames(described.map(({ column_name }) => column_name));
  const columns = described.map(({ column_type: own }, index) => {
    const name = names[index] as string;
    const isNested = /\]$|^(STRUCT|MAP)\(/.test(own) && !/HUGEINT|INTERVAL/.test(own);
    const plain = decimalDigits(own.toLowerCase())
      ? own.toLowerCase()
      : DUCKDB_TYPES.find(([pattern]) => pattern.test(own))?.[1];
    // Parquet would get a 128-bit integer, which any sum is, as a float, and an interval without its microseconds.
    const value = /^U?HUGEINT$/.test(own)
      ? sql`cast(${id(name)} as decimal(38, 0))`
      : plain || isNested
        ? id(name)
        : sql`cast(${id(name)} as varchar)`;
    return { name, type: (plain ?? "text") as ColumnType, isNested, value: sql`${value} as ${id(name)}` };
  });
  const path = scratch.path("result.parquet");
  const rows = sql`select ${columns.map(({ value }) => value)} from (${query}) as dq_result (${names.map((name) => id(name))})`;
  const written = writeTableFile(engine, path, { role: "derived", columns }, { select: rows });
  return { path, columns, rows: await written.catch(withoutStatement) };
}

/** DuckDB would quote the statement that crivo wrapped around the query. */
function withoutStatement(error: unknown): never {
  if (error instanceof QueryError) error.message = error.reason;
  throw error;
}

/** Saves a query of any engine, by way of its values' text. */
export async function saveStreamed(
  engine: Engine,
  query: Sql,
  { duckdb, scratch }: Workspace,
): Promise<SavedResult> {
  const csv = scratch.path("result.csv");
  const descriptor = openSync(csv, "w");
  let finders: TypeFinder[] = [];
  let pending = "";
  try {
    await engine.query(query, (columns) => {
      finders = columns.map((column) => new TypeFinder(column));
      // The first field is a filler, so that no line is blank.
      pending = `dq${",dq".repeat(columns.length)}\n`;
      return (row) => {
        pending += "0";
        for (const [index, finder] of finders.entries()) pending += `,${finder.field(row[index] ?? null)}`;
        pending += "\n";
        if (pending.length < CHARACTERS_PER_WRITE) return;
        // Synchronous, so that the engine waits for the disk.
        appendFileSync(descriptor, pending);
        pending = "";
      };
    });
    appendFileSync(descriptor, pending);
  } finally {
    closeSync(descriptor);
  }
  const names = uniqueNames(finders.map(({ column }) => column.name));
  const columns = finders.map(({ type }, index) => ({ name: names[index] as string, type }));
  const rows = sql`select * exclude (dq_filler) from ${readOwnCsv([csv], [{ name: "dq_filler", type: "integer" }, ...columns])}`;
  const path = scratch.path("result.parquet");
  return {
    path,
    columns,
    rows: await writeTableFile(duckdb, path, { role: "derived", columns }, { select: rows }),
  };
}

/** Finds a type that holds all of a column's values exactly. Text does, when nothing else would. */
class TypeFinder {
  private whole = 0;
  private scale = 0;
  private fits = true;

  constructor(readonly column: Result["columns"][number]) {}

  /** Notes a value, and returns it as a CSV field. */
  field(value: Value): string {
    if (value === null) return "";
    const text = typeof value === "object" ? JSON.stringify(value) : String(value);
    const { kind } = this.column;
    if (kind === "decimal") {
      const [, whole, fraction = ""] = /^-?0*(\d*)(?:\.(\d+))?$/.exec(text) ?? [];
      this.fits &&= whole !== undefined;
      this.whole = Math.max(this.whole, whole?.length ?? 0);
      this.scale = Math.max(this.scale, fraction.length);
    } else if (kind === "date" || kind.startsWith("time")) this.fits &&= !/\.\d{7}| BC$/.test(text);
    return kind === "other" ? `"${text.replaceAll('"', '""')}"` : text;
  }

  get type(): ColumnType {
    const { kind, declared } = this.column;
    if (kind === "other" || !this.fits) return "text";
    if (kind !== "decimal") return kind;
    if (declared && declared.precision <= MAX_PRECISION && declared.scale <= declared.precision)
      return `decimal(${declared.precision},${declared.scale})`;
    return this.whole + this.scale > MAX_PRECISION ? "text" : `decimal(${MAX_PRECISION},${this.scale})`;
  }
}

/** A repeated name gets its position added. Readers take names that differ only in letter case as the same. */
function uniqueNames(names: readonly string[]): string[] {
  const taken = new Set<string>();
  return names.map((given, index) => {
    let name = given;
    while (taken.has(name.toLowerCase())) name += `_${index + 1}`;
    taken.add(name.toLowerCase());
    return name;
  });
}
