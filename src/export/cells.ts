import { decimalDigits, type TypedColumn } from "../sql/column-type.js";
import { firstOf, id, type Sql, sql } from "../sql/sql.js";

/** The number formats of the plain cell styles. Under Text (`@`), what is typed stays as typed. */
export const NUMBER_FORMATS = {
  general: "General",
  text: "@",
  whole: "0",
  cents: "0.00",
  date: "yyyy-mm-dd",
  time: "hh:mm:ss",
  timestamp: "yyyy-mm-dd hh:mm:ss",
};

const STYLES = [...Object.keys(NUMBER_FORMATS), "marked", "header"];

type Style = keyof typeof NUMBER_FORMATS | "marked" | "header";

/** A style's position in the workbook's list. */
export function styleOf(style: Style): number {
  return STYLES.indexOf(style);
}

/** A workbook's numbers have 15 digits. */
const MAX_DIGITS = 15;
/** Excel counts a 29 February 1900, so programs agree only on the days after it. */
const DAYS: Sql = sql`between timestamp '1900-03-01' and timestamp '9999-12-31 23:59:59'`;
const DAYS_BEFORE_1970 = 25_569;
const DAY_MICROSECONDS = 86_400_000_000;

/** What follows a cell's address in its XML. A value that a workbook would round or misread is written as text. */
export function typedCell(column: TypedColumn, textStyle: Sql = sql`${styleOf("text")}`): Sql {
  const value = id(column.name);
  const text = textCell(sql`cast(${value} as varchar)`, textStyle);
  const number = numberOf(column);
  if (column.type === "boolean")
    return sql`coalesce('" t="b"><v>' || cast(${value} as integer) || '</v></c>', '"/>')`;
  if (!number) return text;
  const cell = sql`${`" s="${styleOf(number.style)}"><v>`} || cast(${number.value} as varchar) || '</v></c>'`;
  return firstOf([[number.fits, cell]], text);
}

function numberOf({ name, type }: TypedColumn): { fits: Sql; value: Sql; style: Style } | undefined {
  const value = id(name);
  const scale = type === "integer" ? 0 : decimalDigits(type)?.scale;
  if (scale !== undefined) {
    const digits = sql`replace(cast(${value} as varchar), '.', '')`;
    const fits = sql`strlen(trim(${digits}, '-0')) <= ${MAX_DIGITS} and abs(cast(${value} as double)) < 1e15`;
    return { fits, value, style: scale === 0 ? "whole" : scale === 2 ? "cents" : "general" };
  }
  if (type === "float") return { fits: sql`isfinite(${value})`, value, style: "general" };
  if (type === "text" || type === "boolean") return undefined;
  const days = (time: Sql): Sql => sql`epoch_us(${time}) / ${DAY_MICROSECONDS}`;
  // Workbooks keep milliseconds.
  const isCoarse = sql`not regexp_matches(cast(${value} as varchar), ${String.raw`\.\d{4}|^24:`})`;
  if (type === "time") return { fits: isCoarse, value: days(value), style: type };
  const time = sql`try_cast(${value} as timestamp)`;
  return {
    fits: sql`${time} ${DAYS} and ${isCoarse}`,
    value: sql`${days(time)} + ${DAYS_BEFORE_1970}`,
    style: type === "date" ? type : "timestamp",
  };
}

export function textCell(text: Sql, style: Sql): Sql {
  const content = firstOf(
    [
      [sql`${text} is null`, sql`'"/>'`],
      [
        sql`regexp_matches(${text}, ${String.raw`[\x00-\x1f&<>\x{fffe}\x{ffff}]|_x|^ | $`})`,
        sql`'" t="inlineStr"><is><t xml:space="preserve">' || ${escaped(text)} || '</t></is></c>'`,
      ],
    ],
    sql`'" t="inlineStr"><is><t>' || ${text} || '</t></is></c>'`,
  );
  return sql`concat('" s="', ${style}, ${content})`;
}

/** XML cannot hold most control characters, so a workbook writes them as `_x001F_`. */
function escaped(text: Sql): Sql {
  return sql`array_to_string(list_transform(string_split(regexp_replace(${text}, '_(x[0-9A-Fa-f]{4})', '_x005F_\\1', 'g'), ''),
    lambda dq_mark: case when dq_mark in ('&', '<', '>', chr(9), chr(10)) then printf('&#%d;', unicode(dq_mark))
      when unicode(dq_mark) < 32 or unicode(dq_mark) in (65534, 65535) then printf('_x%04X_', unicode(dq_mark)) else dq_mark end), '')`;
}
