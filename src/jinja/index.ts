export { type Awaitable, after, mapInOrder } from "./awaitable.js";
export { fail, TemplateError } from "./error.js";
export { checkItems, LIMITS } from "./limits.js";
export { type Globals, returnFromMacro } from "./render/frame.js";
export { LimitedRun } from "./run.js";
export { type Block, findBlocks } from "./syntax/blocks.js";
export { withUnixNewlines } from "./syntax/lexer.js";
export { hasTemplateSyntax, Macro, parse, Template } from "./template.js";
export { calculate } from "./values/arithmetic.js";
export {
  boundMethod,
  callValue,
  define,
  Module,
  methodsOf,
  NO_KWARGS,
  table,
} from "./values/callable.js";
export { Dict, Generated, Tuple, ValueSet } from "./values/collections.js";
export { fromJs, toJs } from "./values/convert.js";
export { replaceWithin } from "./values/format.js";
export { toJson } from "./values/json.js";
export {
  type ArithmeticOperator,
  asInteger,
  asNumber,
  asString,
  type Callable,
  Float,
  HostObject,
  integer,
  isTruthy,
  iterate,
  type Kwargs,
  type Method,
  type Run,
  repr,
  toText,
  type Value,
  wrongType,
} from "./values/value.js";
