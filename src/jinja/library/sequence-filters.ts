import { fail } from "../error.js";
import { checkItems, joinWithin } from "../limits.js";
import { calculate } from "../values/arithmetic.js";
import { methodsOf } from "../values/callable.js";
import { Dict, Generated, Tuple, ValueSet } from "../values/collections.js";
import { compare, sortedBy } from "../values/compare.js";
import {
  asInteger,
  equals,
  isTruthy,
  iterate,
  lengthOf,
  type Method,
  type Run,
  toText,
  Undefined,
  type Value,
  wrongType,
} from "../values/value.js";
import { itemOf } from "./members.js";

const filter = methodsOf<Value>();
type Optional = Value | undefined;

/** Reads a dotted path, such as `config.tags.0`, from each item. Without a path, gives the item. */
export function getter(path: Optional, run: Run, fallback?: Value): (item: Value) => Value {
  if (path === undefined || path === null) return (item) => item;
  const keys =
    typeof path === "string" ? path.split(".").map((key) => (/^\d+$/.test(key) ? Number(key) : key)) : [path];
  return (item) =>
    keys.reduce((owner: Value, key) => {
      const found = itemOf(owner, key, run);
      return found instanceof Undefined ? (fallback ?? found) : found;
    }, item);
}

function sortKey(
  path: Optional,
  caseSensitive: Optional,
  run: Run,
  fallback?: Value,
): (item: Value) => Value {
  const get = getter(path, run, fallback);
  return (item) => {
    const key = run.weigh(get(item));
    run.spend(1);
    return typeof key === "string" && !isTruthy(caseSensitive ?? false) ? key.toLowerCase() : key;
  };
}

function orEmpty(item: Optional): Value {
  return item === undefined ? new Undefined("The sequence is empty.") : item;
}

function extreme(direction: 1 | -1): Method<Value> {
  return filter(["case_sensitive?", "attribute?"], (value, caseSensitive, path, run) => {
    const keyOf = sortKey(path, caseSensitive, run);
    const items = iterate(value);
    if (!items.length) return orEmpty(undefined);
    return items.reduce((best, item) => (compare(keyOf(item), keyOf(best)) * direction > 0 ? item : best));
  });
}

function asDict(value: Value): Dict {
  return value instanceof Dict ? value : wrongType(value, "Expected a dict");
}

function positive(value: Value, what: string): number {
  const count = asInteger(value, what);
  checkItems(count);
  return count > 0 ? count : fail(`${what} must be above zero.`);
}

class Group extends Tuple {
  override attribute(name: string): Optional {
    return this.items[["grouper", "list"].indexOf(name)];
  }
}

const length = filter([], lengthOf);

export const SEQUENCE_FILTERS = {
  length,
  count: length,
  list: filter([], (value) => [...iterate(value)]),
  first: filter([], (value) => orEmpty(iterate(value)[0])),
  last: filter([], (value) => orEmpty(iterate(value).at(-1))),
  min: extreme(-1),
  max: extreme(1),
  join: filter(["d?", "attribute?"], (value, separator = "", path, run) =>
    joinWithin(iterate(value).map(getter(path, run)), toText(separator), toText),
  ),
  reverse: filter([], (value) => {
    const items = iterate(value).toReversed();
    if (typeof value === "string") return items.join("");
    return value instanceof Generated ? items : new Generated(items);
  }),
  sum: filter(["attribute?", "start?"], (value, path, start = 0, run) =>
    iterate(value)
      .map(getter(path, run))
      .reduce((total, item) => run.weigh(calculate(total, "+", item)), start),
  ),
  sort: filter(
    ["reverse?", "case_sensitive?", "attribute?"],
    (value, reverse = false, caseSensitive, paths, run) => {
      const keys = (typeof paths === "string" ? paths.split(",") : [paths]).map((path) =>
        sortKey(path, caseSensitive, run),
      );
      return sortedBy(iterate(value), (item) => keys.map((keyOf) => keyOf(item)), isTruthy(reverse));
    },
  ),
  dictsort: filter(
    ["case_sensitive?", "by?", "reverse?"],
    (value, caseSensitive, by = "key", reverse = false, run) => {
      if (by !== "key" && by !== "value") fail("dictsort sorts by 'key' or by 'value'.");
      return sortedBy(
        asDict(value).pairs(),
        sortKey(by === "key" ? 0 : 1, caseSensitive, run),
        isTruthy(reverse),
      );
    },
  ),
  items: filter([], (value) => new Generated(value instanceof Undefined ? [] : asDict(value).pairs())),
  unique: filter(["case_sensitive?", "attribute?"], (value, caseSensitive, path, run) => {
    const keyOf = sortKey(path, caseSensitive, run);
    const seen = new ValueSet();
    const isNew = (item: Value): boolean => {
      const before = seen.size;
      seen.members.set(keyOf(item), null);
      return seen.size > before;
    };
    return new Generated(iterate(value).filter(isNew));
  }),
  groupby: filter(
    ["attribute", "default?", "case_sensitive?"],
    (value, path, fallback, caseSensitive, run) => {
      const keyOf = sortKey(path, caseSensitive, run, fallback);
      const groups: [Value, ...Value[]][] = [];
      for (const item of sortedBy(iterate(value), keyOf)) {
        const last = groups.at(-1);
        if (last && equals(keyOf(last[0]), keyOf(item))) last.push(item);
        else groups.push([item]);
      }
      return groups.map((group) => new Group([getter(path, run, fallback)(group[0]), group]));
    },
  ),
  batch: filter(["linecount", "fill_with?"], (value, count, fill = null) => {
    const [items, size] = [iterate(value), positive(count, "The size of a batch")];
    const batches = Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
      items.slice(index * size, (index + 1) * size),
    );
    const last = batches.at(-1);
    while (fill !== null && last && last.length < size) last.push(fill);
    return new Generated(batches);
  }),
  slice: filter(["slices", "fill_with?"], (value, slices, fill = null, run) => {
    const [items, count] = [iterate(value), positive(slices, "The number of slices")];
    const longer = items.length % count;
    const start = (index: number): number =>
      index * Math.floor(items.length / count) + Math.min(index, longer);
    const filling = (index: number): Value[] => (fill !== null && index >= longer ? [fill] : []);
    run.spend(count);
    return new Generated(
      Array.from({ length: count }, (_, index) => [
        ...items.slice(start(index), start(index + 1)),
        ...filling(index),
      ]),
    );
  }),
};
