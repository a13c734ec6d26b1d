import { isNumeric, isTemporal, sqlType } from "../sql/column-type.js";
import type { Dialect } from "../sql/dialect.js";
import { firstOf, type Sql, sql } from "../sql/sql.js";
import type { Conversion } from "./conversion.js";
import type { Column, Contract } from "./model.js";
import { type NumberSpelling, numberConversion } from "./numbers.js";
import { ISO, timeConversion } from "./times.js";

/** How one file writes one column: a number's marks, or a date's formats with the commonest first. */
export type Spelling = NumberSpelling | readonly string[];

/** A change of form, made to a cell's text before its type is read. */
export interface Fix {
  name: "strip_nul" | "trim" | "case" | "null_values" | "pad";
  apply(text: Sql): Sql;
}

export const TRUE_WORDS: string[] = ["true", "t", "yes", "y", "1", "sim", "s", "verdadeiro"];
export const FALSE_WORDS: string[] = ["false", "f", "no", "n", "0", "não", "nao", "falso"];

/** The column's fixes, in the order in which they apply. */
export function fixesOf(column: Column, stripNul: boolean, dialect: Dialect): Fix[] {
  const { trim, null_values, pad } = column;
  const fixes: (Fix | false | undefined)[] = [
    stripNul && {
      name: "strip_nul",
      apply: (text) =>
        firstOf([[sql`strpos(${text}, chr(0)) > 0`, sql`nullif(replace(${text}, chr(0), ''), '')`]], text),
    },
    trim && {
      name: "trim",
      apply: (text) => sql`nullif(${dialect.replaceAll(text, "^[\\s\u00a0]+|[\\s\u00a0]+$", "")}, '')`,
    },
    null_values && {
      name: "null_values",
      apply: (text) => {
        const words = null_values.map((value) => sql`${String(value)}`);
        return firstOf([[sql`not ${dialect.isAmong(text, words, "text")}`, text]]);
      },
    },
    column.case && {
      name: "case",
      apply: (text) => (column.case === "upper" ? sql`upper(${text})` : sql`lower(${text})`),
    },
    pad && {
      name: "pad",
      apply: (text) => {
        const fits = dialect.matches(text, pad.when ?? String.raw`\d+`);
        const padded = firstOf([[fits, sql`lpad(${text}, ${pad.width}, ${pad.with ?? "0"})`]], text);
        return firstOf([[sql`length(${text}) < ${pad.width}`, padded]], text);
      },
    },
  ];
  return fixes.filter((fix) => !!fix);
}

export function zoneOf(column: Column, contract: Contract): string | undefined {
  return column.timezone ?? contract.read.timezone;
}

/** How the column's text becomes its value; nothing for text, which is its own value. */
export function conversionOf(
  column: Column,
  spelling: Spelling | undefined,
  contract: Contract,
  dialect: Dialect,
): Conversion | undefined {
  const { type } = column;
  if (isNumeric(type))
    return numberConversion(type, typeof spelling === "string" ? spelling : "whole", dialect);
  if (isTemporal(type)) {
    return timeConversion(
      type,
      typeof spelling === "object" ? spelling : [ISO],
      zoneOf(column, contract),
      dialect,
    );
  }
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
