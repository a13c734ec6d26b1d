import { fail } from "../error.js";
import { checkCharacters, repeatWithin } from "../limits.js";
import { Dict, Tuple } from "./collections.js";
import { fixed, floatText, scientific } from "./float-text.js";
import {
  asInteger,
  asNumber,
  characters,
  Float,
  HostObject,
  type Kwargs,
  numeric,
  repr,
  toText,
  typeName,
  type Value,
  wrongType,
} from "./value.js";

/** The parts of Python's format specification, to which `%` formats are reduced too. */
interface Spec {
  fill?: string;
  align?: string;
  sign?: string;
  alternate?: string;
  zero?: string;
  width?: string;
  grouping?: string;
  precision?: string;
  type?: string;
}

const SPEC =
  /^(?:(?<fill>.)?(?<align>[<>=^]))?(?<sign>[-+ ])?(?<alternate>#)?(?<zero>0)?(?<width>\d+)?(?<grouping>[,_])?(?:\.(?<precision>\d+))?(?<type>[bdeEfFgGosxX%])?$/su;
const RADIXES: Record<string, number> = { b: 2, o: 8, d: 10, x: 16, X: 16 };

/** `text % values`. */
export function percentFormat(text: string, values: Value): string {
  const queue = values instanceof Tuple ? [...values.items] : [values];
  const take = (key: string | undefined): Value => {
    const value = key === undefined ? queue.shift() : values instanceof Dict ? values.get(key) : undefined;
    return value === undefined ? fail(`The format ${repr(text)} lacks a value.`) : value;
  };
  const field = /%(?:\(([^()]*)\))?([-+ #0]*)(\d*)(?:\.(\d+))?(.?)/gs;
  const result = replaceWithin(text, field, ([whole, key, flags = "", width, precision, type = ""]) => {
    if (whole === "%%") return "%";
    const flag = (mark: string): string | undefined => (flags.includes(mark) ? mark : undefined);
    const align = flag("-") ? "<" : flag("0") && !"src".includes(type) ? "=" : ">";
    const spec = { align, fill: align === "=" ? "0" : " ", width, precision };
    const value = take(key);
    if (type === "s" || type === "r") return formatText(type === "s" ? toText(value) : repr(value), spec);
    if (type === "c") return typeof value === "string" ? value : String.fromCodePoint(asInteger(value, "%c"));
    if (!/[diouxXeEfFgG]/.test(type)) fail(`The format ${repr(text)} has an unknown field ${repr(whole)}.`);
    const numberSpec = { ...spec, sign: flag("+") ?? flag(" "), alternate: flag("#") };
    if (!"diu".includes(type)) return formatNumber(value, { ...numberSpec, type });
    return formatNumber(value instanceof Float ? wholePart(value) : value, { ...numberSpec, type: "d" });
  });
  const mayGoUnused = Array.isArray(values) || (values instanceof HostObject && values.isMapping);
  if (queue.length && !mayGoUnused) fail(`The format ${repr(text)} has fewer fields than values.`);
  return result;
}

function wholePart(float: Float): bigint {
  return Number.isFinite(float.value) ? BigInt(Math.trunc(float.value)) : fail(`${float} has no whole part.`);
}

/** `text.format(...)`. `member` reads the `.name` and `[key]` parts of a field. */
export function braceFormat(
  text: string,
  args: Value[],
  kwargs: Kwargs,
  member: (owner: Value, key: Value) => Value,
): string {
  let position = 0;
  const field = /\{\{|\}\}|\{([^{}!:.[]*)([^{}!:]*)(?:!([rs]))?(?::((?:[^{}]|\{[^{}]*\})*))?\}|[{}]/g;
  const expand = (source: string): string =>
    replaceWithin(source, field, ([whole, name, path = "", conversion, spec = ""]) => {
      if (whole === "{{" || whole === "}}") return whole.charAt(0);
      if (name === undefined)
        return fail(`The format ${repr(text)} has a stray ${whole}. Double it to keep it.`);
      let value = /^\d*$/.test(name) ? args[name ? Number(name) : position++] : kwargs.get(name);
      if (value === undefined) return fail(`The format ${repr(text)} lacks a value for ${whole}.`);
      for (const key of path.match(/[^.[\]]+/g) ?? [])
        value = member(value, /^\d+$/.test(key) ? Number(key) : key);
      return formatValue(conversion === "r" ? repr(value) : conversion ? toText(value) : value, expand(spec));
    });
  return expand(text);
}

/** `replace` with a function, stopping as soon as the result is too long. */
export function replaceWithin(
  text: string,
  pattern: RegExp,
  replacement: (match: RegExpExecArray) => string,
): string {
  let result = "";
  let position = 0;
  for (const match of text.matchAll(pattern)) {
    result += text.slice(position, match.index) + replacement(match);
    position = match.index + match[0].length;
    checkCharacters(result.length);
  }
  return result + text.slice(position);
}

function formatValue(value: Value, text: string): string {
  if (!text) return toText(value);
  const own = value instanceof HostObject ? value.format(text) : undefined;
  if (own !== undefined) return own;
  const spec: Spec = SPEC.exec(text)?.groups ?? fail(`${repr(text)} is not a format that is supported.`);
  if (spec.precision && !(value instanceof Float) && typeof value !== "string" && RADIXES[spec.type ?? "d"]) {
    fail(`The format ${repr(text)} has a precision, which an integer cannot have.`);
  }
  if (typeof value !== "string") return formatNumber(value, spec);
  if ((spec.type ?? "s") !== "s" || spec.sign || spec.grouping)
    fail(`The format ${repr(text)} needs a number.`);
  return formatText(value, spec);
}

function formatText(text: string, spec: Spec): string {
  const kept = spec.precision ? [...text].slice(0, Number(spec.precision)).join("") : text;
  return padded("", kept, spec.align ?? "<", spec);
}

function formatNumber(value: Value, spec: Spec): string {
  const number = numeric(value) ?? wrongType(value, "This format needs a number");
  const type = spec.type ?? (value instanceof Float ? "" : "d");
  const radix = RADIXES[type];
  if (type === "s" || (radix && value instanceof Float))
    fail(`The format '${type}' does not fit ${typeName(value)}.`);
  checkCharacters(Number(spec.precision ?? 0));
  let digits = radix
    ? (number < 0 ? -number : number).toString(radix).padStart(Number(spec.precision ?? 0), "0")
    : floatDigits(Math.abs(asNumber(value, "The value")), type.toLowerCase(), spec.precision);
  if (spec.grouping)
    digits = digits.replace(/^\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, `${spec.grouping}`));
  const sign = number < 0 || Object.is(number, -0) ? "-" : (spec.sign ?? "").replace("-", "");
  const prefix = sign + (spec.alternate && radix && radix !== 10 ? `0${type}` : "");
  return padded(
    prefix,
    /[A-Z]/.test(type) ? digits.toUpperCase() : digits,
    spec.align ?? (spec.zero ? "=" : ">"),
    spec,
  );
}

function floatDigits(magnitude: number, type: string, precision: string | undefined): string {
  if (!Number.isFinite(magnitude) || (!type && !precision)) return floatText(magnitude);
  const count = Number(precision ?? 6);
  if (type === "f") return fixed(magnitude, count);
  if (type === "%") return `${fixed(magnitude * 100, count)}%`;
  if (type === "e") return scientific(magnitude, count);
  const decimals = Math.max(count, 1) - 1;
  const long = scientific(magnitude, decimals);
  const exponent = Number(long.split("e")[1]);
  if (exponent < -4 || exponent > decimals - (type ? 0 : 1))
    return long.replace(/\.?0*e/, "e").replace(/^e/, "0e");
  const short = fixed(magnitude, decimals - exponent).replace(/(\.\d*?)0+$/, "$1");
  return short.replace(/\.$/, type ? "" : ".0");
}

function padded(prefix: string, body: string, align: string, { fill, zero, width }: Spec): string {
  const missing = Math.max(Number(width ?? 0) - prefix.length - characters(body).length, 0);
  const padding = (count: number): string => repeatWithin(fill ?? zero ?? " ", count);
  if (align === "=") return prefix + padding(missing) + body;
  const before = align === ">" ? missing : align === "^" ? Math.floor(missing / 2) : 0;
  return padding(before) + prefix + body + padding(missing - before);
}
