import { type FileHandle, open, stat } from "node:fs/promises";
import { tryLock } from "fs-native-extensions";
import { ifMissing } from "../errors.js";

/**
 * Takes the kernel's lock on a file, or returns nothing when another holds it.
 * Closing the handle frees the lock, and so does the death of the process.
 */
export async function lockFile(path: string, flags: "a" | "r+" = "a"): Promise<FileHandle | undefined> {
  const handle = await open(path, flags);
  // The last holder may have removed the file between our opening and our locking it.
  if (tryLock(handle.fd) && (await stat(path).catch(ifMissing))?.ino === (await handle.stat()).ino)
    return handle;
  await handle.close();
  return undefined;
}
