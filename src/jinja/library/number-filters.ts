import { fail } from "../error.js";
import { checkDigits } from "../limits.js";
import { calculate, signed } from "../values/arithmetic.js";
import { methodsOf } from "../values/callable.js";
import { fixed } from "../values/float-text.js";
import {
  asInteger,
  asNumber,
  Float,
  integer,
  numeric,
  repr,
  Undefined,
  type Value,
} from "../values/value.js";

const filter = methodsOf<Value>();
const FLOAT = /^[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|inf|infinity|nan)$/;
const PREFIXES: Record<number, string> = { 2: "0b", 8: "0o", 16: "0x" };

function plain(text: string): string {
  return text
    .trim()
    .toLowerCase()
    .replace(/(?<=[\da-f])_(?=[\da-f])/g, "");
}

function toFloat(value: Value): number | undefined {
  if (value instanceof Undefined) value.fail();
  if (typeof value !== "string")
    return numeric(value) === undefined ? undefined : asNumber(value, "The value");
  const text = plain(value);
  return FLOAT.test(text) ? Number(text.replace(/inf.*/, "Infinity")) : undefined;
}

function parseInteger(text: string, base: number): bigint | undefined {
  const digits = [
    ...plain(text)
      .replace(/^[-+]/, "")
      .replace(new RegExp(`^${PREFIXES[base] ?? ""}`), ""),
  ];
  const values = digits.map((digit) => Number.parseInt(digit, base));
  if (!values.length || values.some(Number.isNaN)) return undefined;
  checkDigits(values.length);
  const magnitude = values.reduce((sum, digit) => sum * BigInt(base) + BigInt(digit), 0n);
  return plain(text).startsWith("-") ? -magnitude : magnitude;
}

/** Python's `round`: to the nearest, and a half to the even digit. */
function rounded(value: Value, digits: number): Value {
  const number = asNumber(value, "What is rounded");
  if (!(value instanceof Float)) return digits >= 0 ? signed("+", value) : nearestMultiple(value, -digits);
  if (!Number.isFinite(number) || digits > 100) return value;
  const scale = 10 ** Math.min(Math.max(-digits, 0), 308);
  return new Float(Math.sign(number) * Number(fixed(Math.abs(number) / scale, Math.max(digits, 0))) * scale);
}

function nearestMultiple(value: Value, zeros: number): Value {
  checkDigits(zeros);
  const [whole, unit] = [BigInt(numeric(value) ?? 0), 10n ** BigInt(zeros)];
  const rest = ((whole % unit) + unit) % unit;
  const goesUp = rest * 2n > unit || (rest * 2n === unit && (whole - rest) % (unit * 2n) !== 0n);
  return integer(whole - rest + (goesUp ? unit : 0n));
}

export const NUMBER_FILTERS = {
  abs: filter([], (value) => {
    const number = asNumber(value, "The value");
    return signed(number < 0 || Object.is(number, -0) ? "-" : "+", value);
  }),
  int: filter(["default?", "base?"], (value, fallback = 0, base = 10) => {
    if (typeof value === "bigint") return value;
    const exact = typeof value === "string" ? parseInteger(value, asInteger(base, "The base")) : undefined;
    if (exact !== undefined) return integer(exact);
    const number = toFloat(value);
    return number !== undefined && Number.isFinite(number) ? integer(BigInt(Math.trunc(number))) : fallback;
  }),
  float: filter(["default?"], (value, fallback = new Float(0)) => {
    const number = toFloat(value);
    return number === undefined ? fallback : new Float(number);
  }),
  round: filter(["precision?", "method?"], (value, precision = 0, method = "common") => {
    const digits = asInteger(precision, "The precision");
    if (method === "common") return rounded(value, digits);
    if (method !== "ceil" && method !== "floor")
      fail(`round knows 'common', 'ceil' and 'floor', not ${repr(method)}.`);
    const scale = calculate(10, "**", digits);
    const whole = Math[method](asNumber(value, "What is rounded") * asNumber(scale, "The scale")) + 0;
    return calculate(new Float(whole), "/", scale);
  }),
};
