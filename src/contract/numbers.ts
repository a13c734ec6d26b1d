import { type ColumnType, decimalDigits, sqlType } from "../sql/column-type.js";
import type { Dialect } from "../sql/dialect.js";
import { firstOf, type Sql, sql } from "../sql/sql.js";
import type { Conversion } from "./conversion.js";

/**
 * How a file writes numbers: with a decimal point or comma, the other mark grouping thousands;
 * "plain" where a program wrote them, with a point, no groups and perhaps an exponent;
 * "whole" where no value has shown a mark, so that only what reads the same either way is taken.
 */
export type NumberFormat = "." | "," | "plain" | "whole";

const EXPONENT = String.raw`[eE][+-]?\d{1,3}`;

const MINUS = "\u2212";
/** The spaces that group thousands. */
const SPACES = " \u00a0\u202f";

function digitsPattern(format: NumberFormat, fraction: string): string {
  if (format === "whole") return String.raw`(?:\d+|[1-9]\d{0,2}(?:[${SPACES}]\d{3})+)(?:[.,]00?)?`;
  const [mark, group] = format === "," ? [",", `[.${SPACES}]`] : [String.raw`\.`, `[,${SPACES}]`];
  const whole = format === "plain" ? String.raw`\d+` : String.raw`(?:\d+|[1-9]\d{0,2}(?:${group}\d{3})+)`;
  return `(?:${whole}(?:${mark}${fraction})?|${mark}(?:${fraction}))`;
}

/** A negative number has a hyphen or a true minus sign before it, a hyphen after it, or brackets. */
function signed(digits: string): string {
  return String.raw`[ \t]*(?:[+${MINUS}-]?${digits}|${digits}-|\(${digits}\))[ \t]*`;
}

/** The pattern of all numbers that are written with this decimal mark. */
export function numberPattern(mark: "." | ","): string {
  return typePattern("float", mark);
}

/** The pattern of the texts whose digits a type holds, leaving aside their size. */
export function typePattern(type: ColumnType, format: NumberFormat): string {
  if (type === "float") return signed(`${digitsPattern(format, String.raw`\d+`)}(?:${EXPONENT})?`);
  const scale = decimalDigits(type)?.scale ?? 0;
  return signed(digitsPattern(format, scale === 0 ? "0+" : String.raw`\d{1,${scale}}0*`));
}

/** Finds the decimal marks under which a text with a mark is a value of the type: both for `1,000`, one for `1,5`. */
export function validMarks(type: ColumnType): (text: string) => ("." | ",")[] {
  const { precision = type === "integer" ? 19 : Number.POSITIVE_INFINITY, scale = 0 } =
    decimalDigits(type) ?? {};
  const patterns = {
    ".": new RegExp(`^${typePattern(type, ".")}$`),
    ",": new RegExp(`^${typePattern(type, ",")}$`),
  };
  const isValid = (text: string, mark: "." | ","): boolean =>
    patterns[mark].test(text) &&
    (text.split(mark)[0] ?? "").replace(/^[^1-9]+|\D/g, "").length <= precision - scale;
  return (text) => (/[.,]/.test(text) ? ([".", ","] as const).filter((mark) => isValid(text, mark)) : []);
}

/** One digit, perhaps a fraction, and an exponent: `5e-05`. */
export function exponentPattern(format: NumberFormat, fraction: string, exponent: string): string {
  const marks = { ".": ".", plain: ".", ",": ",", whole: ".," }[format];
  return String.raw`-?\d(?:[${marks}]${fraction})?[eE]${exponent}`;
}

/** A number of this format as the engine reads one: no groups, a point, and its sign in front. */
export function standardNumber(text: Sql, format: NumberFormat, dialect: Dialect): Sql {
  const group = { ".": ",", ",": ".", plain: "", whole: "" }[format];
  const bare = dialect.replaceAll(text, `[${group}${SPACES}\\t)+]|-[ \\t]*$`, "");
  const sign = firstOf([[dialect.matches(text, ".*-[ \\t]*"), sql`'-'`]], sql`''`);
  return sql`(${sign} || translate(${bare}, ${`(${MINUS},`}, '--.'))`;
}

export function numberConversion(type: ColumnType, format: NumberFormat, dialect: Dialect): Conversion {
  const cast = (text: Sql): Sql => sql`try_cast(${text} as ${sqlType(type)})`;
  const pointed = (text: Sql): Sql => (format === "," ? sql`replace(${text}, ',', '.')` : text);
  const standard = (text: Sql): Sql => standardNumber(text, format, dialect);
  const noGroups = (text: Sql): Sql => (format === "," ? sql`not ${dialect.contains(text, ".")}` : sql`true`);

  if (type === "float") {
    const simple = String.raw`-?\d{1,20}(?:[${format === "," ? "," : "."}]\d{1,30})?`;
    return {
      guess: (text) => cast(pointed(text)),
      isSure: (text) => dialect.matches(text, format === "whole" ? String.raw`-?\d{1,20}` : simple),
      exact: (text) => {
        const value = cast(standard(text));
        // 1e-400 is too small for a float, which would make it 0.
        const isKept = sql`(${value} <> 0 or not ${dialect.matches(text, "[^eE]*[1-9].*")})`;
        return firstOf([
          [
            sql`${dialect.matches(text, typePattern(type, format))} and ${dialect.isFinite(value)} and ${isKept}`,
            value,
          ],
        ]);
      },
    };
  }

  const scale = decimalDigits(type)?.scale ?? 0;
  return {
    guess: (text) => cast(scale === 0 ? text : pointed(text)),
    // Text that the value prints as, give or take trailing zeros, lost nothing in the cast.
    isSure: (text, guess) => {
      if (scale === 0) return sql`cast(${guess} as varchar) = ${text}`;
      if (format === "whole") return sql`false`;
      return sql`starts_with(cast(${guess} as varchar), ${pointed(text)}) and ${noGroups(text)} and ${pointed(text)} not like '%.'`;
    },
    exact: (text) => {
      const whole = scale === 0 ? dialect.replaceAll(standard(text), String.raw`\.0+$`, "") : standard(text);
      const branches: [Sql, Sql][] = [[dialect.matches(text, typePattern(type, format)), cast(whole)]];
      const shaped = dialect.matches(
        text,
        exponentPattern(format, String.raw`\d{1,14}`, String.raw`[+-]?0?\d\d?`),
      );
      const places = sql`length(${dialect.replaceAll(text, "^[^.,]*[.,]?|[eE].*", "")})`;
      // Spreadsheets cut long codes to 1.23457E+13, so only a program's exponents may add zeros at the end.
      const isWritten =
        format === "plain"
          ? sql`true`
          : sql`${places} >= try_cast(${dialect.replaceAll(text, ".*[eE]", "")} as integer)`;
      const number = sql`replace(${text}, ',', '.')`;
      // Not every engine reads an exponent as an integer.
      const value = type === "integer" ? cast(sql`try_cast(${number} as decimal(38, 0))`) : cast(number);
      const isExact = sql`cast(${value} as double) = try_cast(${number} as double)`;
      branches.push([shaped, firstOf([[sql`${isWritten} and ${isExact}`, value]])]);
      return firstOf(branches);
    },
  };
}
