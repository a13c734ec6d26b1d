import type { Rows } from "../../database/store.js";
import type { Executor } from "../../gate/executor.js";
import type { RunOptions } from "../../options.js";
import type { Cluster } from "../../runtime/cluster.js";
import { id, type Sql, sql } from "../../sql/sql.js";

/** Judges rows where they are, keeping what each statement found in a scratch table. */
export function clusterExecutor(cluster: Cluster, { onProgress }: RunOptions): Executor {
  const { engine, dialect } = cluster;

  /** The columns of `judged` that the queries read, evaluated once. */
  async function settled(judged: Sql, queries: readonly Sql[]): Promise<Sql> {
    const { columns } = await engine.query(sql`select * from (${judged}) as dq_judged limit 0`);
    const text = queries.map((query) => query.text).join(" ");
    const isRead = (name: string): boolean =>
      !name.startsWith("dq_") || new RegExp(`\\b${name}\\b`).test(text);
    const read = columns.filter(({ name }) => isRead(name)).map(({ name }) => id(name));
    return sql`select * from ${await cluster.keep(sql`select ${read} from (${judged}) as dq_judged`)}`;
  }

  return {
    engine,
    dialect,
    keep: (query) => cluster.keep(query),

    async rowSet(query): Promise<Sql | undefined> {
      const numbers = await cluster.keep(query);
      const { rows } = await engine.query(sql`select 1 from ${numbers} limit 1`);
      return rows.length === 0 ? undefined : sql`(dq_n in (select dq_n from ${numbers}))`;
    },

    // Counting first leaves few rows for the window, which holds its rows in memory.
    duplicatePairs: (query) => sql`with dq_digests as (${query})
      select dq_n, min(dq_n) over (partition by digest) as dq_before from dq_digests
      where digest in (select digest from dq_digests where digest is not null group by digest having count(*) > 1)`,

    async split(judged, main, sides): Promise<{ main: Rows; sides: typeof sides }> {
      const rows = cluster.keepsEveryType
        ? await settled(judged, [main, ...Object.values<Sql>(sides)])
        : judged;
      const clause = sql`judged as (${rows})`;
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
