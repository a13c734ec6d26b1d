import { type Awaitable, after, firstResult, mapInOrder } from "../awaitable.js";
import { applyFilter } from "../library/filters.js";
import type { Application, Loop, MacroDefinition, Statement } from "../syntax/tree.js";
import { concatenate } from "../values/arithmetic.js";
import { define, tooManyArguments, unknownArgument } from "../values/callable.js";
import { Dict, Tuple } from "../values/collections.js";
import {
  type Callable,
  isTruthy,
  iterate,
  type Kwargs,
  toText,
  Undefined,
  type Value,
} from "../values/value.js";
import { apply, evaluate, evaluateAll, evaluateCall } from "./evaluate.js";
import type { Frame } from "./frame.js";
import { LoopState } from "./loop.js";
import { Scope } from "./scope.js";

/** Set when a list of statements ends early. */
type Jump = "break" | "continue" | undefined;

class Output {
  text = "";

  write(value: Value, { frame }: Scope): undefined {
    this.text = concatenate(this.text, frame.run.weigh(toText(value)));
  }
}

export function renderStatements(statements: readonly Statement[], scope: Scope): Awaitable<string> {
  const output = new Output();
  return after(execute(statements, scope, output), () => output.text);
}

function execute(statements: readonly Statement[], scope: Scope, output: Output): Awaitable<Jump> {
  scope.frame.run.spend(statements.length + 1);
  return firstResult(statements, (statement) => executeOne(statement, scope, output));
}

function executeOne(node: Statement, scope: Scope, output: Output): Awaitable<Jump> {
  const { frame } = scope;
  frame.line = node.line;
  switch (node.kind) {
    case "text":
      return output.write(node.text, scope);
    case "output":
      return after(evaluate(node.value, scope), (value) => output.write(value, scope));
    case "do":
      return after(evaluate(node.value, scope), () => undefined);
    case "set":
      return after(evaluate(node.value, scope), (value) => void scope.set(node.target, value));
    case "if": {
      const chosen = firstResult(node.branches, ({ condition, body, line }) => {
        frame.line = line;
        return after(evaluate(condition, scope), (value) => (isTruthy(value) ? body : undefined));
      });
      return after(chosen, (body) => execute(body ?? node.otherwise, scope, output));
    }
    case "for":
      return after(evaluate(node.items, scope), (items) => loop(node, items, scope, output, 0));
    case "capture": {
      const captured = new Output();
      const finish = (): Awaitable<undefined> =>
        after(filterThrough(node.filters, captured.text, scope), (value) =>
          node.target ? void scope.set(node.target, value) : output.write(value, scope),
        );
      return after(execute(node.body, scope.inner(), captured), (jump) => jump ?? finish());
    }
    case "with":
      return after(evaluateAll(node.values, scope), (values) => {
        const inner = scope.inner();
        inner.set(node.targets, values);
        return execute(node.body, inner, output);
      });
    case "macro": {
      const { definition } = node;
      const macro: Callable = (args, kwargs) =>
        callMacro(definition, args, kwargs, frame.forMacro(definition.name, node.line), scope);
      return void scope.set(definition.name, macro);
    }
    case "call": {
      const caller: Callable = (args, kwargs) =>
        callMacro(node.caller, args, kwargs, frame.forBody(node.line), scope);
      return after(evaluateCall(node.call, scope, caller), (value) => output.write(value, scope));
    }
    case "break":
    case "continue":
      return node.kind;
  }
}

function filterThrough(filters: Application[], text: string, scope: Scope): Awaitable<Value> {
  return filters.reduce<Awaitable<Value>>(
    (subject, filter) => after(subject, (value) => apply(applyFilter, filter, value, scope)),
    text,
  );
}

function loop(node: Loop, source: Value, scope: Scope, output: Output, depth: number): Awaitable<Jump> {
  const { frame } = scope;
  const { line } = frame;
  const turnWith = (item: Value): Scope => {
    const turn = scope.inner();
    frame.line = line;
    turn.set(node.target, item);
    return turn;
  };
  // A copy, since the body may change the list.
  const all = frame.run.weigh([...iterate(source)]);
  const { condition } = node;
  const verdicts = condition && mapInOrder(all, (item) => evaluate(condition, turnWith(item)));
  return after(verdicts, (passed) => {
    if (passed) frame.run.spend(all.length);
    const items = passed ? all.filter((_, index) => isTruthy(passed[index] ?? null)) : all;
    if (!items.length) return execute(node.otherwise, scope.inner(), output);
    const state = new LoopState(items, depth, node.recursive ? recursion(node, scope, depth + 1) : undefined);
    const broke = firstResult(items, (item, index) => {
      const turn = turnWith(item);
      state.index = index;
      turn.set("loop", state);
      return after(execute(node.body, turn, output), (jump) => jump === "break" || undefined);
    });
    return after(broke, () => undefined);
  });
}

function recursion(node: Loop, scope: Scope, depth: number): Callable {
  return define("loop", ["items"], (items) => {
    const frame = scope.frame.forBody(scope.frame.line);
    const output = new Output();
    return frame.enter(() =>
      after(loop(node, items, new Scope(frame, scope), output, depth), () => output.text),
    );
  });
}

export function callMacro(
  definition: MacroDefinition,
  args: Value[],
  kwargs: Kwargs,
  frame: Frame,
  closure?: Scope,
): Awaitable<Value> {
  const scope = new Scope(frame, closure);
  const missing = bindArguments(definition, args, kwargs, scope);
  return frame.enter(() => {
    const defaults = firstResult(missing, ({ name, fallback }) =>
      fallback ? after(evaluate(fallback, scope), (value) => void scope.set(name, value)) : undefined,
    );
    return after(defaults, () => renderStatements(definition.body, scope));
  });
}

/** Sets the arguments as variables, and gives the parameters that got none. */
function bindArguments(
  { name: macro, parameters, takesVarargs, takesKwargs, takesCaller }: MacroDefinition,
  args: Value[],
  kwargs: Kwargs,
  scope: Scope,
): MacroDefinition["parameters"] {
  const unclaimed = kwargs.size ? new Map(kwargs) : undefined;
  const claim = (name: string): Value | undefined => {
    unclaimed?.delete(name);
    return kwargs.get(name);
  };
  const missing = parameters.filter(({ name }, index) => {
    const value = index < args.length ? args[index] : claim(name);
    scope.set(name, value === undefined ? new Undefined(`${macro}() got no argument '${name}'.`) : value);
    return value === undefined;
  });
  if (takesCaller)
    scope.set("caller", claim("caller") ?? new Undefined(`${macro}() needs a {% call %} block.`));
  if (takesVarargs) scope.set("varargs", new Tuple(args.slice(parameters.length)));
  else if (args.length > parameters.length) tooManyArguments(macro, parameters.length, args.length);
  if (takesKwargs) scope.set("kwargs", new Dict(unclaimed));
  else if (unclaimed?.size) unknownArgument(macro, unclaimed);
  return missing;
}
