import type { Engine, Result, RowSink } from "../../runtime/engine.js";
import { Queue } from "../../runtime/queue.js";
import { decimalDigits } from "../../sql/column-type.js";
import type { Sql } from "../../sql/sql.js";
import type { TrinoTarget } from "./address.js";
import { TrinoClient } from "./client.js";
import { statementsOf } from "./statements.js";
import { kindOf, toValue } from "./values.js";

/** One session in Trino: a `set session` or `use` holds for the statements after it. */
export class TrinoEngine implements Engine {
  private readonly queue = new Queue();
  private readonly client: TrinoClient;

  /** `source` is what the cluster's list of queries shows. */
  constructor(
    target: TrinoTarget,
    private readonly signal?: AbortSignal,
    source = "crivo",
  ) {
    this.client = new TrinoClient(target, source);
  }

  query(statement: Sql, sink?: RowSink): Promise<Result> {
    return this.enqueue(statement, this.signal, sink);
  }

  /** Runs each statement even after an abort, and ignores failures. */
  async cleanUp(...statements: Sql[]): Promise<void> {
    for (const statement of statements) await this.enqueue(statement, undefined).catch(() => {});
  }

  cancel(queryId: string): Promise<void> {
    return this.client.cancel(queryId);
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
    const result: Result = { columns: [], rows: [], changed: 0 };
    let take: ReturnType<RowSink> | undefined;
    for await (const page of this.client.execute(statement, signal)) {
      result.changed = page.updateCount ?? result.changed;
      if (page.updateType || !page.columns) continue;
      result.columns = page.columns.map(({ name, type }) => ({ name, kind: kindOf(type) }));
      const types = page.columns.map(({ type }) => type.replace(" ", ""));
      take ??=
        sink?.(
          result.columns.map((column, index) => ({ ...column, declared: decimalDigits(types[index] ?? "") })),
        ) ?? ((row) => result.rows.push(row));
      for (const row of page.data ?? [])
        take(result.columns.map(({ kind }, index) => toValue(row[index] ?? null, kind)));
    }
    return result;
  }
}
