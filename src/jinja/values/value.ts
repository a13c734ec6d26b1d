import type { Awaitable } from "../awaitable.js";
import { fail } from "../error.js";
import { joinWithin } from "../limits.js";
import { floatText } from "./float-text.js";

/** A Python value. `null` is None, and `number` and `bigint` are both int: see `Float`. */
export type Value = null | boolean | string | number | bigint | Value[] | Callable | HostObject;

export type Kwargs = ReadonlyMap<string, Value>;

export type Callable = (args: Value[], kwargs: Kwargs, run: Run) => Awaitable<Value>;

/** A method, filter or test: `self` is what it applies to, and `name` is for messages. */
export type Method<Self> = (name: string, self: Self, args: Value[], kwargs: Kwargs, run: Run) => Value;

export interface RunSettings {
  /** Calling or indexing an undefined value gives it back instead of failing. */
  lenient?: boolean;
  /** Filters beside the language's own. */
  filters?: ReadonlyMap<string, Method<Value>>;
}

/** One render, with all the macros that it calls. */
export interface Run {
  readonly settings: RunSettings;
  /** How many calls are open. */
  depth: number;
  spend(steps: number): void;
  /** Spends steps by the size of a value that is read or made, which bounds both time and memory. */
  weigh<T extends Value>(value: T): T;
}

export type ArithmeticOperator = "+" | "-" | "*" | "/" | "//" | "%" | "**";

/**
 * Any value that is not a JavaScript primitive, array or function. A template sees only what these
 * methods return and never a JavaScript property, which is the whole of the sandbox.
 */
export abstract class HostObject {
  abstract readonly typeName: string;
  declare readonly call?: Callable;

  attribute(_name: string): Value | undefined {
    return undefined;
  }

  item(_key: Value): Value | undefined {
    return undefined;
  }

  iterate(): readonly Value[] | undefined {
    return undefined;
  }

  get size(): number | undefined {
    return undefined;
  }

  get isMapping(): boolean {
    return false;
  }

  get isTruthy(): boolean {
    return this.size !== 0;
  }

  /** A key that is the same exactly when two objects are equal. */
  fingerprint(): string {
    return identityOf(this);
  }

  /** Negative when this comes first; undefined when the two have no order. */
  compare(_other: Value): number | undefined {
    return undefined;
  }

  /** `this OPERATOR other`, or the reverse when `reflected`. */
  operate(_operator: ArithmeticOperator, _other: Value, _reflected: boolean): Value | undefined {
    return undefined;
  }

  /** What `"{:spec}".format(this)` gives. */
  format(_spec: string): string | undefined {
    return undefined;
  }

  repr(): string {
    return `<${this.typeName}>`;
  }

  toString(): string {
    return this.repr();
  }

  /** Used when a template stores this object in plain data, such as a node's config. */
  toJSON(): string | number {
    return this.toString();
  }
}

export class Float extends HostObject {
  readonly typeName: string = "float";

  constructor(readonly value: number) {
    super();
  }

  override get isTruthy(): boolean {
    return this.value !== 0;
  }

  override repr(): string {
    return floatText(this.value);
  }

  override toJSON(): number {
    return this.value;
  }
}

/** What a missing name, item or attribute gives. It prints as nothing, unless `strict`. */
export class Undefined extends HostObject {
  readonly typeName = "undefined";

  constructor(
    private readonly reason: string,
    private readonly strict = false,
  ) {
    super();
  }

  fail(): never {
    return fail(this.reason);
  }

  override iterate(): Value[] {
    return this.strict ? this.fail() : [];
  }

  override get size(): number {
    return 0;
  }

  override fingerprint(): string {
    return "undefined";
  }

  override repr(): string {
    return "Undefined";
  }

  override toString(): string {
    return this.strict ? this.fail() : "";
  }
}

export function typeName(value: Value): string {
  if (value === null) return "NoneType";
  if (value instanceof HostObject) return value.typeName;
  if (Array.isArray(value)) return "list";
  if (typeof value === "function") return "function";
  if (typeof value === "string") return "str";
  return typeof value === "boolean" ? "bool" : "int";
}

/** Fails for a value of the wrong type. An undefined value reports why it is undefined instead. */
export function wrongType(value: Value, expectation: string): never {
  return value instanceof Undefined ? value.fail() : fail(`${expectation}, not ${typeName(value)}.`);
}

export function isTruthy(value: Value): boolean {
  if (typeof value !== "object" || value === null) return Boolean(value);
  return Array.isArray(value) ? value.length > 0 : value.isTruthy;
}

/** Python's `str`. */
export function toText(value: Value): string {
  if (typeof value === "string") return value;
  return value instanceof HostObject ? value.toString() : repr(value);
}

export function repr(value: Value): string {
  if (value === null) return "None";
  if (typeof value === "string") return quote(value);
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value === "function") return "<function>";
  if (Array.isArray(value)) return `[${joinWithin(value, ", ", repr)}]`;
  return value instanceof HostObject ? value.repr() : String(value);
}

const ESCAPES: Record<string, string> = { "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t", " ": " " };

function quote(text: string): string {
  const mark = text.includes("'") && !text.includes('"') ? '"' : "'";
  const escaped = text.replace(
    /[\\\p{C}\p{Z}]/gu,
    (character) => ESCAPES[character] ?? escapeCode(character),
  );
  return mark + escaped.replaceAll(mark, `\\${mark}`) + mark;
}

function escapeCode(character: string): string {
  const digits = (character.codePointAt(0) ?? 0).toString(16);
  if (digits.length <= 2) return `\\x${digits.padStart(2, "0")}`;
  return digits.length <= 4 ? `\\u${digits.padStart(4, "0")}` : `\\U${digits.padStart(8, "0")}`;
}

export function iterate(value: Value): readonly Value[] {
  if (Array.isArray(value)) return value;
  if (typeof value === "string") return [...value];
  const items = value instanceof HostObject ? value.iterate() : undefined;
  return items ?? wrongType(value, "Expected something to loop over");
}

/** Python indexes by code point. Text without surrogate pairs needs no splitting for that. */
export function characters(text: string): string | string[] {
  return /[\ud800-\udbff]/.test(text) ? [...text] : text;
}

export function lengthOf(value: Value): number {
  if (typeof value === "string") return characters(value).length;
  if (Array.isArray(value)) return value.length;
  const size = value instanceof HostObject ? value.size : undefined;
  return size ?? wrongType(value, "Expected something with a length");
}

/** The number in an int, a bool or a float. */
export function numeric(value: Value): number | bigint | undefined {
  if (typeof value === "number" || typeof value === "bigint") return value;
  if (typeof value === "boolean") return Number(value);
  return value instanceof Float ? value.value : undefined;
}

/** The canonical form of an int: a `number` if that is exact, otherwise a `bigint`. */
export function integer(value: bigint): number | bigint {
  const small = Number(value);
  return Number.isSafeInteger(small) ? small : value;
}

export function asString(value: Value, what: string): string {
  return typeof value === "string" ? value : wrongType(value, `${what} must be a string`);
}

export function asInteger(value: Value, what: string): number {
  const whole = value instanceof Float ? undefined : numeric(value);
  return Number(whole ?? wrongType(value, `${what} must be an integer`));
}

export function asNumber(value: Value, what: string): number {
  return Number(numeric(value) ?? wrongType(value, `${what} must be a number`));
}

const identities = new WeakMap<object, string>();
let identitiesGiven = 0;

function identityOf(object: object): string {
  if (!identities.has(object)) identities.set(object, `#${identitiesGiven++}`);
  return identities.get(object) as string;
}

/** A key that is the same exactly when two values are equal. As in Python, 1, 1.0 and True are equal. */
export function fingerprint(value: Value): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "function") return identityOf(value);
  if (Array.isArray(value)) return `[${joinWithin(value, ",", fingerprint)}]`;
  const number = numeric(value);
  if (number !== undefined) return String(Number.isInteger(number) ? BigInt(number) : number);
  return value instanceof HostObject ? value.fingerprint() : "None";
}

export function equals(left: Value, right: Value): boolean {
  if (left === right) return true;
  if (typeof left === "string" || typeof right === "string" || left === null || right === null) return false;
  const [a, b] = [numeric(left), numeric(right)];
  if (a !== undefined || b !== undefined) return a !== undefined && b !== undefined && a <= b && a >= b;
  if (Array.isArray(left) && (!Array.isArray(right) || left.length !== right.length)) return false;
  if (left instanceof HostObject && (!(right instanceof HostObject) || left.size !== right.size))
    return false;
  return fingerprint(left) === fingerprint(right);
}
