import { rm } from "node:fs/promises";
import type { Column } from "../../contract/model.js";
import type { Rows } from "../../database/executor.js";
import { copyRows } from "../../database/write.js";
import { type ParquetFile, readFooter } from "../../parquet/reader.js";
import { fieldOf } from "../../parquet/schema.js";
import { HAS_ZSTD } from "../../parquet/zstd.js";
import { parsedName, rawName } from "../../read/batch.js";
import { THREAD_LIMITS } from "../../runtime/thread-limits.js";
import { type ColumnType, sqlType } from "../../sql/column-type.js";
import { readParquet, SCRATCH_FORMAT } from "../../sql/duckdb-dialect.js";
import { anyOf, firstOf, id, type Sql, sql } from "../../sql/sql.js";
import type { BatchPlan } from "../batch.js";
import { extend } from "../convert/typed-rows.js";
import { findingValues, goodValue, isFlagged, nullifies } from "../flags.js";
import { writeFiles } from "./files.js";
import type { ColumnSource } from "./row-group.js";

/**
 * Publishes a Parquet file without passing its cells through the engine, whose writer costs much for each value.
 * The engine reads only the columns that rules and fixes need, and writes a verdict for each row that fails or changes.
 * Threads then copy the spool's pages, less the rejected rows and with the changed cells.
 */

interface SourcedColumn extends ColumnSource {
  column: Column;
}

/**
 * A way to run the plan in place of its own query, if that pays.
 * `constants` has the text of each published column that the contract lacks.
 */
export function assemblerOf(plan: BatchPlan, constants: Record<string, string>): Rows["writeParquet"] {
  const { spool } = plan.batch;
  const columns = plan.context.contract.columns.map((column, position) => sourced(plan, column, position));
  if (!spool || !HAS_ZSTD || !isWorthIt(spool, columns)) return undefined;
  return async (path, published) => {
    const { contract, executor, workspace } = plan.context;
    const [verdicts, flagged] = [
      workspace.scratch.path("verdicts.parquet"),
      workspace.scratch.path("flagged.parquet"),
    ];
    const { flagged: _, ...others } = plan.sideQueries;
    const { main, sides } = await executor.split(plan.validated, verdictsQuery(plan, columns), others);
    plan.sides = { ...sides, flagged: flaggedRelation(plan, columns, flagged) };
    await copyRows(
      executor.engine,
      main,
      verdicts,
      sql`${SCRATCH_FORMAT}, parquet_version v1, row_group_size 1`,
    );

    const sources = new Map<string, ColumnSource>(
      columns.map(({ column, ...source }) => [column.name, source]),
    );
    const assembly = {
      spool,
      verdicts: typed(readFooter(verdicts), columns),
      columns: published.map(({ name, type }) => ({
        field: fieldOf(name, type),
        source: sources.get(name) ?? { constant: constants[name] },
      })),
      paths: { good: path, flagged },
    };
    return writeFiles(assembly, `writing ${contract.name}`, workspace).finally(() => rm(verdicts));
  };
}

function sourced({ context, rules, batch }: BatchPlan, column: Column, position: number): SourcedColumn {
  const isText = column.type === "text" && column.derive === undefined;
  const spooled = batch.preparsed?.has(position)
    ? parsedName(position)
    : isText
      ? rawName(position)
      : undefined;
  const isCopied =
    spooled &&
    context.rows.keepsCells(column, context.formats) &&
    !rules.some((rule) => nullifies(rule, column));
  const changes = { flag: `dq_differs_${position}`, value: `dq_value_${position}` };
  return { column, spooled, changes: isCopied ? undefined : changes };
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

/** The rows that fail a rule or differ from the spool, with their flags and the values that differ. */
function verdictsQuery({ context, rules }: BatchPlan, columns: readonly SourcedColumn[]): Sql {
  const changed = columns.flatMap(({ column, spooled, changes }) => {
    const value = sql`cast(${goodValue(column, rules)} as ${sqlType(column.type)})`;
    const differs = sql`(${value} is distinct from ${spooled ? id(spooled) : null})`;
    return changes ? { differs, value, names: changes } : [];
  });
  const verdict = [
    sql`dq_n, dq_file, dq_line, dq_rejected, ${isFlagged(rules)} as dq_flagged`,
    ...rules.map(({ flag }) => flag),
    // The spool has no cell of a derived column.
    ...context.rows.cells.filter((_, position) => columns[position]?.column.derive !== undefined),
    ...changed.map(
      ({ differs, value, names }) =>
        sql`${differs} as ${id(names.flag)}, ${firstOf([[differs, value]])} as ${id(names.value)}`,
    ),
  ];
  return sql`select ${verdict} from validated where ${anyOf([isFlagged(rules), ...changed.map(({ differs }) => differs)])}`;
}

/** The verdicts' file with the types of its text and values, which `readFooter` leaves out and the flagged rows need. */
function typed(verdicts: ParquetFile, columns: readonly SourcedColumn[]): ParquetFile {
  const types = new Map<string | undefined, ColumnType>(
    columns.flatMap(({ column, changes }, position) => [
      [changes?.value, column.type],
      [rawName(position), "text"],
    ]),
  );
  const fields = verdicts.fields.map((field) => {
    const type = types.get(field.name);
    return type ? { ...field, annotation: fieldOf(field.name, type).annotation } : field;
  });
  return { ...verdicts, fields };
}

/** As the plan's own `flagged`, from a file with each flagged row's verdict and its cells in the spool. */
function flaggedRelation(
  { context, rules }: BatchPlan,
  columns: readonly SourcedColumn[],
  path: string,
): Sql {
  const { contract, rows, executor } = context;
  const values = columns.map(({ column, spooled, changes }) => {
    const own = spooled ? id(spooled) : sql`null`;
    return sql`${changes ? firstOf([[id(changes.flag), id(changes.value)]], own) : own} as ${id(column.name)}`;
  });
  const selected = [
    ...rows.cells.map((cell, position) =>
      columns[position]?.column.derive === undefined ? cell : id(rawName(position)),
    ),
    ...findingValues(contract, rules, executor.dialect),
    ...rules.map(({ flag }) => flag),
  ];
  const stored = extend(sql`select * from ${readParquet([path])}`, values);
  return sql`(select dq_n, dq_file, dq_line, dq_rejected, ${selected} from (${stored}))`;
}
