import { open } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";

/** Enough to keep a server busy while this thread reads the next table. */
const CHUNK_BYTES = 1 << 21;
const POLL_MS = 10;

/** A CSV file's bytes while the engine still writes it, until `writing` settles. The file must exist. */
export async function* followCsv(path: string, writing: Promise<unknown>): AsyncGenerator<Buffer> {
  let isWritten = false;
  const written = Promise.allSettled([writing]).then(() => {
    isWritten = true;
  });
  const file = await open(path);
  try {
    let buffer = Buffer.allocUnsafe(CHUNK_BYTES);
    for (let position = 0; ; ) {
      const isLastRead = isWritten;
      const { bytesRead } = await file.read(buffer, 0, CHUNK_BYTES, position);
      // The engine may write out of order, and a stretch that it has yet to fill reads as NULs.
      const gap = isLastRead ? -1 : buffer.subarray(0, bytesRead).indexOf(0);
      const ready = gap < 0 ? bytesRead : gap;
      position += ready;
      if (ready > 0) {
        yield buffer.subarray(0, ready);
        buffer = Buffer.allocUnsafe(CHUNK_BYTES);
      } else if (isLastRead) break;
      else await Promise.race([written, sleep(POLL_MS)]);
    }
    await writing;
  } finally {
    await file.close();
  }
}
