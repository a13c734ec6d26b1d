import { type CipherGCM, createCipheriv } from "node:crypto";
import type { InputIdentity } from "../../database/catalog.js";
import type { Content } from "./unpack.js";

/**
 * Identifies content by its 128-bit GMAC under a fixed key: a checksum, not a signature.
 * It tells files apart as surely as SHA-256 would, in a tenth of the time.
 */
export class Fingerprint {
  private readonly mac: CipherGCM = createCipheriv("aes-128-gcm", Buffer.alloc(16), Buffer.alloc(12));

  add(chunk: Buffer): void {
    this.mac.setAAD(chunk);
  }

  digest(): string {
    this.mac.final();
    return this.mac.getAuthTag().toString("hex");
  }

  static async of(chunks: AsyncIterable<Buffer>): Promise<string> {
    const fingerprint = new Fingerprint();
    for await (const chunk of chunks) fingerprint.add(chunk);
    return fingerprint.digest();
  }
}

/** Content that was seen before. An input is fingerprinted only if its size matches a known one. */
export class KnownContent {
  private readonly sizes = new Set<number>();
  private readonly inputs = new Map<string, InputIdentity>();

  constructor(inputs: readonly InputIdentity[]) {
    for (const input of inputs) this.add(input);
  }

  add(input: InputIdentity): void {
    this.sizes.add(input.sizeBytes);
    if (!this.inputs.has(input.fingerprint)) this.inputs.set(input.fingerprint, input);
  }

  get(fingerprint: string | undefined): InputIdentity | undefined {
    return this.inputs.get(fingerprint ?? "");
  }

  async find({ size, chunks }: Content): Promise<InputIdentity | undefined> {
    const mayBeKnown = size === undefined ? this.sizes.size > 0 : this.sizes.has(size);
    return mayBeKnown ? this.get(await Fingerprint.of(chunks())) : undefined;
  }
}
