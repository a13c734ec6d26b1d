import { fail } from "../error.js";
import { joinWithin, repeatWithin } from "../limits.js";
import { methodsOf } from "../values/callable.js";
import { Dict, Tuple } from "../values/collections.js";
import { percentFormat } from "../values/format.js";
import { toJson, unicodeEscape } from "../values/json.js";
import {
  asInteger,
  asString,
  isTruthy,
  iterate,
  repr,
  toText,
  Undefined,
  type Value,
} from "../values/value.js";
import { capitalize, center, replace, splitLines, strip } from "./string-methods.js";

const filter = methodsOf<Value>();
const ENTITIES: Record<string, string> = {
  "&": "&amp;",
  "<": "&lt;",
  ">": "&gt;",
  '"': "&#34;",
  "'": "&#39;",
};

const escapeHtml = filter([], (value) => toText(value).replace(/[&<>"']/g, (mark) => ENTITIES[mark] ?? mark));

function percentEncoded(value: Value): string {
  const hex = (mark: string): string => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`;
  const text = toText(value);
  if (/\p{Surrogate}/u.test(text)) fail(`${repr(text)} holds half a character, which no address can spell.`);
  return encodeURIComponent(text).replace(/[!'()*]/g, hex);
}

export const TEXT_FILTERS = {
  string: filter([], toText),
  safe: filter([], toText),
  escape: escapeHtml,
  e: escapeHtml,
  pprint: filter([], repr),
  lower: filter([], (value) => toText(value).toLowerCase()),
  upper: filter([], (value) => toText(value).toUpperCase()),
  capitalize: filter([], (value) => capitalize(toText(value))),
  title: filter([], (value) => toText(value).replace(/[^-\s({[<]+/g, capitalize)),
  trim: filter(["chars?"], (value, chars) => strip(toText(value), chars, "both")),
  center: filter(["width?"], (value, width = 80) => center(toText(value), asInteger(width, "The width"))),
  wordcount: filter([], (value) => toText(value).match(/[\p{L}\p{N}_]+/gu)?.length ?? 0),
  replace: filter(["old", "new", "count?"], (value, old, replacement, count) =>
    replace(toText(value), toText(old), toText(replacement), count),
  ),
  format: filter(["*args", "**kwargs"], (value, args, kwargs) =>
    percentFormat(toText(value), kwargs.size ? new Dict(kwargs) : new Tuple(args)),
  ),
  indent: filter(["width?", "first?", "blank?"], (value, width = 4, first = false, blank = false) => {
    const margin = typeof width === "string" ? width : repeatWithin(" ", asInteger(width, "The width"));
    const lines = splitLines(`${asString(value, "What is indented")}\n`);
    return joinWithin([...lines.entries()], "\n", ([index, line]) =>
      (index ? line || isTruthy(blank) : isTruthy(first)) ? margin + line : line,
    );
  }),
  truncate: filter(
    ["length?", "killwords?", "end?", "leeway?"],
    (value, length = 255, killwords, end, leeway) => {
      const all = [...(value instanceof Undefined ? "" : asString(value, "What is truncated"))];
      const [limit, ending] = [asInteger(length, "The length"), asString(end ?? "...", "The end")];
      if (limit < ending.length) fail(`The length must be at least ${ending.length}.`);
      if (all.length <= limit + asInteger(leeway ?? 5, "The leeway")) return value;
      const kept = all.slice(0, limit - ending.length).join("");
      return (isTruthy(killwords ?? false) ? kept : kept.replace(/ [^ ]*$/, "")) + ending;
    },
  ),
  tojson: filter(["indent?"], (value, indent = null) => {
    const style = { sortKeys: true, indent: indent === null ? undefined : asInteger(indent, "The indent") };
    return toJson(value, style).replace(/[<>&']/g, unicodeEscape);
  }),
  urlencode: filter([], (value) => {
    const pairs = value instanceof Dict ? value.pairs() : value;
    if (!Array.isArray(pairs)) return percentEncoded(value).replaceAll("%2F", "/");
    return joinWithin(pairs, "&", (pair) => iterate(pair).map(percentEncoded).join("=")).replaceAll(
      "%20",
      "+",
    );
  }),
};
