import { fixesChangePlainValues } from "../../contract/fixes.js";
import type { ReadOptions } from "../../contract/model.js";
import { ISO } from "../../contract/times.js";
import { decimalDigits } from "../../sql/column-type.js";
import { type Sql, sql } from "../../sql/sql.js";
import type { Layout } from "../header.js";
import { type CanonicalFormat, isCanonical } from "./parsed-page.js";

/**
 * Most numbers and dates in a file are written exactly as the engine prints them, such as `12.50`. The spool stores
 * such a cell as its value, so the engine need not cast and check it on every pass. Any other cell is stored as text.
 * Without this, the gate benchmark takes 28% more processor time (4 million rows: 4.3 s against 3.4 s).
 */

const DAY_MONTH_YEAR = /^(?=.*Y)(?=.*m)(?=.*d)%[Ymd]([-/.]?)%[Ymd]\1%[Ymd]$/;

/** The format in which a column's cells are pre-parsed. None if a form fix might change such a cell. */
export function canonicalFormatOf(
  column: Layout["columns"][number],
  read: ReadOptions,
): CanonicalFormat | undefined {
  const canonical = expectedFormat(column, read);
  const isFixed = canonical && fixesChangePlainValues(column, (text) => isCanonical(text, canonical));
  return isFixed ? undefined : canonical;
}

function expectedFormat(
  { type, date_format }: Layout["columns"][number],
  read: ReadOptions,
): CanonicalFormat | undefined {
  const [notation = ISO] = date_format ?? read.date_format ?? [];
  if (type === "timestamp") return notation === ISO ? { kind: type, notation } : undefined;
  if (type === "date") return DAY_MONTH_YEAR.test(notation) ? { kind: type, notation } : undefined;
  if (type === "integer") return { kind: "number", notation: ".", scale: 0 };
  const { precision = 0, scale = 0 } = decimalDigits(type) ?? {};
  if (precision <= scale || precision > 18) return undefined;
  return { kind: "number", notation: read.decimal ?? ".", scale, precision };
}

/** The original text of a pre-parsed cell. */
export function canonicalText(value: Sql, { kind, notation }: CanonicalFormat): Sql {
  if (kind === "date") return sql`strftime(${value}, ${notation})`;
  const text = sql`cast(${value} as varchar)`;
  return notation === "," ? sql`replace(${text}, '.', ',')` : text;
}
