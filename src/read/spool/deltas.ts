import { varint, zigzag } from "../../parquet/thrift.js";

/** Parquet's delta encoding, in which the numbers of rows and lines take almost no room. */

const BLOCK = 512;
/** A block's least delta and its width in bits. */
const MAX_HEAD_BYTES = 6;

const deltas = new Int32Array(BLOCK);
let encoded: Buffer = Buffer.alloc(0);

/** Holds the first value. Another first value raises all the others by as much. */
export function deltaHead(count: number, first: number): Uint8Array {
  return Uint8Array.from(zigzag(first, varint(count, varint(1, varint(BLOCK)))));
}

export function deltaBlocks(values: Int32Array): Uint8Array {
  const maxBytes = Math.ceil(values.length / BLOCK) * (MAX_HEAD_BYTES + 4 * BLOCK);
  if (encoded.length < maxBytes) encoded = Buffer.allocUnsafeSlow(maxBytes);
  let at = 0;
  for (let start = 1; start < values.length; start += BLOCK) at = encodeBlock(values, start, encoded, at);
  return new Uint8Array(encoded.subarray(0, at));
}

/** The blocks of `count` values that each rise by `step`. */
export function evenBlocks(count: number, step: number): Uint8Array {
  const block = Uint8Array.from([...zigzag(step), 0]);
  return Buffer.alloc(Math.ceil((count - 1) / BLOCK) * block.length, block);
}

/** Returns where the block ends. A short one is padded with whatever the one before it left. */
function encodeBlock(values: Int32Array, start: number, target: Buffer, offset: number): number {
  const count = Math.min(BLOCK, values.length - start);
  const first = (values[start] as number) - (values[start - 1] as number);
  // Bits that tell, with no branch, whether the deltas are all alike and whether each fits a signed byte.
  let differing = 0;
  let raised = 0;
  for (let index = 0; index < count; index++) {
    const delta = ((values[start + index] as number) - (values[start + index - 1] as number)) | 0;
    differing |= delta ^ first;
    raised |= delta + 128;
    deltas[index] = delta + 128;
  }
  const [least, width] = differing === 0 ? [first, 0] : [-128, raised >>> 8 === 0 ? 1 : 4];
  const head = [...zigzag(least), 8 * width];
  target.set(head, offset);
  if (width > 0) target.set(width === 1 ? deltas : new Uint8Array(deltas.buffer), offset + head.length);
  return offset + head.length + width * BLOCK;
}
