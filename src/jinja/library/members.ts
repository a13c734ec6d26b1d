import { boundMethod, methodsOf } from "../values/callable.js";
import { Dict, itemAt, Namespace, Tuple, ValueSet } from "../values/collections.js";
import { braceFormat } from "../values/format.js";
import {
  characters,
  Float,
  HostObject,
  type Method,
  type Run,
  repr,
  typeName,
  Undefined,
  type Value,
} from "../values/value.js";
import { DICT_METHODS, LIST_METHODS, SET_METHODS, TUPLE_METHODS } from "./collection-methods.js";
import { STRING_METHODS } from "./string-methods.js";

const format = methodsOf<string>()(["*args", "**kwargs"], (text, args, kwargs, run) =>
  braceFormat(text, args, kwargs, (owner, key) => itemOf(owner, key, run)),
);
const TEXT_METHODS = new Map<string, Method<string>>([...STRING_METHODS, ["format", format]]);

/** `owner.name`: an attribute, or else an item. */
export function attributeOf(owner: Value, name: string, run: Run): Value {
  const attribute = findAttribute(owner, name, run);
  return orMissing(attribute === undefined ? findItem(owner, name, run) : attribute, owner, name, run);
}

/** `owner[key]`: an item, or else an attribute. */
export function itemOf(owner: Value, key: Value, run: Run): Value {
  const item = findItem(owner, key, run);
  return orMissing(
    item === undefined && typeof key === "string" ? findAttribute(owner, key, run) : item,
    owner,
    key,
    run,
  );
}

export function findAttribute(owner: Value, name: string, run: Run): Value | undefined {
  if (typeof owner === "string") return boundMethod(TEXT_METHODS, run.weigh(owner), name);
  if (Array.isArray(owner)) return boundMethod(LIST_METHODS, owner, name);
  if (!(owner instanceof HostObject)) return undefined;
  const own = owner.attribute(name);
  if (own !== undefined) return own;
  if (owner instanceof Dict) return boundMethod(DICT_METHODS, owner, name);
  if (owner instanceof Tuple) return boundMethod(TUPLE_METHODS, owner.items, name);
  return owner instanceof ValueSet ? boundMethod(SET_METHODS, owner, name) : undefined;
}

function findItem(owner: Value, key: Value, run: Run): Value | undefined {
  if (typeof owner === "string") return itemAt(characters(run.weigh(owner)), key);
  if (Array.isArray(owner)) return itemAt(owner, key);
  return owner instanceof HostObject ? owner.item(key) : undefined;
}

function orMissing(found: Value | undefined, owner: Value, key: Value, run: Run): Value {
  if (found !== undefined) return found;
  const { lenient } = run.settings;
  if (owner instanceof Undefined) return lenient ? owner : owner.fail();
  // A member that a host object lacks may be an unsupported feature, so printing it must fail.
  const isPlain =
    !(owner instanceof HostObject) || [Dict, Tuple, Namespace, Float].some((type) => owner instanceof type);
  const what = typeof key === "string" ? "attribute" : "item";
  return new Undefined(`The ${typeName(owner)} has no ${what} ${repr(key)}.`, !isPlain && !lenient);
}
