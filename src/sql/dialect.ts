import type { ColumnType } from "./column-type.js";
import type { Sql } from "./sql.js";

/** The functions that the gate needs and standard SQL lacks. Patterns use the syntax of RE2. */
export interface Dialect {
  /** The type in a cast that must keep every digit. */
  type(type: ColumnType): Sql;
  /** Whether the pattern matches the whole text. */
  matches(text: Sql, pattern: string): Sql;
  /** Replaces every match with literal text. */
  replaceAll(text: Sql, pattern: string, replacement: string): Sql;
  contains(text: Sql, part: string): Sql;
  /** Whether the value is one of these literals of its type. False for NULL. `isUsualText` says that most values are listed texts. */
  isAmong(value: Sql, list: readonly Sql[], options?: { isUsualText: boolean }): Sql;
  /** Takes spaces off both ends, but no tab or line break. */
  trim(text: Sql): Sql;
  /** The length of text that is expected to be ASCII, by the cheapest means. */
  asciiLength(text: Sql): Sql;
  /** Reads text by a strftime format; NULL when it does not fit. May be lenient: callers check the shape. */
  parseTime(text: Sql, format: string): Sql;
  /** The instant at which clocks in the zone show this timestamp. */
  instantAt(timestamp: Sql, zone: string): Sql;
  /** What clocks in the zone show at this instant. */
  clockAt(instant: Sql, zone: string): Sql;
  nextMicrosecond(time: Sql, type: ColumnType): Sql;
  /** An expression in which `name` stands for the value. */
  withName(value: Sql, name: Sql, expression: Sql): Sql;
  isFinite(float: Sql): Sql;
  /** The code point of the character at a position, counted from 1. */
  codePoint(text: Sql, position: number): Sql;
  /** A number that is the same for equal values, and seldom for others. */
  hash(values: readonly Sql[]): Sql;
  /** A query for the rows of one relation that match no row of another. */
  antiJoin(rows: Sql, other: Sql, isMatch: Sql): Sql;
  /** A text as JSON; `null` for NULL. */
  jsonString(text: Sql): Sql;
  /** An object as JSON text, from keys and text values. */
  jsonObject(entries: readonly (readonly [string, Sql])[]): Sql;
  /** The text under a key of a JSON object; NULL where it has none. */
  jsonText(object: Sql, key: string): Sql;
}
