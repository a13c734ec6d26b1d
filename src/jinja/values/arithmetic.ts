import { fail } from "../error.js";
import { checkCharacters, checkDigits, checkItems, repeatWithin } from "../limits.js";
import { Tuple } from "./collections.js";
import { mismatch } from "./compare.js";
import { percentFormat } from "./format.js";
import {
  type ArithmeticOperator,
  Float,
  HostObject,
  integer,
  numeric,
  type Value,
  wrongType,
} from "./value.js";

export function calculate(left: Value, operator: ArithmeticOperator, right: Value): Value {
  // Host objects go first: a Decimal extends Float but has exact arithmetic of its own.
  const result =
    (left instanceof HostObject ? left.operate(operator, right, false) : undefined) ??
    (right instanceof HostObject ? right.operate(operator, left, true) : undefined) ??
    onNumbers(left, operator, right) ??
    onSequences(left, operator, right);
  return result ?? mismatch(`Cannot apply ${operator} to`, left, right);
}

export function signed(operator: "+" | "-", operand: Value): Value {
  if (numeric(operand) === undefined && !(operand instanceof HostObject)) {
    wrongType(operand, `The sign ${operator} needs a number`);
  }
  return calculate(operand, "*", operator === "-" ? -1 : 1);
}

function onNumbers(left: Value, operator: ArithmeticOperator, right: Value): Value | undefined {
  const [a, b] = [numeric(left), numeric(right)];
  if (a === undefined || b === undefined) return undefined;
  const divides = operator === "/" || operator === "//" || operator === "%";
  if ((divides && b === 0) || (operator === "**" && a === 0 && b < 0)) fail("Division by zero.");
  if (left instanceof Float || right instanceof Float || operator === "/" || (operator === "**" && b < 0)) {
    return new Float(onFloats(Number(a), operator, Number(b)));
  }
  if (typeof a === "number" && typeof b === "number" && operator !== "**") {
    const result = onFloats(a, operator, b);
    // Adding zero turns JavaScript's -0 into 0.
    if (Number.isSafeInteger(result)) return result + 0;
  }
  return integer(onIntegers(BigInt(a), operator, BigInt(b)));
}

function onFloats(a: number, operator: ArithmeticOperator, b: number): number {
  switch (operator) {
    case "+":
      return a + b;
    case "-":
      return a - b;
    case "*":
      return a * b;
    case "/":
      return a / b;
    // A result of zero takes its sign as in Python, here and for `%`.
    case "//":
      return Math.round((a - (a % b)) / b) - (signsDiffer(a % b, b) ? 1 : 0) || 0 * (a / b);
    case "%":
      return (signsDiffer(a % b, b) ? (a % b) + b : a % b) || 0 * b;
    case "**": {
      const power = a ** b;
      return Number.isFinite(power) ? power : fail(`${a} ** ${b} is too large, or not a real number.`);
    }
  }
}

/** Python rounds a quotient down and JavaScript toward zero. The results differ when this is true. */
function signsDiffer(remainder: number | bigint, divisor: number | bigint): boolean {
  return (remainder < 0 && divisor > 0) || (remainder > 0 && divisor < 0);
}

function onIntegers(a: bigint, operator: Exclude<ArithmeticOperator, "/">, b: bigint): bigint {
  switch (operator) {
    case "+":
      return a + b;
    case "-":
      return a - b;
    case "*":
      checkDigits(String(a).length + String(b).length);
      return a * b;
    case "//":
      return a / b - (signsDiffer(a % b, b) ? 1n : 0n);
    case "%":
      return (a % b) + (signsDiffer(a % b, b) ? b : 0n);
    case "**":
      checkDigits(Math.min(Math.log10(Math.abs(Number(a))), String(a).length) * Number(b));
      return a ** b;
  }
}

function onSequences(left: Value, operator: ArithmeticOperator, right: Value): Value | undefined {
  if (operator === "%") return typeof left === "string" ? percentFormat(left, right) : undefined;
  if (operator === "*") return repeated(left, right) ?? repeated(right, left);
  if (operator !== "+") return undefined;
  if (typeof left === "string" && typeof right === "string") return concatenate(left, right);
  if (Array.isArray(left) && Array.isArray(right)) return chained(left, right);
  return left instanceof Tuple && right instanceof Tuple
    ? new Tuple(chained(left.items, right.items))
    : undefined;
}

export function concatenate(left: string, right: string): string {
  checkCharacters(left.length + right.length);
  return left + right;
}

function chained(left: readonly Value[], right: readonly Value[]): Value[] {
  checkItems(left.length + right.length);
  return [...left, ...right];
}

function repeated(sequence: Value, count: Value): Value | undefined {
  if (count instanceof Float || numeric(count) === undefined) return undefined;
  const times = Math.max(Number(count), 0);
  if (typeof sequence === "string") return repeatWithin(sequence, times);
  if (sequence instanceof Tuple) return new Tuple(repeated([...sequence.items], times) as Value[]);
  if (!Array.isArray(sequence)) return undefined;
  checkItems(sequence.length * times);
  return Array.from(
    { length: sequence.length * times },
    (_, index) => sequence[index % sequence.length] ?? null,
  );
}
