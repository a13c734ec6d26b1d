import { appendFileSync } from "node:fs";
import { type FileHandle, open, rm } from "node:fs/promises";
import type { Entries } from "./piece.js";

/** A sheet's parsed pieces in scratch space. */
export class EntryFile {
  private readonly pieces: { count: number; textCount: number; size: number }[] = [];

  private constructor(
    private readonly path: string,
    private readonly file: FileHandle,
  ) {}

  static async create(path: string): Promise<EntryFile> {
    return new EntryFile(path, await open(path, "w+"));
  }

  /** Does not wait for the event loop, since the threads get no new piece meanwhile. */
  add({ tags, values, texts }: Entries): void {
    const parts = [values, texts.ends, tags, Buffer.from(texts.text)];
    for (const { buffer, byteOffset, byteLength } of parts)
      appendFileSync(this.file.fd, new Uint8Array(buffer, byteOffset, byteLength));
    this.pieces.push({
      count: values.length,
      textCount: texts.ends.length,
      size: parts.reduce((sum, part) => sum + part.byteLength, 0),
    });
  }

  /** Each piece lasts until the next is asked for. */
  async *read(): AsyncGenerator<Entries> {
    const bytes = Buffer.allocUnsafeSlow(this.pieces.reduce((most, { size }) => Math.max(most, size), 0));
    let position = 0;
    for (const { count, textCount, size } of this.pieces) {
      await this.file.read(bytes, 0, size, position);
      position += size;
      const values = new Float64Array(bytes.buffer, 0, count);
      const ends = new Uint32Array(bytes.buffer, values.byteLength, textCount);
      const tags = new Uint16Array(bytes.buffer, ends.byteOffset + ends.byteLength, 3 * count);
      const text = bytes.toString("utf8", tags.byteOffset + tags.byteLength, size);
      yield { tags, values, texts: { text, ends } };
    }
  }

  async remove(): Promise<void> {
    await this.file.close();
    await rm(this.path);
  }
}
