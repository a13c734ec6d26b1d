import { fail } from "../error.js";
import { methodsOf, table } from "../values/callable.js";
import { Generated } from "../values/collections.js";
import {
  isTruthy,
  iterate,
  type Kwargs,
  type Method,
  type Run,
  repr,
  toText,
  Undefined,
  type Value,
} from "../values/value.js";
import { findAttribute } from "./members.js";
import { NUMBER_FILTERS } from "./number-filters.js";
import { getter, SEQUENCE_FILTERS } from "./sequence-filters.js";
import { TESTS } from "./tests.js";
import { TEXT_FILTERS } from "./text-filters.js";

const filter = methodsOf<Value>();

export function applyFilter(name: string, subject: Value, args: Value[], kwargs: Kwargs, run: Run): Value {
  const method =
    run.settings.filters?.get(name) ?? FILTERS.get(name) ?? fail(`There is no filter named '${name}'.`);
  run.spend(1);
  // `length` of a list is free, or calling it in a loop over that list would count as quadratic work.
  if (method !== SEQUENCE_FILTERS.length || typeof subject === "string") run.weigh(subject);
  return run.weigh(method(name, subject, args, kwargs, run));
}

export function applyTest(name: string, subject: Value, args: Value[], kwargs: Kwargs, run: Run): Value {
  const method = TESTS.get(name) ?? fail(`There is no test named '${name}'.`);
  return method(name, subject, args, kwargs, run);
}

/** These filters take None, like any other false value, for an empty list. */
function itemsOf(value: Value, run: Run): readonly Value[] {
  const items = isTruthy(value) ? iterate(value) : [];
  run.spend(items.length / 4);
  return items;
}

function selecting(wanted: boolean, byAttribute: boolean): Method<Value> {
  return filter(["*args", "**kwargs"], (value, args, kwargs, run) => {
    const get = getter(byAttribute ? (args[0] ?? fail("Name the attribute to select by.")) : null, run);
    const [test, ...rest] = args.slice(byAttribute ? 1 : 0);
    const passes = (subject: Value): boolean =>
      isTruthy(test === undefined ? subject : applyTest(toText(test), subject, rest, kwargs, run));
    return new Generated(itemsOf(value, run).filter((item) => passes(get(item)) === wanted));
  });
}

const withDefault = filter(["default_value?", "boolean?"], (value, fallback = "", alsoIfFalse = false) =>
  value instanceof Undefined || (isTruthy(alsoIfFalse) && !isTruthy(value)) ? fallback : value,
);

const FILTERS: ReadonlyMap<string, Method<Value>> = table({
  ...TEXT_FILTERS,
  ...NUMBER_FILTERS,
  ...SEQUENCE_FILTERS,
  default: withDefault,
  d: withDefault,
  attr: filter(["name"], (value, name, run) => {
    const found = findAttribute(value, toText(name), run);
    return found === undefined ? new Undefined(`There is no attribute ${repr(name)}.`) : found;
  }),
  map: filter(["*args", "**kwargs"], (value, [name, ...args], kwargs, run) => {
    const items = itemsOf(value, run);
    if (name !== undefined)
      return new Generated(items.map((item) => applyFilter(toText(name), item, args, kwargs, run)));
    const path = kwargs.get("attribute") ?? fail("map needs the name of a filter, or attribute=.");
    return new Generated(items.map(getter(path, run, kwargs.get("default"))));
  }),
  select: selecting(true, false),
  reject: selecting(false, false),
  selectattr: selecting(true, true),
  rejectattr: selecting(false, true),
});
