import { UsageError } from "./errors.js";
import type { RunOptions } from "./options.js";

const KINDS = {
  text: (value: unknown) => typeof value === "string",
  "true or false": (value: unknown) => typeof value === "boolean",
  "a number": (value: unknown) => typeof value === "number",
  "a list": Array.isArray,
  "text or a list of texts": (value: unknown) => [value].flat().every((each) => typeof each === "string"),
  "a function": (value: unknown) => typeof value === "function",
  "an AbortSignal": (value: unknown) => typeof (value as AbortSignal | null)?.throwIfAborted === "function",
  "a value": (value: unknown) => value !== null,
} satisfies Record<string, (value: unknown) => boolean>;

type Kind = keyof typeof KINDS;

/** What each option takes. The type checker keeps it complete. */
export type OptionKinds<Options> = Record<Exclude<keyof Options, keyof RunOptions>, Kind>;

const RUN_OPTIONS: Record<keyof RunOptions, Kind> = {
  memory: "text",
  tempDir: "text",
  signal: "an AbortSignal",
  onProgress: "a function",
};

/** Refuses a key that is not known, or a value of another kind: `dryrun: true` or `force: "no"` must not go on to publish. */
export function checkKeys(subject: string, given: unknown, kinds: Record<string, Kind>): void {
  if (typeof given !== "object" || given === null || Array.isArray(given))
    throw new UsageError(`${subject} takes an object with any of ${Object.keys(kinds).join(", ")}.`);
  for (const [key, value] of Object.entries(given)) {
    const kind = Object.hasOwn(kinds, key) ? kinds[key] : undefined;
    if (!kind)
      throw new UsageError(`${subject} has no option "${key}". It takes ${Object.keys(kinds).join(", ")}.`);
    if (value !== undefined && !KINDS[kind](value))
      throw new UsageError(
        `${subject}: "${key}" takes ${kind}; got ${value === null ? null : typeof value}.`,
      );
  }
}

/** Wraps a library function so that it first checks its options (the argument at `position`) and abort signal. */
export function withOptionChecks<Run extends (...args: never[]) => Promise<unknown>, Position extends number>(
  name: string,
  run: Run,
  position: Position,
  kinds: OptionKinds<NonNullable<Parameters<Run>[Position]>>,
): Run {
  return (async (...args: never[]) => {
    if (args.slice(position + 1).some((surplus) => surplus !== undefined))
      throw new UsageError(`${name}() got too many arguments. Give all options in one object.`);
    const options: RunOptions = args[position] ?? {};
    checkKeys(`${name}()`, options, { ...kinds, ...RUN_OPTIONS });
    options.signal?.throwIfAborted();
    return run(...args);
  }) as Run;
}
