import { UsageError } from "../errors.js";
import { selectValue } from "../runtime/engine.js";
import type { Workspace } from "../runtime/workspace.js";
import { duckdbDialect, readParquet, SCRATCH_FORMAT } from "../sql/duckdb-dialect.js";
import { firstOf, id, type Sql, sql } from "../sql/sql.js";
import { withoutSecrets } from "../text.js";
import type { Executor, Rows } from "./executor.js";
import { repeatedRows } from "./repeated-rows.js";

/** DuckDB copies a constant for every 2,048 rows, so a set of rows is cut into pieces of this many bits. */
const PIECE_ROWS = 1 << 20;

/** Numbers the variables that hold sets of rows, since several executors may share a connection. */
let rowSets = 0;

/** Runs the gate's SQL in the workspace's own DuckDB. */
export function embeddedExecutor({ duckdb, scratch }: Workspace): Executor {
  return {
    engine: duckdb,
    dialect: duckdbDialect,
    isEmbedded: true,
    fromEmbedded: async (query) => query,
    toEmbedded: async (query) => query,

    async openTable(address): Promise<never> {
      throw new UsageError(
        `${withoutSecrets(address)} is a table in a cluster, so the destination must be in that cluster too.`,
      );
    },

    track: (task, work) => duckdb.track(task, work),

    // A file, because a temporary table would not outlast the rollback of a tripped run.
    async keep(query): Promise<Sql> {
      const path = scratch.path("kept.parquet");
      await duckdb.query(sql`copy (${query}) to ${path} (${SCRATCH_FORMAT})`);
      return sql`(from ${readParquet([path])})`;
    },

    // A bit for each row, where a join would cost more and lose the rows' order.
    async rowSet(query, rowCount): Promise<Sql | undefined> {
      const name = `dq_rows_${++rowSets}`;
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

    repeatedRows(query, rowCount): Promise<Sql | undefined> {
      return repeatedRows(this, query, rowCount);
    },

    // DuckDB streams one `with` clause to several writers, in order and in bounded memory.
    async split(validated, main, sides): Promise<{ main: Rows; sides: typeof sides }> {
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
        main: { with: sql`${[sql`validated as materialized (${validated})`, ...writers]}`, select: main },
        sides: Object.fromEntries(
          outputs.map(({ name, path }) => [name, readParquet([path])]),
        ) as typeof sides,
      };
    },
  };
}
