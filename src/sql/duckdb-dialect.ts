import { sqlType } from "./column-type.js";
import type { Dialect } from "./dialect.js";
import { type Sql, sql } from "./sql.js";

export const duckdbDialect: Dialect = {
  type: sqlType,
  matches: (text, pattern) => {
    const glob = asGlob(pattern);
    return glob === undefined ? sql`regexp_full_match(${text}, ${pattern})` : sql`(${text} glob ${glob})`;
  },
  replaceAll: (text, pattern, replacement) => sql`regexp_replace(${text}, ${pattern}, ${replacement}, 'g')`,
  contains: (text, part) => sql`contains(${text}, ${part})`,
  trim: (text) => sql`trim(${text})`,
  asciiLength: (text) => sql`strlen(${text})`,
  parseTime: (text, format) => sql`try_strptime(${text}, ${format})`,
  instantAt: (timestamp, zone) => sql`timezone(${zone}, ${timestamp})`,
  clockAt: (instant, zone) => sql`timezone(${zone}, ${instant})`,
  isFinite: (float) => sql`isfinite(${float})`,
  codePoint: (text, position) => sql`ascii(${text}[${position}])`,
  hash: (values) => sql`hash(${values})`,
  jsonObject: (entries) => sql`cast(json_object(${entries.flat()}) as varchar)`,
};

const FIXED_STEP = /(\\d|\[(?:A-Z|a-z|0-9)+\]|[\w /:-])(?:\{([1-9]\d?)\})?/g;

/** The glob for a pattern of fixed length, such as a code's. DuckDB matches it in half the time. */
function asGlob(pattern: string): string | undefined {
  const steps = pattern.replace(/^\^|\$$/g, "");
  if (steps.replace(FIXED_STEP, "") !== "") return undefined;
  return steps.replace(FIXED_STEP, (_, step: string, times = 1) =>
    step.replace("\\d", "[0-9]").repeat(times),
  );
}

/** Reads exactly these Parquet files: DuckDB would take `[` or `*` in a path as a pattern, and `a=b` as a column. */
export function readParquet(paths: readonly string[], options: readonly Sql[] = []): Sql {
  return sql`read_parquet([${paths.map(literalPath)}], ${[sql`hive_partitioning = false`, ...options]})`;
}

export function literalPath(path: string): string {
  return path.replace(/[*?[]/g, "[$&]");
}
