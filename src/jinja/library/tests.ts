import { calculate } from "../values/arithmetic.js";
import { methodsOf, table } from "../values/callable.js";
import { Dict, Tuple } from "../values/collections.js";
import { type Comparison, holds } from "../values/compare.js";
import {
  equals,
  Float,
  HostObject,
  type Method,
  numeric,
  toText,
  Undefined,
  type Value,
} from "../values/value.js";
import { isLower, isUpper } from "./string-methods.js";

const test = methodsOf<Value>();

function comparing(operator: Comparison, ...names: string[]): Record<string, Method<Value>> {
  const method = test(["other"], (value, other, run) => holds(value, operator, run.weigh(other)));
  return Object.fromEntries([operator, ...names].map((name) => [name, method]));
}

function isListOrText(value: Value): boolean {
  return typeof value === "string" || Array.isArray(value);
}

/** What may follow `is`. */
export const TESTS = table({
  defined: test([], (value) => !(value instanceof Undefined)),
  undefined: test([], (value) => value instanceof Undefined),
  none: test([], (value) => value === null),
  true: test([], (value) => value === true),
  false: test([], (value) => value === false),
  boolean: test([], (value) => typeof value === "boolean"),
  integer: test([], (value) => typeof value === "number" || typeof value === "bigint"),
  float: test([], (value) => value instanceof Float),
  number: test([], (value) => numeric(value) !== undefined),
  string: test([], (value) => typeof value === "string"),
  mapping: test([], (value) => value instanceof HostObject && value.isMapping),
  iterable: test([], (value) => {
    if (isListOrText(value) || value instanceof Undefined) return true;
    return value instanceof HostObject && (value.isMapping || value.iterate() !== undefined);
  }),
  sequence: test(
    [],
    (value) => isListOrText(value) || [Tuple, Dict, Undefined].some((type) => value instanceof type),
  ),
  callable: test([], (value) => {
    if (typeof value === "function" || value instanceof Undefined) return true;
    return value instanceof HostObject && value.call !== undefined;
  }),
  lower: test([], (value) => isLower(toText(value))),
  upper: test([], (value) => isUpper(toText(value))),
  odd: test([], (value) => equals(calculate(value, "%", 2), 1)),
  even: test([], (value) => equals(calculate(value, "%", 2), 0)),
  divisibleby: test(["num"], (value, divisor) => equals(calculate(value, "%", divisor), 0)),
  sameas: test(["other"], (value, other) => value === other),
  ...comparing("in"),
  ...comparing("==", "eq", "equalto"),
  ...comparing("!=", "ne"),
  ...comparing("<", "lt", "lessthan"),
  ...comparing("<=", "le"),
  ...comparing(">", "gt", "greaterthan"),
  ...comparing(">=", "ge"),
});
