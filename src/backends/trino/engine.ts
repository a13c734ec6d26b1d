import { setTimeout as sleep } from "node:timers/promises";
import { BasicAuth, type QueryResult, Trino } from "trino-client";
import { messageOf, UsageError } from "../../errors.js";
import { type Engine, QueryError, type Result, type RowSink, type Value } from "../../runtime/engine.js";
import { Queue } from "../../runtime/queue.js";
import type { Sql } from "../../sql/sql.js";
import type { TrinoTarget } from "./address.js";
import { kindOf, parseExactly, toValue } from "./values.js";

type Page = QueryResult & { updateCount?: number; updateType?: string };
type Send = (request: { method?: string }) => Promise<Page>;

/** The protocol's ways of saying "ask again". */
const BUSY = [429, 502, 503, 504];
const ATTEMPTS = 9;
const REQUEST_TIMEOUT_MS = 120_000;

const LOST_NODE = /^(REMOTE_|PAGE_TRANSPORT_|TOO_MANY_REQUESTS_FAILED|NO_NODES_AVAILABLE|SERVER_S)/;

const TOKEN = /'[^']*'|"[^"]*"|--.*|\/\*[\s\S]*?\*\/|[^'";/-]+|[\s\S]/g;

/** Trino takes one statement at a time, with no semicolon. */
export function statementsOf(text: string): string[] {
  const statements = [""];
  for (const [token] of text.matchAll(TOKEN)) {
    if (token === ";") statements.push("");
    else statements[statements.length - 1] += token;
  }
  return statements.filter((statement) => firstWords(statement) !== "");
}

/** A statement from its first word on. */
function firstWords(statement: string): string {
  return statement.replace(/^(?:[\s(]|--.*|\/\*[\s\S]*?\*\/)+/, "");
}

/** The official client, with exact integers, errors that throw, retries and cancelling. */
export class TrinoEngine implements Engine {
  private readonly queue = new Queue();
  private readonly trino: Trino;
  private onPage: (page: Page) => void = () => {};

  /** `source` is what the cluster's list of queries shows. */
  constructor(
    private readonly target: TrinoTarget,
    private readonly signal?: AbortSignal,
    source = "crivo",
  ) {
    const { host, port, tls, user, password, token, catalog, schema, session = {} } = target;
    if (!tls && (password ?? token))
      throw new UsageError(
        `A password or token goes to Trino only over TLS. Turn TLS on for ${host}:${port}.`,
      );
    this.trino = Trino.create({
      server: `${tls ? "https" : "http"}://${host}:${port}`,
      source,
      catalog,
      schema,
      session: Object.fromEntries(
        Object.entries(session).map(([key, value]) => [key, encodeURIComponent(value)]),
      ),
      auth: password === undefined ? undefined : new BasicAuth(user, password),
      extraHeaders: {
        "X-Trino-User": user,
        "X-Trino-Time-Zone": "UTC",
        "X-Trino-Language": "en-US",
        // Without this, times are cut to milliseconds.
        "X-Trino-Client-Capabilities": "PARAMETRIC_DATETIME",
        "Content-Type": "text/plain; charset=utf-8",
        ...(token && { Authorization: `Bearer ${token}` }),
      },
    });
    // The client has no hooks, but all its requests go through this one method.
    const { client } = this.trino as unknown as { client: { request: Send } };
    const send = client.request.bind(client);
    client.request = (request) => this.request(send, request);
  }

  query(statement: Sql, sink?: RowSink): Promise<Result> {
    return this.enqueue(statement, this.signal, sink);
  }

  /** Runs each statement even after an abort or a failure, for a caller that is on its way out. */
  async cleanUp(...statements: Sql[]): Promise<void> {
    for (const statement of statements) await this.enqueue(statement, undefined).catch(() => {});
  }

  async cancel(queryId: string): Promise<void> {
    await this.trino.cancel(queryId).catch(() => {});
  }

  async close(): Promise<void> {
    await this.queue.idle;
  }

  private enqueue({ text }: Sql, signal: AbortSignal | undefined, sink?: RowSink): Promise<Result> {
    return this.queue.run(async () => {
      let last: Result = { columns: [], rows: [], changed: 0 };
      for (const statement of statementsOf(text)) last = await this.run(statement, signal, sink);
      return last;
    });
  }

  private async run(statement: string, signal: AbortSignal | undefined, sink?: RowSink): Promise<Result> {
    signal?.throwIfAborted();
    const result: Result = { columns: [], rows: [], changed: 0 };
    let last: Page | undefined;
    let take: ReturnType<RowSink> | undefined;
    // The server answers about once a second, rows or not, which is how soon an abort is seen.
    this.onPage = (page) => {
      last = page;
      if (page.nextUri) signal?.throwIfAborted();
      if (page.error) throw refusal(page.error);
      result.changed = page.updateCount ?? result.changed;
      if (page.updateType) return;
      result.columns =
        page.columns?.map(({ name, type }) => ({ name, kind: kindOf(type) })) ?? result.columns;
      if (page.columns) take ??= sink?.(result.columns) ?? ((row) => result.rows.push(row));
      for (const row of (page.data ?? []) as Value[][])
        take?.(result.columns.map(({ kind }, index) => toValue(row[index] ?? null, kind)));
    };
    try {
      for await (const _ of await this.trino.query(statement));
      return result;
    } catch (error) {
      if (last?.nextUri) await this.cancel(last.id);
      throw error;
    }
  }

  private async request(send: Send, request: Parameters<Send>[0]): Promise<Page> {
    const settings = {
      timeout: REQUEST_TIMEOUT_MS,
      maxRedirects: 0,
      responseType: "text",
      transformResponse: [],
    };
    for (let attempt = 1; ; attempt++) {
      let page: Page;
      try {
        const body = String(await send({ ...request, ...settings }));
        if (request.method === "DELETE") return { id: "" };
        page = parseExactly(body) as Page;
      } catch (error) {
        const { response } = error as { response?: { status: number; data: string } };
        // A page may be fetched twice, but a statement that may have arrived is never sent again.
        const mayRetry =
          request.method === undefined
            ? !response || BUSY.includes(response.status)
            : response?.status === 503 || response?.status === 429;
        if (!mayRetry || attempt === ATTEMPTS) throw this.unreachable(error, response?.status);
        await sleep(25 * 2 ** attempt);
        continue;
      }
      this.onPage(page);
      return page;
    }
  }

  /** Keeps no cause, since the client's errors hold the password. */
  private unreachable(error: unknown, status: number | undefined): UsageError {
    const { host, port, user } = this.target;
    return new UsageError(
      status === 401 || status === 403
        ? `Trino at ${host}:${port} did not let ${user} in. Check TRINO_PASSWORD or TRINO_TOKEN.`
        : `Cannot reach Trino at ${host}:${port}: ${messageOf(error)}. Check the address and that the cluster is up.`,
    );
  }
}

function refusal({ errorName, message }: NonNullable<Page["error"]>): UsageError {
  return LOST_NODE.test(errorName)
    ? new UsageError(`Trino lost a node (${errorName}). Run this again when the cluster is steady.`)
    : new QueryError(message, { kind: /^line \d+:\d+:/.test(message) ? "statement" : "other" });
}

/** Trino has no read-only session, but a statement's first word says whether it can write. */
export function readOnly(engine: Engine): Engine {
  const READS = /^(select|with|values|table|show|describe|desc|explain(?![\s\S]*\banalyze\b))\b/i;
  return {
    close: () => engine.close(),
    async query(statement, sink): Promise<Result> {
      if (statementsOf(statement.text).every((each) => READS.test(firstWords(each))))
        return engine.query(statement, sink);
      throw new QueryError(
        "This connection is read-only: it takes select, with, show, describe and explain.",
      );
    },
  };
}
