import { RefusedError } from "../../errors.js";

/** Data packs 5 to 50 times, and Deflate can reach 1,030. */
const MAX_RATIO = 500;
const ALWAYS_ALLOWED_BYTES = 250e6;

/** Refuses an input whose archives, at all depths together, unpack to far more than any data does. */
export class Expansion {
  /** The furthest that each archive has been unpacked, since some are read more than once. */
  private readonly reached = new Map<string, number>();
  private total = 0;

  constructor(
    private readonly name: string,
    private readonly packedBytes: number,
  ) {}

  /** `from` is how many packed bytes gave these, so that a bomb is refused long before its end. */
  note(archive: string, bytes: number, from: number = this.packedBytes): void {
    const before = this.reached.get(archive) ?? 0;
    if (bytes <= before) return;
    this.reached.set(archive, bytes);
    this.total += bytes - before;
    if (!isTooMuch(this.total, this.packedBytes) && !isTooMuch(bytes, from)) return;
    throw new RefusedError(
      `${this.name}: it unpacks to more than ${MAX_RATIO} times its size, and past 250 MB. If you trust it, unpack it and load the files in it.`,
      { code: "too_large" },
    );
  }
}

function isTooMuch(unpacked: number, packed: number): boolean {
  return unpacked > Math.max(ALWAYS_ALLOWED_BYTES, MAX_RATIO * packed);
}
