import { fail } from "../error.js";
import { checkItems } from "../limits.js";
import { methodsOf, table } from "../values/callable.js";
import { Dict, itemAt, Tuple, ValueSet, View } from "../values/collections.js";
import { sortedBy } from "../values/compare.js";
import {
  asInteger,
  equals,
  isTruthy,
  iterate,
  type Kwargs,
  type Run,
  repr,
  type Value,
} from "../values/value.js";

const ofItems = methodsOf<readonly Value[]>();
const ofList = methodsOf<Value[]>();
const ofDict = methodsOf<Dict>();
const ofSet = methodsOf<ValueSet>();

/** Python's methods that change their object give None. */
function none(_effect: unknown): null {
  return null;
}

function indexOf(items: readonly Value[], value: Value, run: Run): number {
  run.weigh(items as Value[]);
  const index = items.findIndex((item) => equals(item, value));
  return index === -1 ? fail(`${repr(value)} is not in the list.`) : index;
}

export const TUPLE_METHODS = table({
  index: ofItems(["value"], indexOf),
  count: ofItems(
    ["value"],
    (items, value, run) => run.weigh([...items]).filter((item) => equals(item, value)).length,
  ),
});

export const LIST_METHODS = table({
  ...Object.fromEntries(TUPLE_METHODS),
  append: ofList(["item"], (list, item) => none(checkItems(list.push(item)))),
  extend: ofList(["items"], (list, items, run) => {
    for (const item of run.weigh([...iterate(items)])) checkItems(list.push(item));
    return null;
  }),
  insert: ofList(["index", "item"], (list, index, item, run) =>
    none(run.weigh(list).splice(asInteger(index, "The index"), 0, item)),
  ),
  pop: ofList(["index?"], (list, key = -1) => {
    const index = asInteger(key, "The index");
    if (itemAt(list, index) === undefined) fail(`Cannot pop item ${index} from a list of ${list.length}.`);
    return list.splice(index, 1)[0] ?? null;
  }),
  remove: ofList(["value"], (list, value, run) => none(list.splice(indexOf(list, value, run), 1))),
  reverse: ofList([], (list, run) => none(run.weigh(list).reverse())),
  sort: ofList(["reverse?"], (list, reverse = false, run) => {
    const sorted = sortedBy(run.weigh(list), (item) => item, isTruthy(reverse));
    for (const [index, item] of sorted.entries()) list[index] = item;
    return null;
  }),
  copy: ofList([], (list) => [...list]),
  clear: ofList([], (list) => none(list.splice(0))),
});

/** The entries of `dict(source, **options)`, where the source is a dict or pairs. */
export function entriesOf(source: Value | undefined, options: Kwargs): [Value, Value][] {
  if (source instanceof Dict) return [...source.entries(), ...options];
  const pairs = iterate(source === undefined ? [] : source).map(iterate);
  if (pairs.some((pair) => pair.length !== 2)) fail("A dict is made from pairs of a key and a value.");
  return [...(pairs as [Value, Value][]), ...options];
}

export const DICT_METHODS = table({
  get: ofDict(
    ["key", "default?"],
    (dict, key, fallback) => (dict.has(key) ? dict.get(key) : fallback) ?? null,
  ),
  keys: ofDict([], (dict) => new View("dict_keys", dict.keys())),
  values: ofDict([], (dict) => new View("dict_values", dict.values())),
  items: ofDict([], (dict) => new View("dict_items", dict.pairs())),
  update: ofDict(["*source", "**entries"], (dict, [source], entries, run) => {
    for (const [key, value] of run.weigh(entriesOf(source, entries))) dict.set(key, value);
    return null;
  }),
  setdefault: ofDict(["key", "default?"], (dict, key, fallback = null) => {
    if (!dict.has(key)) dict.set(key, fallback);
    return dict.get(key) ?? null;
  }),
  pop: ofDict(["key", "default?"], (dict, key, fallback) => {
    const value = dict.has(key) ? dict.get(key) : fallback;
    dict.delete(key);
    return value === undefined ? fail(`The dict has no key ${repr(key)}.`) : value;
  }),
  popitem: ofDict([], (dict, run) => {
    const last = run.weigh(dict).entries().at(-1) ?? fail("The dict is empty.");
    dict.delete(last[0]);
    return new Tuple(last);
  }),
  copy: ofDict([], (dict) => new Dict(dict.entries())),
  clear: ofDict([], (dict) => none(dict.keys().map((key) => dict.delete(key)))),
  fromkeys: ofDict(
    ["keys", "value?"],
    (_, keys, value = null) => new Dict(iterate(keys).map((key) => [key, value])),
  ),
});

export const SET_METHODS = table({
  add: ofSet(["item"], (set, item) => none(set.members.set(item, null))),
  update: ofSet(["items"], (set, items) => none(iterate(items).map((item) => set.members.set(item, null)))),
  discard: ofSet(["item"], (set, item) => none(set.members.delete(item))),
  remove: ofSet(["item"], ({ members }, item) =>
    members.has(item) ? none(members.delete(item)) : fail(`${repr(item)} is not in the set.`),
  ),
  copy: ofSet([], (set) => set.without([])),
  union: ofSet(["*others"], (set, others) => new ValueSet([set, ...others].flatMap(iterate))),
  difference: ofSet(["*others"], (set, others) => set.without(others.flatMap(iterate))),
  intersection: ofSet(["other"], (set, other) => set.without(set.without(iterate(other)).iterate())),
  symmetric_difference: ofSet(["other"], (set, other) => {
    const others = new ValueSet(iterate(other));
    return new ValueSet([set.without(others.iterate()), others.without(set.iterate())].flatMap(iterate));
  }),
  issubset: ofSet(["other"], (set, other) => set.without(iterate(other)).size === 0),
  issuperset: ofSet(["other"], (set, other) => iterate(other).every((item) => set.members.has(item))),
  isdisjoint: ofSet(["other"], (set, other) => !iterate(other).some((item) => set.members.has(item))),
});
