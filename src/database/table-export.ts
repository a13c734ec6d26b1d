import { UsageError } from "../errors.js";
import type { Workspace } from "../runtime/workspace.js";
import type { TableName } from "../sql/column-type.js";

export interface ExportRequest {
  /** The destination that holds the table. */
  address: string;
  table: TableName;
  /** How messages name the table. */
  label: string;
  /** The Parquet file to write. */
  path: string;
}

/** A column, with its database's name for its type. */
export interface TypedField {
  name: string;
  type: string;
}

/**
 * Copies a table or view, as of one moment, and changes nothing there. A value that Parquet has no exact type for
 * is written as text. Returns the columns that hold numbers, dates, times or booleans.
 */
export type ExportTable = (request: ExportRequest, workspace: Workspace) => Promise<TypedField[]>;

/** An appended table's `dq_batch` is crivo's own bookkeeping, and its contract does not have it. */
export function isExported({ name }: { name: string }): boolean {
  return name !== "dq_batch";
}

export function noSuchTable({ label }: ExportRequest): UsageError {
  return new UsageError(
    `${label}: there is no such table. Check its name, and write a schema as #SCHEMA.TABLE.`,
  );
}
