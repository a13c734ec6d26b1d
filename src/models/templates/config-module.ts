import {
  type Callable,
  Dict,
  define,
  fail,
  fromJs,
  type Globals,
  Module,
  toJs,
  toText,
  type Value,
} from "../../jinja/index.js";
import { type Node, type Settings, settingsOf } from "../node.js";

/** `config`. Calling it counts only while the project is parsed, and `config.set` only while it runs. */
export function configModule(node: Node, execute: boolean, configure: (settings: Settings) => void): Module {
  const setting: Globals = (name) => valueIn(node.config, name.replace(/_hook$/, "-hook"));
  const meta: Globals = (name) => valueIn(node.config.meta, name);
  const required = (find: Globals): Callable =>
    define("require", ["name", "validator?"], (name) => {
      const value = find(toText(name));
      if (value === undefined && execute) fail(`${node.name} must set the config "${name}".`);
      return value ?? "";
    });
  const methods = {
    get: getter(setting),
    meta_get: getter(meta),
    require: required(setting),
    meta_require: required(meta),
    set: define("set", ["name", "value"], (name, value) => {
      if (execute) node.config = { ...node.config, [toText(name)]: toJs(value) };
      return "";
    }),
    persist_relation_docs: () => settingsOf(node.config.persist_docs).relation === true,
    persist_column_docs: () => settingsOf(node.config.persist_docs).columns === true,
  };
  return new Module("config", methods, (args, kwargs) => {
    if (!execute) configure(settingsOf(toJs(args[0] ?? new Dict(kwargs))));
    return "";
  });
}

/** A `get` method over named values. */
export function getter(find: Globals): Callable {
  return define(
    "get",
    ["name", "default?", "validator?"],
    (name, fallback) => find(toText(name)) ?? fallback ?? null,
  );
}

function valueIn(settings: Settings, name: string): Value | undefined {
  return Object.hasOwn(settings, name) && settings[name] !== null ? fromJs(settings[name]) : undefined;
}
