import type { Rows } from "../destination/store.js";
import { type Engine, selectValue } from "../engine/engine.js";
import type { Workspace } from "../engine/workspace.js";
import type { Dialect } from "../sql/dialect.js";
import { duckdbDialect, readParquet } from "../sql/duckdb-dialect.js";
import { id, type Sql, sql } from "../sql/sql.js";

/** The engine in which rows are judged, and its ways of keeping what one statement found for the next. */
export interface Bench {
  engine: Engine;
  dialect: Dialect;
  /** Runs a query once, and returns a relation with its rows. */
  keep(query: Sql): Promise<Sql>;
  /** A condition that holds for the rows whose `dq_n` the query returns; nothing if it returns none. */
  rowSet(query: Sql, rowCount: number): Promise<Sql | undefined>;
  /**
   * Evaluates `judged` once, so that no row can get two verdicts, for several queries that read it by that name.
   * The main query runs when the caller uses its rows; after that, each side query's rows are in its relation.
   */
  split<Side extends string>(
    judged: Sql,
    main: Sql,
    sides: Record<Side, Sql>,
  ): Promise<{ main: Rows; sides: Record<Side, Sql> }>;
  track<T>(task: string, work: () => Promise<T>): Promise<T>;
}

export function duckdbBench({ duckdb, scratch }: Workspace): Bench {
  let count = 0;
  return {
    engine: duckdb,
    dialect: duckdbDialect,
    track: (task, work) => duckdb.track(task, work),

    async keep(query): Promise<Sql> {
      const name = id(`dq_kept_${++count}`);
      await duckdb.query(sql`create temp table ${name} as ${query}`);
      return sql`temp.main.${name}`;
    },

    // A bit for each row, where a join would cost more and lose the rows' order.
    async rowSet(query, rowCount): Promise<Sql | undefined> {
      const name = `dq_rows_${++count}`;
      const bits = sql`getvariable(${name})`;
      await duckdb.query(
        sql`set variable ${id(name)} = (select bitstring_agg(cast(dq_n as integer), 0, ${rowCount}) from (${query}))`,
      );
      return (await selectValue(duckdb, sql`select ${bits} is null`))
        ? undefined
        : sql`(get_bit(${bits}, cast(dq_n as integer)) = 1)`;
    },

    // DuckDB streams one `with` clause to several writers, in order and in bounded memory.
    async split(judged, main, sides): Promise<{ main: Rows; sides: typeof sides }> {
      const outputs = Object.entries<Sql>(sides).map(([name, query]) => ({
        name,
        query,
        path: scratch.path(`${name}.parquet`),
      }));
      const writers = outputs.map(
        ({ name, query, path }) =>
          sql`${id(`dq_${name}`)} as (copy (${query}) to ${path} (compression uncompressed, dictionary_size_limit 0))`,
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
