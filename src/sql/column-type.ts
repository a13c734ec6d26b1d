import { id, raw, type Sql, sql } from "./sql.js";

export const PLAIN_TYPES = [
  "text",
  "integer",
  "float",
  "boolean",
  "date",
  "time",
  "timestamp",
  "timestamptz",
] as const;

export type PlainType = (typeof PLAIN_TYPES)[number];
export type ColumnType = PlainType | `decimal(${number},${number})`;

export interface TypedColumn {
  name: string;
  type: ColumnType;
  /** The name that a stored table may still have for it. */
  renamed_from?: string;
}

export interface TableName {
  schema?: string;
  name: string;
}

const SQL_TYPES: Record<PlainType, string> = {
  text: "varchar",
  integer: "bigint",
  float: "double precision",
  boolean: "boolean",
  date: "date",
  time: "time",
  timestamp: "timestamp(6)",
  timestamptz: "timestamp with time zone",
};

export function sqlType(type: ColumnType): Sql {
  return raw(type in SQL_TYPES ? SQL_TYPES[type as PlainType] : type);
}

const STORED_NAMES: Partial<Record<ColumnType, RegExp>> = {
  integer: /int(eger)?$/,
  float: /^(double( precision)?|float|real)$/,
  timestamptz: /^timestamp with time zone$/,
};

/** Whether DuckDB's or PostgreSQL's name for a stored type means this one. */
export function isStoredAs(type: ColumnType, stored: string): boolean {
  const name = stored.toLowerCase().replace("numeric", "decimal").replace(" without time zone", "");
  return STORED_NAMES[type]?.test(name) ?? name === type;
}

export function decimalDigits(type: string): { precision: number; scale: number } | undefined {
  const match = /^decimal\((\d+),(\d+)\)$/.exec(type);
  return match ? { precision: Number(match[1]), scale: Number(match[2]) } : undefined;
}

export function isNumeric(type: ColumnType): boolean {
  return type === "integer" || type === "float" || type.startsWith("decimal");
}

/** Whether the type has a day. A `time` has none. */
export function isTemporal(type: ColumnType): boolean {
  return type === "date" || type === "timestamp" || type === "timestamptz";
}

/** A query with these columns and no rows. */
export function noRows(columns: readonly TypedColumn[]): Sql {
  return sql`select ${columns.map(({ name, type }) => sql`cast(null as ${sqlType(type)}) as ${id(name)}`)} where false`;
}

export function columnNames(columns: readonly { name: string }[]): Sql[] {
  return columns.map((column) => id(column.name));
}

/** A table's name as messages show it. */
export function displayName({ schema, name }: TableName): string {
  return schema === undefined ? name : `${schema}.${name}`;
}
