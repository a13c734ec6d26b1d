import type { ColumnType } from "../sql/column-type.js";
import type { Dialect } from "../sql/dialect.js";
import { firstOf, raw, type Sql, sql } from "../sql/sql.js";

/** The date formats that count from 1970 in UTC. Their digits reach the years 1653 to 5138, so milliseconds fail as seconds. */
export const EPOCHS = {
  epoch_s: { pattern: String.raw`(?:\d{1,11}|-\d{1,10})(?:\.\d{1,9})?`, seconds: "1" },
  epoch_ms: { pattern: String.raw`(?:\d{1,14}|-\d{1,13})(?:\.\d{1,6})?`, seconds: "0.001" },
} as const;

export type Epoch = keyof typeof EPOCHS;

export function isEpoch(format: string): format is Epoch {
  return Object.hasOwn(EPOCHS, format);
}

/** Rewrites such a count as ISO text. Any other text stays, for the column's other formats. */
export function epochAsIso(cell: Sql, epoch: Epoch, type: ColumnType, dialect: Dialect): Sql {
  const { pattern, seconds: unit } = EPOCHS[epoch];
  const text = dialect.trim(cell);
  const seconds = sql`(cast(${text} as decimal(23, 9)) * ${raw(unit)})`;
  const whole = sql`cast(floor(${seconds}) as bigint)`;
  // DuckDB multiplies an interval only by 32 bits, which seconds outgrow in 2038.
  const time = sql`timestamp '1970-01-01 00:00:00' + cast((${whole} - ${whole} % 3600) / 3600 as integer) * interval '1' hour
    + (${whole} % 3600) * interval '1' second`;
  const fraction = sql`substr(cast(1 + ${seconds} - floor(${seconds}) as varchar), 2, 10)`;
  const iso = sql`substr(cast(${time} as varchar), 1, 19) || ${fraction} || ${type === "timestamptz" ? "Z" : ""}`;
  return firstOf([[dialect.matches(text, pattern), iso]], cell);
}
