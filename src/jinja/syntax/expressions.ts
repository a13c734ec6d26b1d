import { LIMITS } from "../limits.js";
import type { Comparison } from "../values/compare.js";
import { type ArithmeticOperator, Float, integer, type Value } from "../values/value.js";
import type { Tokens } from "./tokens.js";
import type { Application, Arguments, Expression } from "./tree.js";

const CONSTANTS = new Map<string, Value>(
  Object.entries({ true: true, True: true, false: false, False: false, none: null, None: null }),
);
const COMPARISONS: Comparison[] = ["==", "!=", "<", "<=", ">", ">=", "in"];
/** From the loosest to the tightest. In Jinja even `**` groups from the left. */
const OPERATOR_LEVELS: (ArithmeticOperator | "~")[][] = [["+", "-"], ["~"], ["*", "/", "//", "%"], ["**"]];
const NO_ARGUMENTS: Arguments = { values: [] };
const NONE: Expression = { kind: "constant", value: null };

/** One expression, or several between commas, which make a tuple. */
export function expressionList(tokens: Tokens, item = expression): Expression {
  const first = item(tokens);
  if (!tokens.at(",")) return first;
  const items = [first];
  while (tokens.skip(",") && !["}}", "%}", ")", "]"].some((closer) => tokens.at(closer)))
    items.push(item(tokens));
  return { kind: "tuple", items };
}

export function expression(tokens: Tokens): Expression {
  return tokens.nested(() => {
    let result = disjunction(tokens);
    while (tokens.skip("if")) {
      const condition = disjunction(tokens);
      const whenFalse = tokens.skip("else") ? expression(tokens) : undefined;
      result = { kind: "conditional", condition, whenTrue: result, whenFalse };
    }
    return result;
  });
}

/** An expression without `if`, which has another meaning after the items of a loop. */
export function disjunction(tokens: Tokens): Expression {
  let left = conjunction(tokens);
  while (tokens.skip("or")) left = { kind: "or", left, right: conjunction(tokens) };
  return left;
}

function conjunction(tokens: Tokens): Expression {
  let left = negation(tokens);
  while (tokens.skip("and")) left = { kind: "and", left, right: negation(tokens) };
  return left;
}

function negation(tokens: Tokens): Expression {
  return tokens.skip("not")
    ? { kind: "not", operand: tokens.nested(() => negation(tokens)) }
    : comparison(tokens);
}

function comparison(tokens: Tokens): Expression {
  const first = operation(tokens, 0);
  const links: { operator: Comparison; operand: Expression }[] = [];
  for (;;) {
    const negated = tokens.at("in", 1) && tokens.skip("not");
    const operator = tokens.skipOneOf(COMPARISONS);
    if (!operator) return links.length ? { kind: "compare", first, links } : first;
    links.push({ operator: negated ? "not in" : operator, operand: operation(tokens, 0) });
  }
}

function operation(tokens: Tokens, level: number): Expression {
  const operators = OPERATOR_LEVELS[level];
  if (!operators) return filtered(tokens, unary(tokens));
  let left = operation(tokens, level + 1);
  for (let operator = tokens.skipOneOf(operators); operator; operator = tokens.skipOneOf(operators)) {
    const right = operation(tokens, level + 1);
    left = operator === "~" ? { kind: "~", left, right } : { kind: "arithmetic", operator, left, right };
  }
  return left;
}

function unary(tokens: Tokens): Expression {
  const sign = tokens.skipOneOf(["-", "+"]);
  return sign
    ? { kind: sign, operand: tokens.nested(() => unary(tokens)) }
    : postfixed(tokens, primary(tokens));
}

function primary(tokens: Tokens): Expression {
  const { kind, text } = tokens.current;
  if (kind === "name") {
    const value = CONSTANTS.get(tokens.next().text);
    return value === undefined ? { kind: "name", name: text } : { kind: "constant", value };
  }
  if (kind === "string") {
    let value = "";
    while (tokens.current.kind === "string") value += tokens.next().text;
    return { kind: "constant", value };
  }
  if (kind === "integer" || kind === "float") {
    if (text.length > LIMITS.integerDigits)
      tokens.fail(`A number has more than ${LIMITS.integerDigits} digits.`);
    tokens.next();
    return { kind: "constant", value: kind === "float" ? new Float(Number(text)) : integer(BigInt(text)) };
  }
  if (tokens.skip("[")) return { kind: "list", items: tokens.listUntil("]", () => expression(tokens)) };
  if (tokens.skip("{"))
    return { kind: "dict", keysAndValues: tokens.listUntil("}", () => entry(tokens)).flat() };
  if (!tokens.skip("(")) tokens.unexpected("an expression");
  const inner: Expression = tokens.at(")") ? { kind: "tuple", items: [] } : expressionList(tokens);
  tokens.expect(")");
  return inner;
}

function entry(tokens: Tokens): Expression[] {
  const key = expression(tokens);
  if (key.kind === "dict" || (tokens.at("}") && key.kind !== "constant")) {
    tokens.fail("Braces inside a tag make a dict. To use a value there, write it without {{ }}.");
  }
  tokens.expect(":");
  return [key, expression(tokens)];
}

function postfixed(tokens: Tokens, start: Expression): Expression {
  for (let owner = start; ; ) {
    if (tokens.at("(")) owner = call(tokens, owner);
    else if (tokens.skip("[")) owner = subscript(tokens, owner);
    else if (!tokens.skip(".")) return owner;
    else if (tokens.current.kind === "integer") owner = { kind: "item", owner, key: primary(tokens) };
    else owner = { kind: "attribute", owner, name: tokens.name() };
  }
}

function subscript(tokens: Tokens, owner: Expression): Expression {
  const key = tokens.at(":") ? NONE : expressionList(tokens);
  const ownerAndBounds = [owner, key];
  while (ownerAndBounds.length < 4 && tokens.skip(":")) {
    ownerAndBounds.push(tokens.at(":") || tokens.at("]") ? NONE : expression(tokens));
  }
  tokens.expect("]");
  return ownerAndBounds.length > 2 ? { kind: "slice", ownerAndBounds } : { kind: "item", owner, key };
}

function call(tokens: Tokens, callee: Expression): Expression {
  return { kind: "call", callee, line: tokens.current.line, args: callArguments(tokens) };
}

function callArguments(tokens: Tokens): Arguments {
  if (!tokens.skip("(")) return NO_ARGUMENTS;
  const keywords: (string | undefined)[] = [];
  const values = tokens.listUntil(")", () => {
    const keyword = tokens.at("=", 1) ? tokens.name() : tokens.skipOneOf(["*", "**"]);
    if (keyword) tokens.skip("=");
    else if (keywords.at(-1)) tokens.fail("An argument without a name cannot follow one with a name.");
    keywords.push(keyword);
    return expression(tokens);
  });
  return { values, keywords: keywords.at(-1) ? keywords : undefined };
}

function filtered(tokens: Tokens, start: Expression): Expression {
  for (let subject = start; ; ) {
    if (tokens.skip("|")) subject = { kind: "filter", subject, ...filter(tokens) };
    else if (tokens.skip("is")) subject = test(tokens, subject);
    else if (tokens.at("(")) subject = call(tokens, subject);
    else return subject;
  }
}

export function filter(tokens: Tokens): Application {
  return { line: tokens.current.line, name: tokens.name(), args: callArguments(tokens) };
}

function test(tokens: Tokens, subject: Expression): Expression {
  const negated = tokens.skip("not");
  const { line } = tokens.current;
  const name = tokens.name();
  // One argument may go without brackets, as in `is divisibleby 3`.
  const bare =
    tokens.current.kind === "symbol"
      ? tokens.at("[") || tokens.at("{")
      : !["else", "or", "and"].some((keyword) => tokens.at(keyword));
  const args = bare ? { values: [postfixed(tokens, primary(tokens))] } : callArguments(tokens);
  const result: Expression = { kind: "test", subject, name, args, line };
  return negated ? { kind: "not", operand: result } : result;
}
