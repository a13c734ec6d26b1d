import type { Executor, Rows } from "../../database/executor.js";
import type { Workspace } from "../../runtime/workspace.js";
import { id, type Sql, sql } from "../../sql/sql.js";
import { TrinoCluster } from "./cluster.js";
import { trinoDialect } from "./dialect.js";
import { openTable } from "./table.js";
import { fromCluster, toCluster } from "./transfer.js";

export async function withTrinoExecutor<T>(
  address: string,
  names: "schema" | "table",
  workspace: Workspace,
  work: (executor: Executor) => Promise<T>,
): Promise<T> {
  const cluster = await TrinoCluster.open(address, names, workspace.options.signal);
  return work(trinoExecutor(cluster, workspace)).finally(() => cluster.close());
}

/** Runs the gate's SQL in the cluster, with scratch tables for what one statement hands to the next. */
export function trinoExecutor(cluster: TrinoCluster, workspace: Workspace): Executor {
  const { engine } = cluster;
  const { onProgress } = workspace.options;

  /** The columns of `validated` that the queries read, evaluated once. */
  async function materialize(validated: Sql, queries: readonly Sql[]): Promise<Sql> {
    const { columns } = await engine.query(sql`select * from (${validated}) as dq_validated limit 0`);
    const text = queries.map((query) => query.text).join(" ");
    const isRead = (name: string): boolean =>
      !name.startsWith("dq_") || new RegExp(`\\b${name}\\b`).test(text);
    const read = columns.filter(({ name }) => isRead(name)).map(({ name }) => id(name));
    return sql`select * from ${await cluster.keep(sql`select ${read} from (${validated}) as dq_validated`)}`;
  }

  /** Runs a query of `dq_n` once, and returns a query for its rows; nothing if it has none. */
  async function keptNumbers(query: Sql): Promise<Sql | undefined> {
    const numbers = sql`select dq_n from ${await cluster.keep(query)}`;
    const { rows } = await engine.query(sql`${numbers} limit 1`);
    return rows.length === 0 ? undefined : numbers;
  }

  return {
    engine,
    dialect: trinoDialect,
    isEmbedded: false,
    fromEmbedded: (query, columns) => toCluster(cluster, workspace, query, columns),
    toEmbedded: (query, columns) => fromCluster(cluster, workspace, query, columns),
    openTable: (address) => openTable(cluster, address),
    keep: (query) => cluster.keep(query),

    async rowSet(query): Promise<Sql | undefined> {
      const numbers = await keptNumbers(query);
      return numbers && sql`(dq_n in (${numbers}))`;
    },

    repeatedRows: (query) =>
      keptNumbers(sql`with dq_digests as (${query}) select dq_n from dq_digests
        where digest in (select digest from dq_digests where digest is not null group by digest having count(*) > 1)`),

    async split(validated, main, sides): Promise<{ main: Rows; sides: typeof sides }> {
      // Other catalogs lack some of a contract's types.
      const rows = cluster.isIceberg
        ? await materialize(validated, [main, ...Object.values<Sql>(sides)])
        : validated;
      const clause = sql`validated as (${rows})`;
      const relations = Object.entries<Sql>(sides).map(([name, query]) => [
        name,
        sql`(with ${clause} ${query})`,
      ]);
      return { main: { with: clause, select: main }, sides: Object.fromEntries(relations) };
    },

    async track<T>(task: string, work: () => Promise<T>): Promise<T> {
      onProgress?.({ kind: "progress", task, done: 0, total: 1 });
      return work().finally(() => onProgress?.({ kind: "progress", task, done: 1, total: 1 }));
    },
  };
}
