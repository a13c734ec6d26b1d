import { type ColumnType, isNumeric, isTemporal, sqlType } from "../sql/column-type.js";
import type { Dialect } from "../sql/dialect.js";
import { firstOf, sql } from "../sql/sql.js";
import { clockConversion } from "./clocks.js";
import type { Conversion } from "./conversion.js";
import { isEpoch } from "./epoch.js";
import type { Column, Contract } from "./model.js";
import { type NumberFormat, numberConversion } from "./numbers.js";
import { roundedNumber, roundedTime } from "./rounding.js";
import { ISO, timeConversion } from "./times.js";

/** How one file writes one column: a number's marks, or a date's formats with the commonest first. */
export type ValueFormat = NumberFormat | readonly string[];

export const TRUE_WORDS: string[] = ["true", "t", "yes", "y", "1", "sim", "s", "verdadeiro"];
export const FALSE_WORDS: string[] = ["false", "f", "no", "n", "0", "não", "nao", "falso"];

export function zoneOf(column: Column, contract: Contract): string | undefined {
  return column.timezone ?? contract.read.timezone;
}

/** The type under which a column's cells prove a format. With `round`, finer values do too. */
export function evidenceType({ type, round }: Column): ColumnType {
  if (!round) return type;
  return isNumeric(type) ? "float" : "timestamp";
}

/** How the column's text becomes its value; nothing for text, which is its own value. */
export function conversionOf(
  column: Column,
  format: ValueFormat | undefined,
  contract: Contract,
  dialect: Dialect,
): Conversion | undefined {
  const { type, round } = column;
  const conversion = exactConversion(column, format, contract, dialect);
  if (!conversion || !round) return conversion;
  if (isNumeric(type))
    return {
      ...conversion,
      rounded: (text) => roundedNumber(text, type, numberFormat(format), round, dialect),
    };
  const finer =
    type === "date" && exactConversion({ ...column, type: "timestamp" }, format, contract, dialect);
  return {
    ...conversion,
    rounded: (text) => roundedTime(text, type, (finer || conversion).exact, round, dialect),
  };
}

function numberFormat(format: ValueFormat | undefined): NumberFormat {
  return typeof format === "string" ? format : "whole";
}

function exactConversion(
  column: Column,
  format: ValueFormat | undefined,
  contract: Contract,
  dialect: Dialect,
): Conversion | undefined {
  const { type } = column;
  if (isNumeric(type)) return numberConversion(type, numberFormat(format), dialect);
  if (isTemporal(type)) {
    // A form fix has rewritten an epoch as ISO text.
    return timeConversion(
      type,
      typeof format === "object" ? format.map((each) => (isEpoch(each) ? ISO : each)) : [ISO],
      zoneOf(column, contract),
      dialect,
    );
  }
  if (type === "time") return clockConversion(column.date_format ?? [], dialect);
  if (type === "text") return undefined;
  return {
    guess: (text) => sql`${text} = 'true'`,
    isSure: (text, guess) => sql`(${guess} or ${text} = 'false')`,
    exact: (text) => {
      const word = sql`lower(${dialect.trim(text)})`;
      return firstOf(
        [
          [sql`${word} in (${TRUE_WORDS})`, sql`true`],
          [sql`${word} in (${FALSE_WORDS})`, sql`false`],
        ],
        sql`cast(null as ${sqlType(type)})`,
      );
    },
  };
}
