import { type FileReadResult, open } from "node:fs/promises";
import { inBackground } from "../errors.js";

const CHUNK_BYTES = 1 << 20;

/** Reads ahead into two alternating buffers. A fresh one for each chunk would keep the garbage collector busy. */
export async function* fileChunks(
  path: string,
  start = 0,
  end = Number.POSITIVE_INFINITY,
  chunkBytes: number = CHUNK_BYTES,
): AsyncGenerator<Buffer> {
  const handle = await open(path);
  const size = Math.min(chunkBytes, end - start);
  let position = start;
  const readInto = (buffer: Buffer<ArrayBuffer>): Promise<FileReadResult<Buffer<ArrayBuffer>>> =>
    handle.read(buffer, 0, Math.min(size, end - position), position);
  try {
    let spare = Buffer.allocUnsafeSlow(size);
    let read = await readInto(Buffer.allocUnsafeSlow(size));
    while (read.bytesRead > 0) {
      position += read.bytesRead;
      const next = inBackground(readInto(spare));
      yield read.buffer.subarray(0, read.bytesRead);
      spare = read.buffer;
      read = await next;
    }
  } finally {
    await handle.close();
  }
}
