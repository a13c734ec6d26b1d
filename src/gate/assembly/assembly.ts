import { rm } from "node:fs/promises";
import { canCatch, type Rule } from "../../contract/row-rules.js";
import type { Rows } from "../../database/executor.js";
import { copyRows } from "../../database/write.js";
import { type ParquetFile, readFooter } from "../../parquet/reader.js";
import { fieldOf } from "../../parquet/schema.js";
import { HAS_ZSTD } from "../../parquet/zstd.js";
import { THREAD_LIMITS } from "../../runtime/thread-limits.js";
import { SCRATCH_FORMAT } from "../../sql/duckdb-dialect.js";
import { type Sql, sql } from "../../sql/sql.js";
import type { BatchPlan } from "../batch.js";
import { writeFiles } from "./files.js";
import { flaggedRelation, type SourcedColumn, sourcedColumns, verdictsQuery, withTypes } from "./queries.js";
import type { ColumnSource } from "./row-group.js";

/**
 * Publishes a Parquet file without passing its cells through the engine, whose writer costs much for each value.
 * The engine reads only the columns that rules and fixes need, and writes a verdict for each row that fails or changes.
 * Threads then copy the spool's pages, less the rejected rows and with the changed cells.
 */

/** Plain pages, in a row group for each of the spool's that has a verdict. */
const VERDICTS_FORMAT: Sql = sql`${SCRATCH_FORMAT}, parquet_version v1, row_group_size 1`;

/**
 * A way to run the plan in place of its own query, if that pays.
 * `constants` has the text of each published column that the contract lacks.
 */
export function assemblerOf(plan: BatchPlan, constants: Record<string, string>): Rows["writeParquet"] {
  const { spool } = plan.batch;
  const columns = sourcedColumns(plan);
  if (!spool || !HAS_ZSTD || plan.rules.some(mayReorderRows) || !isWorthIt(spool, columns)) return undefined;
  return async (path, published) => {
    const { contract, executor, workspace } = plan.context;
    const [verdicts, flagged] = [
      workspace.scratch.path("verdicts.parquet"),
      workspace.scratch.path("flagged.parquet"),
    ];
    const { flagged: _, ...others } = plan.sideQueries;
    const { main, sides } = await executor.split(plan.validated, verdictsQuery(plan, columns), others);
    plan.sides = { ...sides, flagged: flaggedRelation(plan, columns, flagged) };
    await copyRows(executor.engine, main, verdicts, VERDICTS_FORMAT);

    const sources = new Map<string, ColumnSource>(
      columns.map(({ column, ...source }) => [column.name, source]),
    );
    const assembly = {
      spool,
      verdicts: withTypes(readFooter(verdicts), columns),
      columns: published.map(({ name, type }) => ({
        field: fieldOf(name, type),
        source: sources.get(name) ?? { constant: constants[name] },
      })),
      paths: { good: path, flagged },
    };
    return writeFiles(assembly, `writing ${contract.name}`, workspace).finally(() => rm(verdicts));
  };
}

/** The verdicts must come in the spool's order, which a window or a subquery's join does not keep. */
function mayReorderRows({ authored }: Rule): boolean {
  return authored !== undefined && !canCatch(authored.expression.text);
}

/** The engine's own writer is as fast unless the spool is large, and mostly text that is copied as it is. */
function isWorthIt({ fields, groups }: ParquetFile, columns: readonly SourcedColumn[]): boolean {
  const copied = new Set(
    columns.flatMap(({ column, spooled, changes }) => (column.type === "text" && !changes ? spooled : [])),
  );
  let [all, text] = [0, 0];
  for (const { chunks } of groups)
    for (const [index, { size }] of chunks.entries()) {
      all += size;
      if (copied.has(fields[index]?.name)) text += size;
    }
  return all > 0 && all >= THREAD_LIMITS.assemblyBytes && text >= THREAD_LIMITS.assemblyShare * all;
}
