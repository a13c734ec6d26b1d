import type { Comparison } from "../values/compare.js";
import type { ArithmeticOperator, Value } from "../values/value.js";

export interface Arguments {
  /** In the order written: those by position first. */
  values: Expression[];
  /** For each value, its keyword, `*`, `**`, or nothing. Absent when all go by position. */
  keywords?: (string | undefined)[];
}

export interface Application {
  name: string;
  args: Arguments;
  line: number;
}

export interface Call {
  kind: "call";
  callee: Expression;
  args: Arguments;
  line: number;
}

export type Expression =
  | { kind: "constant"; value: Value }
  | { kind: "name"; name: string }
  | { kind: "list" | "tuple"; items: Expression[] }
  | { kind: "dict"; keysAndValues: Expression[] }
  | { kind: "attribute"; owner: Expression; name: string }
  | { kind: "item"; owner: Expression; key: Expression }
  | { kind: "slice"; ownerAndBounds: Expression[] }
  | Call
  | ({ kind: "filter" | "test"; subject: Expression } & Application)
  | { kind: "not" | "+" | "-"; operand: Expression }
  | { kind: "and" | "or" | "~"; left: Expression; right: Expression }
  | { kind: "arithmetic"; operator: ArithmeticOperator; left: Expression; right: Expression }
  | { kind: "compare"; first: Expression; links: { operator: Comparison; operand: Expression }[] }
  | { kind: "conditional"; condition: Expression; whenTrue: Expression; whenFalse?: Expression };

/** What `set` and `for` assign to: a name, a tuple to unpack, or an attribute of a namespace. */
export type Target = string | Target[] | { namespace: string; attribute: string };

export interface MacroDefinition {
  name: string;
  parameters: { name: string; fallback?: Expression }[];
  body: Statement[];
  /** As in Jinja, a macro accepts surplus arguments only if its body names these. */
  takesVarargs: boolean;
  takesKwargs: boolean;
  takesCaller: boolean;
  line: number;
}

export interface Loop {
  kind: "for";
  target: Target;
  items: Expression;
  condition?: Expression;
  recursive: boolean;
  body: Statement[];
  otherwise: Statement[];
}

export type Statement = { line: number } & (
  | { kind: "text"; text: string }
  | { kind: "output" | "do"; value: Expression }
  | {
      kind: "if";
      branches: { condition: Expression; body: Statement[]; line: number }[];
      otherwise: Statement[];
    }
  | Loop
  | { kind: "set"; target: Target; value: Expression }
  /** A `set` block, or without a target a `filter` block. */
  | { kind: "capture"; target?: Target; filters: Application[]; body: Statement[] }
  | { kind: "with"; targets: Target[]; values: Expression[]; body: Statement[] }
  | { kind: "macro"; definition: MacroDefinition }
  | { kind: "call"; call: Call; caller: MacroDefinition }
  | { kind: "break" | "continue" }
);
