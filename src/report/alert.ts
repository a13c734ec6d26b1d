import { UsageError } from "../errors.js";
import type { LoadResult } from "../gate/result.js";
import { HttpError } from "../http/retry.js";
import type { BuildResult } from "../models/result.js";
import type { RunOptions } from "../options.js";
import { alertBody } from "./alert-formats.js";
import { alertOf } from "./alert-message.js";

export interface Delivery {
  /** Also false when no alert was needed. */
  sent: boolean;
  /** Why an alert that was due did not arrive. */
  error?: string;
}

/** A webhook that is down must not hold up the job for long. */
const RETRY_POLICY = { silenceMs: 10_000, attempts: 4, longestDelayMs: 15_000 };

/** The address itself is the webhook's password, so no message repeats it. */
export function checkWebhook(url: string): void {
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url))
    throw new UsageError("--alert takes a webhook's address, which starts with https:// or http://.");
}

/** Posts to a webhook if the run needs a person's attention. A failed delivery is returned, never thrown. */
export async function sendAlert(
  url: string,
  result: LoadResult | BuildResult,
  { signal, onProgress }: RunOptions = {},
): Promise<Delivery> {
  checkWebhook(url);
  const alert = alertOf(result);
  if (!alert) return { sent: false };
  const request = {
    url,
    label: "The alert",
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(alertBody(url, alert)),
  };
  const { withHttp } = await import("../http/client.js");
  try {
    await withHttp({ signal, onProgress, retryPolicy: RETRY_POLICY }, (http) =>
      http.request(request, async () => {}),
    );
    return { sent: true };
  } catch (error) {
    const cause = signal?.aborted ? "interrupted" : "the request failed";
    const problem = error instanceof HttpError ? error.problem : `The alert: ${cause}`;
    return { sent: false, error: `${problem}. It was not delivered; check the webhook's address.` };
  }
}
