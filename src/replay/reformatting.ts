import { conversionOf, type ValueFormat } from "../contract/cells.js";
import type { Column, Contract } from "../contract/model.js";
import { ISO } from "../contract/times.js";
import { logs } from "../quarantine/error-log.js";
import { MAX_CELL_LENGTH } from "../quarantine/export.js";
import { isNumeric, isTemporal } from "../sql/column-type.js";
import type { Dialect } from "../sql/dialect.js";
import { anyOf, firstOf, id, type Sql, sql } from "../sql/sql.js";

/** A cell as the quarantine has it, and as it came back in a corrected export. */
export interface Comparison {
  column: Column;
  original: Sql;
  saved: Sql;
}

/** Whether a cell was changed by the spreadsheet that opened and saved it, and not by a person. */
export interface Rewriting {
  /** The change cannot be a correction. */
  isSure: Sql;
  /** A spreadsheet makes this change, and so may a person. */
  isPossible: Sql;
  /** The change shows that a spreadsheet converted the file's cells. */
  provesSpreadsheet: Sql;
}

/** Taking a rewriting for a correction would publish a code without its zeros or a time without its seconds. */
export function rewritingOf(
  cell: Comparison,
  { dateFormats, isText }: { dateFormats(column: Column): string[]; isText: boolean },
  contract: Contract,
  dialect: Dialect,
): Rewriting {
  const { column, original, saved } = cell;
  const value = id(column.name);
  const never = sql`false`;
  const read = (format?: ValueFormat): Sql =>
    conversionOf(column, format, contract, dialect)?.exact(saved) ?? saved;
  const isAlike = (form: (text: Sql) => Sql): Sql => sql`${form(saved)} = ${form(original)}`;
  const hasSameDigits = isAlike((text) =>
    dialect.replaceAll(dialect.replaceAll(text, String.raw`\b0+`, ""), "[-/]", "/"),
  );
  const isChangedByExport = anyOf([
    sql`${saved} = substr(${original}, 1, ${MAX_CELL_LENGTH}) || '…'`,
    sql`not ${logs({ column: column.name }, dialect)} and ${isAlike((text) => sql`replace(${text}, chr(13), '')`)}`,
  ]);
  // A legacy encoding has a question mark for each character that it lacks.
  const isDamaged = anyOf([
    sql`${dialect.contains(saved, "?")} and ${isAlike((text) => dialect.replaceAll(text, String.raw`[^\x00-\x3e\x40-\x7f]+`, "?"))}`,
    dialect.matches(saved, String.raw`#[A-Z/0]+[!?]|#N/[AD]|Err:\d+`),
  ]);
  // A change to the start of a cell that the export cut would lose the rest of it.
  const isCut = sql`length(${original}) > ${MAX_CELL_LENGTH} and ${dialect.matches(saved, "(?s).*…")}`;
  if (isText)
    return { isSure: anyOf([isChangedByExport, isDamaged]), isPossible: isCut, provesSpreadsheet: never };

  if (isNumeric(column.type)) {
    const [point, comma] = [read("."), read(",")];
    const isSameNumber = sql`coalesce(${point}, ${comma}) = ${value} and coalesce(${comma}, ${point}) = ${value}`;
    // 19.989999999999998 fails its type, and 19.99 mends it, whoever wrote that.
    const isNoiseMended = sql`${value} is null and length(${saved}) <= 11 and ${isWithin(1e-14, cell)}`;
    const isSure = anyOf([isSameNumber, isAbridged(cell, dialect)]);
    const isPossible = anyOf([
      sql`${value} in (${point}, ${comma})`,
      sql`${value} is not null and ${lostZeros(cell, dialect)}`,
      sql`${isRounded(cell, dialect)} and not (${isNoiseMended})`,
    ]);
    return { isSure, isPossible, provesSpreadsheet: isSure };
  }
  if (isTemporal(column.type)) {
    const shown = firstOf(
      [
        [dialect.matches(saved, String.raw`.*:\d\d\.\d{1,3}`), sql`date_trunc('millisecond', ${value})`],
        [dialect.matches(saved, String.raw`.*:\d\d:\d\d\D*`), sql`date_trunc('second', ${value})`],
      ],
      sql`date_trunc('minute', ${value})`,
    );
    const reading = read([...dateFormats(column), ISO]);
    const isReformatted = sql`not ${isAlike((text) => dialect.replaceAll(text, "[ T].*", ""))}`;
    const isSure = anyOf([
      sql`${reading} = ${value}`,
      sql`${reading} = ${shown} and ${isReformatted}`,
      sql`${value} is not null and ${hasSameDigits}`,
      isAbridged(cell, dialect),
    ]);
    return { isSure, isPossible: sql`${reading} = ${shown}`, provesSpreadsheet: isSure };
  }
  if (column.type === "time") {
    const isCutAt = (length: number): Sql =>
      sql`${read()} = cast(substr(cast(${value} as varchar), 1, ${length}) as ${dialect.type("time")})`;
    const isPossible = sql`${isCutAt(8)} or ${isCutAt(5)} and ${saved} not like '%:%:%'`;
    return { isSure: sql`${read()} = ${value}`, isPossible: sql`(${isPossible})`, provesSpreadsheet: never };
  }
  if (column.type === "boolean")
    return { isSure: sql`${read()} = ${value}`, isPossible: never, provesSpreadsheet: never };

  const isConverted = anyOf([
    isAbridged(cell, dialect),
    sql`${dialect.matches(original, String.raw`\d\d?[-/]\d{1,4}`)} and ${dialect.matches(saved, String.raw`\d+[-/][A-Za-z]{3}|[A-Za-z]{3}[-/]\d+`)}`,
  ]);
  const isPossible = anyOf([
    lostZeros(cell, dialect),
    isRounded(cell, dialect),
    sql`${dialect.matches(original, String.raw`\d+[-/:]\d[\d/: -]*`)} and ${anyOf([hasSameDigits, isSameDay(cell, dialect)])}`,
    sql`${dialect.matches(saved, "TRUE|FALSE|VERDADEIRO|FALSO")} and upper(${original}) = ${saved}`,
  ]);
  return {
    isSure: anyOf([isConverted, isChangedByExport, isDamaged]),
    isPossible,
    provesSpreadsheet: isConverted,
  };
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

/** A long number as `1.23457E+13`, or with zeros after its fifteenth digit. */
function isAbridged(cell: Comparison, dialect: Dialect): Sql {
  const { saved } = cell;
  const mantissa = dialect.replaceAll(saved, "E.*", "");
  const exponent = sql`try_cast(${dialect.replaceAll(saved, ".*E", "")} as integer)`;
  return anyOf([
    sql`${dialect.matches(saved, String.raw`-?\d([.,]\d+)?E[+-]\d\d+`)} and ${roundsAt(sql`${exponent} - ${places(mantissa, dialect)}`, cell)}`,
    sql`${dialect.matches(saved, String.raw`-?\d{15}0+`)} and ${isWithin(1e-14, cell)}`,
  ]);
}

/** A long fraction, rounded to the width of a column. */
function isRounded(cell: Comparison, dialect: Dialect): Sql {
  const { original, saved } = cell;
  return sql`(${dialect.matches(original, String.raw`-?\d*[.,]\d*`)} and length(${original}) > greatest(11, length(${saved}))
    and ${isWithin(1e-9, cell)} and ${roundsAt(sql`-${places(saved, dialect)}`, cell)})`;
}

function places(text: Sql, dialect: Dialect): Sql {
  return sql`length(${dialect.replaceAll(text, "^[^.,]*[.,]?", "")})`;
}

/** Whether the saved number is the original, rounded at this power of ten. */
function roundsAt(power: Sql, { original, saved }: Comparison): Sql {
  return sql`abs(${number(original)} - ${number(saved)}) <= 0.501 * power(10, least(${power}, 300))`;
}

function number(text: Sql): Sql {
  return sql`try_cast(replace(${text}, ',', '.') as double)`;
}

/** Whether both are numbers, and differ by at most this share of the original. */
function isWithin(share: number, { original, saved }: Comparison): Sql {
  return sql`abs(${number(original)} - ${number(saved)}) <= ${share} * greatest(abs(${number(original)}), 1)`;
}

/** An ISO date, kept as text, in the spreadsheet's own format. */
function isSameDay({ original, saved }: Comparison, dialect: Dialect): Sql {
  const day = (text: Sql, format: string): Sql =>
    dialect.parseTime(dialect.replaceAll(text, " .*", ""), format);
  const formats = ["%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y"];
  return sql`${day(original, ISO)} in (${formats.map((format) => day(saved, format))})`;
}
