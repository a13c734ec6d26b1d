import { sqlType } from "../../sql/column-type.js";
import type { Dialect } from "../../sql/dialect.js";
import { firstOf, join, raw, type Sql, sql } from "../../sql/sql.js";

/** What DuckDB's `trim` takes off: every Unicode space, but no tab or line break. */
const SPACES =
  " \u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000";

/** Without a precision, Trino keeps only milliseconds. */
const EXACT_TYPES: Record<string, Sql> = {
  time: sql`time(6)`,
  timestamptz: sql`timestamp(6) with time zone`,
};

export const trinoDialect: Dialect = {
  type: (type) => EXACT_TYPES[type] ?? sqlType(type),
  matches,
  replaceAll: (text, pattern, replacement) =>
    sql`regexp_replace(${text}, ${fromRe2(pattern)}, ${replacement.replace(/[\\$]/g, "\\$&")})`,
  contains: (text, part) => sql`(strpos(${text}, ${part}) > 0)`,
  isAmong: (value, list) => (list.length === 0 ? sql`false` : sql`coalesce(${value} in (${list}), false)`),
  trim: (text) => sql`trim(both ${SPACES} from ${text})`,
  asciiLength: (text) => sql`length(${text})`,
  parseTime,
  instantAt,
  clockAt,
  // Intervals stop at milliseconds, but a cast rounds a seventh place up.
  nextMicrosecond: (time, type) =>
    sql`cast(regexp_replace(cast(${time} as varchar), ${String.raw`(?<=\.\d{6})`}, '5') as ${trinoDialect.type(type)})`,
  withName: (value, name, expression) => using(value, name.text, () => expression),
  isFinite: (float) => sql`is_finite(${float})`,
  codePoint: (text, position) => sql`codepoint(cast(substr(${text}, ${position}, 1) as varchar(1)))`,
  hash: (values) => {
    const texts = values.map((value) => sql`coalesce(cast(${value} as varchar), chr(30))`);
    return sql`from_big_endian_64(xxhash64(to_utf8(array_join(array[${texts}], chr(31)))))`;
  },
  antiJoin: (rows, other, isMatch) =>
    sql`select * from ${rows} where not exists (select 1 from ${other} where ${isMatch})`,
  jsonText: (object, key) => sql`element_at(cast(json_parse(${object}) as map(varchar, varchar)), ${key})`,
  jsonString,
  jsonObject: (entries) => {
    const members = entries.map(([key, value]) => sql`${`${JSON.stringify(key)}:`} || ${jsonString(value)}`);
    return sql`('{' || ${join(members, " || ',' || ")} || '}')`;
  },
};

function jsonString(text: Sql): Sql {
  return sql`coalesce(json_format(cast(${text} as json)), 'null')`;
}

function matches(text: Sql, pattern: string): Sql {
  return sql`regexp_like(${text}, ${String.raw`\A(?:${fromRe2(pattern)})\z`})`;
}

const CLASSES: Record<string, string> = {
  "\\s": String.raw`\t\n\f\r `,
  "\\d": "0-9",
  "\\w": "0-9A-Za-z_",
  "[:alpha:]": "A-Za-z",
  "[:alnum:]": "0-9A-Za-z",
  "[:digit:]": "0-9",
  "[:xdigit:]": "0-9A-Fa-f",
  "[:upper:]": "A-Z",
  "[:lower:]": "a-z",
  "[:word:]": "0-9A-Za-z_",
  "[:blank:]": String.raw`\t `,
  "[:space:]": String.raw`\t-\r `,
  "[:cntrl:]": String.raw`\x00-\x1f\x7f`,
  "[:punct:]": String.raw`!-/:-@\[-\x60{-~`,
  "[:graph:]": "!-~",
  "[:print:]": " -~",
  "[:ascii:]": String.raw`\x00-\x7f`,
};

/** Rewrites what Trino's regular expressions would refuse, or read in another way than RE2 does. */
function fromRe2(pattern: string): string {
  const escaped = (token: string): string =>
    token.replace(/^\\([pP])(\w)$/, "\\$1{$2}").replace(/^\\x\{(\w+)\}$/, (_, hex) => {
      const character = String.fromCodePoint(Number.parseInt(hex, 16));
      return /[ -/:-@[-`{-~]/.test(character) ? `\\${character}` : character;
    });
  const inClass = (members: string): string =>
    members.replace(/\[:\w+:\]|\\[pP]\w|\\x\{\w+\}|\\.|[[\]&]/gs, (token) =>
      token.length === 1 ? `\\${token}` : token === "\\S" ? "\\S\\x0b" : (CLASSES[token] ?? escaped(token)),
    );
  const endsLines = /\(\?[a-z]*m/.test(pattern);
  return pattern.replace(
    /\\Q.*?(?:\\E|$)|\\[pP]\w|\\x\{\w+\}|\\.|\[(\^?)(\]?(?:\[:\w+:\]|\\.|[^\]\\])*)\]|\(\?P<|\$/gs,
    (token, negation: string | undefined, members: string) => {
      if (negation !== undefined) return `[${negation}${inClass(members)}]`;
      if (token === "$") return endsLines ? token : "\\z";
      if (token === "(?P<") return "(?<";
      const named = CLASSES[token.toLowerCase()];
      return named ? `[${CLASSES[token] ? "" : "^"}${named}]` : escaped(token);
    },
  );
}

/** Evaluates `value` once. Trino compiles each repeat of an expression anew, and limits the size of the code. */
function using(value: Sql, name: string, body: (bound: Sql) => Sql): Sql {
  return sql`transform(array[${value}], ${raw(name)} -> ${body(raw(name))})[1]`;
}

function clockAt(instant: Sql, zone: string): Sql {
  return sql`cast(at_timezone(${instant}, ${zone}) as timestamp(6))`;
}

/** Of a time that the clocks showed twice, DuckDB takes the second and Trino the first. */
function instantAt(timestamp: Sql, zone: string): Sql {
  return using(sql`cast(${timestamp} as timestamp(6))`, "dq_local", (local) => {
    const inUtc = (clock: Sql): Sql => sql`with_timezone(${clock}, 'UTC')`;
    const byOffsetAfter = (hours: number): Sql => {
      const then = sql`date_add('hour', ${hours}, ${local})`;
      const offset = sql`date_diff('second', ${then}, ${clockAt(inUtc(then), zone)})`;
      return inUtc(sql`date_add('second', -${offset}, ${local})`);
    };
    return using(byOffsetAfter(24), "dq_later", (later) =>
      firstOf([[sql`${clockAt(later, zone)} = ${local}`, later]], byOffsetAfter(-24)),
    );
  });
}

/** For each strftime directive, the text that it takes and its name in `date_parse`, if that can read it. */
const DIRECTIVES: Record<string, [pattern: string, name?: string]> = {
  "%Y": [String.raw`\d{4}`, "%Y"],
  "%y": [String.raw`\d\d`, "%y"],
  "%m": [String.raw`\d\d?`, "%m"],
  "%d": [String.raw`\d\d?`, "%d"],
  "%H": [String.raw`\d\d?`, "%H"],
  "%I": [String.raw`\d\d?`, "%h"],
  "%M": [String.raw`\d\d?`, "%i"],
  "%S": [String.raw`\d\d?`, "%s"],
  "%p": ["[AaPp][Mm]", "%p"],
  "%b": ["[A-Za-z]{3}", "%b"],
  "%B": ["(?i:may|[a-z]{4,})", "%M"],
  "%f": [String.raw`\d{1,6}`],
  "%z": [String.raw`Z|[+-]\d\d(?::?\d\d)?`],
};

/** `date_parse` stops at milliseconds, knows no offsets and takes years of any length, so the text is taken apart first. */
function parseTime(text: Sql, format: string): Sql {
  const directives: string[] = format.match(/%./g) ?? [];
  const shape = format.replace(/%.|[\\^$.*+?()[\]{}|]/g, (part) =>
    part.length === 1 ? `\\${part}` : `(${DIRECTIVES[part]?.[0]})`,
  );
  const rearranged = (parts: readonly string[]): Sql =>
    sql`regexp_replace(${text}, ${String.raw`\A${shape}\z`}, ${parts.map((part) => `$${directives.indexOf(part) + 1}`).join(" ")})`;
  const known = directives.filter((directive) => DIRECTIVES[directive]?.[1]);
  const nameOf = (directive: string): string => DIRECTIVES[directive]?.[1] ?? "";
  const parsed = /%[fzp]/.test(format)
    ? sql`date_parse(upper(${rearranged(known)}), ${known.map(nameOf).join(" ")})`
    : sql`date_parse(${text}, ${format.replace(/%./g, nameOf)})`;
  let time = sql`cast(${parsed} as timestamp(6))`;
  // strftime's two-digit years start at 1969, and Trino's at 1970.
  if (format.includes("%y"))
    time = using(time, "dq_time", (t) => sql`if(year(${t}) = 2069, date_add('year', -100, ${t}), ${t})`);
  if (/%[fz]/.test(format)) {
    const part = (directive: string): Sql => (format.includes(directive) ? rearranged([directive]) : sql`''`);
    const whole = sql`date_format(${time}, '%Y-%m-%d %H:%i:%s.') || rpad(${part("%f")}, 6, '0') || ${part("%z")}`;
    time = sql`cast(${whole} as timestamp(6)${raw(format.includes("%z") ? " with time zone" : "")})`;
  }
  return firstOf([[matches(text, shape), sql`try(${time})`]]);
}
