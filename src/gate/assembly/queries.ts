import type { Column } from "../../contract/model.js";
import type { ParquetFile } from "../../parquet/reader.js";
import { fieldOf } from "../../parquet/schema.js";
import { parsedName, rawName } from "../../read/batch.js";
import { type ColumnType, sqlType } from "../../sql/column-type.js";
import { readParquet } from "../../sql/duckdb-dialect.js";
import { anyOf, firstOf, id, type Sql, sql } from "../../sql/sql.js";
import type { BatchPlan } from "../batch.js";
import { extend } from "../convert/typed-rows.js";
import { findingValues, goodValue, isFlagged, nullifies } from "../flags.js";
import type { ColumnSource } from "./row-group.js";

/** The SQL of an assembly, which writes the verdicts and reads the flagged rows. */

export interface SourcedColumn extends ColumnSource {
  column: Column;
}

export function sourcedColumns({ context, rules, batch }: BatchPlan): SourcedColumn[] {
  return context.contract.columns.map((column, position) => {
    const text = column.type === "text" && column.derive === undefined ? rawName(position) : undefined;
    const spooled = batch.preparsed?.has(position) ? parsedName(position) : text;
    const isNullified = rules.some((rule) => nullifies(rule, column));
    if (spooled && !isNullified && context.rows.keepsCells(column, context.formats))
      return { column, spooled };
    return { column, spooled, changes: { flag: `dq_differs_${position}`, value: `dq_value_${position}` } };
  });
}

/** The rows that fail a rule or differ from the spool, with their flags and the values that differ. */
export function verdictsQuery({ context, rules }: BatchPlan, columns: readonly SourcedColumn[]): Sql {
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
export function withTypes(verdicts: ParquetFile, columns: readonly SourcedColumn[]): ParquetFile {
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
export function flaggedRelation(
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
