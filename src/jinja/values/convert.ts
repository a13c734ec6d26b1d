import { checkItems } from "../limits.js";
import { Dict, Generated, Tuple, ValueSet, View } from "./collections.js";
import { Float, HostObject, integer, toText, Undefined, type Value } from "./value.js";

/** Plain data, as from JSON or YAML, as a template's value. What already is one passes through. */
export function fromJs(data: unknown): Value {
  if (data === undefined || data === null) return null;
  if (typeof data === "number") return Number.isSafeInteger(data) ? data : new Float(data);
  if (typeof data === "bigint") return integer(data);
  if (typeof data !== "object" || data instanceof HostObject) return data as Value;
  if (Array.isArray(data)) return data.map(fromJs);
  const entries = data instanceof Map ? [...data] : Object.entries(data);
  return new Dict(entries.map(([key, value]) => [fromJs(key), fromJs(value)]));
}

/** A value as data that JSON can hold, so a very long integer is text. Functions and the host's own objects stay as they are. */
export function toJs(root: Value): unknown {
  let visited = 0;
  const convert = (value: Value): unknown => {
    checkItems(++visited);
    if (Array.isArray(value)) return value.map(convert);
    if (value instanceof Float) return value.value;
    if (typeof value === "bigint") return String(value);
    if (value instanceof Undefined) return undefined;
    if (value instanceof Dict) {
      return Object.fromEntries(value.entries().map(([key, item]) => [toText(key), convert(item)]));
    }
    const isCollection =
      value instanceof Tuple ||
      value instanceof View ||
      value instanceof Generated ||
      value instanceof ValueSet;
    return isCollection ? value.iterate().map(convert) : value;
  };
  return convert(root);
}
