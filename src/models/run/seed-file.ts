import { isUtf8 } from "node:buffer";
import { RefusedError, UsageError } from "../../errors.js";
import { CsvScanner } from "../../read/csv-scanner.js";
import type { SeedType } from "../adapters/adapter.js";

export type Cell = string | null;

const NEWLINE = 0x0a;
const MOST_COLUMNS = 1600;
/** The scanner reads a word past the end of its text. */
const SLACK = 8;
/** The digits that a float keeps, and those that a decimal keeps on every engine. */
const FLOAT_DIGITS = 15;
const DECIMAL_DIGITS = 38;

const NUMBER =
  /^-?(?<whole>0|[1-9]\d*|(?=\.\d))(?:\.(?<fraction>\d+))?(?<exponent>(?<=\.\d+)e\d{1,2}|e[-+]\d{1,2})?$/i;
const TIME =
  /^(\d{4}-\d\d-\d\d)(?<clock>[T ](?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d{1,6})?)?(?<zone>Z|[-+]\d\d(?::?\d\d)?)?)?$/;

/** The header and rows of a seed. An empty cell is NULL, and an empty line is no row. */
export function parseSeed(
  content: Buffer,
  delimiter: string,
  file: string,
): { header: string[]; rows: Cell[][] } {
  if (Buffer.byteLength(delimiter) !== 1)
    throw new UsageError(`${file}: "delimiter" must be one ASCII character.`);
  if (!isUtf8(content) || content.includes(0))
    throw new RefusedError(`${file}: the file is not UTF-8. Save it as "CSV UTF-8".`);
  const text = content.subarray(content.toString("hex", 0, 3) === "efbbbf" ? 3 : 0);
  const newline = text.includes(NEWLINE) || !text.includes(0x0d) ? NEWLINE : 0x0d;
  const bytes = Buffer.alloc(text.length + 1 + SLACK).subarray(0, text.length + 1);
  bytes[text.copy(bytes)] = newline;
  const scanner = new CsvScanner({ delimiter: delimiter.charCodeAt(0), newline });
  scanner.start(bytes, true);
  const records: Cell[][] = [];
  for (let { line, position } = scanner; scanner.next(0, MOST_COLUMNS); { line, position } = scanner) {
    if (scanner.fault)
      throw new RefusedError(
        `${file}:${line}: a quote is ${scanner.fault}. Write a quote inside a quoted cell twice.`,
      );
    if (scanner.end === position) continue;
    const width = records[0]?.length ?? Math.min(scanner.fields, MOST_COLUMNS);
    if (scanner.fields !== width) {
      throw new RefusedError(
        `${file}:${line}: the row has ${scanner.fields} cells and the header ${width}. Quote cells that hold "${delimiter}", or set "delimiter".`,
      );
    }
    records.push(Array.from({ length: width }, (_, field) => scanner.text(0, field) || null));
  }
  const header = records.shift()?.map((name) => name ?? "") ?? [""];
  if (header.includes("")) throw new RefusedError(`${file}:1: each column needs a name in the first line.`);
  if (header.length === 1 && /[;\t|]/.test(header[0] as string)) {
    throw new RefusedError(
      `${file}:1: the header has no "${delimiter}", and seems to use another separator. Set the seed's "delimiter".`,
    );
  }
  return { header, rows: records };
}

/** The first type that holds every value unchanged. A decimal is named with its size. */
export function inferType(values: readonly string[]): SeedType | `decimal(${number},${number})` {
  if (values.every((value) => NUMBER.test(value))) return numberType(values);
  if (values.every((value) => /^(true|false)$/i.test(value))) return "boolean";
  const types = new Set(values.map(timeType));
  return types.size === 1 ? ([...types][0] as SeedType) : "text";
}

function numberType(values: readonly string[]): ReturnType<typeof inferType> {
  let [wholeDigits, scale, mostDigits, hasExponent] = [0, 0, 0, false];
  for (const value of values) {
    const { whole = "", fraction = "", exponent } = NUMBER.exec(value)?.groups ?? {};
    const decimals = fraction.replace(/0+$/, "");
    wholeDigits = Math.max(wholeDigits, whole.length);
    scale = Math.max(scale, decimals.length);
    // Seventeen digits that a float prints back are a float's own.
    if (decimals === "" || String(Number(value)) !== value)
      mostDigits = Math.max(mostDigits, (whole + decimals).replace(/^0+/, "").length);
    hasExponent ||= exponent !== undefined;
  }
  if (scale === 0 && !hasExponent) {
    const fit = (bits: number): boolean =>
      values
        .map((value) => BigInt(withoutZeroFraction(value)))
        .every((value) => BigInt.asIntN(bits, value) === value);
    if (wholeDigits < 10 || fit(32)) return "integer";
    if (fit(64)) return "bigint";
  } else if (mostDigits <= FLOAT_DIGITS) return "float";
  return hasExponent || wholeDigits + scale > DECIMAL_DIGITS ? "text" : `decimal(${DECIMAL_DIGITS},${scale})`;
}

/** `1.0` as an integer column takes it. */
export function withoutZeroFraction(value: string): string {
  return value.replace(/^(-?\d*)\.0+$/, (_, whole) => (/\d/.test(whole) ? whole : "0"));
}

function timeType(value: string): SeedType {
  const match = TIME.exec(value);
  const day = new Date(`${match?.[1]}T00:00:00Z`);
  if (!match || !(day.getUTCFullYear() > 0) || !day.toISOString().startsWith(match[1] as string))
    return "text";
  return match.groups?.zone ? "timestamptz" : match.groups?.clock ? "timestamp" : "date";
}
