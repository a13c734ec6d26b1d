import { type ColumnType, isNumeric, isTemporal } from "../sql/column-type.js";
import type { Dialect } from "../sql/dialect.js";
import { raw, type Sql, sql } from "../sql/sql.js";

/** A value written in a contract, such as a bound or an item of `in`. */
export type Scalar = string | number | boolean;

const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const TIME = /^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d)(:\d\d(?:\.\d{1,6})?)?(Z|[+-]\d\d:\d\d)?)?$/;
const CLOCK = /^([01]\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d{1,6})?)?$/;

export function literalProblem(value: Scalar, type: ColumnType): string | undefined {
  const text = String(value);
  if (isNumeric(type) && !NUMBER.test(text)) return `expected a number; found "${text}".`;
  if (type === "boolean" && typeof value !== "boolean") return `expected true or false; found "${text}".`;
  if (type === "time" && !CLOCK.test(text))
    return `expected a time such as 08:30 or 18:30:15; found "${text}".`;
  if (!isTemporal(type)) return undefined;
  const [, day, , , offset] = TIME.exec(text) ?? [];
  if (!day || Number.isNaN(literalRank(text)) || !new Date(day).toISOString().startsWith(day)) {
    return `expected a date such as 2026-01-31 or 2026-01-31 18:30:00; found "${text}".`;
  }
  return offset && type !== "timestamptz" ? `a ${type} has no UTC offset; found "${text}".` : undefined;
}

/** Orders two bounds of the same column. */
export function literalRank(value: Scalar): number {
  if (CLOCK.test(String(value))) return Date.parse(`1970-01-01T${value}Z`);
  const [, day, clock = "00:00", seconds = "", offset = "Z"] = TIME.exec(String(value)) ?? [];
  return day ? Date.parse(`${day}T${clock}${seconds}${offset}`) : Number(value);
}

/** The value as SQL that compares exactly with the column. It has passed `literalProblem`. */
export function typedLiteral(
  value: Scalar,
  type: ColumnType,
  zone: string | undefined,
  dialect: Dialect,
): Sql {
  const text = String(value);
  if (type === "text") return sql`${text}`;
  if (type === "time") return sql`time ${text.padEnd(8, ":00")}`;
  if (!isTemporal(type)) return raw(`(${text})`);
  const [, day, clock, seconds = ":00", offset] = TIME.exec(text) ?? [];
  if (type === "date" && !clock) return sql`date ${text}`;
  const local = `${day} ${clock ?? "00:00"}${seconds}`;
  if (offset) return sql`cast(${local + offset.replace("Z", "+00:00")} as ${dialect.type(type)})`;
  return type === "timestamptz"
    ? dialect.instantAt(sql`timestamp ${local}`, zone ?? "UTC")
    : sql`timestamp ${local}`;
}
