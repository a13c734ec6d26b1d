import { joinWithin } from "../limits.js";
import {
  type ArithmeticOperator,
  Float,
  fingerprint,
  HostObject,
  numeric,
  repr,
  type Value,
} from "./value.js";

/** The item at a Python index, which counts from the end when negative. */
export function itemAt<T>(items: ArrayLike<T>, key: Value): T | undefined {
  const index = key instanceof Float ? undefined : numeric(key);
  return typeof index === "number" ? items[index < 0 ? index + items.length : index] : undefined;
}

export class Tuple extends HostObject {
  readonly typeName: string = "tuple";

  constructor(readonly items: readonly Value[]) {
    super();
  }

  override item(key: Value): Value | undefined {
    return itemAt(this.items, key);
  }

  override iterate(): readonly Value[] {
    return this.items;
  }

  override get size(): number {
    return this.items.length;
  }

  override fingerprint(): string {
    return `(${joinWithin(this.items, ",", fingerprint)})`;
  }

  override repr(): string {
    return `(${joinWithin(this.items, ", ", repr)}${this.items.length === 1 ? "," : ""})`;
  }
}

/** What `keys()`, `values()` and `items()` of a dict give. */
export class View extends HostObject {
  constructor(
    readonly typeName: string,
    private readonly items: Value[],
  ) {
    super();
  }

  override iterate(): Value[] {
    return this.items;
  }

  override get size(): number {
    return this.items.length;
  }

  override fingerprint(): string {
    return setFingerprint(this.items);
  }

  override operate(operator: ArithmeticOperator, other: Value, reflected: boolean): Value | undefined {
    return new ValueSet(this.items).operate(operator, other, reflected);
  }

  override repr(): string {
    return `${this.typeName}(${repr(this.items)})`;
  }
}

/** What `map`, `select` and the like give. As in Python, it is true even when empty. */
export class Generated extends HostObject {
  readonly typeName = "generator";

  constructor(private readonly items: readonly Value[]) {
    super();
  }

  override iterate(): readonly Value[] {
    return this.items;
  }

  override repr(): string {
    return "<generator object>";
  }
}

/** The map key for a value. A string is its own key; other values get a prefix, so that they cannot collide. */
function slotOf(key: Value): string {
  return typeof key === "string" && !key.startsWith("\0") ? key : `\0${fingerprint(key)}`;
}

function setFingerprint(items: readonly Value[]): string {
  return `set{${joinWithin(items.map(fingerprint).sort(), ",", String)}}`;
}

export class Dict extends HostObject {
  readonly typeName: string = "dict";
  private readonly slots = new Map<string, [key: Value, value: Value]>();

  constructor(entries: Iterable<readonly [Value, Value]> = []) {
    super();
    for (const [key, value] of entries) this.set(key, value);
  }

  get(key: Value): Value | undefined {
    return this.slots.get(slotOf(key))?.[1];
  }

  has(key: Value): boolean {
    return this.slots.has(slotOf(key));
  }

  set(key: Value, value: Value): void {
    const slot = slotOf(key);
    this.slots.set(slot, [this.slots.get(slot)?.[0] ?? key, value]);
  }

  delete(key: Value): void {
    this.slots.delete(slotOf(key));
  }

  entries(): [Value, Value][] {
    return [...this.slots.values()];
  }

  keys(): Value[] {
    return this.entries().map(([key]) => key);
  }

  values(): Value[] {
    return this.entries().map(([, value]) => value);
  }

  pairs(): Tuple[] {
    return this.entries().map((entry) => new Tuple(entry));
  }

  override item(key: Value): Value | undefined {
    return this.get(key);
  }

  override iterate(): Value[] {
    return this.keys();
  }

  override get size(): number {
    return this.slots.size;
  }

  override get isMapping(): boolean {
    return true;
  }

  override fingerprint(): string {
    const slots = [...this.slots].sort(([a], [b]) => (a < b ? -1 : 1));
    return `{${joinWithin(slots, ",", ([, entry]) => fingerprint(entry))}}`;
  }

  override repr(): string {
    return `{${joinWithin(this.entries(), ", ", ([key, value]) => `${repr(key)}: ${repr(value)}`)}}`;
  }
}

/** A Python set, except that it keeps the order of insertion, so that a render is repeatable. */
export class ValueSet extends HostObject {
  readonly typeName = "set";
  readonly members: Dict;

  constructor(items: readonly Value[] = []) {
    super();
    this.members = new Dict(items.map((item) => [item, null]));
  }

  override iterate(): Value[] {
    return this.members.keys();
  }

  override get size(): number {
    return this.members.size;
  }

  override fingerprint(): string {
    return setFingerprint(this.iterate());
  }

  without(items: readonly Value[]): ValueSet {
    const { members } = new ValueSet(items);
    return new ValueSet(this.iterate().filter((item) => !members.has(item)));
  }

  override operate(operator: ArithmeticOperator, other: Value, reflected: boolean): Value | undefined {
    const isSet = other instanceof ValueSet || other instanceof View;
    return operator === "-" && isSet && !reflected ? this.without(other.iterate()) : undefined;
  }

  override repr(): string {
    return this.size ? `{${joinWithin(this.iterate(), ", ", repr)}}` : "set()";
  }
}

/** The one object whose attributes a template may set. */
export class Namespace extends HostObject {
  readonly typeName = "Namespace";

  constructor(readonly attributes: Dict) {
    super();
  }

  override attribute(name: string): Value | undefined {
    return this.attributes.get(name);
  }

  override repr(): string {
    return `<Namespace ${this.attributes.repr()}>`;
  }
}
