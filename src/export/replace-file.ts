import { once } from "node:events";
import { createWriteStream } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { dirname } from "node:path";
import type { Writable } from "node:stream";
import { CrivoError, messageOf, UsageError } from "../errors.js";

/** Writes aside and renames, so that a failure leaves no half of a file. */
export async function replaceFile<T>(file: string, write: (output: Writable) => Promise<T>): Promise<T> {
  const aside = `${file}.${process.pid}.tmp`;
  let output: Writable | undefined;
  try {
    await mkdir(dirname(file), { recursive: true });
    output = createWriteStream(aside);
    await once(output, "ready");
    const result = await write(output);
    await rename(aside, file);
    return result;
  } catch (error) {
    if (error instanceof CrivoError || !(error instanceof Error && "syscall" in error)) throw error;
    throw new UsageError(
      `Cannot write ${file}: ${messageOf(error)}. Check the path, its permissions and the free space.`,
    );
  } finally {
    output?.destroy();
    await rm(aside, { force: true }).catch(() => {});
  }
}
