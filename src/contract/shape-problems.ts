import type { core } from "zod/mini";
import type { ContractPath, Problem } from "./model.js";
import { columnShape, contractShape } from "./shape.js";

const KNOWN_KEYS: string[] = [
  ...Object.keys(contractShape.shape),
  ...Object.keys(columnShape.shape),
  ...Object.keys(contractShape.shape.read.def.innerType.shape),
  ...Object.keys(contractShape.shape.breaker.def.innerType.shape),
  "value",
  "on_fail",
];

const KINDS: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a mapping",
  record: "a mapping",
};

/** Turns the validator's issues into messages for a contract's author. */
export function shapeProblems(issues: readonly core.$ZodIssue[], base: ContractPath = []): Problem[] {
  return issues.flatMap((issue): Problem[] => {
    const path = [...base, ...(issue.path as ContractPath)];
    if (issue.code === "unrecognized_keys") {
      return issue.keys.map((key) => ({
        path: [...path, key],
        message: `unknown key "${key}"${suggestion(key)}`,
      }));
    }
    const subject = path.findLast((step) => typeof step === "string" && step !== "value") ?? "the contract";
    if (issue.input === undefined) return [{ path, message: `"${subject}" is missing.` }];
    const meant =
      issue.code === "invalid_union" && issue.errors.find((branch) => !isOtherKind(branch, issue.input));
    if (meant) return shapeProblems(meant, path);
    return [{ path, message: `${subject}: ${expectation(issue)}; found ${JSON.stringify(issue.input)}.` }];
  });
}

/** Whether a union's branch failed only because it takes another kind of value. */
function isOtherKind(branch: readonly core.$ZodIssue[], input: unknown): boolean {
  return branch.every((issue) => {
    if (issue.path.length > 0) return false;
    if (issue.code === "invalid_union") return issue.errors.every((inner) => isOtherKind(inner, input));
    return issue.code === "invalid_type" || (issue.code === "invalid_value" && typeof input === "object");
  });
}

function expectation(issue: core.$ZodIssue): string {
  switch (issue.code) {
    case "invalid_type":
      return `expected ${KINDS[issue.expected] ?? issue.expected}`;
    case "invalid_value":
      return `expected one of ${issue.values.map((value) => JSON.stringify(value)).join(", ")}`;
    case "invalid_union":
      return issue.errors[0]?.[0] ? expectation(issue.errors[0][0]) : issue.message;
    case "too_small":
      if (issue.origin === "string" || issue.origin === "array") return "expected it not to be empty";
      return `expected ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}`;
    case "too_big":
      return `expected at most ${issue.maximum}`;
    default:
      return issue.message;
  }
}

function suggestion(key: string): string {
  const close = KNOWN_KEYS.find((known) => known !== key && isClose(known, key.toLowerCase()));
  return close ? `. Did you mean "${close}"?` : ". See docs/contracts.md for the keys.";
}

/** Whether two words differ only in one stretch of at most two letters. */
export function isClose(a: string, b: string): boolean {
  const [shorter, longer] = a.length < b.length ? [a, b] : [b, a];
  let [start, end] = [0, 0];
  while (start < shorter.length && a[start] === b[start]) start++;
  while (start + end < shorter.length && a.at(-1 - end) === b.at(-1 - end)) end++;
  return longer.length - start - end <= (longer.length > 4 ? 2 : 1);
}
