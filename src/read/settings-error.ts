import { type Refusal, type RefusalOptions, RefusedError } from "../errors.js";

/** A refusal whose advice names a contract's settings. It is of no use to whoever sent the file, so `finding` stands apart. */
export class SettingsError extends RefusedError {
  constructor(
    readonly finding: string,
    private readonly advice: string,
    { separator = ". ", ...options }: RefusalOptions & { separator?: string } = {},
  ) {
    super(`${finding}${separator}${advice}`, options);
  }

  override get refusal(): Refusal {
    const advice = this.advice.replace(/^./, (first) => first.toUpperCase());
    return { ...super.refusal, message: `${this.finding}.`, advice };
  }
}
