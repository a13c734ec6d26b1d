import type { Dialect } from "../sql/dialect.js";
import { firstOf, type Sql, sql } from "../sql/sql.js";
import type { Conversion } from "./conversion.js";
import { ISO, timeConversion } from "./times.js";

/** The times of day that need no declared format: `8:30`, `08:30:15.25`, `8:30 PM`. */
export const CLOCK_PATTERN: string = String.raw`(?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d{1,6}0*)?)?|(?:0?[1-9]|1[0-2])(?::[0-5]\d){1,2} [AaPp][Mm]`;

/** Reads a time of day as a timestamp on a fixed day, by the declared formats and then the usual ones. */
export function clockConversion(declared: readonly string[], dialect: Dialect): Conversion {
  const onDay = (format: string): string => `${ISO} ${format}`;
  const formats = [...declared.map(onDay), ISO, ...["%I:%M:%S %p", "%I:%M %p"].map(onDay)];
  const { exact } = timeConversion("timestamp", formats, undefined, dialect);
  return {
    guess: (text) => sql`try_cast(${text} as ${dialect.type("time")})`,
    isSure: (text) => sql`${dialect.matches(text, String.raw`\d\d:\d\d:\d\d`)} and ${text} < '24'`,
    exact: (text): Sql => {
      const clock = dialect.trim(text);
      const value = sql`cast(${exact(sql`('2001-01-01 ' || ${clock})`)} as ${dialect.type("time")})`;
      return firstOf([[sql`${clock} <> ''`, value]]);
    },
  };
}

export function clockFormatProblem(format: string): string | undefined {
  return /%H|%I.*%p/.test(format) && !/%[^HIMSfp]/.test(format)
    ? undefined
    : `date_format: "${format}" is no time of day. Write it as in "%H%M%S" or "%I.%M %p".`;
}
