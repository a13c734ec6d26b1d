import { type ColumnType, decimalDigits, type PlainType } from "../sql/column-type.js";
import type { ThriftStruct } from "./thrift.js";

/** How a value is stored, by the format's numbers. Here every byte array is text, and every one of fixed length an integer. */
export const TYPES = { boolean: 0, int32: 1, int64: 2, double: 5, text: 6, int128: 7 } as const;

export type PhysicalType = (typeof TYPES)[keyof typeof TYPES];

/** A column in a file's schema. */
export interface Field {
  name: string;
  type: PhysicalType;
  /** Its pages have no definition levels. */
  isRequired?: boolean;
  /** What its values mean, as fields of Parquet's `SchemaElement`. */
  annotation?: ThriftStruct;
}

const inMicros = (isUtc: boolean): ThriftStruct => ({ 1: isUtc, 2: { 2: {} } });

// `SchemaElement`: 6 converted type, 7 scale, 8 precision, 10 logical type.
const FIELDS: Record<PlainType, Omit<Field, "name">> = {
  text: { type: TYPES.text, annotation: { 6: { i32: 0 } } },
  integer: { type: TYPES.int64, annotation: { 6: { i32: 18 } } },
  float: { type: TYPES.double },
  boolean: { type: TYPES.boolean },
  date: { type: TYPES.int32, annotation: { 6: { i32: 6 } } },
  time: { type: TYPES.int64, annotation: { 6: { i32: 8 }, 10: { 7: inMicros(false) } } },
  timestamp: { type: TYPES.int64, annotation: { 6: { i32: 10 }, 10: { 8: inMicros(false) } } },
  timestamptz: { type: TYPES.int64, annotation: { 6: { i32: 10 }, 10: { 8: inMicros(true) } } },
};

/** The column as DuckDB stores it, since both may write files of one table. */
export function fieldOf(name: string, type: ColumnType): Field {
  const digits = decimalDigits(type);
  if (!digits) return { name, ...FIELDS[type as PlainType] };
  const [scale, precision] = [{ i32: digits.scale }, { i32: digits.precision }];
  return {
    name,
    type: digits.precision <= 9 ? TYPES.int32 : digits.precision <= 18 ? TYPES.int64 : TYPES.int128,
    annotation: { 6: { i32: 5 }, 7: scale, 8: precision, 10: { 5: { 1: scale, 2: precision } } },
  };
}

/** `SchemaElement`: 1 type, 2 length, 3 repetition, 4 name. */
export function schemaElement({ name, type, isRequired, annotation }: Field): ThriftStruct {
  const length = type === TYPES.int128 ? { i32: 16 } : undefined;
  return { 1: { i32: type }, 2: length, 3: { i32: isRequired ? 0 : 1 }, 4: name, ...annotation };
}
