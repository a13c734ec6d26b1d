import { RefusedError } from "../errors.js";

/** A refusal whose advice names a contract's settings. They do not apply to a referenced file, so `finding` stands apart. */
export class SettingsError extends RefusedError {
  constructor(
    readonly finding: string,
    advice: string,
    { separator = ". ", flag }: { separator?: string; flag?: RefusedError["flag"] } = {},
  ) {
    super(`${finding}${separator}${advice}`, { flag });
  }
}
