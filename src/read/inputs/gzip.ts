import { createReadStream } from "node:fs";
import { createGunzip, type Gunzip } from "node:zlib";
import { messageOf, RefusedError } from "../../errors.js";
import type { Expansion } from "./expansion.js";

const CHUNK_BYTES = 1 << 20;

/** The content of all of a gzip's members. zlib stops at the zeros that may pad one, so it is started again after them. */
export async function* gunzip(path: string, name: string, expansion: Expansion): AsyncGenerator<Buffer> {
  const file = createReadStream(path, { highWaterMark: CHUNK_BYTES });
  const packed = new PackedBytes(file[Symbol.asyncIterator]());
  let size = 0;
  try {
    while (await packed.skipZeros()) {
      const inflater = createGunzip({ chunkSize: CHUNK_BYTES });
      packed.feed(inflater).catch((error) => inflater.destroy(error));
      for await (const chunk of inflater) {
        size += chunk.length;
        expansion.note(path, size, packed.position + inflater.bytesWritten);
        yield chunk;
      }
      packed.position += inflater.bytesWritten;
    }
  } catch (error) {
    if (error instanceof RefusedError) throw error;
    throw new RefusedError(
      `${name}: the gzip is cut short or damaged (${messageOf(error)}). Get the file again.`,
      { code: "damaged" },
    );
  } finally {
    file.destroy();
  }
}

/** A file's chunks, of which the last is kept for the next member. */
class PackedBytes {
  /** The offset in the file at which the current member starts. */
  position = 0;
  private chunk: Buffer = Buffer.alloc(0);
  /** The offset in the file at which `chunk` ends. */
  private end = 0;

  constructor(private readonly chunks: AsyncIterator<Buffer>) {}

  /** Returns whether anything follows the zeros. */
  async skipZeros(): Promise<boolean> {
    do {
      while (this.position < this.end && this.chunk.at(this.position - this.end) === 0) this.position++;
    } while (this.position === this.end && (await this.next()));
    return this.position < this.end;
  }

  /** Writes chunks until the inflater leaves part of one unread, which ends its output. */
  async feed(inflater: Gunzip): Promise<void> {
    const start = this.position;
    for (let chunk = this.chunk.subarray(start - this.end); ; chunk = this.chunk) {
      const given = this.end - start;
      await new Promise((resolve) => inflater.write(chunk, resolve));
      if (inflater.bytesWritten < given) return;
      if (!(await this.next())) return void inflater.end();
    }
  }

  private async next(): Promise<boolean> {
    const { done, value } = await this.chunks.next();
    if (done) return false;
    this.chunk = value;
    this.end += value.length;
    return true;
  }
}
