import { createHash, subtle } from "node:crypto";

const BLOCK_BYTES = 1 << 20;

/**
 * Identifies content: the SHA-256 of the SHA-256 of each MiB.
 * Blocks can be hashed off the main thread, which one running hash cannot.
 */
export class Fingerprint {
  size = 0;
  private readonly digests: Promise<ArrayBuffer>[] = [];
  private partial: Buffer[] = [];
  private partialBytes = 0;

  /** Passes the chunks on, hashing them on the way. */
  async *observe(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) {
      this.size += chunk.length;
      for (let at = 0; at < chunk.length; ) {
        const piece = chunk.subarray(at, at + BLOCK_BYTES - this.partialBytes);
        this.partial.push(piece);
        this.partialBytes += piece.length;
        at += piece.length;
        if (this.partialBytes === BLOCK_BYTES) this.closeBlock();
      }
      await this.digests.at(-8);
      yield chunk;
    }
  }

  async digest(): Promise<string> {
    if (this.partialBytes > 0) this.closeBlock();
    const hash = createHash("sha256");
    for (const digest of await Promise.all(this.digests)) hash.update(new Uint8Array(digest));
    return hash.digest("hex");
  }

  static async of(chunks: AsyncIterable<Buffer>): Promise<Fingerprint> {
    const fingerprint = new Fingerprint();
    for await (const _ of fingerprint.observe(chunks));
    return fingerprint;
  }

  private closeBlock(): void {
    const block = this.partial.length === 1 ? this.partial[0] : Buffer.concat(this.partial);
    this.digests.push(subtle.digest("SHA-256", block as Buffer));
    this.partial = [];
    this.partialBytes = 0;
  }
}
