import { fail } from "../error.js";
import { joinWithin, repeatWithin } from "../limits.js";
import { methodsOf, table } from "../values/callable.js";
import { Tuple } from "../values/collections.js";
import {
  asInteger,
  asString,
  characters,
  isTruthy,
  iterate,
  type Method,
  repr,
  type Value,
} from "../values/value.js";
import { slice } from "./slice.js";

const method = methodsOf<string>();
type Optional = Value | undefined;

export function strip(text: string, unwanted: Optional, sides: "start" | "end" | "both"): string {
  if (unwanted === undefined || unwanted === null) {
    if (sides === "both") return text.trim();
    return sides === "start" ? text.trimStart() : text.trimEnd();
  }
  const set = new Set(asString(unwanted, "What is stripped"));
  const all = [...text];
  const kept = (character: string): boolean => !set.has(character);
  if (!all.some(kept)) return "";
  const start = sides === "end" ? 0 : all.findIndex(kept);
  const end = sides === "start" ? all.length : all.findLastIndex(kept) + 1;
  return all.slice(start, end).join("");
}

export function replace(text: string, old: string, replacement: string, count: Optional): string {
  const parts = old ? text.split(old) : ["", ...text, ""];
  const replaced = Math.min(atMost(count), parts.length - 1) + 1;
  return [joinWithin(parts.slice(0, replaced), replacement, String), ...parts.slice(replaced)].join(old);
}

export function capitalize(text: string): string {
  return text.toLowerCase().replace(/^./su, (first) => first.toUpperCase());
}

export function center(text: string, width: number, fill = " "): string {
  const missing = Math.max(width - characters(text).length, 0);
  // Python puts an odd space on the left when the width is odd too.
  const before = Math.floor(missing / 2) + (missing & width & 1);
  return repeatWithin(fill, before) + text + repeatWithin(fill, missing - before);
}

export function splitLines(text: string, keepEnds = false): string[] {
  const lines = text.split(/(?<=[\n\v\f\x85\u2028\u2029]|\r(?!\n))/).filter(Boolean);
  return keepEnds ? lines : lines.map((line) => line.replace(/(?:\r\n|[\n\r\v\f\x85\u2028\u2029])$/, ""));
}

export function isLower(text: string): boolean {
  return /\p{Ll}/u.test(text) && !/[\p{Lu}\p{Lt}]/u.test(text);
}

export function isUpper(text: string): boolean {
  return /\p{Lu}/u.test(text) && !/[\p{Ll}\p{Lt}]/u.test(text);
}

function title(text: string): string {
  return text.replace(/\p{Cased}+/gu, capitalize);
}

function atMost(count: Optional): number {
  const limit = asInteger(count ?? -1, "The count");
  return limit < 0 ? Number.POSITIVE_INFINITY : limit;
}

function separatorOf(value: Value): string {
  return asString(value, "The separator") || fail("The separator is empty.");
}

function split(text: string, separator: Optional, count: Optional): string[] {
  const limit = atMost(count);
  if (separator !== undefined && separator !== null) {
    const parts = text.split(separatorOf(separator));
    return parts.length > limit
      ? [...parts.slice(0, limit), parts.slice(limit).join(separatorOf(separator))]
      : parts;
  }
  const words = [...text.matchAll(/\S+/g)];
  const rest = words[limit];
  return [...words.slice(0, limit).map(([word]) => word), ...(rest ? [text.slice(rest.index)] : [])];
}

function reversed(text: string): string {
  return [...text].reverse().join("");
}

function partition(text: string, separator: string, index: number): Tuple {
  return new Tuple([text.slice(0, index), separator, text.slice(index + separator.length)]);
}

function part(text: string, start: Optional, end: Optional): string {
  return start === undefined ? text : (slice(text, start, end ?? null, null) as string);
}

function search(fromEnd: boolean, required: boolean): Method<string> {
  return method(["sub", "start?", "end?"], (text, sub, start, end) => {
    const [within, sought] = [part(text, start, end), asString(sub, "What is sought")];
    const index = fromEnd ? within.lastIndexOf(sought) : within.indexOf(sought);
    const startsPastEnd = asInteger(start ?? 0, "The start") > characters(text).length;
    if (index === -1 || startsPastEnd) return required ? fail(`${repr(sub)} is not in the string.`) : -1;
    return characters(part(text, 0, start ?? 0) + within.slice(0, index)).length;
  });
}

function affix(test: "startsWith" | "endsWith"): Method<string> {
  return method(["affix", "start?", "end?"], (text, affixes, start, end) =>
    (affixes instanceof Tuple ? affixes.items : [affixes]).some((each) =>
      part(text, start, end)[test](asString(each, "A prefix or suffix")),
    ),
  );
}

function padding(text: string, width: Value, fill: Optional): string {
  return repeatWithin(
    asString(fill ?? " ", "The fill"),
    asInteger(width, "The width") - characters(text).length,
  );
}

function matches(pattern: RegExp): Method<string> {
  return method([], (text) => pattern.test(text));
}

export const STRING_METHODS = table({
  lower: method([], (text) => text.toLowerCase()),
  upper: method([], (text) => text.toUpperCase()),
  casefold: method([], (text) => text.toUpperCase().toLowerCase()),
  capitalize: method([], capitalize),
  title: method([], title),
  swapcase: method([], (text) =>
    text.replace(/\p{Cased}/gu, (letter) => (isLower(letter) ? letter.toUpperCase() : letter.toLowerCase())),
  ),
  strip: method(["chars?"], (text, chars) => strip(text, chars, "both")),
  lstrip: method(["chars?"], (text, chars) => strip(text, chars, "start")),
  rstrip: method(["chars?"], (text, chars) => strip(text, chars, "end")),
  removeprefix: method(["prefix"], (text, value) => {
    const prefix = asString(value, "The prefix");
    return text.startsWith(prefix) ? text.slice(prefix.length) : text;
  }),
  removesuffix: method(["suffix"], (text, value) => {
    const suffix = asString(value, "The suffix");
    return text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text;
  }),
  replace: method(["old", "new", "count?"], (text, old, replacement, count) =>
    replace(text, asString(old, "What is replaced"), asString(replacement, "The replacement"), count),
  ),
  split: method(["sep?", "maxsplit?"], split),
  rsplit: method(["sep?", "maxsplit?"], (text, separator, count) =>
    split(reversed(text), typeof separator === "string" ? reversed(separator) : separator, count)
      .map(reversed)
      .reverse(),
  ),
  splitlines: method(["keepends?"], (text, keepEnds) => splitLines(text, isTruthy(keepEnds ?? false))),
  partition: method(["sep"], (text, value) => {
    const index = text.indexOf(separatorOf(value));
    return index === -1 ? new Tuple([text, "", ""]) : partition(text, separatorOf(value), index);
  }),
  rpartition: method(["sep"], (text, value) => {
    const index = text.lastIndexOf(separatorOf(value));
    return index === -1 ? new Tuple(["", "", text]) : partition(text, separatorOf(value), index);
  }),
  join: method(["items"], (separator, items, run) =>
    joinWithin(iterate(run.weigh(items)), separator, (item) => asString(item, "Each joined item")),
  ),
  startswith: affix("startsWith"),
  endswith: affix("endsWith"),
  find: search(false, false),
  rfind: search(true, false),
  index: search(false, true),
  rindex: search(true, true),
  count: method(["sub", "start?", "end?"], (text, sub, start, end) => {
    const [within, sought] = [part(text, start, end), asString(sub, "What is counted")];
    return sought ? within.split(sought).length - 1 : characters(within).length + 1;
  }),
  center: method(["width", "fill?"], (text, width, fill) =>
    center(text, asInteger(width, "The width"), asString(fill ?? " ", "The fill")),
  ),
  ljust: method(["width", "fill?"], (text, width, fill) => text + padding(text, width, fill)),
  rjust: method(["width", "fill?"], (text, width, fill) => padding(text, width, fill) + text),
  zfill: method(["width"], (text, width) =>
    text.replace(/^[-+]?/, (sign) => sign + padding(text, width, "0")),
  ),
  isalpha: matches(/^\p{L}+$/u),
  isalnum: matches(/^[\p{L}\p{N}]+$/u),
  isdigit: matches(/^[\p{Nd}²³¹]+$/u),
  isdecimal: matches(/^\p{Nd}+$/u),
  isnumeric: matches(/^\p{N}+$/u),
  isspace: matches(/^\s+$/),
  isascii: matches(/^\p{ASCII}*$/u),
  isidentifier: matches(/^[\p{XID_Start}_]\p{XID_Continue}*$/u),
  islower: method([], isLower),
  isupper: method([], isUpper),
  istitle: method([], (text) => /\p{Cased}/u.test(text) && title(text) === text),
});
