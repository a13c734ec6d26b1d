import { type Awaitable, after, firstResult, mapInOrder } from "../awaitable.js";
import { fail } from "../error.js";
import { applyFilter, applyTest } from "../library/filters.js";
import { attributeOf, itemOf } from "../library/members.js";
import { slice } from "../library/slice.js";
import type { Application, Arguments, Call, Expression } from "../syntax/tree.js";
import { calculate, concatenate, signed } from "../values/arithmetic.js";
import { callValue, NO_KWARGS } from "../values/callable.js";
import { Dict, Tuple, ValueSet } from "../values/collections.js";
import { holds } from "../values/compare.js";
import {
  asString,
  type Callable,
  isTruthy,
  iterate,
  type Kwargs,
  type Run,
  toText,
  Undefined,
  type Value,
  wrongType,
} from "../values/value.js";
import type { Scope } from "./scope.js";

const NO_ELSE = new Undefined("The condition is false, and the expression has no else.");

export function evaluate(node: Expression, scope: Scope): Awaitable<Value> {
  const { run } = scope.frame;
  switch (node.kind) {
    case "constant":
      return node.value;
    case "name":
      return scope.get(node.name);
    case "attribute":
      return after(evaluate(node.owner, scope), (owner) => attributeOf(owner, node.name, run));
    case "item":
      return both(node.owner, node.key, scope, (owner, key) => itemOf(owner, key, run));
    case "call":
      return evaluateCall(node, scope);
    case "filter":
      return after(evaluate(node.subject, scope), (subject) => apply(applyFilter, node, subject, scope));
    case "test":
      return after(evaluate(node.subject, scope), (subject) => apply(applyTest, node, subject, scope));
    case "list":
      return evaluateAll(node.items, scope);
    case "tuple":
      return after(evaluateAll(node.items, scope), (items) => new Tuple(items));
    case "dict":
      return after(evaluateAll(node.keysAndValues, scope), dictOf);
    case "slice":
      return after(
        evaluateAll(node.ownerAndBounds, scope),
        ([owner = null, start = null, stop = null, step = null]) =>
          owner instanceof Undefined && run.settings.lenient
            ? owner
            : run.weigh(slice(owner, start, stop, step)),
      );
    case "not":
      return after(evaluate(node.operand, scope), (operand) => !isTruthy(operand));
    case "+":
    case "-": {
      const sign = node.kind;
      return after(evaluate(node.operand, scope), (operand) => signed(sign, operand));
    }
    case "and":
      return after(evaluate(node.left, scope), (left) =>
        isTruthy(left) ? evaluate(node.right, scope) : left,
      );
    case "or":
      return after(evaluate(node.left, scope), (left) =>
        isTruthy(left) ? left : evaluate(node.right, scope),
      );
    case "~":
      return both(node.left, node.right, scope, (left, right) => join(left, right, run));
    case "arithmetic":
      return both(node.left, node.right, scope, (left, right) =>
        node.operator === "+" && typeof left === "string" && typeof right === "string"
          ? join(left, right, run)
          : run.weigh(calculate(left, node.operator, right)),
      );
    case "compare":
      return after(evaluate(node.first, scope), (first) => compareChain(first, node.links, scope));
    case "conditional":
      return after(evaluate(node.condition, scope), (condition) => {
        const chosen = isTruthy(condition) ? node.whenTrue : node.whenFalse;
        return chosen ? evaluate(chosen, scope) : NO_ELSE;
      });
  }
}

export function evaluateAll(nodes: readonly Expression[], scope: Scope): Awaitable<Value[]> {
  scope.frame.run.spend(nodes.length);
  return mapInOrder(nodes, (node) => evaluate(node, scope));
}

function both(
  first: Expression,
  second: Expression,
  scope: Scope,
  combine: (first: Value, second: Value) => Value,
): Awaitable<Value> {
  scope.frame.run.spend(1);
  return after(evaluate(first, scope), (left) =>
    after(evaluate(second, scope), (right) => combine(left, right)),
  );
}

/** Appending to a long text does not copy it, so only the shorter side counts as work. */
function join(left: Value, right: Value, run: Run): string {
  const textOf = (value: Value): string => (typeof value === "string" ? value : run.weigh(toText(value)));
  const start = textOf(left);
  const end = textOf(right);
  run.weigh(start.length < end.length ? start : end);
  return concatenate(start, end);
}

function dictOf(keysAndValues: Value[]): Dict {
  const dict = new Dict();
  for (let index = 0; index < keysAndValues.length; index += 2) {
    dict.set(keysAndValues[index] ?? null, keysAndValues[index + 1] ?? null);
  }
  return dict;
}

function compareChain(
  first: Value,
  links: Extract<Expression, { kind: "compare" }>["links"],
  scope: Scope,
): Awaitable<Value> {
  let left = first;
  const broken = firstResult(links, ({ operator, operand }) =>
    after(evaluate(operand, scope), (right) => {
      const isLookUp = operator.endsWith("in") && (right instanceof Dict || right instanceof ValueSet);
      if (!isLookUp) scope.frame.run.weigh(right);
      if (!holds(left, operator, right)) return true;
      left = right;
      return undefined;
    }),
  );
  return after(broken, (isBroken) => !isBroken);
}

export function apply(
  method: typeof applyFilter,
  node: Application,
  subject: Value,
  scope: Scope,
): Awaitable<Value> {
  return withArguments(node.args, scope, (args, kwargs) => {
    scope.frame.line = node.line;
    return method(node.name, subject, args, kwargs, scope.frame.run);
  });
}

export function evaluateCall(node: Call, scope: Scope, caller?: Callable): Awaitable<Value> {
  return after(evaluate(node.callee, scope), (callee) =>
    withArguments(node.args, scope, (args, kwargs) => {
      scope.frame.line = node.line;
      return callValue(
        callee,
        args,
        caller ? new Map([...kwargs, ["caller", caller]]) : kwargs,
        scope.frame.run,
      );
    }),
  );
}

function withArguments(
  { values, keywords }: Arguments,
  scope: Scope,
  use: (args: Value[], kwargs: Kwargs) => Awaitable<Value>,
): Awaitable<Value> {
  return after(evaluateAll(values, scope), (all) => {
    if (!keywords) return use(all, NO_KWARGS);
    let args: Value[] = [];
    const kwargs = new Map<string, Value>();
    const name = (keyword: string, value: Value): void => {
      if (kwargs.has(keyword)) fail(`The argument '${keyword}' is given twice.`);
      kwargs.set(keyword, value);
    };
    for (const [index, value] of all.entries()) {
      const keyword = keywords[index];
      if (keyword === undefined) args.push(value);
      else if (keyword === "*") args = scope.frame.run.weigh([...args, ...iterate(value)]);
      else if (keyword !== "**") name(keyword, value);
      else if (!(value instanceof Dict)) wrongType(value, "** needs a dict");
      else
        for (const [key, item] of scope.frame.run.weigh(value).entries())
          name(asString(key, "A keyword"), item);
    }
    return use(args, kwargs);
  });
}
