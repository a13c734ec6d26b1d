import { closeSync, openSync, readSync, statSync } from "node:fs";
import { copyBits, fillBits } from "./bits.js";
import { type Arena, viewOf } from "./bytes.js";
import { ENCODINGS, PAGE_TYPES } from "./chunk.js";
import { Column, positionWidth, Values } from "./column.js";
import type { RowGroup } from "./footer.js";
import { type Field, type PhysicalType, TYPES } from "./schema.js";
import { splice } from "./splice.js";
import { type DecodedStruct, ThriftReader } from "./thrift.js";

/** Reads a run's own scratch files: those of `encodeColumn`, and DuckDB's plain, uncompressed ones. DuckDB reads any other. */

export interface StoredChunk {
  size: number;
  /** Its least and greatest value, where the footer has them. */
  bounds?: [Buffer, Buffer];
}

export interface ParquetFile {
  path: string;
  fields: Field[];
  groups: RowGroup<StoredChunk>[];
}

export function readFooter(path: string): ParquetFile {
  const end = statSync(path).size - 8;
  const length = readInto(Buffer.alloc(4), path, end).readInt32LE();
  const footer = new ThriftReader(readInto(Buffer.alloc(length), path, end - length)).struct();
  const fields = (footer[2] as DecodedStruct[]).slice(1).map((element) => ({
    name: String(element[4]),
    type: element[1] as PhysicalType,
    isRequired: element[3] === 0,
  }));
  const groups = (footer[4] as DecodedStruct[]).map((group) => ({
    rows: group[3] as number,
    chunks: (group[1] as DecodedStruct[]).map((chunk) => {
      const { 7: size, 9: data, 11: dictionary, 12: statistics } = chunk[3] as DecodedStruct;
      const { 5: greatest, 6: least } = (statistics ?? {}) as Record<number, Buffer>;
      const bounds = least && greatest && ([least, greatest] as [Buffer, Buffer]);
      return { offset: (dictionary ?? data) as number, size: size as number, bounds };
    }),
  }));
  return { path, fields, groups };
}

/** The column in all of the file's row groups, of which there must be one or more. */
export function readColumn({ path, fields, groups }: ParquetFile, name: string, arena: Arena): Column {
  const index = fields.findIndex((field) => field.name === name);
  const pages = groups.flatMap(({ chunks }) => {
    const { offset, size } = chunks[index] as (typeof chunks)[number];
    return decodePages(readInto(arena.take(size), path, offset), fields[index] as Field, arena);
  });
  const runs = pages.map(({ rows }, source) => ({ source, from: 0, to: rows }));
  return splice(pages, runs, arena);
}

function readInto(bytes: Buffer, path: string, position: number): Buffer {
  const file = openSync(path, "r");
  try {
    if (readSync(file, bytes, 0, bytes.length, position) < bytes.length)
      throw new Error(`${path} is cut short.`);
    return bytes;
  } finally {
    closeSync(file);
  }
}

function decodePages(chunk: Buffer, field: Field, arena: Arena): Column[] {
  const pages: Column[] = [];
  let dictionary: Values | undefined;
  for (const reader = new ThriftReader(chunk); reader.at < chunk.length; ) {
    const header = reader.struct();
    const bytes = chunk.subarray(reader.at, reader.at + (header[3] as number));
    reader.at += bytes.length;
    const { 1: count = 0, 2: encoding } = (header[5] ?? header[7]) as Record<number, number>;
    if (header[1] === PAGE_TYPES.dictionary) dictionary = new Values(field.type, count, bytes);
    else if (encoding === (dictionary ? ENCODINGS.dictionary : ENCODINGS.plain))
      pages.push(decodePage(bytes, count, field, dictionary, arena));
    else throw new Error(`${field.name} has a page in encoding ${encoding}.`);
  }
  return pages;
}

function decodePage(
  page: Buffer,
  rows: number,
  { type, isRequired }: Field,
  dictionary: Values | undefined,
  arena: Arena,
): Column {
  const present = arena.take(Math.ceil(rows / 8)).fill(isRequired ? 0xff : 0);
  const start = isRequired ? 0 : 4 + page.readInt32LE();
  const count = isRequired ? rows : decodeLevels(page.subarray(4, start), rows, viewOf(present));
  const values = page.subarray(start);
  const bytes = dictionary
    ? positionsIn(values, count * positionWidth(dictionary), arena)
    : type === TYPES.boolean
      ? unpackBits(values, arena.take(count))
      : values;
  return new Column(type, rows, present, count, bytes, dictionary);
}

/** After their width, they are one bit-packed run. They are copied, since those of two bytes must be aligned. */
function positionsIn(values: Buffer, size: number, arena: Arena): Buffer {
  const run = new ThriftReader(values, 1);
  run.varint();
  return arena.join([values.subarray(run.at, run.at + size)]);
}

function unpackBits(bits: Buffer, bytes: Buffer): Buffer {
  for (let index = 0; index < bytes.length; index++)
    bytes[index] = ((bits[index >> 3] as number) >> (index & 7)) & 1;
  return bytes;
}

/** Sets the bits that runs of Parquet's hybrid encoding hold, and returns how many are 1. */
function decodeLevels(runs: Buffer, rows: number, present: DataView): number {
  const [reader, view] = [new ThriftReader(runs), viewOf(runs)];
  let count = 0;
  for (let row = 0; row < rows; ) {
    const head = reader.varint();
    const isPacked = head % 2 === 1;
    const length = Math.min(rows - row, isPacked ? 8 * (head >>> 1) : head >>> 1);
    if (isPacked) count += copyBits(view, 8 * reader.at, length, present, row);
    else if (runs[reader.at] === 1) count += fillBits(present, row, length);
    reader.at += isPacked ? head >>> 1 : 1;
    row += length;
  }
  return count;
}
