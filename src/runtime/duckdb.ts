import {
  type DuckDBConnection,
  type DuckDBDataChunk,
  DuckDBInstance,
  DuckDBTimestampTZValue,
  DuckDBTimestampValue,
  DuckDBTypeId,
  type DuckDBValueConverter,
  JsonDuckDBValueConverter,
  ResultReturnType,
} from "@duckdb/node-api";
import accessors from "@duckdb/node-api/lib/vectors/dataAccessors.js";
import { codeOf } from "../errors.js";
import type { RunOptions } from "../options.js";
import { type Sql, sql } from "../sql/sql.js";
import { explain } from "./duckdb-errors.js";
import {
  type Engine,
  exactInteger,
  type Result,
  type RowSink,
  type Value,
  type ValueKind,
} from "./engine.js";
import { Queue } from "./queue.js";

// The client's own decoder takes a cell's leading U+FEFF for a byte order mark, and drops it.
Object.assign(accessors, { textDecoder: new TextDecoder("utf-8", { ignoreBOM: true }) });

const SETTINGS: Record<string, string> = {
  autoinstall_known_extensions: "false",
  // Each file is read once or twice, and the system caches it already.
  enable_external_file_cache: "false",
  // A scan that reads ahead and a writer that is short of memory can wait on each other for good.
  read_ahead_depth: "0",
  async_threads: "0",
};

const KINDS: [ValueKind, RegExp][] = [
  ["integer", /^U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)$/],
  ["decimal", /^DECIMAL$/],
  ["float", /^(FLOAT|DOUBLE)$/],
  ["boolean", /^BOOLEAN$/],
  ["date", /^DATE$/],
  ["time", /^TIME$/],
  ["timestamptz", /^TIMESTAMP_TZ/],
  ["timestamp", /^TIMESTAMP/],
];

const toValue: DuckDBValueConverter<Value> = (value, type, converter) => {
  if (typeof value === "bigint") return exactInteger(value);
  // The client would print an instant in the host's zone.
  if (value instanceof DuckDBTimestampTZValue && value.isFinite)
    return `${new DuckDBTimestampValue(value.micros)}+00`;
  if (type.typeId === DuckDBTypeId.DECIMAL && value !== null) return String(value).replace(/^(-?)\./, "$10.");
  return JsonDuckDBValueConverter(value, type, converter);
};

/** The client's own conversion goes row by row, and asks DuckDB for the number of columns in each. */
function rowsOf(chunk: DuckDBDataChunk): Value[][] {
  const rows = Array.from({ length: chunk.rowCount }, (): Value[] => []);
  for (let column = 0; column < chunk.columnCount; column++) {
    const vector = chunk.getColumnVector(column);
    const { type } = vector;
    rows.forEach((row, index) => {
      const value = vector.getItem(index);
      row.push(typeof value === "string" ? value : toValue(value, type, toValue));
    });
  }
  return rows;
}

/** Opens a database file, or ":memory:", with no way to the network. */
export async function openDuckDb(
  path: string,
  settings: Record<string, string> = {},
): Promise<DuckDBInstance> {
  try {
    return await DuckDBInstance.create(path, { ...SETTINGS, ...settings });
  } catch (error) {
    throw explain(error);
  }
}

export class DuckDbEngine implements Engine {
  private constructor(
    private readonly instance: DuckDBInstance,
    private readonly connection: DuckDBConnection,
    private readonly options: RunOptions,
    private readonly queue: Queue,
  ) {}

  static async connect(
    instance: DuckDBInstance,
    options: RunOptions = {},
    queue: Queue = new Queue(),
  ): Promise<DuckDbEngine> {
    const engine = new DuckDbEngine(instance, await instance.connect(), options, queue);
    await engine.query(sql`set timezone = 'UTC'; set enable_progress_bar_print = false`);
    if (options.onProgress) await engine.query(sql`set enable_progress_bar = true`);
    return engine;
  }

  query(statement: Sql, sink?: RowSink): Promise<Result> {
    return this.queue.run(() => this.run(statement, sink));
  }

  /** Undoes, for this connection alone, any settings that change how DuckDB compares, sorts and computes. */
  async useDefaultSemantics(): Promise<void> {
    await this.query(sql`set session default_collation = ''; set session default_order = 'asc';
      set session default_null_order = 'nulls_last'; set session preserve_insertion_order = true;
      set session integer_division = false; set session ieee_floating_point_ops = true;
      set session old_implicit_casting = false; set session calendar = 'gregorian'`);
  }

  /** Works on a second connection, where a failure aborts no transaction of this one. The two take turns. */
  async apart<T>(work: (engine: Engine) => Promise<T>): Promise<T> {
    const engine = await DuckDbEngine.connect(this.instance, { signal: this.options.signal }, this.queue);
    return work(engine).finally(() => engine.close());
  }

  /** Reports the engine's own estimate of its progress while `work` runs. */
  async track<T>(task: string, work: () => Promise<T>): Promise<T> {
    const report = (done: number): void =>
      this.options.onProgress?.({ kind: "progress", task, done, total: 100 });
    const timer = setInterval(
      () => report(Math.min(99, Math.max(0, this.connection.progress.percentage))),
      100,
    );
    try {
      return await work();
    } finally {
      clearInterval(timer);
      report(100);
    }
  }

  /** Runs each statement even after an abort or a failure, for a caller that is on its way out. */
  async cleanUp(...statements: Sql[]): Promise<void> {
    await this.queue.idle;
    for (const { text } of statements) await this.connection.run(text).catch(() => {});
  }

  async close(): Promise<void> {
    await this.queue.idle;
    this.connection.closeSync();
  }

  private async run(statement: Sql, sink?: RowSink): Promise<Result> {
    const { signal } = this.options;
    signal?.throwIfAborted();
    // Polled, because an interrupt is lost when it comes before the statement starts.
    const watch = signal && setInterval(() => signal.aborted && this.connection.interrupt(), 50);
    try {
      const result = await this.connection[sink ? "stream" : "run"](statement.text);
      const columns = result.columnNames().map((name, index) => {
        const type = DuckDBTypeId[result.columnTypeId(index)];
        return { name, kind: KINDS.find(([, pattern]) => pattern.test(type))?.[0] ?? "other" };
      });
      const changed = result.returnType === ResultReturnType.CHANGED_ROWS ? result.rowsChanged : 0;
      if (!sink) return { columns, changed, rows: (await result.fetchAllChunks()).flatMap(rowsOf) };
      try {
        const take = sink(columns);
        for await (const chunk of result) for (const row of rowsOf(chunk)) take(row);
        return { columns, changed, rows: [] };
      } finally {
        result.closeSync();
      }
    } catch (error) {
      signal?.throwIfAborted();
      throw codeOf(error) ? error : explain(error);
    } finally {
      clearInterval(watch);
    }
  }
}
