/** Bytes are copied eight at a time, so every buffer on either side has this much room to spare. */
export const SLACK = 16;

/** From this size on, a call into Node copies faster than a loop. */
const LONG_COPY = 256;

/** Lends buffers that are all given back at once. New memory for every column would cost a page fault each 4 KB. */
export class Arena {
  private buffer: Buffer = Buffer.allocUnsafeSlow(0);
  private used = 0;

  /** The buffer holds whatever was there before, and has slack after it. */
  take(size: number): Buffer {
    const room = size + SLACK + (-size & 7);
    if (this.used + room > this.buffer.length) {
      this.buffer = Buffer.allocUnsafeSlow(2 * (this.used + room));
      this.used = 0;
    }
    this.used += room;
    return this.buffer.subarray(this.used - room, this.used - room + size);
  }

  join(parts: readonly Uint8Array[]): Buffer {
    return copyInto(this.take(byteLength(parts)), parts);
  }

  clear(): void {
    this.used = 0;
  }
}

export function copyInto(target: Buffer, parts: readonly Uint8Array[]): Buffer {
  let at = 0;
  for (const part of parts) {
    target.set(part, at);
    at += part.length;
  }
  return target;
}

/** A view that reaches into the slack. */
export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset);
}

/** May write over the target's next eight bytes. */
export function copyBytes(source: DataView, start: number, size: number, target: DataView, at: number): void {
  if (size >= LONG_COPY) {
    const bytes = new Uint8Array(source.buffer, source.byteOffset + start, size);
    new Uint8Array(target.buffer, target.byteOffset).set(bytes, at);
    return;
  }
  let done = 0;
  do {
    target.setInt32(at + done, source.getInt32(start + done, true), true);
    target.setInt32(at + done + 4, source.getInt32(start + done + 4, true), true);
    done += 8;
  } while (done < size);
}

export function byteLength(parts: readonly Uint8Array[]): number {
  return parts.reduce((sum, part) => sum + part.length, 0);
}

export function int32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeInt32LE(value);
  return bytes;
}
