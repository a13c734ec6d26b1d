import { varint, zigzag } from "./thrift.js";

const BLOCK = 512;
/** A block's least delta and its width in bits. */
const MAX_HEAD_BYTES = 6;

const deltas = new Int32Array(BLOCK);
let encoded: Buffer = Buffer.alloc(0);

/**
 * Parquet's delta encoding, in which line numbers and fixed lengths take almost no room, and other lengths a byte.
 * It saves disk, not time: with plain encoding a CNPJ month's spool is 57% larger, and the gate benchmark's 52%.
 */
export function encodeDeltas(values: Int32Array): Buffer {
  const head = zigzag(values[0] ?? 0, varint(values.length, varint(1, varint(BLOCK))));
  const maxBytes = head.length + Math.ceil(values.length / BLOCK) * (MAX_HEAD_BYTES + 4 * BLOCK);
  if (encoded.length < maxBytes) encoded = Buffer.allocUnsafeSlow(maxBytes);
  encoded.set(head);
  let at = head.length;
  for (let start = 1; start < values.length; start += BLOCK) at = encodeBlock(values, start, encoded, at);
  return Buffer.from(encoded.subarray(0, at));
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
