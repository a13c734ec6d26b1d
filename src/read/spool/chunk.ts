import { byteLength, ENCODINGS, int32 } from "./pages.js";
import { encodeThrift, type ThriftStruct } from "./thrift.js";

/** Parquet's column chunks and footer. */

export const MAGIC: Buffer = Buffer.from("PAR1");

const ZERO = { i32: 0 };
const RLE = { i32: ENCODINGS.rle };

/** One column's part of a row group: a single page. */
export interface Chunk {
  name: string;
  field: ThriftStruct;
  encoding: number;
  page: Uint8Array[];
  statistics?: ThriftStruct;
}

/** A row group that is in the file, with each column's entry for the footer. */
export interface Group {
  rows: number;
  columns: ThriftStruct[];
}

/** The chunks' bytes, and their entries for the footer once it is known where the bytes start. */
export function encodeChunks(
  chunks: readonly Chunk[],
  rows: number,
): { bytes: Uint8Array[]; entriesAt(offset: number): ThriftStruct[] } {
  const pages = chunks.map(({ encoding, page }) => {
    const size = { i32: byteLength(page) };
    // `DataPageHeader`: 1 values, 2 to 4 encodings. `PageHeader`: 1 type, 2 and 3 sizes, 5 the former.
    const details = { 1: { i32: rows }, 2: { i32: encoding }, 3: RLE, 4: RLE };
    return [encodeThrift({ 1: ZERO, 2: size, 3: size, 5: details }), ...page];
  });
  const entriesAt = (offset: number): ThriftStruct[] => {
    let end = offset;
    return chunks.map(({ name, field, encoding, statistics }, index) => {
      const [start, total] = [{ i64: end }, { i64: byteLength(pages[index] ?? []) }];
      end += total.i64;
      // `ColumnMetaData`: 1 type, 2 encodings, 3 path, 4 codec, 5 values, 6 and 7 sizes, 9 offset, 12 statistics.
      const identity = { 1: field[1], 2: [{ i32: encoding }], 3: [name], 4: ZERO };
      return { 2: start, 3: { ...identity, 5: { i64: rows }, 6: total, 7: total, 9: start, 12: statistics } };
    });
  };
  return { bytes: pages.flat(), entriesAt };
}

export function encodeFooter(fields: readonly ThriftStruct[], groups: readonly Group[]): Uint8Array[] {
  // `FileMetaData`: 1 version, 2 schema, 3 rows, 4 row groups. `RowGroup`: 1 chunks, 2 size, 3 rows.
  const footer = encodeThrift({
    1: { i32: 1 },
    2: [{ 4: "spool", 5: { i32: fields.length } }, ...fields],
    3: { i64: groups.reduce((sum, { rows }) => sum + rows, 0) },
    4: groups.map(({ rows, columns }) => ({ 1: columns, 2: { i64: 0 }, 3: { i64: rows } })),
  });
  return [footer, int32(footer.length), MAGIC];
}
