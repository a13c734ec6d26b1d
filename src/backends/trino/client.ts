import { setTimeout as sleep } from "node:timers/promises";
import { type Dispatcher, EnvHttpProxyAgent, request } from "undici";
import { messageOf, UsageError } from "../../errors.js";
import { pauseMs, type RetryPolicy } from "../../http/retry.js";
import type { Value } from "../../runtime/engine.js";
import type { TrinoTarget } from "./address.js";
import { errorFrom, type Failure } from "./errors.js";
import { SessionState } from "./session-state.js";
import { parseExactly } from "./values.js";

/** One reply to a statement. */
export interface Page {
  id: string;
  /** Where the next page is. The last page has none. */
  nextUri?: string;
  columns?: { name: string; type: string }[];
  data?: Value[][];
  /** Set for a statement that is no query. */
  updateType?: string;
  updateCount?: number;
  error?: Failure;
}

const RETRY: RetryPolicy = { silenceMs: 120_000, attempts: 9, delayMs: 50, longestDelayMs: 60_000 };

/** The protocol's "try again". After 502 or 504 the request may have arrived; after these it has not. */
const NOT_ARRIVED = [429, 503];
const BUSY = [...NOT_ARRIVED, 502, 504];

const dispatcher: Dispatcher = new EnvHttpProxyAgent({
  connectTimeout: RETRY.silenceMs,
  headersTimeout: RETRY.silenceMs,
  bodyTimeout: RETRY.silenceMs,
});

/** Speaks Trino's client protocol: https://trino.io/docs/current/develop/client-protocol.html */
export class TrinoClient {
  private readonly origin: string;
  private readonly authorization: string | undefined;
  private readonly session: SessionState;

  constructor(
    private readonly target: TrinoTarget,
    private readonly source: string,
  ) {
    const { host, port, tls, user, password, token } = target;
    if (token) this.authorization = `Bearer ${token}`;
    else if (password) this.authorization = `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;
    if (this.authorization && !tls)
      throw new UsageError(
        `A password or token goes to Trino only over TLS. Turn TLS on for ${host}:${port}.`,
      );
    this.origin = `${tls ? "https" : "http"}://${host}:${port}`;
    this.session = new SessionState(target);
  }

  /** Runs one statement. An abort, a failure or leaving the loop cancels it. */
  async *execute(statement: string, signal: AbortSignal | undefined): AsyncGenerator<Page> {
    signal?.throwIfAborted();
    let page = await this.fetchPage("POST", `${this.origin}/v1/statement`, statement);
    try {
      while (true) {
        if (page.error) throw errorFrom(page.error);
        yield page;
        if (!page.nextUri) return;
        // The server answers about once a second, rows or not, so an abort is soon seen.
        signal?.throwIfAborted();
        page = await this.fetchPage("GET", page.nextUri);
      }
    } finally {
      if (page.nextUri) await this.cancel(page.id);
    }
  }

  /** Ignores failures, since the cluster also ends a query whose pages nobody fetches. */
  async cancel(queryId: string): Promise<void> {
    await this.send("DELETE", `${this.origin}/v1/query/${queryId}`)
      .then(({ body }) => body.dump())
      .catch(() => {});
  }

  private async fetchPage(method: "POST" | "GET", url: string, statement?: string): Promise<Page> {
    const { host, port, user } = this.target;
    for (let attempt = 1; ; attempt++) {
      let reply: Dispatcher.ResponseData | undefined;
      try {
        reply = await this.send(method, url, statement);
        const text = await reply.body.text();
        if (reply.statusCode !== 200) throw new Error(`the server answered ${reply.statusCode}`);
        const page = parseExactly(text) as Page;
        this.session.update(reply.headers);
        return page;
      } catch (error) {
        // 200 stands also for a connection that broke before any status came.
        const status = reply?.statusCode ?? 200;
        if (status === 401 || status === 403)
          throw new UsageError(
            `Trino at ${host}:${port} did not let ${user} in. Check TRINO_PASSWORD or TRINO_TOKEN.`,
          );
        // A page may be fetched twice, but a statement that may have arrived is never sent again.
        const mayRetry =
          method === "GET" ? status === 200 || BUSY.includes(status) : NOT_ARRIVED.includes(status);
        if (!mayRetry || attempt === RETRY.attempts)
          throw new UsageError(
            `Cannot reach Trino at ${host}:${port}: ${messageOf(error)}. Check the address and that the cluster is up.`,
          );
        await sleep(pauseMs(RETRY, attempt, String(reply?.headers["retry-after"] ?? "")));
      }
    }
  }

  private send(method: string, url: string, body?: string): Promise<Dispatcher.ResponseData> {
    const headers = {
      ...(method === "POST" && this.session.headers()),
      // The server chooses the address of the next page, which behind a proxy may lack TLS.
      authorization: url.startsWith("https:") ? this.authorization : undefined,
      "content-type": "text/plain; charset=utf-8",
      "x-trino-user": this.target.user,
      "x-trino-source": this.source,
      "x-trino-time-zone": "UTC",
      "x-trino-language": "en-US",
      // Without this, times are cut to milliseconds.
      "x-trino-client-capabilities": "PARAMETRIC_DATETIME",
    };
    return request(url, { dispatcher, method, headers, body });
  }
}
