export type LoadFlag = "--accept" | "--encoding" | "--force";

/** An error that the user can fix. Its message names the cause and the next step, so no stack is shown. */
export abstract class CrivoError extends Error {
  abstract readonly exitCode: 1 | 2;
  /** The flag of `crivo load` that the message offers, so that a command without it can say where it belongs. */
  readonly flag: LoadFlag | undefined;

  constructor(message: string, options?: ErrorOptions & { flag?: LoadFlag }) {
    super(message, options);
    this.flag = options?.flag;
  }
}

/** The command, contract, project or connection is wrong. */
export class UsageError extends CrivoError {
  override readonly name: string = "UsageError";
  readonly exitCode = 2;
}

/** An input cannot be read as a whole. The destination stays as it was. */
export class RefusedError extends CrivoError {
  override readonly name: string = "RefusedError";
  readonly exitCode = 1;
}

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system or database error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}

/** For `.catch`: turns a missing file into `undefined`, and rethrows any other error. */
export function ifMissing(error: unknown): undefined {
  if (codeOf(error) === "ENOENT") return undefined;
  throw error;
}

/** Marks work that is awaited later, so that failing early is not an unhandled rejection. */
export function inBackground<T>(work: Promise<T>): Promise<T> {
  work.catch(() => {});
  return work;
}
