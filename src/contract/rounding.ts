import { type ColumnType, decimalDigits, sqlType } from "../sql/column-type.js";
import type { Dialect } from "../sql/dialect.js";
import { firstOf, type Sql, sql } from "../sql/sql.js";
import type { Conversion } from "./conversion.js";
import { exponentPattern, type NumberFormat, standardNumber, typePattern } from "./numbers.js";

/** `down` goes toward zero, and `half_up` takes a half away from it. */
export type Rounding = "down" | "half_up";

/** Works on the digits, so that no value passes through a float. */
export function roundedNumber(
  text: Sql,
  type: ColumnType,
  format: NumberFormat,
  rounding: Rounding,
  dialect: Dialect,
): Sql {
  const tiny = sql`cast(try_cast(replace(${text}, ',', '.') as decimal(38, 37)) as varchar)`;
  const digits = firstOf([
    [dialect.matches(text, exponentPattern(format, String.raw`\d+`, String.raw`-\d{1,3}`)), tiny],
    [dialect.matches(text, "[^eE]*"), standardNumber(text, format, dialect)],
  ]);
  // A cast rounds half up by the one further place that is left.
  const places = (decimalDigits(type)?.scale ?? 0) + (rounding === "half_up" ? 1 : 0);
  const whole = dialect.replaceAll(
    dialect.replaceAll(digits, String.raw`^\.`, "0."),
    String.raw`^-\.`,
    "-0.",
  );
  const cut = sql`regexp_extract(${whole}, ${String.raw`^-?\d+${places > 0 ? String.raw`\.?\d{0,${places}}` : ""}`})`;
  const value = type === "integer" ? sql`try_cast(${cut} as decimal(38, 0))` : cut;
  return firstOf([
    [dialect.matches(text, typePattern("float", format)), sql`try_cast(${value} as ${sqlType(type)})`],
  ]);
}

/** Rounds to the microsecond, or for a date down to its day. `exact` reads a time or timestamp. */
export function roundedTime(
  text: Sql,
  type: ColumnType,
  exact: Conversion["exact"],
  rounding: Rounding,
  dialect: Dialect,
): Sql {
  const fraction = sql`coalesce(regexp_extract(${text}, ${String.raw`\.\d{7,}`}), '')`;
  const down = exact(sql`replace(${text}, ${fraction}, substr(${fraction}, 1, 7))`);
  if (type === "date") return sql`cast(${down} as date)`;
  if (rounding === "down") return down;
  const up = dialect.nextMicrosecond(down, type);
  // A time of day has no next day to round into.
  const next = type === "time" ? sql`nullif(${up}, time '00:00:00')` : up;
  return firstOf([[sql`substr(${fraction}, 8, 1) >= '5'`, next]], down);
}
