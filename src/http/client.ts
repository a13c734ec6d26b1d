import { setMaxListeners } from "node:events";
import { unescape as percentDecoded } from "node:querystring";
import { setTimeout as sleep } from "node:timers/promises";
import { type Dispatcher, EnvHttpProxyAgent, request } from "undici";
import { CrivoError, codeOf, messageOf, UsageError } from "../errors.js";
import { notify, type RunOptions } from "../options.js";
import { VERSION } from "../package.js";
import { plural, withoutSecrets } from "../text.js";
import { following } from "./redirects.js";
import {
  BadReply,
  DEFAULT_RETRY_POLICY,
  HttpError,
  isTemporaryStatus,
  pauseMs,
  type RetryPolicy,
} from "./retry.js";
import { Streams } from "./streams.js";

export interface HttpOptions extends Pick<RunOptions, "signal" | "onProgress"> {
  /** Sent with every request. Names are in lower case. */
  headers?: Record<string, string>;
  retryPolicy?: Partial<RetryPolicy>;
  /** The most requests under way at once. Default: 4. */
  streams?: number;
}

export interface Request {
  /** A user and password in it are sent as Basic authentication. */
  url: string;
  /** How messages name it. Default: the address without its password and query. */
  label?: string;
  method?: string;
  /** Names are in lower case. A function is asked at each attempt. */
  headers?: Record<string, string> | (() => Promise<Record<string, string>>);
  /** Headers that a redirect to another origin must not carry. Asked at each attempt. */
  secretHeaders?(): Record<string, string> | Promise<Record<string, string>>;
  body?: string;
  /** Statuses that go to the reader, beside 2xx. */
  accept?: readonly number[];
  /** Grows while attempts get somewhere. Such an attempt does not count as a failure. */
  progress?(): number;
}

export type Reply = Dispatcher.ResponseData;

const STALLS = ["UND_ERR_CONNECT_TIMEOUT", "UND_ERR_HEADERS_TIMEOUT", "UND_ERR_BODY_TIMEOUT"];
const MAX_TEXT_BYTES = 256e6;

/** Lends a client, and afterwards stops whatever it still has under way. */
export async function withHttp<T>(options: HttpOptions, work: (http: HttpClient) => Promise<T>): Promise<T> {
  const http = new HttpClient(options);
  return work(http).finally(() => http.close());
}

/** Requests that retry, follow redirects, and go through the proxies of `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`. */
export class HttpClient {
  private readonly retryPolicy: RetryPolicy;
  private readonly agent: Dispatcher;
  private readonly streams: Streams;
  private readonly closing = new AbortController();
  private readonly signal: AbortSignal;

  constructor(readonly options: HttpOptions) {
    const given = Object.entries(options.retryPolicy ?? {}).filter(([, value]) => value !== undefined);
    this.retryPolicy = { ...DEFAULT_RETRY_POLICY, ...Object.fromEntries(given) };
    const timeout = this.retryPolicy.silenceMs;
    this.agent = new EnvHttpProxyAgent({
      connectTimeout: timeout,
      headersTimeout: timeout,
      bodyTimeout: timeout,
    });
    this.streams = new Streams(options.streams ?? 4);
    this.signal = AbortSignal.any([this.closing.signal, ...(options.signal ? [options.signal] : [])]);
    setMaxListeners(0, this.signal);
  }

  /**
   * Returns what `read` makes of the reply. Asks again after a broken connection, a stall, 408, 429, 5xx,
   * or a `BadReply` from `read`; any other status is an `HttpError` at once.
   */
  async request<T>(wanted: Request, read: (reply: Reply) => Promise<T>): Promise<T> {
    const label = wanted.label ?? withoutSecrets(wanted.url);
    if (!/^https?:/i.test(wanted.url) || !URL.canParse(wanted.url))
      throw new UsageError(`${label} is no web address. Give one that starts with https:// or http://.`);
    return this.streams.run((requeue) => this.persist(wanted, label, read, requeue));
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.agent.destroy();
  }

  private async persist<T>(
    wanted: Request,
    label: string,
    read: (reply: Reply) => Promise<T>,
    requeue: () => Promise<void>,
  ): Promise<T> {
    let furthest = wanted.progress?.() ?? 0;
    for (let failures = 0; ; await requeue()) {
      try {
        return await this.attempt(wanted, read);
      } catch (error) {
        this.signal.throwIfAborted();
        const cause = this.causeOf(error);
        const { status, body, retryAfter }: Partial<Refusal> = error instanceof Refusal ? error : {};
        if (status && !isTemporaryStatus(status)) throw new HttpError(`${label}: ${cause}`, status, body);
        const reached = wanted.progress?.() ?? 0;
        failures = reached > furthest ? 0 : failures + 1;
        furthest = Math.max(furthest, reached);
        if (failures >= this.retryPolicy.attempts)
          throw new HttpError(`${label}: ${cause}, after ${plural(failures, "attempt")}`, status, body);
        const pause = pauseMs(this.retryPolicy, failures, retryAfter);
        notify(this.options, `${label}: ${cause}. Trying again in ${Math.ceil(pause / 1000)} s.`);
        await sleep(pause, undefined, { signal: this.signal }).catch(() => this.signal.throwIfAborted());
      }
    }
  }

  private async attempt<T>(wanted: Request, read: (reply: Reply) => Promise<T>): Promise<T> {
    this.signal.throwIfAborted();
    const { url, method = "GET", body, accept } = wanted;
    const { username, password } = new URL(url);
    const credentials = Buffer.from(percentDecoded(`${username}:${password}`)).toString("base64");
    const secrets = (await wanted.secretHeaders?.()) ?? {};
    const headers = {
      "user-agent": `crivo/${VERSION}`,
      "accept-encoding": "identity",
      ...((username || password) && { authorization: `Basic ${credentials}` }),
      ...this.options.headers,
      ...secrets,
      ...(typeof wanted.headers === "function" ? await wanted.headers() : wanted.headers),
    };
    let reply: Reply | undefined;
    try {
      // A redirect may turn a POST into a GET, whose 200 says nothing.
      const dispatcher = method === "POST" ? this.agent : following(this.agent, url, Object.keys(secrets));
      reply = await request(url, { dispatcher, signal: this.signal, method, headers, body });
      // Whoever reads the body gets its errors; one that comes earlier or later must not end the process.
      reply.body.on("error", () => {});
      if (reply.statusCode < 300 || accept?.includes(reply.statusCode)) return await read(reply);
      const text = await textOf(reply, 1 << 16).catch(() => "");
      throw new Refusal(reply.statusCode, text, headerOf(reply, "retry-after"));
    } catch (error) {
      if (STALLS.includes(codeOf(error) ?? "") && this.streams.noteStall())
        notify(
          this.options,
          `The server keeps stalling: going on with ${plural(this.streams.limit, "stream")}.`,
        );
      throw error;
    } finally {
      reply?.body.destroy();
    }
  }

  /** The network's or the server's fault, in words. Anything else, such as a full disk, is thrown on. */
  private causeOf(error: unknown): string {
    if (error instanceof BadReply) return error.message;
    const code = codeOf(error);
    if (error instanceof CrivoError || !code || /^E(NOSPC|DQUOT|ACCES|ROFS|NOENT)$/.test(code)) throw error;
    if (STALLS.includes(code)) return `the server was silent for ${this.retryPolicy.silenceMs / 1000} s`;
    return `the connection failed (${messageOf(error)})`;
  }
}

class Refusal extends BadReply {
  constructor(
    readonly status: number,
    readonly body: string,
    readonly retryAfter: string | undefined,
  ) {
    super(`the server answered ${status}`);
  }
}

export function headerOf({ headers }: Reply, name: string): string | undefined {
  return [headers[name]].flat()[0];
}

/** The body as UTF-8 text. */
export async function textOf({ body }: Reply, maxBytes: number = MAX_TEXT_BYTES): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > maxBytes) throw new BadReply(`the reply is longer than ${plural(maxBytes, "byte")}`);
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}
