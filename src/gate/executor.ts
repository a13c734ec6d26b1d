import { clusterExecutor } from "../backends/trino/executor.js";
import type { Rows } from "../database/store.js";
import { type Engine, selectValue } from "../runtime/engine.js";
import type { Workspace } from "../runtime/workspace.js";
import type { Dialect } from "../sql/dialect.js";
import { duckdbDialect, readParquet, SCRATCH_FORMAT } from "../sql/duckdb-dialect.js";
import { firstOf, id, type Sql, sql } from "../sql/sql.js";

/** The engine in which rows are judged, and its ways of keeping what one statement found for the next. */
export interface Executor {
  engine: Engine;
  dialect: Dialect;
  /** Runs a query once, and returns a relation with its rows. */
  keep(query: Sql): Promise<Sql>;
  /** A condition that holds for the rows whose `dq_n` the query returns; nothing if it returns none. */
  rowSet(query: Sql, rowCount: number): Promise<Sql | undefined>;
  /** From a query's `dq_n` and `digest`: each row with its `dq_before`, another row, where both have the same digest. */
  duplicatePairs(query: Sql): Sql;
  /**
   * Evaluates `judged` once, so that no row can get two verdicts, for several queries that read it by that name.
   * They only filter and project: an aggregate among them would make DuckDB hold all the rows.
   * The main query runs when the caller uses its rows; after that, each side query's rows are in its relation.
   */
  split<Side extends string>(
    judged: Sql,
    main: Sql,
    sides: Record<Side, Sql>,
  ): Promise<{ main: Rows; sides: Record<Side, Sql> }>;
  track<T>(task: string, work: () => Promise<T>): Promise<T>;
}

/** DuckDB copies a constant for every 2,048 rows, so a set of rows is cut into pieces of this many bits. */
const PIECE_ROWS = 1 << 18;

export function executorOf(workspace: Workspace): Executor {
  return workspace.cluster
    ? clusterExecutor(workspace.cluster, workspace.options)
    : duckdbExecutor(workspace);
}

export function duckdbExecutor({ duckdb, scratch }: Workspace): Executor {
  let count = 0;
  return {
    engine: duckdb,
    dialect: duckdbDialect,

    track: (task, work) => duckdb.track(task, work),

    // A file, because a temporary table would not outlast the rollback of a tripped run.
    async keep(query): Promise<Sql> {
      const path = scratch.path("kept.parquet");
      await duckdb.query(sql`copy (${query}) to ${path} (${SCRATCH_FORMAT})`);
      return sql`(from ${readParquet([path])})`;
    },

    // A bit for each row, where a join would cost more and lose the rows' order.
    async rowSet(query, rowCount): Promise<Sql | undefined> {
      const name = `dq_rows_${++count}`;
      const n = sql`cast(dq_n as integer)`;
      const pieces = sql`getvariable(${name})`;
      const bit = sql`${n} & ${PIECE_ROWS - 1}`;
      const present = await selectValue<number[] | null>(
        duckdb,
        sql`set variable ${id(name)} = (select list({'piece': piece, 'bits': bits} order by piece) from (
              select ${n} // ${PIECE_ROWS} as piece, bitstring_agg(${bit}, 0, ${Math.min(rowCount, PIECE_ROWS)}) as bits from (${query}) group by 1));
            select [entry.piece for entry in ${pieces}]`,
      );
      const search = (from: number, to: number): Sql => {
        const middle = (from + to) >> 1;
        const start = (present?.[middle] ?? 0) * PIECE_ROWS;
        if (to - from > 1) return firstOf([[sql`dq_n < ${start}`, search(from, middle)]], search(middle, to));
        return sql`(dq_n - ${start} between 0 and ${PIECE_ROWS - 1} and get_bit(${pieces}[${middle + 1}].bits, ${bit}) = 1)`;
      };
      return present ? search(0, present.length) : undefined;
    },

    // A sort of keys alone, and then a window with no order of its own, need the least memory.
    duplicatePairs: (query) => sql`select dq_n, dq_before from (
        select dq_n, digest, lag(digest) over () as digest_before, lag(dq_n) over () as dq_before from (from (${query}) order by digest, dq_n)
      ) where digest = digest_before`,

    // DuckDB streams one `with` clause to several writers, in order and in bounded memory.
    async split(judged, main, sides): Promise<{ main: Rows; sides: typeof sides }> {
      // DuckDB would turn a long `in` into a join, and after a join it holds all the rows.
      await duckdb.query(sql`set disabled_optimizers = 'in_clause'`);
      const outputs = Object.entries<Sql>(sides).map(([name, query]) => ({
        name,
        query,
        path: scratch.path(`${name}.parquet`),
      }));
      // A writer that saved up its few rows for a full group would hold a buffer for each column and batch meanwhile.
      const writers = outputs.map(
        ({ name, query, path }) =>
          sql`${id(`dq_${name}`)} as (copy (${query}) to ${path} (${SCRATCH_FORMAT}, row_group_size 1))`,
      );
      return {
        main: { with: sql`${[sql`judged as materialized (${judged})`, ...writers]}`, select: main },
        sides: Object.fromEntries(
          outputs.map(({ name, path }) => [name, readParquet([path])]),
        ) as typeof sides,
      };
    },
  };
}
