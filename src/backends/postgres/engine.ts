import { createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import pg from "pg";
import copyStreams from "pg-copy-streams";
import { codeOf, inBackground } from "../../errors.js";
import {
  type Engine,
  exactInteger,
  type Result,
  type RowSink,
  selectValue,
  type Value,
  type ValueKind,
} from "../../runtime/engine.js";
import { Queue } from "../../runtime/queue.js";
import { type Sql, sql } from "../../sql/sql.js";
import { type Client, cancel, connect } from "./connection/connect.js";
import { type SessionOptions, setUpSession } from "./connection/session.js";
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
  [builtins.TIME]: "time",
  [builtins.TIMESTAMP]: "timestamp",
  [builtins.TIMESTAMPTZ]: "timestamptz",
};

const TEXT_ARRAY = 1009;

const IN_FAILED_TRANSACTION = "25P02";
/** The statement, such as `vacuum` or a procedure that commits, cannot run inside a transaction. */
const NEEDS_NO_TRANSACTION = /^(25001|2D000)$/;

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
  /** An error arrives before the state of the transaction does. That state is known again once this settles. */
  private recovery: Promise<unknown> | undefined;
  private role: string | undefined;

  private constructor(
    private readonly client: Client,
    /** Behind a pooler, the `set local` statements that start each transaction. */
    readonly localSettings: string | undefined,
    private readonly signal: AbortSignal | undefined,
  ) {}

  static async connect(
    url: string,
    signal?: AbortSignal,
    session: SessionOptions = {},
  ): Promise<PostgresEngine> {
    const client = await connect(url, { getTypeParser: parserFor }, signal);
    try {
      const engine = new PostgresEngine(client, await setUpSession(client, session), signal);
      engine.role = await selectValue<string>(engine, sql`select quote_ident(current_user)`);
      return engine;
    } catch (error) {
      await client.end();
      throw explain(error);
    }
  }

  query({ text }: Sql, sink?: RowSink): Promise<Result> {
    return this.enqueue(async () => {
      const last = await (sink ? this.withSettings(() => this.stream(text, sink)) : this.run(text));
      const columns = columnsOf(last);
      return { columns, rows: last.rows, changed: columns.length === 0 ? (last.rowCount ?? 0) : 0 };
    });
  }

  /** Streams bytes into a `copy ... from stdin`, and returns the number of rows that the server took. */
  copyIn(statement: Sql, data: AsyncIterable<Uint8Array>): Promise<number> {
    return this.enqueue(() =>
      this.withSettings(async () => {
        const copy = this.client.query(copyStreams.from(statement.text));
        await pipeline(data, copy);
        return copy.rowCount;
      }),
    );
  }

  copyToCsv(query: Sql, path: string): Promise<void> {
    const statement = sql`copy (${query}) to stdout (format csv, header)`;
    return this.enqueue(() =>
      this.withSettings(() =>
        pipeline(this.client.query(copyStreams.to(statement.text)), createWriteStream(path)),
      ),
    );
  }

  /** An open transaction is rolled back. */
  async close(): Promise<void> {
    await this.client.end();
  }

  /** The settings to make, if the next statement starts a transaction behind a pooler. */
  private async pendingSettings(): Promise<string | undefined> {
    await this.recovery;
    return this.client.getTransactionStatus() === "I" ? this.localSettings : undefined;
  }

  /** Statements sent together share a transaction, which a `begin` among them keeps open. */
  private async run(statements: string): Promise<pg.QueryResult> {
    const send = (text: string): Promise<pg.QueryResult> =>
      this.client.query<Value[]>({ text, rowMode: "array" }).then(lastOf);
    const settings = await this.pendingSettings();
    try {
      return await send(settings ? `${settings};${statements}` : statements);
    } catch (error) {
      if (settings && NEEDS_NO_TRANSACTION.test(codeOf(error) ?? "")) return send(statements);
      if (this.localSettings) this.recovery = inBackground(send(""));
      throw error;
    }
  }

  /** For a statement that must be sent alone. */
  private async withSettings<T>(work: () => Promise<T>): Promise<T> {
    const settings = await this.pendingSettings();
    if (!settings) return work();
    try {
      await this.client.query(`begin;${settings}`);
      const result = await work();
      await this.client.query("commit");
      return result;
    } catch (error) {
      // Not awaited: a copy that nobody reads any more would hold it up for good.
      this.recovery = inBackground(this.client.query("rollback"));
      throw error;
    }
  }

  /** The driver keeps no rows for a query that has a listener for them. */
  private async stream(text: string, sink: RowSink): Promise<pg.QueryResult> {
    let open: { result: pg.QueryResult; take: ReturnType<RowSink> } | undefined;
    const last = await new Promise<pg.QueryResult>((resolve, reject) => {
      // This protocol takes one statement only, so no second one can hide in a user's query.
      const query = this.client.query(
        new pg.Query({ text, rowMode: "array", queryMode: "extended" } as pg.QueryArrayConfig),
      );
      query.on("error", reject).on("end", (results) => resolve(lastOf(results)));
      query.on("row", (row, result) => {
        try {
          if (result && open?.result !== result) open = { result, take: sink(declaredColumnsOf(result)) };
          open?.take(row);
        } catch (error) {
          reject(error);
        }
      });
    });
    if (open?.result !== last) sink(declaredColumnsOf(last));
    return last;
  }

  private enqueue<T>(work: () => Promise<T>): Promise<T> {
    return this.queue.run(async () => {
      this.signal?.throwIfAborted();
      // The server does not notice a closed socket until its statement ends.
      const stop = (): void => void inBackground(cancel(this.client));
      this.signal?.addEventListener("abort", stop);
      try {
        return await work();
      } catch (error) {
        this.signal?.throwIfAborted();
        // After work in the background fails, the next statement hears only that the transaction is over.
        if (codeOf(error) !== IN_FAILED_TRANSACTION || !this.lastFailure)
          this.lastFailure = explain(error, this.role);
        throw this.lastFailure;
      } finally {
        this.signal?.removeEventListener("abort", stop);
      }
    });
  }
}

/** The driver gives a list for several statements, which its types do not say. */
function lastOf(results: pg.QueryResult): pg.QueryResult {
  return [results].flat().at(-1) ?? results;
}

function columnsOf({ fields }: pg.QueryResult): Result["columns"] {
  return fields.map(({ name, dataTypeID }) => ({ name, kind: KINDS[dataTypeID] ?? "other" }));
}

/** As `columnsOf`, with the digits of `numeric(p,s)`, which its modifier holds as `(p << 16 | s) + 4`. */
function declaredColumnsOf(result: pg.QueryResult): Result["columns"] {
  return columnsOf(result).map((column, index) => {
    const digits = (result.fields[index]?.dataTypeModifier ?? -1) - 4;
    if (column.kind !== "decimal" || digits < 0) return column;
    return { ...column, declared: { precision: digits >> 16, scale: digits & 0xffff } };
  });
}
