import { createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import pg from "pg";
import copyStreams from "pg-copy-streams";
import { codeOf, messageOf, UsageError } from "../../errors.js";
import {
  type Engine,
  exactInteger,
  type Result,
  type RowSink,
  type Value,
  type ValueKind,
} from "../../runtime/engine.js";
import { Queue } from "../../runtime/queue.js";
import { type Sql, sql } from "../../sql/sql.js";
import { withoutSecrets } from "../../text.js";
import { explain } from "./errors.js";

const { builtins } = pg.types;

const KINDS: Record<number, ValueKind> = {
  [builtins.INT2]: "integer",
  [builtins.INT4]: "integer",
  [builtins.INT8]: "integer",
  [builtins.NUMERIC]: "decimal",
  [builtins.FLOAT4]: "float",
  [builtins.FLOAT8]: "float",
  [builtins.BOOL]: "boolean",
  [builtins.DATE]: "date",
  [builtins.TIMESTAMP]: "timestamp",
  [builtins.TIMESTAMPTZ]: "timestamptz",
};

const TEXT_ARRAY = 1009;

const IN_FAILED_TRANSACTION = "25P02";

/** The driver's own parsers would turn dates into `Date`s in the host's zone. */
function parserFor(type: number): (text: string) => Value {
  if (KINDS[type] === "integer") return exactInteger;
  if (KINDS[type] === "float") return (text) => (Number.isFinite(Number(text)) ? Number(text) : text);
  if (KINDS[type] === "boolean" || type === TEXT_ARRAY) return pg.types.getTypeParser(type);
  return String;
}

export class PostgresEngine implements Engine {
  private readonly queue = new Queue();
  private lastFailure: unknown;

  private constructor(
    private readonly client: pg.Client,
    private readonly config: pg.ClientConfig,
    private readonly signal: AbortSignal | undefined,
  ) {}

  /** What the address or configuration leaves out comes from the `PG*` variables. */
  static async connect(address: string | pg.ClientConfig, signal?: AbortSignal): Promise<PostgresEngine> {
    const given = typeof address === "string" ? { connectionString: address } : address;
    const config = {
      fallback_application_name: "crivo",
      connectionTimeoutMillis: 30_000,
      keepAlive: true,
      ...given,
    };
    try {
      const client = new pg.Client({ ...config, types: { getTypeParser: parserFor } });
      // A dropped connection also fails the statement under way, which reports it.
      client.on("error", () => {});
      await client.connect();
      await client.query(
        "set timezone = 'UTC'; set datestyle = 'ISO'; set standard_conforming_strings = on; " +
          "set client_encoding = 'UTF8'; set extra_float_digits = 3",
      );
      return new PostgresEngine(client, config, signal);
    } catch (error) {
      const where = typeof address === "string" ? withoutSecrets(address) : `PostgreSQL at ${address.host}`;
      throw new UsageError(
        `Cannot connect to ${where}: ${messageOf(error)}. Check the address, the PG* variables and that the server is up.`,
      );
    }
  }

  query({ text }: Sql, sink?: RowSink): Promise<Result> {
    return this.enqueue(async () => {
      const config = { text, rowMode: "array" } as const;
      const last = sink ? await this.stream(config, sink) : lastOf(await this.client.query<Value[]>(config));
      const columns = columnsOf(last);
      return { columns, rows: last.rows, changed: columns.length === 0 ? (last.rowCount ?? 0) : 0 };
    });
  }

  /** Streams bytes into a `copy ... from stdin`, and returns the number of rows that the server took. */
  copyIn(statement: Sql, data: AsyncIterable<Uint8Array>): Promise<number> {
    return this.enqueue(async () => {
      const copy = this.client.query(copyStreams.from(statement.text));
      await pipeline(data, copy);
      return copy.rowCount;
    });
  }

  copyToCsv(query: Sql, path: string): Promise<void> {
    const statement = sql`copy (${query}) to stdout (format csv, header)`;
    return this.enqueue(() =>
      pipeline(this.client.query(copyStreams.to(statement.text)), createWriteStream(path)),
    );
  }

  /** An open transaction is rolled back. */
  async close(): Promise<void> {
    await this.client.end();
  }

  /** The driver keeps no rows for a query that has a listener for them. */
  private async stream(config: pg.QueryArrayConfig, sink: RowSink): Promise<pg.QueryResult> {
    let open: { result: pg.QueryResult; take: ReturnType<RowSink> } | undefined;
    const last = await new Promise<pg.QueryResult>((resolve, reject) => {
      // This protocol takes one statement only, so no second one can hide in a user's query.
      const query = this.client.query(
        new pg.Query({ ...config, queryMode: "extended" } as pg.QueryArrayConfig),
      );
      query.on("error", reject).on("end", (results) => resolve(lastOf(results)));
      query.on("row", (row, result) => {
        try {
          if (result && open?.result !== result) open = { result, take: sink(columnsOf(result)) };
          open?.take(row);
        } catch (error) {
          reject(error);
        }
      });
    });
    if (open?.result !== last) sink(columnsOf(last));
    return last;
  }

  private enqueue<T>(work: () => Promise<T>): Promise<T> {
    return this.queue.run(async () => {
      this.signal?.throwIfAborted();
      const cancel = (): void => void this.cancel().catch(() => {});
      this.signal?.addEventListener("abort", cancel);
      try {
        return await work();
      } catch (error) {
        this.signal?.throwIfAborted();
        // After work in the background fails, the next statement hears only that the transaction is over.
        if (codeOf(error) !== IN_FAILED_TRANSACTION || !this.lastFailure) this.lastFailure = explain(error);
        throw this.lastFailure;
      } finally {
        this.signal?.removeEventListener("abort", cancel);
      }
    });
  }

  /** The server does not notice a closed socket until its statement ends, so a second connection stops it. */
  private async cancel(): Promise<void> {
    const { processID } = this.client as unknown as { processID: number };
    const other = await PostgresEngine.connect(this.config);
    await other.query(sql`select pg_cancel_backend(${processID})`).finally(() => other.close());
  }
}

/** The driver gives a list for several statements, which its types do not say. */
function lastOf(results: pg.QueryResult): pg.QueryResult {
  return [results].flat().at(-1) ?? results;
}

function columnsOf({ fields }: pg.QueryResult): Result["columns"] {
  return fields.map(({ name, dataTypeID }) => ({ name, kind: KINDS[dataTypeID] ?? "other" }));
}
