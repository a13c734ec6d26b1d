import { conversionOf, type Spelling } from "../../contract/cells.js";
import type { Column, Contract } from "../../contract/model.js";
import { ISO } from "../../contract/times.js";
import { isNumeric, isTemporal } from "../../sql/column-type.js";
import type { Dialect } from "../../sql/dialect.js";
import { anyOf, firstOf, id, type Sql, sql } from "../../sql/sql.js";
import { logs } from "../error-log.js";
import { LONGEST_CELL } from "./workbook.js";

/** A cell as the quarantine has it, and as it came back in a corrected export. */
export interface Comparison {
  column: Column;
  original: Sql;
  saved: Sql;
}

/**
 * Whether a cell differs only as a spreadsheet makes it differ, by opening and saving. Such a cell is no
 * correction, and taking it for one would publish a code without its zeros or a time without its seconds.
 */
export function isReformatted(
  cell: Comparison,
  dateFormats: readonly string[],
  contract: Contract,
  dialect: Dialect,
): Sql {
  const { column, original, saved } = cell;
  const value = id(column.name);
  const read = (spelling?: Spelling): Sql =>
    conversionOf(column, spelling, contract, dialect)?.exact(saved) ?? saved;
  const isAlike = (form: (text: Sql) => Sql): Sql => sql`${form(saved)} = ${form(original)}`;
  const hasSameDigits = isAlike((text) =>
    dialect.replaceAll(dialect.replaceAll(text, String.raw`\b0+`, ""), "[-/]", "/"),
  );

  if (isNumeric(column.type)) {
    const isSameNumber = [read("."), read(",")].map((reading) => sql`${reading} = ${value}`);
    // 19.989999999999998 fails its type, and 19.99 mends it, whoever wrote that.
    const isNoiseMended = sql`${value} is null and length(${saved}) <= 11 and ${isWithin(1e-14, cell)}`;
    return anyOf([
      ...isSameNumber,
      sql`${value} is not null and ${lostZeros(cell, dialect)}`,
      sql`${lostDigits(cell, dialect)} and not (${isNoiseMended})`,
    ]);
  }
  if (isTemporal(column.type)) {
    const shown = firstOf(
      [
        [dialect.matches(saved, String.raw`.*:\d\d\.\d{1,3}`), sql`date_trunc('millisecond', ${value})`],
        [dialect.matches(saved, String.raw`.*:\d\d:\d\d\D*`), sql`date_trunc('second', ${value})`],
      ],
      sql`date_trunc('minute', ${value})`,
    );
    const reading = read([...dateFormats, ISO]);
    return anyOf([sql`${reading} in (${value}, ${shown})`, sql`${value} is not null and ${hasSameDigits}`]);
  }
  if (column.type === "boolean") return sql`${read()} = ${value}`;

  // Where a rule blamed the cell, a person may well have made the same change.
  const isBlamed = logs({ column: column.name }, dialect);
  const converted = anyOf([
    lostZeros(cell, dialect),
    sql`${dialect.matches(original, String.raw`\d+[-/:]\d[\d/: -]*`)} and ${anyOf([hasSameDigits, isSameDay(cell, dialect)])}`,
    sql`${dialect.matches(original, String.raw`\d\d?[-/]\d{1,4}`)} and ${dialect.matches(saved, String.raw`\d+[-/][A-Za-z]{3}|[A-Za-z]{3}[-/]\d+`)}`,
    sql`${dialect.matches(saved, "TRUE|FALSE|VERDADEIRO|FALSO")} and upper(${original}) = ${saved}`,
    isAlike((text) => sql`replace(${text}, chr(13), '')`),
  ]);
  return anyOf([
    sql`not ${isBlamed} and ${converted}`,
    lostDigits(cell, dialect),
    sql`${saved} = substr(${original}, 1, ${LONGEST_CELL}) || '…'`,
    // A legacy encoding has a question mark for each character that it lacks.
    sql`${dialect.contains(saved, "?")} and ${isAlike((text) => dialect.replaceAll(text, String.raw`[^\x00-\x3e\x40-\x7f]+`, "?"))}`,
    sql`${dialect.matches(saved, String.raw`#[A-Z/0]+[!?]|#N/[AD]|Err:\d+`)}`,
  ]);
}

/** `007` as `7`, `+55` as `55`, `12.50` as `12.5`. */
function lostZeros({ column, original, saved }: Comparison, dialect: Dialect): Sql {
  const bare = dialect.replaceAll(original, "^[ +]+| +$", "");
  const head = firstOf(
    [[dialect.matches(bare, "0+([.,].*)?"), dialect.replaceAll(bare, "^0+", "0")]],
    dialect.replaceAll(bare, "^0+", ""),
  );
  const short = firstOf(
    [[dialect.matches(head, ".*[.,].*"), dialect.replaceAll(head, "[.,]?0*$", "")]],
    head,
  );
  const forms = column.type === "text" ? [short, sql`replace(${short}, '.', ',')`] : [short];
  return sql`(${dialect.matches(bare, String.raw`-?\d+([.,]\d+)?`)} and ${saved} in (${[head, ...forms]}))`;
}

/** A long number as `1.23457E+13`, with zeros after its fifteenth digit, or rounded to the width of a column. */
function lostDigits(cell: Comparison, dialect: Dialect): Sql {
  const { original, saved } = cell;
  return anyOf([
    sql`${dialect.matches(saved, String.raw`-?\d([.,]\d+)?E[+-]\d\d+`)} and ${isWithin(0.01, cell)}`,
    sql`${dialect.matches(saved, String.raw`-?\d{15}0+`)} and ${isWithin(1e-14, cell)}`,
    sql`${dialect.matches(original, String.raw`-?\d*[.,]\d*`)} and length(${original}) > greatest(11, length(${saved})) and ${isWithin(1e-9, cell)}`,
  ]);
}

/** Whether both are numbers, and differ by at most this share of the original. */
function isWithin(share: number, { original, saved }: Comparison): Sql {
  const number = (text: Sql): Sql => sql`try_cast(replace(${text}, ',', '.') as double)`;
  return sql`abs(${number(original)} - ${number(saved)}) <= ${share} * greatest(abs(${number(original)}), 1)`;
}

/** An ISO date, kept as text, in the spreadsheet's own spelling. */
function isSameDay({ original, saved }: Comparison, dialect: Dialect): Sql {
  const day = (text: Sql, format: string): Sql =>
    dialect.parseTime(dialect.replaceAll(text, " .*", ""), format);
  const formats = ["%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y"];
  return sql`${day(original, ISO)} in (${formats.map((format) => day(saved, format))})`;
}
