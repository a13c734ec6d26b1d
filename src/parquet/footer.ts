import { VERSION } from "../package.js";
import { int32 } from "./bytes.js";
import { type ChunkInfo, ENCODINGS } from "./chunk.js";
import { type Field, schemaElement } from "./schema.js";
import { encodeThrift, type ThriftStruct } from "./thrift.js";

export const MAGIC: Buffer = Buffer.from("PAR1");

const CODECS = { uncompressed: 0, zstd: 6 };

export type Codec = keyof typeof CODECS;

/** A row group that is in a file, with a chunk for each field. */
export interface RowGroup<Info = ChunkInfo> {
  rows: number;
  chunks: (Info & { offset: number })[];
}

/** Places chunks one after another. */
export function chunksAt(offset: number, chunks: readonly ChunkInfo[]): RowGroup["chunks"] {
  let end = offset;
  return chunks.map((chunk) => {
    end += chunk.size;
    return { ...chunk, offset: end - chunk.size };
  });
}

export function encodeFooter(
  fields: readonly Field[],
  groups: readonly RowGroup[],
  codec: Codec,
): Uint8Array[] {
  // `FileMetaData`: 1 version, 2 schema, 3 rows, 4 row groups, 6 writer, 7 that statistics sort as their types do.
  const footer = encodeThrift({
    1: { i32: 1 },
    2: [{ 3: { i32: 0 }, 4: "schema", 5: { i32: fields.length } }, ...fields.map(schemaElement)],
    3: total(groups, ({ rows }) => rows),
    // `RowGroup`: 1 chunks, 2 uncompressed size, 3 rows, 5 offset, 6 size.
    4: groups.map(({ rows, chunks }) => ({
      1: chunks.map((chunk, index) => columnChunk(fields[index] as Field, rows, chunk, codec)),
      2: total(chunks, ({ uncompressedSize }) => uncompressedSize),
      3: { i64: rows },
      5: { i64: chunks[0]?.offset ?? 0 },
      6: total(chunks, ({ size }) => size),
    })),
    6: `crivo version ${VERSION}`,
    7: fields.map(() => ({ 1: {} })),
  });
  return [footer, int32(footer.length), MAGIC];
}

function columnChunk(
  field: Field,
  rows: number,
  chunk: RowGroup["chunks"][number],
  codec: Codec,
): ThriftStruct {
  const { offset, dictionarySize } = chunk;
  // `ColumnMetaData`: 1 type, 2 encodings, 3 path, 4 codec, 5 rows, 6 and 7 sizes, 9 data, 11 dictionary, 12 statistics.
  const metadata = {
    1: { i32: field.type },
    2: [{ i32: chunk.encoding }, { i32: ENCODINGS.rle }],
    3: [field.name],
    4: { i32: CODECS[codec] },
    5: { i64: rows },
    6: { i64: chunk.uncompressedSize },
    7: { i64: chunk.size },
    9: { i64: offset + dictionarySize },
    11: dictionarySize > 0 ? { i64: offset } : undefined,
    12: chunk.statistics,
  };
  return { 2: { i64: 0 }, 3: metadata };
}

function total<T>(items: readonly T[], count: (item: T) => number): { i64: number } {
  return { i64: items.reduce((sum, item) => sum + count(item), 0) };
}
