import { UsageError } from "../errors.js";
import type { Sql } from "../sql/sql.js";

/**
 * A value as every engine returns it. Decimals, and integers past 2^53, are exact text;
 * dates and times are ISO text, with instants in UTC.
 */
export type Value = null | boolean | number | string | Value[] | { [key: string]: Value };

export type Row = Record<string, Value>;

export type ValueKind =
  "integer" | "decimal" | "float" | "boolean" | "date" | "timestamp" | "timestamptz" | "other";

export interface Result {
  columns: { name: string; kind: ValueKind }[];
  rows: Value[][];
  /** The rows that the statement wrote. */
  changed: number;
}

/** One connection. Statements run in the order in which they were sent. */
export interface Engine {
  /** Runs one or more statements and returns the result of the last. */
  query(statement: Sql): Promise<Result>;
  close(): Promise<void>;
}

/** The engine refused a statement. */
export class QueryError extends UsageError {
  override readonly name: string = "QueryError";
}

/** The rows as objects. The caller states their type, which its own SQL fixes. */
export async function select<T = Row>(engine: Engine, query: Sql): Promise<T[]> {
  return toObjects(await engine.query(query));
}

/** A repeated column name gets its position added, so that no value is lost. */
export function toObjects<T = Row>({ columns, rows }: Result): T[] {
  const keys = columns.map(({ name }, index) =>
    columns.findIndex((column) => column.name === name) < index ? `${name}_${index + 1}` : name,
  );
  return rows.map((row) => Object.fromEntries(keys.map((key, index) => [key, row[index]])) as T);
}

export async function selectValue<T extends Value>(engine: Engine, query: Sql): Promise<T> {
  return ((await engine.query(query)).rows[0]?.[0] ?? null) as T;
}

export function exactInteger(digits: string | bigint): number | string {
  return Number.isSafeInteger(Number(digits)) ? Number(digits) : String(digits);
}
