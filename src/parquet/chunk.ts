import { type Arena, byteLength, int32 } from "./bytes.js";
import type { Column } from "./column.js";
import { TYPES } from "./schema.js";
import { encodeThrift, type ThriftStruct, varint } from "./thrift.js";

/** Writes a column's part of a row group: a dictionary page if it has one, and a single data page. */

export const ENCODINGS = { plain: 0, dictionary: 2, rle: 3, delta: 5 };
export const PAGE_TYPES = { data: 0, dictionary: 2 };

/** What the footer says of a chunk, apart from where it is. */
export interface ChunkInfo {
  encoding: number;
  size: number;
  uncompressedSize: number;
  /** The bytes before its data page. */
  dictionarySize: number;
  statistics?: ThriftStruct;
}

export interface Chunk {
  info: ChunkInfo;
  parts: Uint8Array[];
}

export interface ChunkOptions {
  statistics?: ThriftStruct;
  compress?(page: Uint8Array[]): Uint8Array;
}

/** Unless it is compressed, the chunk shares memory with the column. */
export function encodeColumn(column: Column, arena: Arena, options: ChunkOptions = {}): Chunk {
  const { rows, dictionary } = column;
  const data = [...definitionLevels(column), ...encodeValues(column, arena)];
  if (!dictionary) return encodeChunk(rows, ENCODINGS.plain, data, options);
  const { info, parts } = encodeChunk(rows, ENCODINGS.dictionary, data, options);
  // `DictionaryPageHeader`: 1 entries, 2 encoding.
  const header = { 7: { 1: { i32: dictionary.count }, 2: { i32: ENCODINGS.dictionary } } };
  const page = encodePage(PAGE_TYPES.dictionary, header, [dictionary.bytes], options);
  return {
    info: {
      ...info,
      size: page.size + info.size,
      uncompressedSize: page.uncompressedSize + info.uncompressedSize,
      dictionarySize: page.size,
    },
    parts: [...page.parts, ...parts],
  };
}

/** A chunk of one data page that is already encoded. */
export function encodeChunk(
  rows: number,
  encoding: number,
  data: Uint8Array[],
  options: ChunkOptions,
): Chunk {
  // `DataPageHeader`: 1 rows, 2 encoding, 3 and 4 those of the levels.
  const levels = { i32: ENCODINGS.rle };
  const header = { 5: { 1: { i32: rows }, 2: { i32: encoding }, 3: levels, 4: levels } };
  const { parts, ...sizes } = encodePage(PAGE_TYPES.data, header, data, options);
  return { info: { encoding, ...sizes, dictionarySize: 0, statistics: options.statistics }, parts };
}

function encodePage(
  type: number,
  details: ThriftStruct,
  data: Uint8Array[],
  { compress }: ChunkOptions,
): { parts: Uint8Array[]; size: number; uncompressedSize: number } {
  const stored = compress ? [compress(data)] : data;
  const [before, after] = [byteLength(data), byteLength(stored)];
  // `PageHeader`: 1 type, 2 and 3 sizes before and after compression.
  const header = encodeThrift({ 1: { i32: type }, 2: { i32: before }, 3: { i32: after }, ...details });
  return {
    parts: [header, ...stored],
    size: header.length + after,
    uncompressedSize: header.length + before,
  };
}

/** One run: of a repeated bit, or of all the bits as they are. */
function definitionLevels({ rows, count, present }: Column): Uint8Array[] {
  const bits = present.subarray(0, Math.ceil(rows / 8));
  const run =
    count === 0 || count === rows
      ? [Buffer.from([...varint(2 * rows), Math.sign(count)])]
      : [Buffer.from(varint(2 * bits.length + 1)), bits];
  return [int32(byteLength(run)), ...run];
}

function encodeValues(column: Column, arena: Arena): Uint8Array[] {
  const { type, count, bytes, dictionary } = column;
  const eights = Math.ceil(count / 8);
  if (dictionary) {
    // One bit-packed run. Whole bytes need no packing, and the compressor finds the bits that are spare.
    const width = column.width;
    const head = Buffer.from([8 * width, ...varint(2 * eights + 1)]);
    return [head, bytes, Buffer.alloc(width * (8 * eights - count))];
  }
  if (type !== TYPES.boolean) return [bytes];
  const bits = arena.take(eights).fill(0);
  for (let index = 0; index < count; index++)
    bits[index >> 3] = (bits[index >> 3] as number) | ((bytes[index] as number) << (index & 7));
  return [bits];
}
