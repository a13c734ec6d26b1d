import { provedReading, weigh } from "../../../contract/readings.js";
import type { Adapter, SeedType } from "../../adapters/adapter.js";
import type { Cell } from "./seed-file.js";

/** A decimal is named with its size. */
type InferredType = SeedType | `decimal(${number},${number})`;

/** The digits that a float keeps, and those that a decimal keeps on every engine. */
const FLOAT_DIGITS = 15;
const DECIMAL_DIGITS = 38;

const BLANK = /^\s*(null)?\s*$/i;
const NUMBER =
  /^-?(?<whole>0|[1-9]\d*|(?=\.\d))(?:\.(?<fraction>\d+))?(?<exponent>(?<=\.\d+)e\d{1,2}|e[-+]\d{1,2})?$/i;
const TIME =
  /^(?<day>\d{4}-\d\d-\d\d)(?<clock>(?:[T ](?:[01]\d|2[0-3])| \d):[0-5]\d(?::[0-5]\d(?:\.\d{1,6})?)?(?<zone>Z|[-+]\d\d(?::?\d\d)?)?)?$/;
const YEAR_LAST = /^(\d\d?)[-/.](\d\d?)[-/.](\d+)/;

const TEXT_TYPE = /^(text|string|varchar|char)/i;
const INTEGER_TYPE = /^u?(tiny|small|big|huge)?int(eger|\d)?$/i;
const TIME_TYPE = /^(date|timestamp)/i;

/** The engine's name for the first type that holds every cell unchanged. */
export function typeOfColumn(cells: readonly Cell[], { seedTypes }: Adapter): string {
  const type = inferType(cells.flatMap((cell) => (cell === null || BLANK.test(cell) ? [] : cell.trim())));
  return seedTypes[type] ?? type;
}

/** The cells as the engine takes them for a column of this type. */
export function respell(cells: readonly Cell[], type: string, { nullWordIsNull }: Adapter): Cell[] {
  if (TEXT_TYPE.test(type))
    return cells.map((cell) => (nullWordIsNull && cell?.toLowerCase() === "null" ? null : cell));
  const values = cells.map((cell) => (cell === null || BLANK.test(cell) ? null : cell.trim()));
  return INTEGER_TYPE.test(type) ? values.map((value) => value && withoutZeroFraction(value)) : values;
}

/**
 * Describes a value that the engine would silently change: DuckDB rounds a fraction into an integer column,
 * and each engine has its own order for day and month.
 */
export function misreading(values: readonly Cell[], type: string): string | undefined {
  if (INTEGER_TYPE.test(type)) {
    const fraction = values.find((value) => value?.includes("."));
    return fraction ? `"${fraction}" is no ${type}` : undefined;
  }
  if (!TIME_TYPE.test(type)) return undefined;
  const dates = values.map((value) => YEAR_LAST.exec(value ?? "")).filter((date) => date !== null);
  const short = dates.find(([, , , last = ""]) => last.length < 4);
  if (short) return `"${short.input}" may have the year first or last. Write it as in 2026-01-31`;
  // If some date proves the order (31/01/2026), an engine that assumes the other order fails by itself.
  const days = dates.map(([, first, second, year]) => `${first}/${second}/${year}`);
  if (provedReading(weigh("date", days))) return undefined;
  const doubtful = dates.find(
    ([, first, second]) => Number(first) !== Number(second) && Math.max(Number(first), Number(second)) <= 12,
  );
  return doubtful && `"${doubtful.input}" may have the day or the month first. Write it as in 2026-01-31`;
}

export function inferType(values: readonly string[]): InferredType {
  if (values.every((value) => NUMBER.test(value))) return numberType(values);
  if (values.every((value) => /^(true|false)$/i.test(value))) return "boolean";
  const type = timeType(values[0] ?? "");
  return type !== "text" && values.every((value) => timeType(value) === type) ? type : "text";
}

function numberType(values: readonly string[]): InferredType {
  let wholeDigits = 0;
  let scale = 0;
  let mostDigits = 0;
  let hasExponent = false;
  for (const value of values) {
    const { whole = "", fraction = "", exponent } = NUMBER.exec(value)?.groups ?? {};
    const decimals = fraction.replace(/0+$/, "");
    wholeDigits = Math.max(wholeDigits, whole.length);
    scale = Math.max(scale, decimals.length);
    // A value that a float prints back unchanged fits a float, even with 17 digits.
    if (decimals === "" || String(Number(value)) !== value)
      mostDigits = Math.max(mostDigits, (whole + decimals).replace(/^0+/, "").length);
    hasExponent ||= exponent !== undefined;
  }
  if (scale === 0 && !hasExponent) {
    if (wholeDigits < 10 || fitIn(32, values)) return "integer";
    if (fitIn(64, values)) return "bigint";
  } else if (mostDigits <= FLOAT_DIGITS) return "float";
  return hasExponent || wholeDigits + scale > DECIMAL_DIGITS ? "text" : `decimal(${DECIMAL_DIGITS},${scale})`;
}

function fitIn(bits: number, integers: readonly string[]): boolean {
  return integers.every((text) => {
    const value = BigInt(withoutZeroFraction(text));
    return BigInt.asIntN(bits, value) === value;
  });
}

/** `1.0` as an integer column takes it. */
function withoutZeroFraction(value: string): string {
  return value.replace(/^(-?\d*)\.0+$/, (_, whole) => (/\d/.test(whole) ? whole : "0"));
}

function timeType(value: string): SeedType {
  const { day = "", clock, zone } = TIME.exec(value)?.groups ?? {};
  const midnight = new Date(`${day}T00:00:00Z`);
  // JavaScript rolls February 30 over into March.
  const exists = midnight.getUTCFullYear() > 0 && midnight.toISOString().startsWith(day);
  if (!exists) return "text";
  if (zone) return "timestamptz";
  return clock ? "timestamp" : "date";
}
