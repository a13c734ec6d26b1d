import { fixesChangePlainValues } from "../../contract/fixes.js";
import type { ReadOptions } from "../../contract/model.js";
import { ISO } from "../../contract/times.js";
import { decimalDigits } from "../../sql/column-type.js";
import { type Sql, sql } from "../../sql/sql.js";
import type { Layout } from "../header.js";
import { isPrinted, type Printed } from "./parsed-page.js";

/**
 * Most numbers and dates in a file are written just as the engine can print them. Such a cell travels as its value,
 * from which its text can be had again, and spares the engine a cast and a check on every pass.
 * Nothing is judged here: any other cell travels as text.
 */

const DAY_MONTH_YEAR = /^(?=.*Y)(?=.*m)(?=.*d)%[Ymd]([-/.]?)%[Ymd]\1%[Ymd]$/;

/** The spelling in which a column's cells travel as values; none where a form fix might change such a cell. */
export function printedAs(column: Layout["columns"][number], read: ReadOptions): Printed | undefined {
  const printed = expectedSpelling(column, read);
  const isFixed = printed && fixesChangePlainValues(column, (text) => isPrinted(text, printed));
  return isFixed ? undefined : printed;
}

function expectedSpelling(
  { type, date_format }: Layout["columns"][number],
  read: ReadOptions,
): Printed | undefined {
  const [spelling = ISO] = date_format ?? read.date_format ?? [];
  if (type === "timestamp") return spelling === ISO ? { kind: type, spelling } : undefined;
  if (type === "date") return DAY_MONTH_YEAR.test(spelling) ? { kind: type, spelling } : undefined;
  if (type === "integer") return { kind: "number", spelling: ".", scale: 0 };
  const { precision = 0, scale = 0 } = decimalDigits(type) ?? {};
  if (precision <= scale || precision > 18) return undefined;
  return { kind: "number", spelling: read.decimal ?? ".", scale, precision };
}

/** The text of a cell that travelled as this value. */
export function printedText(value: Sql, { kind, spelling }: Printed): Sql {
  if (kind === "date") return sql`strftime(${value}, ${spelling})`;
  const text = sql`cast(${value} as varchar)`;
  return spelling === "," ? sql`replace(${text}, '.', ',')` : text;
}
