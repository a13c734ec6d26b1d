import { basename } from "node:path";
import { sqlType } from "./column-type.js";
import type { Dialect } from "./dialect.js";
import { firstOf, type Sql, sql } from "./sql.js";

export const duckdbDialect: Dialect = {
  type: sqlType,
  matches: (text, pattern) => {
    const glob = asGlob(pattern);
    return glob === undefined ? sql`regexp_full_match(${text}, ${pattern})` : sql`(${text} glob ${glob})`;
  },
  replaceAll: (text, pattern, replacement) => sql`regexp_replace(${text}, ${pattern}, ${replacement}, 'g')`,
  contains: (text, part) => sql`contains(${text}, ${part})`,
  isAmong,
  trim: (text) => sql`trim(${text})`,
  asciiLength: (text) => sql`strlen(${text})`,
  parseTime: (text, format) => sql`try_strptime(${text}, ${format})`,
  instantAt: (timestamp, zone) => sql`timezone(${zone}, ${timestamp})`,
  clockAt: (instant, zone) => sql`timezone(${zone}, ${instant})`,
  nextMicrosecond: (time) => sql`(${time} + interval 1 microsecond)`,
  withName: (value, name, expression) => sql`list_transform([${value}], lambda ${name}: ${expression})[1]`,
  isFinite: (float) => sql`isfinite(${float})`,
  codePoint: (text, position) => sql`ascii(${text}[${position}])`,
  hash: (values) => sql`hash(${values})`,
  // For `not exists`, DuckDB first gathers the rows' distinct values, which takes longer than the join.
  antiJoin: (rows, other, isMatch) => sql`select * from ${rows} anti join ${other} on ${isMatch}`,
  jsonText: (object, key) =>
    sql`json_extract_string(${object}, ${`/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`})`,
  jsonString: (text) => sql`coalesce(cast(to_json(${text}) as varchar), 'null')`,
  jsonObject: (entries) => sql`cast(json_object(${entries.flat()}) as varchar)`,
};

/**
 * A short `case` runs twice as fast as `in`. A cast to an enum looks text up by its hash,
 * but for each text that it does not find it words an error with the whole list.
 */
function isAmong(value: Sql, list: readonly Sql[], { isUsualText = false } = {}): Sql {
  if (list.length <= 8)
    return firstOf(
      list.map((item) => [sql`${value} = ${item}`, sql`true`]),
      sql`false`,
    );
  // An enum takes only plain literals, which a text with a NUL is not.
  if (!isUsualText || !list.every(({ text }) => text.startsWith("'")))
    return sql`coalesce(${value} in (${list}), false)`;
  const distinct = new Map(list.map((item) => [item.text, item]));
  return sql`(try_cast(${value} as enum(${[...distinct.values()]})) is not null)`;
}

const FIXED_STEP = /(\\d|\[(?:A-Z|a-z|0-9)+\]|[\w /:-])(?:\{([1-9]\d?)\})?/g;

/** The glob for a pattern of fixed length, such as a code's. DuckDB matches it in half the time. */
function asGlob(pattern: string): string | undefined {
  const steps = pattern.replace(/^\^|\$$/g, "");
  if (steps.replace(FIXED_STEP, "") !== "") return undefined;
  return steps.replace(FIXED_STEP, (_, step: string, times = 1) =>
    step.replace("\\d", "[0-9]").repeat(times),
  );
}

/** For scratch Parquet, which is read only once or twice and so is not worth compressing. */
export const SCRATCH_FORMAT: Sql = sql`compression uncompressed, dictionary_size_limit 0`;

/** Reads exactly these Parquet files: DuckDB would take `[` or `*` in a path as a pattern, and `a=b` as a column. */
export function readParquet(paths: readonly string[], ...options: Sql[]): Sql {
  return sql`read_parquet([${paths.map(literalPath)}], ${[sql`hive_partitioning = false`, ...options]})`;
}

export function literalPath(path: string): string {
  return path.replace(/[*?[]/g, "[$&]");
}

/** DuckDB names a database after its file, up to the first dot, and reserves three names. */
export function databaseName(path: string): string {
  return (/[^.]+/.exec(basename(path))?.[0] ?? "").replace(/^(main|temp|system)$/i, "$1_db");
}
