import { numberPattern } from "../../contract/numbers.js";
import { type CountedText, type Evidence, weigh } from "../../contract/readings.js";
import { formatPattern, KNOWN_DATES } from "../../contract/times.js";
import type { Executor } from "../../database/executor.js";
import { type ColumnType, isNumeric } from "../../sql/column-type.js";
import type { Dialect } from "../../sql/dialect.js";
import { anyOf, firstOf, type Sql, sql } from "../../sql/sql.js";

/**
 * Weighs every cell of a column, and gives the evidence of each `dq_file`.
 * The engine first counts the cells by shape, so that millions of rows come back as a few thousand.
 */
export async function weighColumn(
  rows: Sql,
  text: Sql,
  type: ColumnType,
  { engine, dialect }: Executor,
): Promise<(file: number) => Evidence> {
  const [isTelling, shape, patterns] = isNumeric(type)
    ? [hasMark(text, dialect), numberShape(text), [numberPattern("."), numberPattern(",")]]
    : [sql`${text} is not null`, dateShape(text, dialect), [anyKnownDate()]];
  const counted = await engine.query(sql`select dq_file, shape, cells, example from (
      select dq_file, ${shape} as shape, count(*) as cells, min(${text}) as example
      from (${rows}) as dq_text where ${isTelling} group by 1, 2
    ) as dq_shapes where ${anyOf(patterns.map((pattern) => dialect.matches(sql`example`, pattern)))} order by example`);
  const byFile = groupByFile(counted.rows as [number, ...CountedText][]);
  return (file) => weigh(type, byFile.get(file) ?? []);
}

/** Rows by their first value, which is taken off. */
export function groupByFile<T extends unknown[]>(rows: readonly [number, ...T][]): Map<number, T[]> {
  const groups = new Map<number, T[]>();
  for (const [file, ...row] of rows) {
    const group = groups.get(file);
    if (group) group.push(row);
    else groups.set(file, [row]);
  }
  return groups;
}

export function hasMark(text: Sql, dialect: Dialect): Sql {
  return anyOf([".", ","].map((mark) => dialect.contains(text, mark)));
}

/** `2.750` as `1.110`: to be a valid number, it matters only which digits are zeros. */
function numberShape(text: Sql): Sql {
  return sql`translate(${text}, '23456789', '11111111')`;
}

/** `18:30:00` as `01:01:00`: of a time of day, only its form matters and whether it is midnight. */
function dateShape(text: Sql, dialect: Dialect): Sql {
  const replacements: [pattern: string, replacement: string][] = [
    [String.raw`:[0-5]\d\.\d*[1-9]\d*`, ":01.1"],
    [String.raw`:(?:0[1-9]|[1-5]\d)`, ":01"],
    ["[ T](?:0?[1-9]|1[013-9]|2[0-3]):", " 01:"],
  ];
  const shape = replacements.reduce((done, [from, to]) => dialect.replaceAll(done, from, to), text);
  return firstOf([[dialect.contains(text, ":"), shape]], text);
}

function anyKnownDate(): string {
  return ` *(?:${KNOWN_DATES.map(formatPattern).join("|")})(?: .*)?`;
}
