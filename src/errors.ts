export type LoadFlag = "--accept" | "--adopt" | "--encoding" | "--force";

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

/** `question` completes "Say ...", as in "where to load". */
export function noDestination(question: string, flag: "--on" | "--to"): UsageError {
  return new UsageError(`Say ${question} with ${flag} DEST, or set CRIVO_DEST.`);
}

export type RefusalCode =
  | "missing_columns"
  | "unexpected_columns"
  | "repeated_column"
  | "no_header"
  /** The rows do not form one table: a second header, rows above the header, another number of fields. */
  | "layout"
  | "encoding"
  /** A number, a date, a sheet or a list of records could be read in two ways. */
  | "ambiguous"
  | "empty"
  | "damaged"
  | "unsupported"
  | "too_large"
  /** The input could not be fetched, or changed while it was read. */
  | "unavailable"
  | "other";

/** Why an input was refused, in parts that a program can act on. */
export interface Refusal {
  code: RefusalCode;
  /** The input that was being read, if any. For a member of an archive, the archive. */
  file?: string;
  /** The columns at fault, if any. */
  columns: string[];
  /** For whoever sent the file. */
  message: string;
  /** For whoever owns the contract: the setting that would accept the file. */
  advice?: string;
}

export type RefusalOptions = ErrorOptions & { flag?: LoadFlag } & Partial<Pick<Refusal, "code" | "columns">>;

/** An input cannot be read as a whole. The destination stays as it was. */
export class RefusedError extends CrivoError {
  override readonly name: string = "RefusedError";
  readonly exitCode = 1;
  /** Set by the reader, as the error passes through it. */
  file: string | undefined;
  readonly #options: RefusalOptions;

  constructor(message: string, options: RefusalOptions = {}) {
    super(message, options);
    this.#options = options;
  }

  get refusal(): Refusal {
    const { code = "other", columns = [] } = this.#options;
    return { code, file: this.file, columns, message: this.message };
  }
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
