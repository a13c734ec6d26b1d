/** The little of Thrift's compact protocol that Parquet's headers and footer need. */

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
    varint(data.length, bytes);
    for (const byte of data) bytes.push(byte);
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

/** A struct as it was read. Its reader knows each field's type. */
export type DecodedStruct = Record<number, unknown>;

/** Reads Thrift's values, and the varints that Parquet's encodings share with it. */
export class ThriftReader {
  constructor(
    private readonly bytes: Buffer,
    public at = 0,
  ) {}

  struct(): DecodedStruct {
    const struct: DecodedStruct = {};
    for (let field = 0, head = this.byte(); head !== 0; head = this.byte()) {
      field = head >> 4 === 0 ? this.zigzag() : field + (head >> 4);
      struct[field] = this.value(head & 15);
    }
    return struct;
  }

  varint(): number {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = this.byte();
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  }

  byte(): number {
    return this.bytes.readUInt8(this.at++);
  }

  private zigzag(): number {
    const value = this.varint();
    return value % 2 === 0 ? value / 2 : -(value + 1) / 2;
  }

  private value(type: number): unknown {
    if (type <= 2) return type === 1;
    if (type === 3) return this.byte();
    if (type <= 6) return this.zigzag();
    if (type === 12) return this.struct();
    if (type === 8) {
      const length = this.varint();
      this.at += length;
      return this.bytes.subarray(this.at - length, this.at);
    }
    if (type !== 9) throw new Error(`Thrift's type ${type} is not supported.`);
    const head = this.byte();
    return Array.from({ length: head >> 4 === 15 ? this.varint() : head >> 4 }, () => this.value(head & 15));
  }
}
