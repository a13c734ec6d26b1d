/** The little of Thrift's compact protocol that Parquet's headers need. */

export type ThriftValue =
  { i32: number } | { i64: number } | boolean | string | Uint8Array | ThriftValue[] | ThriftStruct;

/** Fields by number, none more than 15 after the one before it. */
export interface ThriftStruct {
  [field: number]: ThriftValue | undefined;
}

export function varint(value: number, bytes: number[] = []): number[] {
  let rest = value;
  for (; rest >= 128; rest = Math.floor(rest / 128)) bytes.push((rest % 128) + 128);
  bytes.push(rest);
  return bytes;
}

export function zigzag(value: number, bytes: number[] = []): number[] {
  return varint(value < 0 ? -2 * value - 1 : 2 * value, bytes);
}

export function encodeThrift(struct: ThriftStruct): Buffer {
  const bytes: number[] = [];
  write(struct, bytes);
  return Buffer.from(bytes);
}

function typeOf(value: ThriftValue | undefined): number {
  if (typeof value === "string" || value instanceof Uint8Array) return 8;
  if (typeof value === "boolean") return value ? 1 : 2;
  if (Array.isArray(value)) return 9;
  if (value && "i32" in value) return 5;
  return value && "i64" in value ? 6 : 12;
}

function write(value: ThriftValue, bytes: number[]): void {
  // A boolean is told by its field's type alone.
  if (typeof value === "boolean") return;
  if (typeof value === "string" || value instanceof Uint8Array) {
    const data = Buffer.from(value);
    varint(data.length, bytes).push(...data);
  } else if (Array.isArray(value)) {
    bytes.push(0xf0 | typeOf(value[0]));
    varint(value.length, bytes);
    for (const item of value) write(item, bytes);
  } else if ("i32" in value) {
    zigzag(value.i32, bytes);
  } else if ("i64" in value) {
    zigzag(value.i64, bytes);
  } else {
    let previous = 0;
    for (const [number, field] of Object.entries(value)) {
      if (field === undefined) continue;
      bytes.push(((Number(number) - previous) << 4) | typeOf(field));
      previous = Number(number);
      write(field, bytes);
    }
    bytes.push(0);
  }
}
