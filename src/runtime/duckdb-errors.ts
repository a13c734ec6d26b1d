import { messageOf } from "../errors.js";
import { type ErrorKind, QueryError } from "./engine.js";

/** DuckDB's client gives no codes, but each message opens with its type. The first match wins. */
const KINDS: [opening: RegExp, kind: ErrorKind][] = [
  [/^Catalog Error: Table with name .* does not exist/, "missing table"],
  [/^Catalog Error: .* already exists/, "already exists"],
  [/^IO Error: (Could not set lock|.*File is already open in)/s, "lock"],
  [/^Dependency Error:/, "dependency"],
  [/^(Conversion|Invalid Input|Out of Range) Error:/, "data"],
  [/^Constraint Error:/, "constraint"],
  [/^(Parser|Binder|Catalog) Error:/, "statement"],
  [/^(IO|Out of Memory) Error:/, "system"],
];

/** In these three types the wording is DuckDB's own, and a value comes only after a digit or a mark. */
const OPENING = /^(Conversion|Constraint|Out of Range) Error: [A-Za-z -]*|^[A-Za-z ]+ Error:/;

const NEXT_STEPS: [cause: RegExp, nextStep: string][] = [
  [/^Out of Memory/, "Raise --memory, or give --temp-dir more room."],
  [
    /No space left|quota exceeded|File too large/,
    "Free some space there. Scratch files go where --temp-dir says.",
  ],
  [
    /Maximum line size of 16000000/,
    "A stored record is too long to read back. Delete it there, or load into Parquet or DuckDB.",
  ],
  [/Could not set lock/, "Close the other program, or wait for it, and run this again."],
];

export function explain(cause: unknown): QueryError {
  const whole = messageOf(cause).replace(/^Failed to extract statements: /, "");
  const nextStep = NEXT_STEPS.find(([pattern]) => pattern.test(whole))?.[1];
  // A failed write in the background comes wrapped in JSON.
  const firstLine = whole
    .split("\n")[0]
    ?.replace(/^.*"exception_message":("(?:[^"\\]|\\.)*").*/, (_, text) => JSON.parse(text));
  const message = nextStep ? `${firstLine}\n${nextStep}` : whole;
  return new QueryError(message, {
    kind: KINDS.find(([opening]) => opening.test(message))?.[1],
    opening: OPENING.exec(message)?.[0],
    reason: message.replace(/\n+LINE \d+:.*/s, ""),
    cause,
  });
}
