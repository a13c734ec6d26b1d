import { UsageError } from "../errors.js";

/** How long to wait for a server, and how often to ask again. */
export interface RetryPolicy {
  /** Silence for this long, while connecting or afterwards, is a stall. */
  silenceMs: number;
  /** How many attempts in a row may fail without progress. */
  attempts: number;
  /** The first pause between attempts. It doubles each time. */
  delayMs: number;
  longestDelayMs: number;
}

export const DEFAULT_RETRY_POLICY: RetryPolicy = {
  silenceMs: 30_000,
  attempts: 4,
  delayMs: 500,
  longestDelayMs: 120_000,
};

/** A request that failed for good. */
export class HttpError extends UsageError {
  override readonly name: string = "HttpError";

  constructor(
    /** The address and what came back, without a next step, for a caller that knows a better one. */
    readonly problem: string,
    /** Set when the server refused with a status. */
    readonly status?: number,
    /** The start of that refusal's body. */
    readonly body: string = "",
  ) {
    super(`${problem}. Check the address and try again.`);
  }
}

/** Thrown by whoever reads a reply that is not what was asked for, such as a firewall's page. It is asked for again. */
export class BadReply extends Error {}

export function isTemporaryStatus(status: number): boolean {
  return status === 408 || status === 429 || (status >= 500 && status !== 501);
}

/** The pause after so many failed attempts in a row; longer where the server's `Retry-After` says so. */
export function pauseMs({ delayMs, longestDelayMs }: RetryPolicy, failures: number, retryAfter = ""): number {
  const asked = /^\d+$/.test(retryAfter) ? 1000 * Number(retryAfter) : Date.parse(retryAfter) - Date.now();
  return Math.min(longestDelayMs, Math.max(delayMs * 2 ** Math.max(0, failures - 1), asked || 0));
}
