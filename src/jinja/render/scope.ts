import { fail } from "../error.js";
import { GLOBALS } from "../library/globals.js";
import type { Target } from "../syntax/tree.js";
import { Namespace } from "../values/collections.js";
import { iterate, Undefined, type Value, wrongType } from "../values/value.js";
import type { Frame } from "./frame.js";

/** The variables of a template, a macro or one iteration of a loop. */
export class Scope {
  private variables: Map<string, Value> | undefined;

  constructor(
    readonly frame: Frame,
    private readonly parent?: Scope,
  ) {}

  inner(): Scope {
    return new Scope(this.frame, this);
  }

  get(name: string): Value {
    for (let scope: Scope | undefined = this; scope; scope = scope.parent) {
      const value = scope.variables?.get(name);
      if (value !== undefined) return value;
    }
    const global = this.frame.globals(name);
    return global === undefined ? (GLOBALS.get(name) ?? new Undefined(`'${name}' is undefined.`)) : global;
  }

  set(target: Target, value: Value): void {
    if (typeof target === "string") {
      this.variables ??= new Map();
      this.variables.set(target, value);
    } else if (Array.isArray(target)) {
      const items = iterate(value);
      if (items.length !== target.length)
        fail(`Expected ${target.length} values to unpack, but got ${items.length}.`);
      for (const [index, part] of target.entries()) this.set(part, items[index] ?? null);
    } else {
      const owner = this.get(target.namespace);
      if (!(owner instanceof Namespace)) wrongType(owner, "Setting an attribute needs a namespace()");
      owner.attributes.set(target.attribute, value);
    }
  }
}
