import { fail } from "../error.js";
import { Dict, Tuple, ValueSet } from "./collections.js";
import { asString, equals, HostObject, iterate, numeric, typeName, Undefined, type Value } from "./value.js";

export type Comparison = "==" | "!=" | "<" | "<=" | ">" | ">=" | "in" | "not in";

export function holds(left: Value, operator: Comparison, right: Value): boolean {
  switch (operator) {
    case "==":
      return equals(left, right);
    case "!=":
      return !equals(left, right);
    case "<":
      return compare(left, right) < 0;
    case "<=":
      return compare(left, right) <= 0;
    case ">":
      return compare(left, right) > 0;
    case ">=":
      return compare(left, right) >= 0;
    case "in":
      return contains(right, left);
    case "not in":
      return !contains(right, left);
  }
}

function contains(container: Value, item: Value): boolean {
  if (typeof container === "string") return container.includes(asString(item, "What is sought in a string"));
  if (container instanceof Dict) return container.has(item);
  if (container instanceof ValueSet) return container.members.has(item);
  return iterate(container).some((each) => equals(each, item));
}

/** Negative when `left` comes first, and NaN if either is NaN. */
export function compare(left: Value, right: Value): number {
  if (typeof left === "string" && typeof right === "string") return compareText(left, right);
  const [a, b] = [numeric(left), numeric(right)];
  if (a !== undefined && b !== undefined) return compareNumbers(a, b);
  if (Array.isArray(left) && Array.isArray(right)) return compareItems(left, right);
  if (left instanceof Tuple && right instanceof Tuple) return compareItems(left.items, right.items);
  const order = left instanceof HostObject ? left.compare(right) : undefined;
  return order ?? mismatch("Cannot order", left, right);
}

export function mismatch(action: string, left: Value, right: Value): never {
  for (const side of [left, right]) if (side instanceof Undefined) side.fail();
  return fail(`${action} ${typeName(left)} and ${typeName(right)}.`);
}

/** Avoids `===`, for which 1 and 1n differ. */
function compareNumbers(a: number | bigint, b: number | bigint): number {
  if (a < b) return -1;
  if (a > b) return 1;
  return a <= b ? 0 : Number.NaN;
}

function compareText(left: string, right: string): number {
  let index = 0;
  while (index < left.length && left[index] === right[index]) index++;
  return (left.codePointAt(index) ?? -1) - (right.codePointAt(index) ?? -1);
}

function compareItems(left: readonly Value[], right: readonly Value[]): number {
  for (let index = 0; index < Math.min(left.length, right.length); index++) {
    const [a = null, b = null] = [left[index], right[index]];
    if (!equals(a, b)) return compare(a, b);
  }
  return left.length - right.length;
}

/** A stable sort, in which equal items keep their order even in reverse. */
export function sortedBy<T>(items: readonly T[], keyOf: (item: T) => Value, reverse = false): T[] {
  return items
    .map((item) => ({ item, key: keyOf(item) }))
    .sort((a, b) => (reverse ? compare(b.key, a.key) : compare(a.key, b.key)))
    .map(({ item }) => item);
}
