import { plural } from "../../text.js";
import type { Awaitable } from "../awaitable.js";
import { fail } from "../error.js";
import {
  type Callable,
  HostObject,
  type Kwargs,
  type Method,
  type Run,
  Undefined,
  type Value,
  wrongType,
} from "./value.js";

export const NO_KWARGS: Kwargs = new Map();

/** The arguments for parameters spelled `name`, `optional?`, `*rest` and `**options`, then the run. */
type Bound<Parameters extends readonly string[]> = [
  ...{
    [Index in keyof Parameters]: Parameters[Index] extends `**${string}`
      ? Kwargs
      : Parameters[Index] extends `*${string}`
        ? Value[]
        : Parameters[Index] extends `${string}?`
          ? Value | undefined
          : Value;
  },
  Run,
];

function bind<Parameters extends readonly string[]>(
  name: string,
  parameters: Parameters,
  args: Value[],
  kwargs: Kwargs,
  run: Run,
): Bound<Parameters> {
  const unclaimed = kwargs.size ? new Map(kwargs) : undefined;
  let taken = 0;
  const bound: unknown[] = parameters.map((parameter) => {
    if (parameter.startsWith("**")) return unclaimed ?? NO_KWARGS;
    if (parameter.startsWith("*")) {
      const rest = args.slice(taken);
      taken = args.length;
      return rest;
    }
    if (taken < args.length) return args[taken++];
    const optional = parameter.endsWith("?");
    const key = optional ? parameter.slice(0, -1) : parameter;
    if (!optional && !kwargs.has(key)) fail(`${name}() needs the argument '${key}'.`);
    unclaimed?.delete(key);
    return kwargs.get(key);
  });
  if (taken < args.length) tooManyArguments(name, taken, args.length);
  if (unclaimed?.size && !parameters.at(-1)?.startsWith("**")) unknownArgument(name, unclaimed);
  bound.push(run);
  return bound as Bound<Parameters>;
}

export function tooManyArguments(name: string, limit: number, given: number): never {
  return fail(`${name}() takes at most ${plural(limit, "argument")}, but got ${given}.`);
}

export function unknownArgument(name: string, unclaimed: Kwargs): never {
  return fail(`${name}() got an unknown or repeated argument '${[...unclaimed.keys()][0]}'.`);
}

/** A function that templates call by position or by keyword, as they would a Python one. */
export function define<const Parameters extends readonly string[]>(
  name: string,
  parameters: Parameters,
  body: (...args: Bound<Parameters>) => Awaitable<Value>,
): Callable {
  return (args, kwargs, run) => body(...bind(name, parameters, args, kwargs, run));
}

type MethodMaker<Self> = <const Parameters extends readonly string[]>(
  parameters: Parameters,
  body: (self: Self, ...args: Bound<Parameters>) => Value,
) => Method<Self>;

export function methodsOf<Self>(): MethodMaker<Self> {
  return (parameters, body) => (name, self, args, kwargs, run) =>
    body(self, ...bind(name, parameters, args, kwargs, run));
}

/** A map, so that no name finds a property of JavaScript's objects. */
export function table<T>(entries: Record<string, T>): ReadonlyMap<string, T> {
  return new Map(Object.entries(entries));
}

export function boundMethod<Self>(
  methods: ReadonlyMap<string, Method<Self>>,
  self: Self,
  name: string,
): Callable | undefined {
  const method = methods.get(name);
  return method && ((args, kwargs, run) => run.weigh(method(name, self, args, kwargs, run)));
}

export function callValue(callee: Value, args: Value[], kwargs: Kwargs, run: Run): Awaitable<Value> {
  run.spend(1);
  if (typeof callee === "function") return callee(args, kwargs, run);
  if (callee instanceof HostObject && callee.call) return callee.call(args, kwargs, run);
  if (callee instanceof Undefined && run.settings.lenient) return callee;
  return wrongType(callee, "Expected a macro or a function");
}

/** An object made of named members, which may itself be callable. */
export class Module extends HostObject {
  constructor(
    readonly typeName: string,
    private readonly members: Record<string, Value> | ((name: string) => Value | undefined),
    override readonly call?: Callable,
  ) {
    super();
  }

  override attribute(name: string): Value | undefined {
    if (typeof this.members === "function") return this.members(name);
    return Object.hasOwn(this.members, name) ? this.members[name] : undefined;
  }
}
