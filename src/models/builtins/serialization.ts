import { parseDocument, Scalar, stringify, visit } from "yaml";
import {
  asString,
  checkItems,
  Dict,
  define,
  Float,
  fail,
  fromJs,
  HostObject,
  isTruthy,
  iterate,
  type Method,
  methodsOf,
  repr,
  Tuple,
  table,
  toJson,
  toText,
  type Value,
} from "../../jinja/index.js";
import { DateTime } from "./datetime.js";

/** dbt's conversions give their default, not an error, for what they cannot convert. */
export function orDefault(fallback: Value, convert: () => Value): Value {
  try {
    return convert();
  } catch {
    return fallback;
  }
}

/** Reads YAML or JSON as Python does: `1.0` stays a float, and a long integer keeps its digits. */
function read(text: string, options: { version: "1.1" } | { schema: "json" }): Value {
  const document = parseDocument(text, { ...options, intAsBigInt: true, uniqueKeys: false });
  if (document.errors.length) throw document.errors[0];
  visit(document, {
    Scalar(_, node): void {
      const { value, source = "" } = node;
      if (typeof value === "number") node.value = new Float(value);
      else if (value instanceof Date) node.value = DateTime.fromIso(source, !source.includes(":")) ?? source;
      // YAML 1.1 takes these letters for booleans, but Python's reader does not.
      else if (/^[yn]$/i.test(source)) node.value = source;
    },
  });
  return fromJs(document.toJS({ mapAsMap: true }));
}

function readJson(text: string): Value {
  // The YAML reader keeps the spelling of numbers, but accepts more than JSON.
  JSON.parse(text);
  return read(text, { schema: "json" });
}

function toYaml(root: Value, sortMapEntries: boolean): string {
  let visited = 0;
  const plain = (value: Value): unknown => {
    checkItems(++visited);
    if (value instanceof Dict)
      return new Map(value.entries().map(([key, item]) => [plain(key), plain(item)]));
    if (value instanceof Tuple || Array.isArray(value)) return iterate(value).map(plain);
    if (value instanceof Float) return Object.assign(new Scalar(value.value), { minFractionDigits: 1 });
    return value instanceof HostObject || typeof value === "function" ? toText(value) : value;
  };
  return stringify(plain(root), { compat: "yaml-1.1", indentSeq: false, singleQuote: true, sortMapEntries });
}

export const SERIALIZERS = {
  fromjson: define("fromjson", ["string", "default?"], (value, fallback = null, run) => {
    const text = asString(value, "The JSON");
    run.spend(text.length);
    return orDefault(fallback, () => readJson(text));
  }),
  fromyaml: define("fromyaml", ["value", "default?"], (value, fallback = null, run) => {
    run.spend(toText(value).length);
    return orDefault(fallback, () => read(asString(value, "The YAML"), { version: "1.1" }));
  }),
  tojson: define("tojson", ["value", "default?", "sort_keys?"], (value, _, sorted = false, run) =>
    run.weigh(toJson(value, { sortKeys: isTruthy(sorted) })),
  ),
  toyaml: define("toyaml", ["value", "default?", "sort_keys?"], (value, _, sorted = false, run) => {
    const text = toYaml(value, isTruthy(sorted));
    run.spend(text.length);
    return text;
  }),
};

const filter = methodsOf<Value>();

/** Parses a Python literal, such as `[1, True]`. Any other text is returned unchanged. */
export function pythonLiteral(value: Value): Value {
  if (typeof value !== "string") return value;
  const json = value.replace(/"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\b(?:True|False|None)\b/g, (token) => {
    if (token.startsWith("'")) return JSON.stringify(token.slice(1, -1).replace(/\\(['\\])/g, "$1"));
    return token.startsWith('"') ? token : token === "None" ? "null" : token.toLowerCase();
  });
  return orDefault(value, () => readJson(json));
}

function converting(what: string, fits: (value: Value) => boolean): Method<Value> {
  return filter([], (value) =>
    fits(pythonLiteral(value)) ? pythonLiteral(value) : fail(`${repr(value)} is not ${what}.`),
  );
}

const unchanged = filter([], (value) => value);

/** SQL is rendered as text, so there dbt's conversion filters do nothing. */
export const SQL_FILTERS = table({
  as_text: unchanged,
  as_bool: unchanged,
  as_number: unchanged,
  as_native: unchanged,
  is_list: filter([], (value) => Array.isArray(value)),
});

export const YAML_FILTERS = table({
  ...Object.fromEntries(SQL_FILTERS),
  as_text: filter([], toText),
  as_native: filter([], pythonLiteral),
  as_bool: converting("True or False", (value) => typeof value === "boolean"),
  as_number: converting(
    "a number",
    (value) => ["number", "bigint"].includes(typeof value) || value instanceof Float,
  ),
});
