import { UsageError } from "../errors.js";
import { type Sql, sql } from "../sql/sql.js";

/**
 * A value as every engine returns it. Decimals, and integers past 2^53, are exact text;
 * dates and times are ISO text, with instants in UTC.
 */
export type Value = null | boolean | number | string | Value[] | { [key: string]: Value };

export type Row = Record<string, Value>;

export type ValueKind =
  "integer" | "decimal" | "float" | "boolean" | "date" | "time" | "timestamp" | "timestamptz" | "other";

export interface Result {
  /** `declared` has the digits of a decimal, where a server names them to a sink. */
  columns: { name: string; kind: ValueKind; declared?: { precision: number; scale: number } }[];
  rows: Value[][];
  /** The rows that the statement wrote. */
  changed: number;
}

/** Takes rows as they come. It may be opened for several statements, and the last opening is the result. */
export type RowSink = (columns: Result["columns"]) => (row: Value[]) => void;

/** One connection. Statements run in the order in which they were sent. */
export interface Engine {
  /**
   * Runs one or more statements and returns the result of the last, whose rows go to `sink` if there is one.
   * Without a sink, DuckDB answers with the first that is a query. With one, PostgreSQL takes a single statement.
   */
  query(statement: Sql, sink?: RowSink): Promise<Result>;
  close(): Promise<void>;
}

/** Why a statement failed. Each engine sorts its own errors into these, so that no caller reads their text. */
export type ErrorKind =
  | "missing table"
  | "already exists"
  | "permission"
  /** A wait for a lock timed out, or met a deadlock. */
  | "lock"
  /** Another object, such as a view, depends on this one. */
  | "dependency"
  /** Any other fault in the SQL itself. */
  | "statement"
  /** The server, the connection, the disk or the memory. */
  | "system"
  /** A value that cannot be converted or computed. */
  | "data"
  | "constraint"
  | "other";

/** The engine refused a statement. */
export class QueryError extends UsageError {
  override readonly name: string = "QueryError";
  readonly kind: ErrorKind;
  /** The start of the message, as far as it is sure to quote no value from a row. */
  readonly opening: string | undefined;
  /** The message without the engine's copy of the statement, whose line numbers are not the user's. */
  readonly reason: string;

  constructor(
    message: string,
    options: ErrorOptions & Partial<Pick<QueryError, "kind" | "opening" | "reason">> = {},
  ) {
    super(message, options);
    this.kind = options.kind ?? "other";
    this.opening = options.opening;
    this.reason = options.reason ?? message;
  }
}

/** Whether an engine refused a statement for one of these reasons. */
export function failedWith(error: unknown, ...kinds: ErrorKind[]): boolean {
  return error instanceof QueryError && kinds.includes(error.kind);
}

/** The rows as objects. The caller states their type, which its own SQL fixes. */
export async function select<T = Row>(engine: Engine, query: Sql): Promise<T[]> {
  const { columns, rows } = await engine.query(query);
  return rows.map(objectMaker(columns)) as T[];
}

/** A repeated column name gets its position added, so that no value is lost. */
export function objectMaker(columns: Result["columns"]): (row: Value[]) => Row {
  const keys = columns.map(({ name }, index) =>
    columns.findIndex((column) => column.name === name) < index ? `${name}_${index + 1}` : name,
  );
  return (row) => Object.fromEntries(keys.map((key, index) => [key, row[index] ?? null]));
}

export async function selectValue<T extends Value>(engine: Engine, query: Sql): Promise<T> {
  return ((await engine.query(query)).rows[0]?.[0] ?? null) as T;
}

/** For each condition, how many rows of the query meet it. */
export async function countWhere(engine: Engine, conditions: readonly Sql[], query: Sql): Promise<number[]> {
  if (conditions.length === 0) return [];
  const counts = conditions.map((condition) => sql`count(nullif(${condition}, false))`);
  const { rows } = await engine.query(sql`select ${counts} from (${query}) as dq_counted`);
  return (rows[0] ?? []).map(Number);
}

export function exactInteger(digits: string | bigint): number | string {
  return Number.isSafeInteger(Number(digits)) ? Number(digits) : String(digits);
}
