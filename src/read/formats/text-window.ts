import { RefusedError } from "../../errors.js";
import { SLACK } from "../../parquet/bytes.js";
import { LINE_FEED, RETURN } from "../ascii.js";

export const MAX_RECORD_BYTES: number = 64 << 20;
const BLOCK_BYTES = 1 << 20;

export function recordTooLong(file: string, line: number): RefusedError {
  return new RefusedError(
    `${file}:${line}: the record is longer than 64 MiB, the most that one may have. Check that this is a text file, with its line ends.`,
    { code: "too_large" },
  );
}

/** A sliding view on a stream of text, so that a parser always sees whole records in one buffer. */
export class TextWindow {
  /** Whether the stream has ended, so that `bytes` is all that is left. */
  isLast = false;
  /** The byte that ends a line. */
  newline: number = LINE_FEED;
  private buffer: Buffer = Buffer.allocUnsafeSlow(SLACK);
  private length = 0;

  private constructor(
    private readonly name: string,
    private readonly chunks: AsyncIterator<Uint8Array>,
    private readonly signal: AbortSignal | undefined,
  ) {}

  /** A window on the start of the text. `name` is for messages. */
  static async open(
    name: string,
    chunks: AsyncIterator<Uint8Array>,
    signal?: AbortSignal,
  ): Promise<TextWindow> {
    const window = new TextWindow(name, chunks, signal);
    await window.advance(0);
    window.newline = newlineOf(window.bytes);
    return window;
  }

  get bytes(): Buffer {
    return this.buffer.subarray(0, this.length);
  }

  /** Drops the bytes that the parser has used, and reads on. What is left at least doubles, so a long record takes linear time. */
  async advance(used: number): Promise<void> {
    this.buffer.copyWithin(0, used, this.length);
    this.length -= used;
    const wanted = Math.max(BLOCK_BYTES, 2 * this.length);
    while (!this.isLast && this.length < wanted) {
      this.signal?.throwIfAborted();
      const { done, value } = await this.chunks.next();
      if (done) this.isLast = true;
      else this.append(value);
    }
  }

  /** The window up to its last line end, widened until it has one. `line` is the line on which it starts. */
  async wholeLines(line: number): Promise<Buffer> {
    const { newline } = this;
    while (!this.isLast && !this.bytes.includes(newline)) {
      if (this.length > MAX_RECORD_BYTES) throw recordTooLong(this.name, line);
      await this.advance(0);
    }
    if (this.isLast && this.length > 0 && this.bytes.at(-1) !== newline) this.append(Uint8Array.of(newline));
    return this.bytes.subarray(0, this.bytes.lastIndexOf(newline) + 1);
  }

  private append(chunk: Uint8Array): void {
    const needed = this.length + chunk.length + SLACK;
    if (needed > this.buffer.length) {
      const larger = Buffer.allocUnsafeSlow(2 * needed);
      this.buffer.copy(larger, 0, 0, this.length);
      this.buffer = larger;
    }
    this.buffer.set(chunk, this.length);
    this.length += chunk.length;
  }
}

/** Lines end in LF, after any number of CRs, unless the file's first line ends in a CR alone. */
function newlineOf(head: Buffer): number {
  const unquoted = head.toString("latin1", 0, 1 << 16).replace(/"[^"]*"/g, "");
  return /^[^\r\n]*\r+(?![\r\n])/.test(unquoted) &&
    unquoted.split("\r").length > 2 * unquoted.split("\n").length - 1
    ? RETURN
    : LINE_FEED;
}

/** Counts a byte, sixteen at a time. It shares nothing with the parsers, whose line numbers it checks. */
export function countByte(bytes: Uint8Array, byte: number): number {
  const { length } = bytes;
  const view = new DataView(bytes.buffer, bytes.byteOffset, length);
  const pattern = Math.imul(byte, 0x01010101);
  let count = 0;
  let at = 0;
  for (; at + 16 <= length; at += 16) {
    const front = matches(view, at, pattern) + matches(view, at + 4, pattern);
    const back = matches(view, at + 8, pattern) + matches(view, at + 12, pattern);
    // The product's top byte is the sum of the four bytes.
    count += Math.imul(front + back, 0x01010101) >>> 24;
  }
  for (; at < length; at++) if (bytes[at] === byte) count++;
  return count;
}

/** Four bytes, each of which is 1 where the text has the pattern's byte, and else 0. */
function matches(view: DataView, at: number, pattern: number): number {
  const word = view.getInt32(at, true) ^ pattern;
  return (~(((word & 0x7f7f7f7f) + 0x7f7f7f7f) | word) & 0x80808080) >>> 7;
}
