import { type ColumnType, sqlType } from "../sql/column-type.js";
import type { Dialect } from "../sql/dialect.js";
import { firstOf, type Sql, sql } from "../sql/sql.js";
import { literalPattern } from "../text.js";
import type { Conversion } from "./conversion.js";
import { EPOCHS, isEpoch } from "./epoch.js";

/** Stands for all of ISO 8601: any time of day, fraction and offset may follow the date. */
export const ISO = "%Y-%m-%d";

const OFFSET = String.raw`(?:Z|[+-](?:0\d|1[0-4])(?::?[0-5]\d)?)`;
const ISO_DAY = String.raw`\d{4}-\d\d?-\d\d?`;
const ISO_MINUTE = String.raw`[ T](?:[01]?\d|2[0-3]):[0-5]\d`;
const ISO_SECOND = String.raw`:[0-5]\d(?:\.\d{1,6}0*)?`;

/** The Portuguese names that differ from the English. */
const PORTUGUESE_MONTHS = {
  "%b": { fev: "feb", abr: "apr", mai: "may", ago: "aug", set: "sep", out: "oct", dez: "dec" },
  "%B": {
    janeiro: "january",
    fevereiro: "february",
    março: "march",
    abril: "april",
    maio: "may",
    junho: "june",
    julho: "july",
    agosto: "august",
    setembro: "september",
    outubro: "october",
    novembro: "november",
    dezembro: "december",
  },
};

/** What each directive matches, and its width when it has a fixed one. */
const DIRECTIVES: Record<string, { pattern: string; width?: number }> = {
  "%Y": { pattern: String.raw`\d{4}`, width: 4 },
  "%y": { pattern: String.raw`\d\d` },
  "%m": { pattern: "0?[1-9]|1[0-2]", width: 2 },
  "%d": { pattern: String.raw`0?[1-9]|[12]\d|3[01]`, width: 2 },
  "%H": { pattern: String.raw`[01]?\d|2[0-3]`, width: 2 },
  "%I": { pattern: "0?[1-9]|1[0-2]" },
  "%M": { pattern: String.raw`[0-5]\d`, width: 2 },
  "%S": { pattern: String.raw`[0-5]\d`, width: 2 },
  "%f": { pattern: String.raw`\d{1,6}` },
  "%p": { pattern: "[AaPp][Mm]" },
  "%b": { pattern: "[A-Za-z]{3}" },
  "%B": { pattern: "[A-Za-zçÇ]{3,9}" },
  "%z": { pattern: OFFSET },
};

/** The date formats that are recognised without being declared. A two-digit year never is. */
export const KNOWN_DATES: readonly string[] = [
  ISO,
  "%Y/%m/%d",
  "%Y.%m.%d",
  "%Y%m%d",
  ...["/", "-", "."].flatMap((mark) => [`%d${mark}%m${mark}%Y`, `%m${mark}%d${mark}%Y`]),
  "%d-%b-%Y",
  "%d/%b/%Y",
  "%d %b %Y",
  "%b %d, %Y",
  "%d %B %Y",
  "%d de %B de %Y",
  "%B %d, %Y",
];

/** The times of day that may follow a recognised date. */
export const KNOWN_CLOCKS: readonly string[] = [
  "",
  " %H:%M:%S",
  " %H:%M",
  " %H:%M:%S.%f",
  " %I:%M:%S %p",
  " %I:%M %p",
];

function partsOf(format: string): string[] {
  return format.match(/%.?|[^%]/gs) ?? [];
}

export function formatProblem(format: string): string | undefined {
  if (isEpoch(format)) return undefined;
  const unknown = partsOf(format).find((part) => part.startsWith("%") && !DIRECTIVES[part]);
  if (unknown) return `date_format: ${unknown} is not one of ${Object.keys(DIRECTIVES).join(" ")}.`;
  return /%[Yy]/.test(format)
    ? undefined
    : `date_format: "${format}" has no year. Write it as in "%d/%m/%Y", or use epoch_s or epoch_ms.`;
}

/** The pattern of the texts that a format stands for. Engines alone would read `2024011` as `%Y%m%d`. */
export function formatPattern(format: string): string {
  if (isEpoch(format)) return EPOCHS[format].pattern;
  if (format === ISO) return `${ISO_DAY}(?:${ISO_MINUTE}(?:${ISO_SECOND})? ?${OFFSET}?)?`;
  const parts = partsOf(format);
  const widthAt = (index: number): number | undefined => DIRECTIVES[parts[index] ?? ""]?.width;
  const patterns = parts.map((part, index) => {
    const directive = DIRECTIVES[part];
    if (!directive) return literalPattern(part);
    const touchesDigits = widthAt(index - 1) || widthAt(index + 1);
    return `(?:${touchesDigits ? directive.pattern.replace("?", "") : directive.pattern})`;
  });
  return patterns.join("");
}

/** Reads by the first of `formats` that fits. `zone` is where a `timestamptz` without an offset was written. */
export function timeConversion(
  type: ColumnType,
  formats: readonly string[],
  zone: string | undefined,
  dialect: Dialect,
): Conversion {
  const fromLocal = (local: Sql): Sql => {
    if (type === "timestamp") return local;
    if (type === "date")
      return firstOf([[sql`${local} = date_trunc('day', ${local})`, sql`cast(${local} as date)`]]);
    if (zone === undefined) return sql`cast(null as ${sqlType(type)})`;
    // A time that the clocks skipped has no instant, and one that they showed twice has two.
    const instant = dialect.instantAt(local, zone);
    const byEarlierOffset = sql`(${dialect.instantAt(sql`(${local} - interval '3' hour)`, zone)} + interval '3' hour)`;
    const shows = (time: Sql): Sql => sql`${dialect.clockAt(time, zone)} = ${local}`;
    const isRepeated = sql`${byEarlierOffset} <> ${instant} and ${shows(byEarlierOffset)}`;
    return firstOf([[sql`${shows(instant)} and not (${isRepeated})`, instant]]);
  };

  const branches = (text: Sql, format: string): [Sql, Sql][] => {
    const fits = (pattern: string): Sql =>
      sql`${dialect.matches(text, pattern)} and not ${dialect.matches(text, ".*0000[-/].*|0000.*|.*[-/.]0000(?: .*)?")}`;
    if (format !== ISO) {
      const parsed = dialect.parseTime(inEnglish(text, format), format);
      if (!format.includes("%z"))
        return [[sql`${fits(formatPattern(format))} and ${parsed} is not null`, fromLocal(parsed)]];
      return type === "timestamptz" ? [[fits(formatPattern(format)), parsed]] : [];
    }
    const spaced = sql`replace(${text}, 'T', ' ')`;
    const clock = `${ISO_MINUTE}(?:${ISO_SECOND})?`;
    const local: [Sql, Sql] = [
      fits(`${ISO_DAY}(?:${clock})?`),
      fromLocal(sql`try_cast(${spaced} as timestamp(6))`),
    ];
    const zoned: [Sql, Sql] = [
      fits(`${ISO_DAY}${clock} ?${OFFSET}`),
      // DuckDB takes no space before an offset.
      sql`try_cast(replace(replace(replace(${spaced}, ' +', '+'), ' -', '-'), ' Z', 'Z') as ${dialect.type(type)})`,
    ];
    return type === "timestamptz" ? [zoned, local] : [local];
  };

  const quick = quickFormat(type, formats[0] ?? ISO);
  return {
    guess: (text) =>
      quick ? sql`cast(${dialect.parseTime(text, quick.format)} as ${sqlType(type)})` : sql`null`,
    // A text of full width, with a four-digit year, cannot have been parsed leniently.
    isSure: (text, guess) => {
      if (!quick) return sql`false`;
      const shaped = /%.%/.test(quick.format)
        ? dialect.matches(text, formatPattern(quick.format))
        : /%[MS]/.test(quick.format)
          ? dialect.matches(text, digitsAt(quick.format))
          : sql`${dialect.asciiLength(text)} = ${quick.width}`;
      return sql`${shaped} and ${guess} >= cast('1901-01-01' as ${sqlType(type)})`;
    },
    exact: (text) => firstOf(formats.flatMap((format) => branches(dialect.trim(text), format))),
  };
}

/** The fixed-width format that most values are expected in, if there is one. */
function quickFormat(type: ColumnType, first: string): { format: string; width: number } | undefined {
  const format = first === ISO && type === "timestamp" ? `${ISO} %H:%M:%S` : first;
  if (type === "timestamptz" || (type === "date" && /%[HMS]/.test(format))) return undefined;
  const widths = partsOf(format).map((part) =>
    part.startsWith("%") ? (DIRECTIVES[part]?.width ?? Number.NaN) : 1,
  );
  const width = widths.reduce((sum, next) => sum + next, 0);
  return Number.isNaN(width) ? undefined : { format, width };
}

/** A digit in each place of a fixed-width format. By its length alone, `21:42:1 ` would pass as 21:42:01. */
function digitsAt(format: string): string {
  return partsOf(format)
    .map((part) => (DIRECTIVES[part] ? String.raw`\d{${DIRECTIVES[part].width}}` : formatPattern(part)))
    .join("");
}

function inEnglish(text: Sql, format: string): Sql {
  const directive = (["%b", "%B"] as const).find((candidate) => format.includes(candidate));
  if (!directive) return text;
  const names = Object.entries(PORTUGUESE_MONTHS[directive]);
  return names.reduce((done, [from, to]) => sql`replace(${done}, ${from}, ${to})`, sql`lower(${text})`);
}
