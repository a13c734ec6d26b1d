import { CrivoError, codeOf, messageOf } from "../errors.js";
import { painterFor, printableLines } from "../report/terminal.js";

export class Interrupted extends Error {
  constructor(readonly exitCode: number) {
    super("Interrupted. What was not yet committed is discarded.");
  }
}

const FREE_SPACE = "Free some space, or point --temp-dir at a larger disk.";
const NEXT_STEPS: Record<string, string> = {
  ENOSPC: FREE_SPACE,
  EDQUOT: FREE_SPACE,
  EFBIG: FREE_SPACE,
  EACCES: "Check the file's permissions.",
  EPERM: "Check the file's permissions.",
  EROFS: "Choose a folder that can be written.",
};

export function printError(message: string): void {
  process.stderr.write(`${painterFor(process.stderr)("red", "error:")} ${printableLines(message)}\n`);
}

/** Adjusts the argument parser's message: it hides an option's value, and explains --on and --to. */
export function usageMessage(text: string): string {
  return (
    text
      // The value of a mistyped option may be a password or a webhook's address.
      .replace(/(unknown option '[^=\n]*)=.*'/, "$1'")
      .replace(
        /(unknown option '--(on|to)').*/s,
        "$1\n(load and replay write --to DEST; check, sql, quarantine, recipe and report work --on DEST.)\n",
      )
  );
}

/** Prints why a command failed, and returns its exit code. Only CRIVO_DEBUG shows a stack. */
export function reportError(error: unknown): number {
  if (process.env.CRIVO_DEBUG) console.error(error);
  const cause = error instanceof Error && error.cause instanceof Interrupted ? error.cause : error;
  const isExpected = cause instanceof CrivoError || cause instanceof Interrupted;
  const isSystemError = cause instanceof Error && "syscall" in cause;
  const nextStep = isSystemError
    ? (NEXT_STEPS[codeOf(cause) ?? ""] ?? "Check the path.")
    : "This is a fault in crivo; CRIVO_DEBUG=1 shows where.";
  const message = isExpected ? cause.message : `${messageOf(cause)}\n${nextStep}`;
  printError(message);
  if (process.argv.includes("--json")) console.log(JSON.stringify({ status: "error", error: message }));
  return isExpected ? cause.exitCode : 2;
}
