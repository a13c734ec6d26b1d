import { joinWithin, repeatWithin } from "../limits.js";
import { Dict, Tuple } from "./collections.js";
import { sortedBy } from "./compare.js";
import { floatText } from "./float-text.js";
import { Float, HostObject, type Value, wrongType } from "./value.js";

export interface JsonStyle {
  sortKeys?: boolean;
  indent?: number;
}

/** Python's `json.dumps`, to the character, since its text ends up in SQL and in hashes. */
export function toJson(value: Value, style: JsonStyle = {}, depth = 0): string {
  const nested = (item: Value): string => toJson(item, style, depth + 1);
  const enclose = <T>(brackets: string, items: readonly T[], textOf: (item: T) => string): string => {
    if (!items.length) return brackets;
    const { indent } = style;
    const newline = (level: number): string =>
      indent === undefined ? "" : `\n${repeatWithin(" ", indent * level)}`;
    const body = joinWithin(items, `,${newline(depth + 1) || " "}`, textOf);
    return brackets.charAt(0) + newline(depth + 1) + body + newline(depth) + brackets.charAt(1);
  };
  if (typeof value === "string") return JSON.stringify(value).replace(/[\x7f-\uffff]/g, unicodeEscape);
  if (Array.isArray(value)) return enclose("[]", value, nested);
  if (value instanceof Tuple) return enclose("[]", value.items, nested);
  if (value instanceof Dict) {
    const entries = style.sortKeys ? sortedBy(value.entries(), ([key]) => key) : value.entries();
    const keyText = (key: Value): string => nested(typeof key === "string" ? key : nested(key));
    return enclose("{}", entries, ([key, item]) => `${keyText(key)}: ${nested(item)}`);
  }
  if (value instanceof Float)
    return Number.isFinite(value.value) ? floatText(value.value) : String(value.value);
  if (value instanceof HostObject || typeof value === "function") {
    wrongType(value, "JSON holds strings, numbers, booleans, lists and dicts");
  }
  return String(value);
}

export function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}
