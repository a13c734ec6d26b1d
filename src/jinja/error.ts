import { messageOf, UsageError } from "../errors.js";

export interface Place {
  file: string;
  line: number;
  macro?: string;
}

const CALLERS_SHOWN = 8;

/** A template is malformed or failed while it ran. The renderer adds each place that the error passes. */
export class TemplateError extends UsageError {
  override readonly name: string = "TemplateError";
  /** Where it happened, then each caller. */
  readonly trace: Place[] = [];

  constructor(
    readonly reason: string,
    options?: ErrorOptions,
  ) {
    super(reason, options);
  }

  static from(error: unknown): TemplateError {
    if (error instanceof TemplateError) return error;
    const overflowed = error instanceof RangeError && error.message.includes("call stack");
    const reason = overflowed ? "An expression or a value nests too deeply." : messageOf(error);
    return new TemplateError(reason, { cause: error });
  }

  at(place: Place): this {
    this.trace.push(place);
    const [origin = place, ...callers] = this.trace;
    const lines = callers.slice(0, CALLERS_SHOWN).map((caller) => `called from ${describe(caller)}`);
    if (callers.length > CALLERS_SHOWN) lines.splice(-1, 1, "...", `called from ${describe(place)}`);
    this.message = [`${origin.file}:${origin.line}: ${this.reason}`, ...lines].join("\n  ");
    return this;
  }
}

function describe({ file, line, macro }: Place): string {
  return `${file}:${line}${macro ? ` (macro ${macro})` : ""}`;
}

export function fail(reason: string): never {
  throw new TemplateError(reason);
}
